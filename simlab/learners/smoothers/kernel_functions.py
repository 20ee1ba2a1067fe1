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
# A sum of terms up to this size is rounded about as little as the kernel itself.
_MOST_SUMMED = 16


def kernels(
    name: Kernel, distances: Distances, points: Array, scales: Iterable[float]
) -> Iterator[Array]:
    """For each length scale, yield the kernel (B, P, N) between the points and the inputs."""
    squares = cache(partial(distances.squares, points))
    by_product = name == "rbf" and points.shape[2] > 1
    largest = distances.largest_terms(points) if by_product else np.inf
    for s in scales:
        if largest < _MOST_SUMMED * s**2:
            exponent = distances.by_product(points, -0.5 / s**2)
            yield np.exp(exponent, out=exponent)
        else:
            yield _of_squares(name, squares(), s)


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
