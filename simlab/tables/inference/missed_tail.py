"""How much of a squared loss lies in large targets that a table may have missed.

A table that missed them looks quiet, and has small errors too. But its residuals or its targets are
still skewed, which shows how long the tail is.
"""

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.core.inference import constants
from simlab.core.inference.intervals import l_skewness

# A lognormal variable with a small σ has the L-skewness 0.4886·σ (Hosking, 1990).
_SKEWNESS_PER_SIGMA = 0.4886


def missed_tail_factor(residuals: Array, targets: Array) -> Array:
    """Return by how many times (K,) the true loss may exceed that of these residuals (K, n).

    With the chance 2.5%, n rows miss the largest 3.7/n of their population, as e^−3.7 = 0.025. Of
    the second moment of a lognormal variable, the share Φ(z − 2σ) lies under its quantile Φ(z).

    >>> normal = np.random.default_rng(0).normal(size=(1, 200))
    >>> [missed_tail_factor(each, each[0]).round(1) for each in (normal, np.exp(normal))]
    [array([1.]), array([1.4])]
    """
    from scipy.special import ndtr, ndtri

    n, missed = residuals.shape[1], -np.log((1 - constants.LEVEL) / 2)
    z = ndtri(max(1 - missed / n, 0.5))
    # A rigid fit that is pulled by the long tail has large residuals of both signs, which hide it.
    skewness = np.fmax(np.abs(l_skewness(residuals.T)), np.abs(l_skewness(targets[:, None])))
    sigma = skewness / _SKEWNESS_PER_SIGMA
    of_lognormal = ndtr(z) / ndtr(z - 2 * sigma)
    # A target that is mostly 0 is skewed too, and may have no long tail at all.
    losses = np.sort(residuals**2, axis=1)
    of_largest = ratio(losses[:, -round(missed) :].sum(axis=1), losses.sum(axis=1))
    return np.minimum(of_lognormal, 1 + constants.MISSED_PER_SEEN * of_largest)
