from pathlib import Path

import pytest
from helpers import QUIET, snapshot


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("run", "N=30", *QUIET), "another configuration, with N=25"),
        (("run", "L=20", *QUIET), "1,000 datasets already"),
        (("run", "-m", "N=5,6", *QUIET), "holds a run"),
        (("resume", "run", "L=10"), "1,000 datasets already"),
        (("resume", "run", "N=10"), "resume can change only"),
    ],
)
def test_a_folder_of_another_configuration_is_untouched(cli, refused, words, message):
    cli("run", *QUIET)
    before = snapshot("run")
    assert message in refused(*words)
    assert snapshot("run") == before


@pytest.mark.parametrize("name", ["thesis.tex", "config.yaml", "run.json"])
def test_other_peoples_files_are_untouched(refused, name):
    Path("run").mkdir()
    Path("run", name).write_text("{}")
    refused("run", *QUIET)
    assert snapshot("run") == {Path("run", name): b"{}"}


@pytest.mark.slow
def test_a_refused_extension_leaves_a_sweep_whole(cli, refused):
    cli("run", "-m", "N=10,20", "grid=1", "L=100", *QUIET)
    cli("resume", "run/1", "L=400")
    before = snapshot("run")
    assert "400 datasets already" in refused("resume", "run", "L=200")
    assert snapshot("run") == before


def test_a_folder_made_with_other_input_columns_is_refused(cli, refused):
    """The first release took a saved index as an input."""
    rows = "".join(f"{row},{row % 7},{row % 5}\n" for row in range(40))
    Path("a.csv").write_text("Unnamed: 0,x,t\n" + rows)
    words = ("run", "data.path=a.csv", "data.target=t", "grid=1", "figures=false", "out=run")
    assert cli(*words, "L=4").status == 0
    record = Path("run/run.json")
    record.write_text(record.read_text().replace("ignored, as a saved index", "number"))
    assert "took the column Unnamed: 0 as an input" in refused(*words, "L=6")
