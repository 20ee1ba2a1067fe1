"""Which grid value, or which run, is best, and which others are statistically tied with it."""

import math
from dataclasses import dataclass

import numpy as np

from simlab.analysis.jackknife import Estimate, t_quantile
from simlab.core.arrays import Array, Mask, ratio


@dataclass(frozen=True)
class Best:
    """The grid value with the lowest loss, and the range of those that are tied with it."""

    value: float
    low: float
    high: float
    reliable: bool


@dataclass(frozen=True)
class Contrast:
    """A run against the best run.

    A difference within `margin` may be chance. `more_data` is the factor on L that would settle it.
    """

    diff: float
    se: float
    margin: float
    worse: bool
    more_data: float


def lowest(loss: Array) -> int:
    """The place of the least value that exists."""
    return int(np.where(np.isnan(loss), np.inf, loss).argmin())


def best_value(values: Array, loss: Estimate, reliable: Mask) -> Best:
    """Compare every grid value with the lowest, by paired differences at the 95% level."""
    best = lowest(loss.value)
    se = np.linalg.norm(loss.deviations - loss.deviations[:, [best]], axis=0)
    margin = t_quantile(len(loss.deviations), 0.975) * se + _rounding(loss.value[best])
    tied = (loss.value - loss.value[best] <= margin) & (reliable | ~reliable[best])
    tied[best] = True
    low, high = values[tied].min(), values[tied].max()
    return Best(float(values[best]), float(low), float(high), bool(reliable[best]))


def contrast(run: Estimate, reliable: Mask, best: Estimate, paired: bool, runs: int) -> Contrast:
    """Whether a run is worse than the best of `runs`, each at its own best grid value.

    The level is shared among all pairs of runs, since any pair could have come out as this one.
    Two allowances are made for grid values picked on the same datasets: every reliable value of
    the run must lose, and the winner gives back the luck of its own pick.
    """
    own, winner = lowest(run.value), lowest(best.value)
    if paired:
        groups = max(len(run.deviations), len(best.deviations))
        mine, theirs = (
            np.pad(e.deviations, [(0, groups - len(e.deviations)), (0, 0)]) for e in (run, best)
        )
        se = np.linalg.norm(mine - theirs[:, [winner]], axis=0)
    else:
        se = np.hypot(run.se, best.se[winner])
    # An exact run has a single group and no error, and so does not limit the degrees of freedom.
    groups = min((len(e.deviations) for e in (run, best) if len(e.deviations) > 1), default=2)
    t = t_quantile(groups, 1 - 0.025 / max(math.comb(runs, 2), 1))
    diff = run.value - best.value[winner]
    margin = t * se + _optimism(best) + _rounding(best.value[winner])
    considered = reliable | (np.arange(len(diff)) == own)
    # Both parts of the margin shrink at least as fast as 1/√L.
    needed = np.where(diff > 0, ratio(margin, diff) ** 2, np.inf)[considered].max()
    worse = bool((diff > margin)[considered].all())
    return Contrast(float(diff[own]), float(se[own]), float(margin[own]), worse, float(needed))


def _optimism(loss: Estimate) -> float:
    """How far the least of the estimates is expected to lie under the truth at its grid value."""
    usable = np.isfinite(loss.se)
    if not usable.any():
        return 0.0
    multipliers = np.random.default_rng(0).standard_normal((1000, len(loss.deviations)))
    # Only values that are measured about as well as the best can compete with it.
    usable &= loss.se <= 10 * loss.se[lowest(loss.value)]
    noise = np.concatenate([multipliers, -multipliers]) @ loss.deviations[:, usable]
    picked = (loss.value[usable] + noise).argmin(axis=1)
    return max(-float(noise[np.arange(len(noise)), picked].mean()), 0.0)


def _rounding(loss: float) -> float:
    return 1e-10 * abs(loss)
