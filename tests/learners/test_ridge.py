import numpy as np
import pytest
from helpers import Case, assert_same_numbers, assert_within_errors, datasets, engine_for, term
from numpy.testing import assert_allclose

import simlab


def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix():
    case = Case("grid=0.7")
    penalty = 0.7 * np.diag([0] + [1] * 24)
    traces = [np.trace(d @ np.linalg.solve(d.T @ d + penalty, d.T)) for d, _ in case.datasets]
    assert term(case.result, "degrees_of_freedom")[0] == pytest.approx(np.mean(traces))


@pytest.mark.statistical
def test_a_stretch_without_noise_fails_no_least_squares_fit():
    words = ("h=0", "noise.sd=0.3*(x>0.9)", "N=10", "basis=linear", "learner=least_squares")
    result, exact = simlab.run(*words, L=4000), simlab.run(*words, engine="integrated", L=40_000)
    assert result.info["failed"] is None
    assert_within_errors(result, "variance", term(exact, "variance"), term(exact, "variance", "se"))


@pytest.mark.parametrize("penalised", [True, False])
@pytest.mark.parametrize(
    "words",
    [
        ("basis.M=40", "N=8", "inputs=stratified"),
        ("basis=wavelet", "N=10"),
        ("basis=spline", "N=60"),
    ],
    ids=["wide", "empty cells", "collinear"],
)
@pytest.mark.statistical
def test_least_squares_is_the_minimum_norm_limit_of_ridge(words, penalised):
    words = (*words, f"learner.penalize_intercept={penalised}", "L=30")
    engine = engine_for(*words)
    data, shown = (
        datasets(engine, range(20)),
        engine.experiment.design(engine.experiment.problem.shown),
    )
    expected = []
    for design, t in zip(engine.experiment.design(data.x), data.t, strict=True):
        mean, level = (0, 0) if penalised else (design.mean(0), t.mean())
        weights = np.linalg.pinv(design - mean, rcond=1e-13) @ (t - level)
        expected.append((shown - mean) @ weights + level)
    for learner in ("learner=least_squares", "grid=0"):
        assert_allclose(
            simlab.run(*words, learner).fits["y"], np.ravel(expected), atol=1e-7, rtol=1e-6
        )


def test_mean_scaling_is_n_times_the_penalty():
    mean, total = (
        simlab.run("learner.scaling=mean", "grid=[0.01,0.1]"),
        simlab.run("grid=[0.25,2.5]"),
    )
    assert_same_numbers(mean, total)
