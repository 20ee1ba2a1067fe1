"""Figures from closed forms, from high-precision arithmetic and from the literature."""

import numpy as np
import pytest
from helpers import PANELS, assert_within_errors, engine_for, term
from numpy.testing import assert_allclose
from scipy.special import digamma
from sklearn.ensemble import BaggingRegressor
from sklearn.tree import DecisionTreeRegressor

import simlab

BIAS2 = [0.00013847913, 0.0059011713, 0.2368064]


VARIANCE = {
    "true": [0.048322181, 0.028283436, 0.0034844836],
    "false": [0.048338507, 0.028434063, 0.0053141707],
}


LEAST_SQUARES = [
    ("polynomial", 4, 0.004913803, 0.01301355456),
    ("polynomial", 13, 0, 0.04784031244),
    ("legendre", 13, 0, 0.04784031244),
    ("fourier", 5, 0, 0.01810344828),
]


@pytest.mark.parametrize("penalised", VARIANCE)
@pytest.mark.statistical
def test_ridge_on_even_inputs(penalised):
    words = ("inputs=grid", PANELS, f"learner.penalize_intercept={penalised}")
    exact, sampled = simlab.run(*words, engine="integrated"), simlab.run(*words, L=20_000)
    for name, expected in (("bias2", BIAS2), ("variance", VARIANCE[penalised])):
        assert_allclose(term(exact, name), expected, rtol=1e-6)
        assert_within_errors(sampled, name, expected)
    assert not exact.decomposition["se"].any()
    assert exact.info["datasets"] == 1


def test_structural_error():
    expected = [0.00014092335, 0.0055275675, 0.23061817]
    assert_allclose(term(simlab.run(PANELS), "structural_error"), expected, rtol=1e-6)


def test_best_penalty_on_even_inputs():
    words = ("inputs=grid", "learner.penalize_intercept=true", "grid=exp(linspace(-1,1,201))")
    assert np.log(simlab.run(*words, engine="integrated").best.value) == pytest.approx(-0.28)


@pytest.mark.parametrize(("basis", "M", "bias2", "variance"), LEAST_SQUARES)
def test_least_squares_on_even_inputs(basis, M, bias2, variance):
    words = ("inputs=grid", "learner=least_squares", f"basis={basis}", f"basis.M={M}")
    exact, sampled = simlab.run(*words, engine="integrated"), simlab.run(*words, L=20_000)
    assert_allclose(term(exact, "bias2"), bias2, rtol=1e-6, atol=1e-12)
    assert_allclose(term(exact, "variance"), variance, rtol=1e-6)
    assert_within_errors(sampled, "bias2", bias2)
    assert_within_errors(sampled, "variance", variance)
    assert_allclose(term(exact, "degrees_of_freedom"), M)


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
@pytest.mark.statistical
def test_ridge_on_random_inputs(engine):
    result = simlab.run(PANELS, L=10_000, engine=engine)
    assert_within_errors(result, "bias2", [0.001664, 0.01400, 0.24765], [7e-6, 3e-5, 6e-5])
    assert_within_errors(result, "variance", [0.07247, 0.03837, 0.01991], [4e-5, 5e-5, 6e-5])


def test_prml_is_twice_the_books_figure():
    book = simlab.run("prml", "grid=exp([-2,-1,-0.31,0.5,1.5])", engine="integrated")
    read_off = [[0.0005, 0.0010, 0.0029, 0.0110, 0.0440], [0.0212, 0.0167, 0.0132, 0.0090, 0.0045]]
    halved = np.array([term(book, "bias2"), term(book, "variance")]) / 2
    assert np.sqrt(np.mean((halved - read_off) ** 2)) < 0.001


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
def test_prml_optimum(engine):
    assert np.log(simlab.run("prml", engine=engine).best.value) == pytest.approx(-0.3, abs=0.1)


@pytest.mark.statistical
def test_two_points_of_a_sine():
    constant, line = simlab.run("two_points")
    for result, bias2, variance in ((constant, 0.5, 0.25), (line, 0.20672, 1.67628)):
        assert_within_errors(result, "bias2", bias2)
        assert_within_errors(result, "variance", variance)


