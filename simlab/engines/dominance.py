"""Whether a few rows of a table hold much of a loss."""

from collections.abc import Callable

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.engines.base import Dominance

# Rows dominate if they hold this share of the loss, and each has so many times the others' mean.
_SHARE, _FACTOR = 0.3, 20


def dominance(
    losses: Array, few: int, rounding_level: float, names: Callable[[np.ndarray], list[str]]
) -> Dominance:
    """Whether up to `few` rows dominate the losses (K, n). `names` names rows by their places."""
    order = np.argsort(-losses, axis=1)[:, :few]
    top, total = np.take_along_axis(losses, order, axis=1), losses.sum(axis=1)
    shares = ratio(top.cumsum(axis=1), total[:, None])
    counts, n = np.arange(1, top.shape[1] + 1), losses.shape[1]
    stand_out = shares * (n - counts) > _FACTOR * (1 - shares) * counts
    dominant = stand_out & (shares > _SHARE) & (total / n > rounding_level)[:, None]
    marked = dominant.any(axis=1)
    best = int(np.where(marked, total, np.inf).argmin())
    count = int(dominant[best].argmax()) + 1
    return Dominance(marked, names(order[best, :count]), float(shares[best, count - 1]))
