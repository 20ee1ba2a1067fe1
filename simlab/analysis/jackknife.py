"""Standard errors and intervals by a grouped jackknife."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.core.moments import Moments

Reader = Callable[[Mapping[str, Moments]], dict[str, Array]]


@dataclass(frozen=True)
class Estimate:
    """A `value` (K,), and the `deviations` (G, K) by which each group of datasets moves it.

    The deviations are scaled so that their norm is the standard error. Those of two estimates
    from the same datasets subtract, which gives the error of a paired difference.
    """

    value: Array
    deviations: Array

    @property
    def se(self) -> Array:
        """The standard error."""
        return np.linalg.norm(self.deviations, axis=0)

    def interval(self) -> tuple[Array, Array]:
        """A 95% interval, stretched on the side to which the estimate is skewed.

        Losses are skewed, so a low mean comes with a low standard error, and a symmetric interval
        misses from below. Hall's cubic transformation of the t statistic corrects for that.
        """
        se = self.se
        skew = (ratio(self.deviations, se) ** 3).sum(axis=0)
        t = t_quantile(len(self.deviations), 0.975)
        # The cubic flattens beyond this, and would stretch the interval without bound.
        skew = np.clip(skew, -0.85 / t, 0.85 / t)
        below, above = _inverse_hall(t, skew), -_inverse_hall(-t, skew)
        return self.value - np.maximum(below, t) * se, self.value + np.maximum(above, t) * se


def jackknife(read: Reader, groups: Mapping[str, Moments], exact: bool) -> dict[str, Estimate]:
    """Each term that `read` finds in the pooled groups, with its error."""
    values = read({name: moments.pooled() for name, moments in groups.items()})
    if exact:
        return {name: Estimate(value, 0 * value[None]) for name, value in values.items()}
    without = read({name: moments.without_each() for name, moments in groups.items()})
    sizes = next(iter(groups.values())).count
    # √((G − 1)/G) for equal groups; this form stays unbiased for a mean when they are not.
    scale = np.sqrt(1 - ratio(sizes, sizes.sum(axis=0)))
    return {
        name: Estimate(value, scale * (value - without[name])) for name, value in values.items()
    }


def t_quantile(groups: int, probability: float) -> float:
    """The quantile of Student's t for an error estimated from this many groups."""
    from scipy.special import stdtrit

    return float(stdtrit(max(groups - 1, 1), probability))


def _inverse_hall(z: float, skew: Array) -> Array:
    """The T at which T + skew·T²/3 + skew²·T³/27 + skew/6 equals z."""
    shifted = z - skew / 6
    root = np.cbrt(1 + skew * shifted)
    return 3 * shifted / (root**2 + root + 1)
