"""No command loses a file of the user's."""

import os
from pathlib import Path

import pytest
from helpers import snapshot

import simlab
from simlab.core.errors import RunError
from simlab.show.figures import saving
from simlab.study.storage import outputs

pytestmark = pytest.mark.usefixtures("short_checks")

FILE = Path("out/table.tex")
SMALL = ("L=30", "grid=[0.1,1]", "basis.M=5", "n_jobs=1")
PAPER = """
runs: {small: {L: 30, grid: [0.1, 1], n_jobs: 1}}
figures: {curve: {plot: tradeoff, of: small}}
tables: {ranking: {compare: [small]}}
"""


def contents():
    return {path.name: path.read_text() for path in FILE.parent.glob("*.tex")}


def test_simlabs_own_file_is_replaced_without_a_backup():
    assert [outputs.write(FILE, text) for text in ("one", "one", "two")] == [[], [], []]
    assert contents() == {"table.tex": "two"}


def test_each_edit_gets_a_backup_of_its_own():
    outputs.write(FILE, "ours")
    for number in (1, 2):
        FILE.write_text(f"edit {number}")
        (note,) = outputs.write(FILE, "ours")
        assert f"kept as table.backup-{number}.tex" in note
    assert contents() == {
        "table.tex": "ours",
        "table.backup-1.tex": "edit 1",
        "table.backup-2.tex": "edit 2",
    }


def test_an_identical_file_needs_no_backup():
    FILE.parent.mkdir()
    FILE.write_text("same")
    assert outputs.write(FILE, "same") == []
    assert contents() == {"table.tex": "same"}


def test_a_file_that_cannot_be_moved_stays(monkeypatch):
    def refuse(*_):
        raise OSError(30, "Read-only file system")

    FILE.parent.mkdir()
    FILE.write_text("mine")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(RunError, match="cannot be written"):
        outputs.write(FILE, "ours")
    assert snapshot("out") == {FILE: b"mine"}


@pytest.fixture
def one_figure(monkeypatch):
    """Drawing all the default figures three times over would be slow."""
    monkeypatch.setattr(saving, "RUN_FIGURES", {"tradeoff": saving.RUN_FIGURES["tradeoff"]})


@pytest.mark.system
@pytest.mark.usefixtures("one_figure")
@pytest.mark.parametrize(
    ("words", "folder"),
    [
        (("report", "run", "--out", "out"), "out"),
        (("plot", "run", "--only", "tradeoff", "--format", "pdf,svg"), "run/figures"),
        (("compare", "run", "run", "--out", "out"), "out"),
        (("make", "paper.yaml", "--out", "out"), "out"),
        (("run", *SMALL, "out=run"), "run/figures"),
    ],
    ids=["report", "plot", "compare", "make", "run"],
)
@pytest.mark.repeated
def test_every_file_of_a_command_is_kept_if_it_was_edited(cli, words, folder):
    simlab.run(*SMALL, out="run", figures=False)
    Path("paper.yaml").write_text(PAPER)
    assert cli(*words).status == 0
    written = [p for p in snapshot(folder) if "jobs" not in p.parts and p.suffix != ".sha256"]
    assert written
    for path in written:
        path.write_text(f"my {path.name}")
    status, _, err = cli(*words)
    assert (status, err.count("It is kept as")) == (0, len(written))
    for path in written:
        assert path.with_stem(f"{path.stem}.backup-1").read_text() == f"my {path.name}"
    before = snapshot(folder)
    assert "kept as" not in cli(*words).err
    assert snapshot(folder) == before


def test_a_backup_is_not_taken_for_an_outdated_figure(cli):
    simlab.run(*SMALL, out="run", figures=False)
    figure = Path("run/figures/tradeoff.png")
    figure.parent.mkdir()
    figure.write_text("mine")
    outputs.write(figure, "ours")
    for path in figure.parent.iterdir():
        os.utime(path, (0, 0))
    assert (
        "Make them again: tradeoff.png. [old-outputs]\n"
        in cli("resume", "run", "L=40", "figures=false").err
    )
