import numpy as np
import pytest
from scipy import stats

from simlab.inference.estimate import BiasBound, Estimate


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


def test_an_allowance_stretches_its_own_side():
    estimate = Estimate(np.ones(1), {"draws": np.zeros((5, 1))}, BiasBound(above=0.2))
    assert (*estimate.half_widths(), estimate.se) == pytest.approx((0, 0.2, 0.05))
