"""From moments to an estimate by the jackknife, and from an estimate to its 95% interval."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from simlab.core.arrays import Array, ratio, squared_norm
from simlab.core.inference import constants
from simlab.core.inference.estimate import DRAWS, TABLE, Estimate
from simlab.core.moments import Moments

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


def interval(estimate: Estimate, missed_spread: Array | float = 1.0) -> tuple[Array, Array]:
    """Return the ends (K,) of a 95% interval, which holds the estimate and keeps to its bounds.

    The draws may be known to understate their spread, by the factor `missed_spread`.

    >>> deviations = np.array([[-0.5], [-0.5], [0.5], [0.5]])
    >>> np.round(interval(Estimate(np.array([10.0]), {"draws": deviations})), 2)
    array([[ 6.82],
           [13.18]])
    """
    value, t, (least, most) = estimate.value, estimate.t(), estimate.bounds
    by_source = {source: _half_widths(estimate, source, t) for source in estimate.deviations}
    below, above = by_source[DRAWS]
    missed = np.where(np.greater(missed_spread, 1), t * estimate.errors[DRAWS] * missed_spread, 0)
    by_source[DRAWS] = below, np.maximum(above, missed)
    below, above = np.linalg.norm([*by_source.values()], axis=0)
    # A bias bound holds whatever the draws were, so only the other errors add to it.
    below = np.maximum(below, estimate.bias_bound.below + t * estimate.floor)
    above = np.maximum(above, estimate.bias_bound.above + t * estimate.floor) + estimate.curvature
    # An estimate without bias may lie outside the bounds, where the truth does not.
    within = np.clip(value, least, most)
    low, high = np.maximum(within - below, least), within + above
    high = np.minimum(np.maximum(high, high * estimate.missed_tail), most)
    return np.minimum(low, value), np.maximum(high, value)


def _half_widths(estimate: Estimate, source: str, t: Array) -> tuple[Array, Array]:
    """Return how far one source of error reaches below and above the estimate.

    Losses are skewed, so a low mean comes with a low standard error, and a symmetric interval
    misses from below. So the half on the side of the skew is stretched.
    """
    deviations = estimate.deviations[source]
    skew = np.asarray(estimate.table_skew) if source == TABLE else l_skewness(deviations)
    half = t * np.linalg.norm(deviations, axis=0)
    stretched = half * (1 + constants.SKEW_WEIGHT * skew**2)
    below = np.where(skew < 0, stretched, half)
    above = np.where(skew > 0, stretched, half)
    if source != DRAWS or not np.any(is_rate := estimate.trials > 0):
        return below, above
    least, most = estimate.bounds
    rate = np.clip(ratio(estimate.value - least, np.asarray(most - least)), 0, 1)
    low, high = clopper_pearson(np.round(rate * estimate.trials), estimate.trials)
    return (
        np.where(is_rate, (rate - low) * (most - least), below),
        np.where(is_rate, (high - rate) * (most - least), above),
    )


def l_skewness(values: Array) -> Array:
    """Return the L-skewness (K,) of each column (Hosking, 1990), which lies between −1 and 1.

    Unlike the usual skewness, it shows a long tail even in a sample that missed the tail's end.
    """
    n = len(values)
    if n < 3:
        return np.zeros(values.shape[1])
    ordered, rank = np.sort(values - values.mean(axis=0), axis=0), np.arange(n)
    first, second = rank / (n - 1), rank * (rank - 1) / ((n - 1) * (n - 2))
    skewness = ratio((6 * second - 6 * first + 1) @ ordered, (2 * first - 1) @ ordered)
    # Of equal values, that is a ratio of two roundings.
    varies = ordered[-1] - ordered[0] > 1e-9 * np.abs(values).max(axis=0)
    return np.where(varies, np.clip(skewness, -1, 1), 0)


def clopper_pearson(events: Array, trials: Array | float) -> tuple[Array, Array]:
    """Return the ends of the exact binomial interval for a rate."""
    from scipy.special import betaincinv

    outside = (1 - constants.LEVEL) / 2
    low = betaincinv(events, trials - events + 1, outside)
    high = betaincinv(events + 1, trials - events, 1 - outside)
    return np.where(events > 0, low, 0), np.where(events < trials, high, 1)


def as_squared_length(bias2: Estimate, groups: Moments, changeable: Array | None) -> Estimate:
    """Add the δ² (K,) of (‖ȳ − h‖ + δ)², which a standard error omits and which counts near 0.

    `groups` holds the vectors y − h. `changeable` (K, J) is the part of their mean that fits can
    change, if that is known.
    """
    error = groups.pooled()
    drawn = Estimate(bias2.value, {DRAWS: bias2.deviations[DRAWS]})
    along_bias = ratio(
        drawn.se**2, 4 * squared_norm(error.mean if changeable is None else changeable)
    )
    t = drawn.t()
    margin = t**2 * np.minimum(along_bias, ratio(error.scatter, error.count**2))
    if changeable is None:
        margin = np.maximum(margin, t * _error_of_square(groups))
    return replace(bias2, curvature=margin)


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


def datasets_needed(datasets: int, factor: float) -> float:
    """Return a round L that is about `factor` times so many datasets, with a little to spare."""
    return float(f"{datasets * factor * 1.05:.2g}")
