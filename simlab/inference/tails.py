"""Whether a mean can be trusted, judged from the largest values that went into it."""

import numpy as np

from simlab.common.arrays import Array

# So many of the largest values are enough for any number of datasets.
KEPT_LARGEST = 301
HEAVY_SHAPE = 0.7


def tail_size(count: int) -> int:
    """How many of `count` values make the tail."""
    return int(min(count / 5, 3 * np.sqrt(count), KEPT_LARGEST - 1))


def largest_of(rows: Array) -> Array:
    """Return as many of the largest values in each column as the tail check can use."""
    if len(rows) <= KEPT_LARGEST:
        return rows
    return np.partition(rows, -KEPT_LARGEST, axis=0)[-KEPT_LARGEST:]


def tail_shape(largest: Array, count: int, floor: float) -> Array:
    """Return the shape (K,) of each column's tail, from the largest of `count` values.

    A tail counts as heavy only if it reaches far. A tail under `floor` is rounding, and gets −∞.
    """
    tail = np.sort(largest, axis=0)[-tail_size(count) - 1 :]
    shape = pareto_shape(largest, count)
    shape = np.where(tail[-1] > 2 * tail[0], shape, np.minimum(shape, HEAVY_SHAPE))
    return np.where((tail[-1] > (1 + 1e-9) * tail[0]) & (tail[-1] > floor), shape, -np.inf)


def tail_widening(shape: Array) -> Array:
    """Return the factor on the upper half of an interval, for a tail of this shape.

    A sample from a long tail has usually not met its largest values yet. The curve is empirical,
    and benchmarks/calibration.py checks it.
    """
    return 1 + 30 * (np.clip(shape, 0.3, HEAVY_SHAPE) - 0.3) ** 2


def pareto_shape(largest: Array, count: int) -> Array:
    """The shape (K,) of a generalised Pareto fit to the tail of each column.

    Above 0.5 the tail has no variance at this sample size, and above 1 no mean. The estimator is
    Zhang and Stephens's (2009) posterior mean, which needs no search.
    """
    size = tail_size(count)
    top = np.sort(largest, axis=0)[-size - 1 :]
    with np.errstate(all="ignore"):
        excess = top[1:] - top[0]
        # Differences in the last digits are rounding, and have no tail.
        flat = excess[-1] <= 1e-9 * np.abs(top[0])
        excess = excess / excess[-1]
        # With ties at the threshold, the first value above it sets the scale.
        least = np.where(excess > 0, excess, 1).min(axis=0)
        quartile = np.maximum(excess[int(size / 4 + 0.5) - 1], least)
        trials = 30 + int(np.sqrt(size))
        spread = 1 - np.sqrt(trials / (np.arange(1, trials + 1) - 0.5))
        theta = 1 + spread[:, None] / (3 * quartile)
        shapes = np.stack([np.log1p(-row * excess).mean(axis=0) for row in theta])
        log_likelihood = size * (np.log(-theta / shapes) - shapes - 1)
        weights = np.exp(log_likelihood - log_likelihood.max(axis=0))
        best = (weights * theta).sum(axis=0) / weights.sum(axis=0)
        return np.where(flat, -np.inf, np.log1p(-best * excess).mean(axis=0))
