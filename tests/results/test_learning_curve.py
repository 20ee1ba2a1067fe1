"""Learning curves on a table, and their conclusions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, decompose, jobs, kinds, table, term
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import simlab


def problem(h, sd, rows=800, dim=2):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (rows, dim))
    return x, h(x) + sd * rng.normal(size=rows)


@pytest.mark.statistical
def test_a_step_short_of_all_rows_is_named_so_and_a_typo_gives_no_advice():
    x, t = table(200)
    short = str(decompose(Ridge(), x, t, N=[20, 60], L=6))
    assert "from 20 to 60 rows" in short
    t[3] = 999
    assert "unreliable, so this run cannot tell" in str(decompose(Ridge(), x, t, N="auto", L=50))


def saved(rows=400):
    x, t = table(rows)
    pd.DataFrame({"x": x[:, 0], "t": t}).to_csv("a.csv", index=False)
    return "data.path=a.csv", "data.target=t"


def test_auto_halves_as_far_as_the_learner_can_go(refused):
    words = *saved(), "N=auto"
    assert jobs(*words) == ["N=18", "N=37", "N=75", "N=150", "N=300"]
    assert jobs(*words, "learner=knn", "grid=50") == ["N=75", "N=150", "N=300"]
    assert "only N = 150 neighbours" in refused("run", *words, "learner=knn", "grid=200")
    assert "only repeats rows" in refused("run", *words, "data.sampling=bootstrap")
    assert "auto is for a table" in refused("run", "N=auto")


@pytest.mark.system
@pytest.mark.usefixtures("unsaved_figures")
def test_a_curve_works_with_every_command(cli):
    words = *saved(120), "N=auto", "grid=[0.1,1]"
    status, out, _ = cli("run", *words, "L=6", "out=curve")
    assert (status, "from 45 to 90" in out) == (0, True)
    assert Path("curve/figures/best.png").exists()
    assert cli("resume", "curve", "L=50", "figures=false").status == 0
    stored = simlab.load("curve")
    assert_same_numbers(stored, simlab.run(*words, L=50))
    assert [(run.info["datasets"], "variance" in run.info["terms"]) for run in stored] == [
        (56, True),
        (56, True),
        (40, False),
    ]
    assert cli("compare", "curve").status == cli("report", "curve").status == 0
    assert "from 45 to 90" in Path("curve/report.md").read_text("utf-8")
    assert cli("report", "curve/2").status == 0


def test_several_models_share_their_subsamples():
    x, t = table(120)
    models = {"line": Ridge(), "trees": DecisionTreeRegressor(), "ours": "least_squares"}
    sweep = decompose(models, x, t, L=6)
    assert [run.name for run in sweep] == list(models)
    for run, model in zip(sweep, models.values(), strict=True):
        assert_same_numbers(run, decompose(model, x, t, L=6))
    assert simlab.compare(sweep)["paired"].all()
    curves = decompose(models, x, t, L=6, N=[45, 90])
    assert curves.decomposition["learner"].unique().tolist() == list(models)
    assert [each.values.get("rows") for each in curves.findings[:3]] == [90] * 3
    assert term(curves.runs[0], "variance") == term(sweep.runs[0], "variance")


def test_a_gain_of_nothing_and_a_loss_are_worded_so():
    x, t = table(200)
    constant = DummyRegressor(strategy="constant", constant=0)
    assert "rows-change-nothing" in kinds(decompose(constant, x, t, N=[75, 150], L=26))
    wide = problem(lambda x: 0, 1, 80, 56)
    assert "rows-harm" in kinds(decompose("least_squares", *wide, N=[30, 60], L=26))
