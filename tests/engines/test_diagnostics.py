import json
from pathlib import Path

import numpy as np
import pytest
from helpers import datasets, engine_for, term, warned

import simlab


def test_lost_rank_is_kept_in_the_record():
    simlab.run("basis=polynomial", "basis.M=24", "learner=least_squares", out="run", figures=False)
    assert (
        "lost rank on 1,000 of 1,000"
        in json.loads(Path("run/run.json").read_text("utf-8"))["warnings"][0]
    )


@pytest.mark.parametrize(
    "words", [(), ("basis=spline", "N=200", "grid=0"), ("inputs=grid", "N=10", "grid=0")]
)
def test_harmless_deficiency_is_not_lost_rank(words):
    assert not warned(simlab.run(*words, L=100), "rank")


@pytest.mark.parametrize(("grid", "side"), [("[5,10]", "lower"), ("[0.001,0.01]", "upper")])
def test_a_best_value_on_the_edge_warns(grid, side):
    assert warned(simlab.run(grid=grid), f"{side} edge")


def test_an_exact_fit_to_noiseless_data_is_reliable():
    result = simlab.run("h=1+x", "noise.sd=0", "basis=linear", "learner=least_squares")
    assert term(result, "excess_loss")[0] < 1e-25
    assert result.warnings == []


class Fragile:
    """Fails on about a tenth of the datasets, and only when its `level` is 2."""

    def __init__(self, level, raises=False):
        self.level, self.raises = level, raises

    def fit(self, x, t):
        self.mean = np.nan if self.level == 2 and x[0, 0] < 0.1 else t.mean()
        if self.raises and np.isnan(self.mean):
            raise ArithmeticError("no luck")

    def predict(self, x):
        return np.full(len(x), self.mean)


@pytest.mark.parametrize("raises", [False, True])
def test_failed_datasets_are_counted_named_and_left_out(raises):
    study = {
        "learner": {"kind": Fragile, "param": "level", "params": {"raises": raises}},
        "grid": [1, 2],
        "n_jobs": 1,
    }
    result = simlab.run(**study, L=100)
    losses = result.losses.pivot(index="dataset", columns="value", values="loss")
    failed = losses.index[losses[2.0].isna()]
    assert 2 < len(failed) < 25
    assert result.info["failed"] == {"count": len(failed), "first": failed[0]}
    assert warned(result, f"replay={failed[0]}")
    assert warned(result, "no luck" if raises else "not finite")
    assert term(result, "excess_loss") == pytest.approx(losses.mean().to_numpy())
    assert term(result, "excess_loss", "reliable").tolist() == [True, False]

    alone = simlab.run(**study, replay=failed[0])
    assert alone.losses["dataset"].tolist() == [failed[0]] * 2
    np.testing.assert_allclose(alone.losses["loss"], losses.loc[failed[0]])


def test_a_function_that_fails_on_one_dataset_spares_its_batch():
    unlucky = datasets(engine_for(), range(8)).x[7, 0, 0]
    result = simlab.run(basis=lambda x: np.where(x == unlucky, np.nan, x)[:, None], grid=1, L=200)
    assert result.info["failed"] == {"count": 1, "first": 7}
    assert np.isfinite(result.pointwise["estimate"]).all()
