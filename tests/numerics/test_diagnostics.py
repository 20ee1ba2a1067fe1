import json
from pathlib import Path

import numpy as np
import pytest
from helpers import engine_for, term
from scipy.integrate import quad

import simlab


def warned(result, text):
    return any(text in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("h", "mean", "mean_square"),
    [
        ("step", 0.5, 0.5),
        ("x > 0.3137", 0.6863, 0.6863),
        ("x > 0.9999", 1e-4, 1e-4),
        ("sin(200*x)", (1 - np.cos(200)) / 200, 0.5 - np.sin(400) / 800),
        ("sqrt(x)", 2 / 3, 1 / 2),
        ("exp(-((x-0.3)/0.001)^2)", 0.001 * np.sqrt(np.pi), 0.001 * np.sqrt(np.pi / 2)),
    ],
)
def test_rough_functions_are_integrated(h, mean, mean_square):
    result = simlab.run(
        "basis.M=1", "learner=least_squares", "inputs=grid", h=h, engine="integrated"
    )
    assert term(result, "structural_error")[0] == pytest.approx(mean_square - mean**2, rel=1e-6)
    assert not warned(result, "quadrature")


@pytest.mark.parametrize("M", [8, 256])
def test_the_haar_basis_is_integrated(M):
    """It averages over M cells: a line leaves 1/(12M²), and each cell's mean has variance σ²/4."""
    words = ("basis=wavelet", f"basis.M={M}", "learner=least_squares", "inputs=grid", "h=x")
    result = simlab.run(*words, N=4 * M, engine="integrated")
    assert term(result, "structural_error")[0] == pytest.approx(1 / (12 * M**2), rel=1e-9)
    assert term(result, "variance")[0] == pytest.approx(0.09 / 4, rel=1e-9)


def test_one_neighbour_on_a_line_is_integrated():
    result = simlab.run("learner=knn", "grid=1", "h=x", "inputs=grid", engine="integrated")
    assert term(result, "bias2")[0] == pytest.approx(1 / 24**2 / 12, rel=1e-3)


def test_noise_is_integrated_over_normal_inputs():
    result = simlab.run("inputs=normal", "inputs.mean=1", "noise.beta=1+x^2", "grid=1", L=30)
    expected = quad(lambda x: np.exp(-((x - 1) ** 2) / 2) / (1 + x**2), -np.inf, np.inf)[0]
    assert term(result, "noise")[0] == pytest.approx(expected / np.sqrt(2 * np.pi), rel=1e-8)


def test_a_quadrature_that_cannot_be_refined_warns():
    assert warned(simlab.run("h=sin(1e6*x)", "grid=1", L=30), "too coarse for h")
    assert warned(
        simlab.run("basis=fourier", "basis.M=101", "grid=1", nodes=64, L=30), "for the basis"
    )


def test_lost_rank_is_kept_in_the_record():
    simlab.run("basis=polynomial", "basis.M=24", "learner=least_squares", out="run", figures=False)
    assert (
        "lost rank on 1,000 of 1,000"
        in json.loads(Path("run/run.json").read_text("utf-8"))["warnings"][-1]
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
    unlucky = engine_for().problem.training(range(8)).x[7, 0, 0]
    result = simlab.run(basis=lambda x: np.where(x == unlucky, np.nan, x)[:, None], grid=1, L=200)
    assert result.info["failed"] == {"count": 1, "first": 7}
    assert np.isfinite(result.pointwise["estimate"]).all()
