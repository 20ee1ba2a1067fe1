"""The kernels of kernel ridge and the Gaussian process (Rasmussen and Williams, 2006, 4.2.1)."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Literal

import numpy as np

from simlab.core.arrays import Array
from simlab.learners.smoothers.distances import Distances

Kernel = Literal["rbf", "matern12", "matern32", "matern52"]

# Under the negative of this, a kernel is 0 for any purpose, and the exponential is slow.
_MOST_EXPONENT = 200
# An exponent whose terms are up to this size is rounded about as little as the kernel itself.
_MOST_SUMMED = 8


def kernels(
    name: Kernel, distances: Distances, points: Array, scales: Iterable[float]
) -> Iterator[Array]:
    """For each length scale, yield the kernel (B, P, N) between the points and the inputs."""
    squares = cache(partial(distances.squares, points))
    has_product = name == "rbf" and points.shape[2] > 1
    for s in scales:
        # A far point makes the terms large too, but then its kernel is near 0.
        by_product = has_product and distances.longest < _MOST_SUMMED * s**2
        if not np.any(by_product):
            yield _of_squares(name, squares(), s)
            continue
        values = distances.by_product(points, -0.5 / s**2)
        np.exp(values, out=values)
        # Each dataset has its own way, so that its fit does not depend on the rest of its batch.
        if len(others := np.flatnonzero(np.logical_not(by_product))):
            values[others] = _of_squares(name, squares()[others], s)
        yield values


def _of_squares(name: Kernel, squares: Array, s: float) -> Array:
    if name == "rbf":
        exponent = squares * (-0.5 / s**2)
        return np.exp(np.maximum(exponent, -_MOST_EXPONENT, out=exponent), out=exponent)
    z = np.sqrt(squares * {"matern12": 1, "matern32": 3, "matern52": 5}[name]) / s
    decay = np.exp(-np.minimum(z, _MOST_EXPONENT))
    if name == "matern12":
        return decay
    if name == "matern32":
        return (1 + z) * decay
    return (1 + z + z**2 / 3) * decay
