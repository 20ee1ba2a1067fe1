"""The variance by its sources."""

import numpy as np
import pytest
from helpers import assert_same_numbers, assert_within_errors, term
from legibility import assert_legible, legend
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, RegressorMixin

import simlab
from simlab.simulation.metrics.sources import EFFECTS

pytestmark = pytest.mark.usefixtures("short_checks")


class NoisyMean(RegressorMixin, BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, x, t):
        self.level_ = t.mean() * (1 + np.random.default_rng(self.random_state).normal())
        return self

    def predict(self, x):
        return np.full(len(x), self.level_)


@pytest.mark.statistical
def test_each_effect_of_a_noisy_mean():
    keys = {"h": "x", "N": 2, "nodes": 64, "L": 8000, "n_jobs": 1, "engine": "crossed"}
    result = simlab.run(learner=NoisyMean(), **keys)
    truth = dict(zip(EFFECTS, [1 / 24, 0.045, 0.25, 0, 1 / 24, 0.045, 0], strict=True))
    for name, value in (truth | {"variance": sum(truth.values())}).items():
        assert_within_errors(result, name, value)
        assert term(result, name, "se") < 0.03


@pytest.mark.parametrize("words", ["", "inputs.dim=2 h=x1*x2 nodes=256"])
def test_it_agrees_with_the_integrated_engine(words):
    words = (*words.split(), "grid=[0.3,3]", "basis.M=8")
    crossed, other = (
        simlab.run(*words, engine="crossed", L=3200),
        simlab.run(*words, engine="integrated"),
    )
    for name in (
        "bias2",
        "variance",
        "bias2_given_inputs",
        "variance_given_inputs",
        "weight_norm2",
    ):
        assert_within_errors(crossed, name, term(other, name), term(other, name, "se"))
    assert_within_errors(
        crossed,
        "anova_inputs",
        term(other, "variance_inputs"),
        term(other, "variance_inputs", "se"),
    )
    assert_allclose(crossed.weights["sd"], other.weights["sd"], rtol=0.15)
    assert all((np.abs(term(crossed, name)) < 1e-25).all() for name in EFFECTS if "seed" in name)
    assert_allclose(
        term(crossed, "bias2") + term(crossed, "variance"), term(crossed, "excess_loss")
    )
    assert crossed.info["datasets"] == 3200


def test_random_features_are_the_seed():
    words = ("basis=random_fourier", "basis.M=5", "basis.redraw=true", "grid=0.1", "engine=crossed")
    result = simlab.run(*words, L=800)
    assert term(result, "anova_seed", "ci_low") > 0
    assert_within_errors(result, "variance", sum(term(result, name) for name in EFFECTS))
    along_x = result.pointwise.query("term == 'variance'")["estimate"].mean()
    assert along_x == pytest.approx(term(result, "variance"), rel=0.03)


def test_it_resumes_and_starts_with_the_fits_of_monte_carlo(cli):
    simlab.run(engine="crossed", grid=[1, 2], L=80, out="run", figures=False)
    assert cli("resume", "run", "L=200", "figures=false").status == 0
    assert_same_numbers(simlab.load("run"), simlab.run(engine="crossed", grid=[1, 2], L=200), 1e-9)
    assert_allclose(
        simlab.load("run").fits["y"], simlab.run(grid=[1, 2], L=20).fits["y"], atol=1e-9
    )


@pytest.mark.parametrize(
    "words", ["grid=[0,0.1,1]", "grid=1", "-m N=9,20,40 grid=1", "-m basis=spline,tanh"]
)
@pytest.mark.system
def test_the_stacked_figure(words):
    figure = simlab.plots.anova(
        simlab.run(*words.split(), engine="crossed", L=200, inputs="stratified")
    )
    assert_legible(figure)
    assert "noise in t" in legend(figure) and "seed" not in legend(figure)
