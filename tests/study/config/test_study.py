import codecs
from pathlib import Path

import numpy as np
import pytest
from helpers import config, jobs, plan, study

from simlab.study.config.schema import defining_keys

STUDY = """# étude
h: x^2 + sin(6*x)
N: 050
L: 1e2
basis: spline
noise:
  beta: 25
grid: [1e-3, 0.5]
"""


WORDS = ["h=x^2 + sin(6*x)", "N=50", "L=100", "basis=spline", "noise.beta=25", "grid=[0.001,0.5]"]


@pytest.mark.parametrize(
    "content",
    [
        STUDY.encode(),
        codecs.BOM_UTF8 + STUDY.replace("\n", "\r\n").encode(),
        STUDY.encode("utf-16"),
        codecs.BOM_UTF16_BE + STUDY.encode("utf-16-be"),
        STUDY.replace("noise:\n  beta", "noise.beta").encode(),
        STUDY.replace("basis: spline", "basis: {kind: spline}").encode(),
        STUDY.replace(
            "basis: spline", "defaults:\n  - override /basis: spline\n  - _self_"
        ).encode(),
        f"---\n{STUDY}learner:\n\n".encode(),
    ],
    ids=[
        "plain",
        "BOM and CRLF",
        "UTF-16",
        "big-endian",
        "dotted",
        "kind",
        "defaults",
        "empty heading",
    ],
)
def test_a_file_as_it_is_saved(content):
    path = Path("mes études (2), v1") / "première étude.yml"
    path.parent.mkdir()
    path.write_bytes(content)
    read = plan(str(path)).config
    assert defining_keys(read) == defining_keys(plan(*WORDS).config)
    assert read["name"] == "première étude"


def test_keywords_are_the_same_settings():
    keywords = {"N": np.int64(50), "L": 1e2, "noise": {"beta": 25}, "grid": np.array([0.001, 0.5])}
    assert config("basis=spline", h="x^2 + sin(6*x)", **keywords) == config(*WORDS)


def test_the_command_line_wins_over_a_file():
    found = config(study(STUDY), "noise.sd=0.5", "N=9")
    assert (found["noise.sd"], found["noise.beta"], found["N"]) == (0.5, None, 9)
    found = config("noise.beta=4", study("noise: {sd: 1}"))
    assert (found["noise.sd"], found["noise.beta"]) == (None, 4)


def test_a_list_of_formulas_in_a_file():
    found = plan(study("grid: [0, logspace(-1,1,3)]\nsweep:\n  h: [sin(x), max(0,x)]"))
    assert found.jobs[1].engine.experiment.task.grid.tolist() == [0, 0.1, 1, 10]
    assert [entry.point["h"] for entry in found.entries] == ["sin(x)", "max(0,x)"]


@pytest.mark.parametrize(
    "text",
    [
        "sweep:\n  N: [5, 6]",
        "sweep:\n  N: 5,6",
        "sweep: {N: range(5,7)}",
        "N: [5, 6]",
        "sweep: [{N: 5}, {N: 6}]",
        "hydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n      N: range(5,7)",
    ],
)
def test_sweeps_in_a_file(text):
    assert jobs(study(text)) == ["N=5", "N=6"]
    assert jobs(study(text), "-m", "N=8", "seed=1,2") == ["seed=1", "seed=2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sigma: 25", "Did you mean noise.sd?"),
        ("basis:\n  degree: 3", "degree=3"),
        ("noise:\n  sd: 0,3", "decimal takes a point"),
        ("basis:\n  s: 0,3", "decimal takes a point"),
        ("grid: 0,5", "decimal takes a point"),
        ("grid: [0,5, 1, 2]", "comma in 0,5 is ambiguous"),
        ("N: 5\nN: 6", "again on line 2"),
        ("noise: {sd: 1}\nnoise.sd: 2", "noise.sd: is given twice"),
        ("noise:\n  sd: 1\n  beta: 1", "Keep one"),
        ("noise:\n\tsd: 1", "line 2"),
        ("N=5", "key: value"),
        ("- 1", "holds no settings"),
        ("", "holds no settings"),
        ("seed: [10, 20]", "-m seed=10,20"),
        ("h: mine.py", "mine.py:name"),
        ("_target_: os.getcwd", "no such key"),
        ("N: !!python/object/apply:os.getcwd []", "tag"),
        ("a: &a [*a]", "nested too deeply"),
        (
            "a: &a [1,1,1,1,1,1,1,1,1]\n"
            + "".join(
                f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n"
                for a, b in zip("abcdefgh", "bcdefghi", strict=True)
            ),
            "too many values",
        ),
        ("#" * 2_000_000, "over 1,000,000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files(refused, text, message):
    assert message in refused("run", study(text))


def test_a_file_in_a_code_page_is_named(refused):
    Path("study.yaml").write_bytes(STUDY.encode("cp1252"))
    assert "Save it as UTF-8" in refused("run", "study.yaml")
