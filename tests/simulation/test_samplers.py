"""The user's own inputs, noise and metrics."""

from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_numbers, assert_within_errors, term, warned
from numpy.testing import assert_allclose

import simlab

CODE = """
import numpy as np

def normal(rng, n): return rng.normal(size=(n, 3))
def skewed(rng, n): return rng.beta(2, 5, n)
def waves(rng, x):
    steps = np.arange(len(x))
    return 0.3 * np.linalg.cholesky(0.8 ** abs(steps - steps[:, None])) @ rng.normal(size=len(x))
def wild(rng, x): return rng.standard_t(1.5, len(x))
def slope(fit): return fit.predict([1]) - fit.predict([0])
def leaves(fit): return fit.estimator.get_n_leaves()
def rare(fit): return 1 / fit.t[0] ** 2
def wide(rng, n): return rng.random((2, n))
def square(rng, x): return x * x.T
def shifted(rng, x): return rng.exponential(size=len(x))
def unseeded(rng, n): return np.random.random(n)
def even(rng, n): return np.linspace(0, 1, n)
def fixed(rng, n): return np.random.default_rng(0).integers(0, 5, n) / 4
def tilted(rng, x): return 0.1 * rng.normal(len(x) * [0]) + x[:, 0] - x.mean()
def variance(fit): return 0
"""
LINE = ("basis=linear", "learner=least_squares", "n_jobs=1")


@pytest.fixture(autouse=True)
def mine(in_empty_folder):
    Path("mine.py").write_text(CODE)


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
@pytest.mark.statistical
def test_own_inputs_against_a_closed_form(engine):
    result = simlab.run(*LINE, "inputs=mine.py:normal", "h=x1^2+x2", "N=50", engine=engine)
    assert_within_errors(result, "structural_error", 2)
    assert term(result, "structural_error", "se") > 0
    line = simlab.run(*LINE, "inputs=mine.py:normal", "h=linear", N=20, engine=engine)
    assert_within_errors(line, "variance", 0.09 * (1.05 * 3 / 15 + 0.05))


def test_own_test_points():
    result = simlab.run(*LINE, "inputs=grid", "engine=integrated", "test=mine.py:skewed")
    second_moment = 10 / 392 + (2 / 7 - 0.5) ** 2
    assert_within_errors(
        result, "variance", 0.09 / 25 * (1 + second_moment / np.linspace(0, 1, 25).var())
    )
    assert "variance" not in result.info["exact_terms"]


@pytest.mark.parametrize("engine", ["monte_carlo", "crossed"])
def test_correlated_errors(engine):
    result = simlab.run(*LINE, "h=x", "inputs=grid", "noise=mine.py:waves", engine=engine)
    for name, truth in {"bias2": 0, "variance": 0.042552018, "noise": 0.09}.items():
        assert_within_errors(result, name, truth)
    assert term(result, "noise", "se") > 0
    assert term(result, "expected_loss", "se") > term(result, "excess_loss", "se")
    assert_allclose(simlab.compare(result)["se"], term(result, "expected_loss", "se"))


def test_noise_without_a_variance_is_flagged():
    result = simlab.run(*LINE, "noise=mine.py:wild")
    assert not (term(result, "noise", "reliable") | term(result, "expected_loss", "reliable")).any()


def test_a_metric_becomes_a_term(cli):
    result = simlab.run(
        *LINE, "h=2*x", "metrics=[mine.py:slope,mine.py:rare]", L=400, out="run", figures=False
    )
    slope = result.weights.query("j == 1")
    assert_allclose(term(result, "slope"), slope["mean"])
    assert term(result, "slope", "se") == pytest.approx(slope["sd"].item() / 20, rel=0.4)
    assert term(result, "slope", "reliable") and not term(result, "rare", "reliable")
    assert warned(result, "rare is unreliable") and "slope" in str(result)
    assert cli("plot", "run", "--terms", "slope", "--only", "tradeoff").status == 0


def test_a_metric_of_an_estimator_and_one_that_fails():
    def depth(fit):
        return fit.value + fit.x.shape[1] + len(fit.t)

    result = simlab.run(
        learner="tree", grid=[1, 2], metrics=["mine.py:leaves", depth], L=4, n_jobs=1
    )
    assert term(result, "leaves")[0] == 2
    assert_allclose(term(result, "depth"), [27, 28])
    with pytest.raises(simlab.RunError, match="get_n_leaves"):
        simlab.run(*LINE, metrics="mine.py:leaves", L=4)


@pytest.mark.system
def test_they_resume_pair_and_travel_to_workers(cli):
    words = ("inputs=mine.py:skewed", "noise=mine.py:waves", "metrics=mine.py:slope", "grid=[1,9]")
    simlab.run(*words, L=20, n_jobs=2, out="run", figures=False)
    assert cli("resume", "run", "L=40", "figures=false").status == 0
    assert_same_numbers(simlab.load("run"), simlab.run(*words, L=40, n_jobs=1), rtol=1e-9)
    assert simlab.compare("run", simlab.run(*words, basis="spline", L=40, n_jobs=1))["paired"].all()
    Path("mine.py").unlink()
    assert cli("plot", "run", "--only", "dataset").status == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("inputs=mine.py:wide", "inputs: the function gave the shape (2, 25) for n = 25"),
        ("test=mine.py:normal", "test: the function gives 3 inputs"),
        ("noise=mine.py:square", "noise: the function gave the shape (25, 25)"),
        ("noise=mine.py:shifted", "must have the mean 0"),
        ("inputs=mine.py:unseeded", "from rng"),
        ("noise=mine.py:tilted", "the mean 0 at every x"),
        ("inputs=mine.py:even", "Set test=uniform"),
        ("inputs=mine.py:fixed", "Set test=uniform"),
        ("inputs=mine.py", "Name the function"),
        ("noise=mine.py:slope", "the function failed (TypeError"),
        ("noise=mine.py:waves engine=integrated", "may be correlated"),
        ("noise=mine.py:waves learner=bayes", "needs the true β"),
        ("noise=mine.py:waves noise.sd=1", "no such key"),
        ("metrics=mine.py:slope engine=integrated", "need single fits"),
        ("metrics=mine.py:variance", "is taken"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(refused, words, message):
    assert message in refused("run", *words.split())
    assert not Path("outputs").exists()


def test_a_fixed_design_of_ones_own_is_a_grid():
    own = simlab.run(*LINE, "inputs=mine.py:even", "test=uniform", "test.low=0", "test.high=1", L=9)
    assert_allclose(term(own, "variance"), term(simlab.run(*LINE, "inputs=grid", L=9), "variance"))


def seeded_inside(rng, n):
    return None, np.random.default_rng(42).normal(size=n)


def seeded_after_a_draw(rng, n):
    rng.random()
    return seeded_inside(rng, n)


@pytest.mark.parametrize(
    "keys",
    [
        {"data": seeded_inside},
        {"data": seeded_after_a_draw},
        {"noise": lambda rng, x: np.random.default_rng(42).normal(size=len(x))},
    ],
)
def test_a_function_that_gives_the_same_every_time_is_refused(keys):
    with pytest.raises(simlab.InputError, match=r"gives the same .* every time.* rng"):
        simlab.run(**keys, learner=lambda x, t: {"a": t.mean()}, L=4)


def test_datasets_that_are_often_equal_by_chance_are_not_refused():
    def rare(rng, n):
        return None, 1.0 * (rng.random(n) < 0.005)

    result = simlab.run(data=rare, learner=lambda x, t: {"a": t.mean()}, N=2, L=2_000, n_jobs=1)
    assert_within_errors(result, "a.mean", 0.005)
