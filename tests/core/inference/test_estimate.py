import numpy as np
import pytest
from scipy import stats

from simlab.core.inference.estimate import BiasBound, Bounds, Estimate
from simlab.core.inference.intervals import interval, l_skewness
from simlab.core.moments import Moments


def deviations(sample):
    return ((sample - sample.mean()) / np.sqrt(len(sample) * (len(sample) - 1)))[:, None]


def test_two_sources_combine_as_in_welchs_test():
    rng = np.random.default_rng(0)
    one, other = rng.normal(size=50), 3 * rng.normal(size=8)
    sources = {"draws": deviations(one), "nodes": deviations(other)}
    estimate = Estimate(np.array([one.mean() - other.mean()]), sources)
    low, high = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    assert estimate.t(0.975) * estimate.se == pytest.approx((high - low) / 2)


def test_a_difference_cancels_only_what_is_shared():
    rng = np.random.default_rng(0)
    one = Estimate(
        np.ones(1), {name: deviations(rng.normal(size=9)) for name in ("draws", "nodes")}
    )
    assert one.minus(one, ["draws", "nodes"]).se == 0
    assert one.minus(one, ["nodes"]).se == pytest.approx(np.sqrt(2) * one.errors["draws"])
    assert one.minus(one, []).se == pytest.approx(np.sqrt(2) * one.se)


def test_a_bias_bound_stretches_its_own_side_and_is_no_standard_error():
    estimate = Estimate(np.ones(1), {"draws": np.zeros((5, 1))}, BiasBound(above=0.2))
    assert (*interval(estimate), estimate.se) == pytest.approx((1, 1.2, 0))


def test_the_l_skewness_is_that_of_scipy():
    values = np.random.default_rng(0).gamma([0.5, 2, 50], size=(40, 3)) * [1, -1, 1]
    assert l_skewness(values) == pytest.approx(stats.lmoment(values, 3, axis=0))


@pytest.mark.parametrize("events", [0, 1, 17, 99, 100])
def test_the_interval_of_a_rate_is_binomial(events):
    sample = (np.arange(100) < events) * 1.0
    draws = Moments.of(sample[:, None, None], np.ones((100, 1), bool))
    mean = Estimate(np.array([sample.mean()]), {"draws": deviations(sample)})
    expected = stats.binomtest(events, 100).proportion_ci()
    assert np.ravel(interval(mean.as_rate(draws, Bounds(0, 1)))) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(30))
def test_an_interval_holds_its_estimate_and_keeps_to_the_bounds(seed):
    rng = np.random.default_rng(seed)
    sample = rng.beta(*10 ** rng.uniform(-1.5, 1, 2), size=rng.integers(2, 50))
    bias_bound = BiasBound(*rng.exponential(0.3, 2))
    mean = Estimate(
        np.array([sample.mean()]), {"draws": deviations(sample)}, bias_bound, Bounds(0, 1)
    )
    low, high = interval(mean)
    assert 0 <= low <= mean.value <= high <= 1
