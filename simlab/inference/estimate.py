"""An estimate, with the sources of its error and its interval."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from simlab.common.arrays import Array, ratio

DRAWS, NODES, TEST_ROWS, TABLE = "draws", "nodes", "test_rows", "table"

# What makes the error from each source smaller.
REMEDIES = {
    DRAWS: "a larger L",
    NODES: "more nodes",
    TEST_ROWS: "more test rows",
    TABLE: "a larger table",
}

# For each term, how far each of several groups moves it (groups, K). Their norm is its error.
Deviations: TypeAlias = dict[str, Array]


class BiasBound(NamedTuple):
    """How far (K,) the truth may lie below and above an estimate, by a bias of the estimator.

    Resampling cannot detect such a bias, so the interval is widened by this bound.
    """

    below: Array | float = 0.0
    above: Array | float = 0.0


@dataclass(frozen=True)
class Estimate:
    """A `value` (K,) and, for each source of error, how far each of its groups moves it (G, K).

    The deviations are scaled so that their norm is the standard error. Those of two estimates
    from the same groups subtract, which gives the error of a paired difference.

    >>> Estimate(np.array([1.0]), {"draws": np.array([[0.3], [-0.4]])}).se
    array([0.5])
    """

    value: Array
    deviations: Mapping[str, Array]
    bias_bound: BiasBound = field(default_factory=BiasBound)

    @property
    def errors(self) -> dict[str, Array]:
        """The standard error from each source."""
        return {source: np.linalg.norm(each, axis=0) for source, each in self.deviations.items()}

    @property
    def spread(self) -> Array:
        """The standard error from all the sources together."""
        return np.linalg.norm(np.concatenate([*self.deviations.values()]), axis=0)

    @property
    def floor(self) -> Array:
        """The part of the standard error that no number of draws removes."""
        others = [error for source, error in self.errors.items() if source != DRAWS]
        return np.linalg.norm([np.zeros_like(self.value), *others], axis=0)

    @property
    def se(self) -> Array:
        """The standard error, in which the bias bound counts as a range of four."""
        return np.hypot(self.spread, (self.bias_bound.below + self.bias_bound.above) / 4)

    def t(self, probability: float) -> Array:
        """The quantile of Student's t, with Welch's degrees of freedom."""
        from scipy.special import stdtrit

        spread = self.spread
        inverse = sum(
            ratio(error, spread) ** 4 / max(len(self.deviations[source]) - 1, 1)
            for source, error in self.errors.items()
        )
        return stdtrit(1 / np.where(spread > 0, inverse, 1), probability)

    def half_widths(self) -> tuple[Array, Array]:
        """How far a 95% interval reaches below and above the value.

        Losses are skewed, so a low mean comes with a low standard error, and a symmetric interval
        misses from below. Hall's cubic transformation of the t statistic corrects for that.
        """
        spread, t = self.spread, self.t(0.975)
        # The halves of a table come in no order, so their deviations have no skew.
        rows = np.concatenate([each for source, each in self.deviations.items() if source != TABLE])
        skew = (ratio(rows, spread) ** 3).sum(axis=0)
        # The cubic flattens beyond this, and would stretch the interval without bound.
        skew = np.clip(skew, -0.85 / t, 0.85 / t)
        below, above = _inverse_hall(t, skew), -_inverse_hall(-t, skew)
        # A bias bound holds whatever the draws were, so only the other errors add to it.
        return (
            np.maximum(np.maximum(below, t) * spread, self.bias_bound.below + t * self.floor),
            np.maximum(np.maximum(above, t) * spread, self.bias_bound.above + t * self.floor),
        )

    def with_source(self, source: str, deviations: Array) -> "Estimate":
        """Add the deviations (D, K) from another source of error."""
        # What is this small is rounding, as in the integral of a constant.
        is_real = np.linalg.norm(deviations, axis=0) > 1e-10 * np.abs(self.value)
        added = {source: np.where(is_real, deviations, 0)}
        return replace(self, deviations={**self.deviations, **added})

    def at(self, index: int) -> "Estimate":
        """Return the estimate at one grid value, without its bias bound."""
        deviations = {source: each[:, [index]] for source, each in self.deviations.items()}
        return Estimate(self.value[[index]], deviations)

    def minus(self, other: "Estimate", shared: Collection[str]) -> "Estimate":
        """The difference. The errors from the `shared` sources cancel as far as they are alike."""
        value, deviations = self.value - other.value, {}
        for source in {**self.deviations, **other.deviations}:
            mine, theirs = (
                np.zeros_like(value) + each.deviations.get(source, np.zeros((0, 1)))
                for each in (self, other)
            )
            if source in shared:
                groups = max(len(mine), len(theirs))
                deviations[source] = _padded(mine, groups) - _padded(theirs, groups)
            else:
                deviations[source] = _independent(mine, theirs)
        return Estimate(value, deviations)


def _padded(deviations: Array, groups: int) -> Array:
    return np.pad(deviations, [(0, groups - len(deviations)), (0, 0)])


def _independent(one: Array, other: Array) -> Array:
    """Deviations with the joint error of both, and with the fewer degrees of freedom."""
    error = np.linalg.norm(np.concatenate([one, other]), axis=0)
    # An exact run has a single group and no error, and so does not limit them.
    groups = min((len(each) for each in (one, other) if len(each) > 1), default=1)
    return np.tile(error / np.sqrt(groups), (groups, 1))


def _inverse_hall(z: Array, skew: Array) -> Array:
    """The T at which T + skew·T²/3 + skew²·T³/27 + skew/6 equals z."""
    shifted = z - skew / 6
    root = np.cbrt(1 + skew * shifted)
    return 3 * shifted / (root**2 + root + 1)
