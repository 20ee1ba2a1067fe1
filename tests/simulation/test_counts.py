"""Poisson counts, and their deviance."""

from pathlib import Path

import numpy as np
import pytest
from helpers import assert_adds_up, assert_within_errors, decompose, term, warned
from scipy.special import xlogy
from scipy.stats import poisson
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance

import simlab
from simlab.core.losses import LOSSES
from simlab.simulation.families import Poisson, poisson_quantiles

COUNTS = "noise=poisson", "loss=poisson", "n_jobs=1"


@pytest.mark.statistical
def test_the_mean_of_25_counts_has_its_known_terms():
    result = simlab.run(*COUNTS, "h=3", "learner=least_squares", "basis.M=1", L=6000)
    assert term(result, "noise") == pytest.approx(1.094585, abs=1e-6)
    known = {"bias": 0.000136081, "variance": 0.0403194, "excess_loss": 0.0404555}
    for name, value in (known | {"test_error": 1.094585 + 0.0404555}).items():
        assert_within_errors(result, name, value)
    assert result.decomposition["reliable"].all()


@pytest.mark.parametrize("h", [0, 0.01, 7, 39.9, 40, 300])
def test_the_bayes_deviance_is_the_sum_over_all_counts(h):
    t = np.arange(1000.0)
    expected = poisson.pmf(t, h) @ (2 * (xlogy(t, t / max(h, 1e-300)) - t + h)) if h else 0
    found = Poisson().bayes_loss(LOSSES["poisson"], None, np.array([h * 1.0]))
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.statistical
def test_the_squared_loss_of_counts_agrees_between_the_engines():
    words = "noise=poisson", "h=exp(1+x)", "grid=1", "L=500"
    drawn, integrated = simlab.run(*words), simlab.run(*words, engine="integrated")
    assert term(drawn, "noise") == pytest.approx(np.e**2 - np.e)
    assert_within_errors(drawn, "variance", term(integrated, "variance"))


def test_the_deviance_on_a_table_is_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.random((120, 1))
    t, model = rng.poisson(np.exp(2 * x[:, 0])), PoissonRegressor(alpha=0)
    result = decompose(model, x[:90], t[:90], X_test=x[90:], y_test=t[90:], loss="poisson", L=10)
    expected = mean_poisson_deviance(t[90:], model.fit(x[:90], t[:90]).predict(x[90:]))
    assert term(result, "all_rows_loss") == pytest.approx(expected, rel=1e-3)
    assert_adds_up(result)
    with pytest.raises(simlab.InputError, match="which is no count"):
        decompose(model, x, t - 1, loss="poisson")


def test_a_sweep_over_losses_checks_the_targets_for_each(cli):
    Path("t.csv").write_text("x,t\n" + "".join(f"{i % 7},{i % 5 - 1}\n" for i in range(35)))
    words = "data.path=t.csv data.target=t loss=squared,poisson grid=1 L=8 figures=false"
    status, out, err = cli("run", "-m", *words.split())
    assert status != 0
    assert "which is no count" in out + err


def test_what_is_no_count_is_named(refused):
    assert "it is a mean count" in refused("run", "noise=poisson")
    assert "Set noise=poisson" in refused("run", "loss=poisson", "h=2")
    assert "its mean, h" in refused("run", "noise=poisson", "noise.sd=1", "h=2")
    result = simlab.run(*COUNTS, "h=3*x^2", "learner=least_squares", "basis=linear", L=26)
    assert warned(result, "a mean count of 0 or less")


@pytest.mark.parametrize("size", [0, 1e-9, 0.1, 2, 30, 1e3, 9e5])
def test_poisson_quantiles_are_those_of_scipy(size):
    rng = np.random.default_rng(0)
    levels, means = rng.random((4, 200)), size * rng.random((1, 200))
    levels[0, :2] = 1e-9, 1 - 1e-9
    assert np.array_equal(poisson_quantiles(levels, means), poisson.ppf(levels, means))


@pytest.mark.parametrize("mean", [1e6, 1e12, 1e15])
def test_huge_counts_have_their_mean_and_variance(mean):
    levels = (np.arange(100_000) + 0.5) / 100_000
    errors = (poisson_quantiles(levels, np.array(mean)) - mean) / np.sqrt(mean)
    assert (errors.mean(), errors.var()) == pytest.approx((0, 1), abs=1e-4)


def test_the_extreme_levels_give_counts():
    counts = poisson_quantiles(np.array([[0], [1 - 2**-53]]), np.array([0, 3, 5e5, 1e15]))
    assert np.isfinite(counts).all()
    assert counts[0, :2].tolist() == [0, 0]