@pytest.mark.parametrize("d", [1, 5])
@pytest.mark.statistical
def test_least_squares_with_normal_inputs(d):
    N = 25
    words = ("inputs=normal", f"inputs.dim={d}", "basis=linear", "learner=least_squares")
    result = simlab.run(*words, h=f"1 + 2*x1 - x{d}/2", L=20_000)
    assert_within_errors(result, "variance", 0.09 * ((1 + 1 / N) * (N - 2) / (N - d - 2) - 1))
    assert_within_errors(result, "bias2", 0)
    # The residual sum of squares is σ²χ² with N − d − 1 degrees of freedom.
    assert_within_errors(result, "train_error", 0.09 * (N - d - 1) / N)
    assert_within_errors(result, "beta_ml", N / 0.09 / (N - d - 3))


def test_log_likelihood():
    result = simlab.run("h=x", "basis=linear", "learner=least_squares", L=5000)
    mean_log_variance = np.log(0.09 / 25) + np.log(2) + digamma(23 / 2)
    assert_within_errors(
        result, "log_likelihood", -25 / 2 * (np.log(2 * np.pi) + mean_log_variance + 1)
    )


@pytest.mark.statistical
def test_nearest_neighbours_on_fixed_inputs():
    words, k = ("learner=knn", "inputs=grid", "grid=[1,2,5]"), np.array([1, 2, 5])
    assert_allclose(term(simlab.run(*words, engine="integrated"), "variance"), 0.09 / k, rtol=1e-12)
    assert_within_errors(simlab.run(*words, L=60, nodes=256, n_jobs=1), "variance", 0.09 / k)


@pytest.mark.statistical
def test_tree_against_bagging():
    problem = {"h": "exp(-x^2) + 1.5*exp(-(x-2)^2)", "inputs": {"low": -5, "high": 5}, "N": 50}
    for learner, variance in ((DecisionTreeRegressor(), 0.015), (BaggingRegressor(), 0.009)):
        result = simlab.run("noise.sd=0.1", **problem, learner=learner, L=100, n_jobs=1)
        # The published figures are given to the nearest 0.001.
        assert_within_errors(result, "variance", variance, expected_se=0.0003)
        assert term(result, "bias2") < 0.001


@pytest.mark.statistical
def test_plug_in_bias_is_biased_and_ours_is_not():
    engine = engine_for("h=0", "basis.M=1", "learner=least_squares", "noise.beta=1", N=10)
    runs = [engine.estimates(engine.accumulate(range(5 * i, 5 * i + 5))) for i in range(600)]
    for name, expected in (("bias2_plugin", 0.02), ("bias2", 0)):
        values = np.array([run[name].value[0] for run in runs])
        assert abs(values.mean() - expected) < 4 * values.std() / np.sqrt(len(values))


def test_scaling_h_and_the_noise():
    small, plain = simlab.run("h=sin(2*pi*x)/1000", "noise.sd=3e-4", PANELS), simlab.run(PANELS)
    for name in set(plain.info["terms"]) - {"degrees_of_freedom"}:
        assert_allclose(term(small, name), 1e-6 * term(plain, name), rtol=1e-9)


@pytest.mark.statistical
def test_cost_of_choosing_lambda():
    def cost(by, lowest):
        words = ("learner=tuned", f"learner.by={by}", f"grid=exp(arange({lowest},3.1,0.25))")
        result = simlab.run(*words, "basis.s=0.1", L=3000)
        return term(result, "excess_loss")[0] / term(result, "best_fixed_loss")[0], result

    assert cost("loo", -3)[0] == pytest.approx(1.3, abs=0.06)
    assert cost("evidence", -20)[0] == pytest.approx(1.1, abs=0.06)
    # The means of about 3 and 50 are themselves heavy-tailed, so the verdict is what holds.
    for lowest in (-12, -20):
        factor, result = cost("loo", lowest)
        assert factor > 1.5
        assert not result.best.reliable
