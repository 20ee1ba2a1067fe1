"""The 0–1 bias is a step function of the votes, so no spread of the draws shows its error."""

import numpy as np

from simlab.common.arrays import Array
from simlab.common.losses import Loss
from simlab.common.moments import Moments
from simlab.common.uncertainty import BiasBound
from simlab.problems.points import TestSet

# A class may still win while it is behind by fewer standard errors than this.
_UNDECIDED = 2.6


def undecided_votes(
    loss: Loss, measure: TestSet, code: Moments, in_line: bool = False
) -> dict[str, BiasBound]:
    """How far the terms could move if every vote that is still open went the other way.

    For nodes `in_line` along one input, the winner may also change anywhere between two of them.
    """
    if not loss.votes:
        return {}
    shares = code.average.reshape(len(code.count), *measure.truth.shape)
    most, fits = shares.max(axis=-1, keepdims=True), code.count[:, None, None]
    error = np.sqrt((most + shares) / fits)
    may_win = most - shares <= _UNDECIDED * error
    # The leader of a close vote is the one that was lucky, which hides some of the variance.
    close = may_win.sum(axis=-1) > 1
    hidden = measure.integrate(close * error.max(axis=-1) / 2)
    if in_line:
        beside = np.pad(may_win, [(0, 0), (1, 1), (0, 0)])
        may_win = may_win | beside[:, :-2] | beside[:, 2:]
    costs = 1 - measure.truth
    cost = loss.of(loss.central(shares), measure.truth)
    lower: Array = measure.integrate(cost - np.where(may_win, costs, cost[..., None]).min(axis=-1))
    higher: Array = measure.integrate(np.where(may_win, costs, cost[..., None]).max(axis=-1) - cost)
    return {
        "bias": BiasBound(lower, higher),
        "net_variance": BiasBound(higher, lower),
        "variance": BiasBound(above=hidden),
    }
