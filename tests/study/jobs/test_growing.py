"""The same `out` with more values, another order or a larger L."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, assert_same_numbers, assert_same_terms, snapshot, table
from sklearn.linear_model import Ridge

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

SMALL = ("grid=[0.1,1]", "basis.M=5", "L=30", "figures=false")


def sweep(*words):
    return simlab.run("-m", *SMALL, *words, out="s")


def names(result):
    return [run.name for run in result.runs]


def test_only_the_new_job_is_computed():
    sweep("N=10,20")
    before = snapshot("s/0") | snapshot("s/1")
    grown = sweep("N=15,10")
    assert snapshot("s/0") | snapshot("s/1") == before
    fresh = simlab.run("-m", *SMALL, "N=10,20,15").decomposition
    for found in (grown, simlab.load("s"), simlab.run("s/config.yaml")):
        pd.testing.assert_frame_equal(found.decomposition, fresh)
    pd.testing.assert_frame_equal(pd.read_csv("s/sweep.csv"), fresh)


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        ("N=10,20", "N=10 seed=0,1", ["seed=0 N=10", "seed=0 N=20", "N=10 seed=1"]),
        ("N=10", "N=20,10", ["N=10", "N=20"]),
        ("N=10,20", "N=30", ["N=10", "N=20", "N=30"]),
        ("beta=4,9", "noise.beta=9.0,16", ["noise.beta=4", "noise.beta=9", "noise.beta=16"]),
        (
            "learner=ridge,bayes",
            "learner=lasso",
            [f"learner={k}" for k in ("ridge", "bayes", "lasso")],
        ),
    ],
)
@pytest.mark.system
def test_a_sweep_is_the_union_of_its_jobs(cli, first, then, expected):
    sweep(*first.split())
    found = sweep(*then.split())
    assert [set(name.split()) for name in names(found)] == [set(name.split()) for name in expected]
    assert cli("resume", "s").status == 0
    assert names(simlab.load("s")) == names(found)


def test_a_larger_L_goes_for_every_job():
    sweep("N=10,20")
    grown = simlab.run("-m", *SMALL[:2], "N=20,30", L=60, out="s", figures=False)
    assert_same_numbers(grown, simlab.run("-m", *SMALL[:2], "N=10,20,30", L=60))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("N=10,30 h=x", "with h=sin"),
        ("N=30,40 seed=1", "with seed=0"),
        ("N=30,40 basis=spline", "with basis="),
    ],
)
def test_other_settings_are_refused(refused, words, message):
    sweep("N=10,20")
    before = snapshot("s")
    assert message in refused("run", "-m", *SMALL, *words.split(), "out=s")
    assert snapshot("s") == before


def test_a_sweep_over_objects_grows_without_the_earlier_ones():
    options = {"L": 30, "n_jobs": 1, "out": "s", "figures": False}
    simlab.run(sweep={"learner": [Ridge(alpha=2), Ridge(alpha=3)]}, **options)
    with pytest.warns(UserWarning, match=r"the Python objects of learner=Ridge\(alpha=3\), so"):
        grown = simlab.run(sweep={"learner": [Ridge(alpha=4), Ridge(alpha=2)]}, **options)
    assert names(grown) == [f"learner=Ridge(alpha={alpha})" for alpha in (2, 3, 4)]
    assert_same_numbers(grown.runs[2], simlab.run(learner=Ridge(alpha=4), L=30, n_jobs=1))
    with pytest.raises(simlab.InputError, match="with N=25"):
        simlab.run(sweep={"learner": [Ridge(alpha=5)]}, N=9, **options)


def test_a_run_from_python_is_extended_by_the_same_call():
    for L in (30, 60):
        result = simlab.run(learner=Ridge(), L=L, n_jobs=1, out="r", figures=False)
    assert_same_numbers(result, simlab.run(learner=Ridge(), L=60, n_jobs=1))


@pytest.mark.parametrize("format_", ["format1", "format2"])
def test_a_stored_sweep_grows(format_):
    shutil.copytree(ROOT / "tests" / "stored" / format_ / "sweep", "s")
    stored = simlab.load("s")
    grown = simlab.run("s/0/config.yaml", "-m", "N=30", name="stored", out="s", figures=False)
    assert names(grown) == ["N=10", "N=20", "N=30"]
    assert_same_terms(grown.runs[1], stored.runs[1], rtol=1e-9)
    assert simlab.load("s/1/replaced/1").decomposition.equals(stored.runs[1].decomposition)


def test_a_project_that_moved_resumes(cli, refused):
    x, t = table(60)
    Path("old/data").mkdir(parents=True)
    pd.DataFrame({"x": x[:, 0], "t": t}).to_csv("old/data/rows.csv", index=False)
    Path("old/mine.py").write_text(
        "def basis(x): return x ** [1, 2]\n".replace("x **", "x.reshape(-1, 1) **")
    )
    words = ("data.path=old/data/rows.csv", "data.target=t", "basis=old/mine.py:basis", "grid=1")
    simlab.run(*words, L=10, out="old/outputs/run", figures=False)
    expected = simlab.run(*words, L=30)
    Path("old").rename("new")
    assert cli("resume", "new/outputs/run", "L=20").status == 0
    Path("new/data/rows.csv").rename("renamed.csv")
    assert "rows.csv" in refused("resume", "new/outputs/run", "L=30")
    assert cli("resume", "new/outputs/run", "L=30", "data.path=renamed.csv").status == 0
    assert_same_numbers(simlab.load("new/outputs/run"), expected)
    Path("renamed.csv").write_text(Path("renamed.csv").read_text() + "0.5,0.5\n")
    assert "table has changed" in refused("resume", "new/outputs/run", "L=40")
