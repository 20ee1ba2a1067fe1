from helpers import QUIET


def test_an_extension_names_the_files_that_it_outdates(cli):
    cli("run", "grid=1", "L=100", *QUIET)
    cli("compare", "run")
    assert cli("resume", "run").err == ""
    assert "Make them again: comparison.csv" in cli("resume", "run", "L=200").err
