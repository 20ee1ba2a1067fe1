import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from simlab.core.inference.intervals import jackknife
from simlab.core.moments import Moments


def moments(values):
    return Moments.of(values, np.ones(values.shape[:-1], dtype=bool))


@pytest.mark.parametrize("seed", range(10))
def test_moments_merge_however_they_are_cut(seed):
    rng = np.random.default_rng(seed)
    values, valid = 1e8 + rng.normal(size=(40, 3, 4)), rng.random((40, 3)) < 0.8
    cut = rng.integers(1, 39)
    merged = Moments.of(values[:cut], valid[:cut]) + Moments.of(values[cut:], valid[cut:])
    for k in range(3):
        kept = values[valid[:, k], k] - 1e8
        assert_allclose(merged.mean[k] - 1e8, kept.mean(0), atol=1e-7)
        assert merged.scatter[k] == pytest.approx(kept.var(0).sum() * len(kept), rel=1e-7)


def test_leaving_out_a_group_equals_starting_again():
    values = np.random.default_rng(0).normal(size=(7, 5, 1, 3))
    without = moments(values).without_each()
    for group in range(5):
        again = moments(np.delete(values, group, axis=1).reshape(-1, 1, 3))
        for mine, theirs in zip(without[group].parts, again.parts, strict=True):
            assert_allclose(mine, theirs)


def test_jackknife_of_a_mean_is_the_usual_standard_error():
    values = np.random.default_rng(0).exponential(size=(1, 30, 1, 1))
    mean = jackknife(lambda m: {"mean": m["v"].mean[..., 0]}, {"v": moments(values)})["mean"]
    assert mean.se[0] == pytest.approx(stats.sem(values.ravel()))
