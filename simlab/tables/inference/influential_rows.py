"""Whether a few rows of a table, or a few of its groups, hold much of a loss."""

from typing import NamedTuple

import numpy as np

from simlab.core.arrays import Array, Mask, ratio
from simlab.core.inference import constants


class Influence(NamedTuple):
    """At the `marked` (K,) grid values, the rows at these `places` hold a `share` of the loss.

    With `whole_groups`, each row stands for its group.
    """

    marked: Mask
    places: np.ndarray
    share: float
    whole_groups: bool = False


def influential_rows(losses: Array, units: np.ndarray, share: float, floor: float) -> Influence:
    """Look for a few rows, or groups, that hold over this `share` of the losses (K, n).

    `units` (n,) numbers the group of each row. A mean loss under `floor` is only rounding.
    """
    by_rows = _largest(losses, constants.FEW_ROWS, share, floor)
    _, firsts, groups = np.unique(units, return_index=True, return_inverse=True)
    if len(firsts) == len(units):
        return by_rows
    sums = np.array([np.bincount(groups, each) for each in losses], dtype=float)
    # Among few groups, the larger half would stand out by chance.
    few = min(constants.FEW_ROWS, len(firsts) // constants.FEWEST_GROUPS + 1)
    by_groups = _largest(sums, few, share, floor)
    if not by_rows.marked.any():
        return by_groups._replace(places=firsts[by_groups.places], whole_groups=True)
    return by_rows._replace(marked=by_rows.marked | by_groups.marked)


def _largest(losses: Array, few: int, share: float, floor: float) -> Influence:
    order = np.argsort(-losses, axis=1)[:, :few]
    top, total = np.take_along_axis(losses, order, axis=1), losses.sum(axis=1)
    shares = ratio(top.cumsum(axis=1), total[:, None])
    counts, n = np.arange(1, top.shape[1] + 1), losses.shape[1]
    stand_out = shares * (n - counts) > constants.INFLUENTIAL_FACTOR * (1 - shares) * counts
    dominant = stand_out & (shares > share) & (total / n > floor)[:, None]
    marked = dominant.any(axis=1)
    best = int(np.where(marked, total, np.inf).argmin())
    count = int(dominant[best].argmax()) + 1
    return Influence(marked, order[best, :count], float(shares[best, count - 1]))
