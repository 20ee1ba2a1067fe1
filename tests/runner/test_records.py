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
