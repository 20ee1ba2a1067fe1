from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import engine_for

import simlab
from simlab.analysis.decomposition import estimates
from simlab.analysis.jackknife import Estimate
from simlab.analysis.ranking import contrast


def test_the_table_and_its_file(cli):
    for s in (0.1, 0.05):
        cli("run", f"basis.s={s}", f"out={s}", "figures=false")
    status, out, _ = cli("compare", "0.05", "0.1", "--out", "here")
    table = pd.read_csv("here/comparison.csv")
    assert status == 0
    assert "basis.s" in out
    assert list(table)[:8] == [
        "run",
        "value",
        "expected_loss",
        "se",
        "diff",
        "diff_se",
        "paired",
        "verdict",
    ]
    assert table["run"].tolist() == ["default basis.s=0.05", "default basis.s=0.1"]
    assert table["verdict"].tolist() == ["worse", "best"]
    assert table["diff"].tolist() == pytest.approx(
        table["expected_loss"] - table["expected_loss"].min()
    )
    pd.testing.assert_frame_equal(table, simlab.compare("0.05", Path("0.1")))


def test_pairing_shrinks_the_error_to_that_of_the_differences():
    one, other = simlab.run("basis.s=0.10"), simlab.run("basis.s=0.11")
    table = simlab.compare(one, other)
    assert table["paired"].all()
    assert table["diff_se"].max() < np.hypot(*table["se"]) / 3
    mine, theirs = (
        run.losses.query("value == @run.best.value")["loss"].to_numpy() for run in (one, other)
    )
    # Fifty groups give an error to about 10%.
    assert table["diff_se"].max() == pytest.approx(np.std(mine - theirs) / np.sqrt(1000), rel=0.4)


def test_runs_of_different_length_pair_on_what_they_share():
    table = simlab.compare(simlab.run("grid=1", L=1000), simlab.run("grid=1", L=1100))
    assert sorted(table["verdict"]) == ["best", "tie"]
    assert table["diff_se"].max() == pytest.approx(table["se"][0] / np.sqrt(11), rel=0.4)


@pytest.mark.parametrize("runs", [2, 8])
def test_one_config_under_several_seeds_is_a_tie(runs):
    engine, trials = engine_for("basis.M=6", "grid=exp(linspace(-3,1,21))"), 400 // runs
    losses = [
        estimates(engine, engine.tally(range(100 * i, 100 * i + 100), 0))["excess_loss"]
        for i in range(400)
    ]
    all_tied = 0
    for trial in range(trials):
        best, *others = sorted(losses[trial::trials], key=lambda loss: loss.value.min())
        all_tied += not any(
            contrast(run, np.ones(21, bool), best, False, runs).worse for run in others
        )
    assert all_tied >= 0.9 * trials


def test_a_tie_says_what_would_settle_it():
    noise = np.random.default_rng(0).normal(size=(2, 50, 1)) / np.sqrt(50)

    def found(factor):
        run, best = (
            Estimate(np.array([v]), d / np.sqrt(factor))
            for v, d in zip((1.5, 1), noise, strict=True)
        )
        return contrast(run, np.ones(1, bool), best, True, 2)

    needed = found(1).more_data
    assert [found(factor).worse for factor in (1, 0.99 * needed, 1.01 * needed)] == [
        False,
        False,
        True,
    ]
    table = simlab.compare(simlab.run("grid=1", L=1000), simlab.run("grid=1", L=1100))
    assert table["L_to_settle"].max() > 1100


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("seed=1", "Not paired"),
        ("N=30", "Not paired"),
        ("h=x", "true functions"),
        ("noise.sd=1", "different noise"),
        ("noise=laplace", "different noise"),
    ],
)
def test_what_weakens_a_comparison_is_said(words, note):
    runs = simlab.run(grid=1), simlab.run(words, grid=1)
    with pytest.warns(simlab.SimlabWarning, match=note):
        table = simlab.compare(*runs)
    assert table["paired"].all() == (note != "Not paired")


@pytest.mark.filterwarnings("error::simlab.SimlabWarning")
def test_one_problem_written_in_two_ways_is_one_problem():
    table = simlab.compare(
        simlab.run("noise.sd=0.5", grid=1), simlab.run("h=sine", "noise.beta=4", grid=1)
    )
    assert table["verdict"].tolist() == ["best", "tie"]


def test_exact_and_unreliable_runs():
    sweep = simlab.run(
        "-m",
        "inputs=grid,uniform",
        "basis.M=4,10",
        "basis=polynomial",
        "learner=least_squares",
        "engine=integrated",
    )
    verdicts = simlab.compare(sweep).set_index("run")["verdict"]
    assert verdicts["inputs=grid basis.M=4"] == "best"
    assert verdicts["inputs=grid basis.M=10"] == "worse"
    assert verdicts["inputs=uniform basis.M=10"] == "unreliable"
