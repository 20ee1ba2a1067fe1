"""From moments to an estimate by the jackknife, and from an estimate to its 95% interval."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from simlab.common.arrays import Array, ratio, squared_norm
from simlab.common.moments import Moments
from simlab.common.terms import Term
from simlab.inference.estimate import DRAWS, TABLE, TEST_ROWS, Estimate

Statistic = Callable[[Mapping[str, Moments]], dict[str, Array]]


def jackknife(statistic: Statistic, groups: Mapping[str, Moments]) -> dict[str, Estimate]:
    """Estimate each term of a statistic, with its error from leaving out one group at a time.

    The moments have the shape (G, K, J). The groups have the sizes of the first measure's.
    """
    values = statistic({name: moments.pooled() for name, moments in groups.items()})
    without = statistic({name: moments.without_each() for name, moments in groups.items()})
    sizes = next(iter(groups.values())).count
    # √((G − 1)/G) for equal groups; this form stays unbiased for a mean when they are not.
    scale = np.sqrt(1 - ratio(sizes, sizes.sum(axis=0)))
    return {
        name: Estimate(value, {DRAWS: scale * (value - without[name])})
        for name, value in values.items()
    }


def interval(
    estimate: Estimate, term: Term, widening: Array, margin: Array | float = 0.0
) -> tuple[Array, Array]:
    """Return the ends (K,) of a 95% interval, within the range of the term.

    The upper half grows by the factor `widening`, for a long tail of the draws, and by `margin`.
    """
    below, above = estimate.half_widths()
    if {TEST_ROWS, TABLE} & estimate.deviations.keys():
        # A long tail of the draws says nothing about a table's rows, which have their own check.
        share = ratio(estimate.errors[DRAWS], estimate.spread) ** 2
        widening = np.sqrt(1 + (widening**2 - 1) * share)
    above = above * widening + margin
    low, high = estimate.value - below, estimate.value + above
    if not term.signed:
        # An estimate without bias may be under 0, where the truth is not.
        low, high = np.maximum(low, 0), np.maximum(high, above)
    return low, np.minimum(high, 1) if term.share else high


def squared_length_margin(bias2: Estimate, groups: Moments, reach: Array | None) -> Array:
    """Return the δ² (K,) of (‖ȳ − h‖ + δ)², which a standard error omits and which counts near 0.

    `groups` holds the vectors y − h. `reach` (K, J) is the part of their mean that fits can change,
    if that is known.
    """
    error, drawn = groups.pooled(), Estimate(bias2.value, {DRAWS: bias2.deviations[DRAWS]})
    along_bias = ratio(drawn.se**2, 4 * squared_norm(error.mean if reach is None else reach))
    t = drawn.t(0.975)
    margin = t**2 * np.minimum(along_bias, ratio(error.scatter, error.count**2))
    return np.maximum(margin, t * _error_of_square(groups)) if reach is None else margin


def _error_of_square(groups: Moments) -> Array:
    """Return the error of ‖ȳ − E ȳ‖², which is √(2 tr C²)/L for fits with the covariance C."""
    whole, G = groups.pooled(), len(groups.count)
    products = []
    for k in range(len(whole.count)):
        scaled = np.sqrt(groups.count[:, k, None]) * (groups.mean[:, k] - whole.mean[k])
        products.append(np.triu(scaled @ scaled.T, 1))
    squares = np.square(products).sum(axis=(1, 2))
    return ratio(np.sqrt(4 * squares / max(G * (G - 1), 1)), whole.count)


@dataclass(frozen=True)
class RelativeError:
    """A standard error (K,) as a share of its estimate: from the draws, and from elsewhere."""

    from_draws: Array
    floor: Array

    @classmethod
    def of(cls, loss: Estimate) -> "RelativeError":
        """Return the relative error of an estimate of the loss."""
        return cls(ratio(loss.errors[DRAWS], loss.value), ratio(loss.floor, loss.value))

    @property
    def largest(self) -> float:
        """The largest relative error along the grid."""
        return float(np.hypot(self.from_draws, self.floor).max())

    def more_draws(self, rtol: float) -> float | None:
        """Return the factor on the number of draws that would reach `rtol`, if any would."""
        if self.floor.max() >= rtol:
            return None
        return float((self.from_draws**2 / (rtol**2 - self.floor**2)).max())
