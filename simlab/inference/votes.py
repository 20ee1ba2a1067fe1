"""How far the split of the 0–1 loss may be off, while the vote among the fits is still open."""

import numpy as np

from simlab.common.arrays import Array
from simlab.common.losses import LOSSES
from simlab.inference import constants
from simlab.inference.estimate import DRAWS, BiasBound, Estimate


def undecided(
    shares: Array, fits: Array, truth: Array, weights: Array, bias: Estimate, in_line: bool
) -> dict[str, BiasBound]:
    """Bound how far the 0–1 terms could move if every vote that is still open went the other way.

    The `bias` is a step function of the votes, so no spread of the draws shows its error. `shares`
    (K, Q, C) are the votes of so many `fits` (K,) at points with these `weights` (Q,). For points
    `in_line` along one input, the winner may also change anywhere between two of them.
    """
    loss, most = LOSSES["zero_one"], shares.max(axis=-1, keepdims=True)
    error = np.sqrt((most + shares) / fits[:, None, None])
    may_win = most - shares <= constants.UNDECIDED * error
    # The leader of a close vote is the one that was lucky, which hides some of the variance.
    close = (most - shares <= error).sum(axis=-1) > 1
    hidden = (close * error.max(axis=-1) * constants.LUCK_OF_A_LEADER) @ weights
    if in_line:
        beside = np.pad(may_win, [(0, 0), (1, 1), (0, 0)])
        may_win = may_win | beside[:, :-2] | beside[:, 2:]
    cost = loss.of(loss.central(shares), truth)
    costs = np.where(may_win, 1 - truth, cost[..., None])
    lower, higher = (cost - costs.min(axis=-1)) @ weights, (costs.max(axis=-1) - cost) @ weights
    higher = np.minimum(higher, _largest_bias(bias, truth.shape[-1], weights) - bias.value)
    return {
        "bias": BiasBound(lower, higher),
        "net_variance": BiasBound(higher, lower),
        "variance": BiasBound(above=hidden),
    }


def _largest_bias(bias: Estimate, classes: int, weights: Array) -> Array:
    """Bound the true bias by so many times the mean of its estimate as there are classes.

    A wrong class that leads in truth also leads the sampled vote at least as often as any other.
    """
    unseen = constants.RULE_OF_THREE * weights.max()
    return classes * (bias.value + bias.t() * bias.errors[DRAWS] + unseen)
