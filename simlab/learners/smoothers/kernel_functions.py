"""The kernels of kernel ridge and the Gaussian process (Rasmussen and Williams, 2006, 4.2.1)."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Literal

import numpy as np

from simlab.core.arrays import Array, squared_norm
from simlab.learners.smoothers.base import squared_distances

Kernel = Literal["rbf", "matern12", "matern32", "matern52"]

# Under the negative of this, a kernel is 0 for any purpose, and the exponential is slow.
_MOST_EXPONENT = 200
# A sum of terms up to this size is rounded about as little as the kernel itself.
_MOST_SUMMED = 16


class Kernels:
    """One kernel, between any points and the inputs x (B, N, d) of a batch."""

    def __init__(self, name: Kernel, x: Array) -> None:
        self._name = name
        self._x = x
        self._centre = x.mean(axis=1, keepdims=True)
        centred = x - self._centre
        halves = squared_norm(centred)[..., None] / 2
        self._longest = halves.max()
        self._inputs = np.concatenate([centred, -halves, np.ones_like(halves)], axis=2)

    def at(self, points: Array, s: float) -> Array:
        """Return the kernel (B, P, N) with the length scale s, at points (B, P, d)."""
        return next(self.along(points, [s]))

    def along(self, points: Array, scales: Iterable[float]) -> Iterator[Array]:
        """Yield the kernel (B, P, N) with each of the length scales."""
        squares = cache(partial(squared_distances, points, self._x))
        if self._name != "rbf" or points.shape[2] == 1:
            yield from (_of_squares(self._name, squares(), s) for s in scales)
            return
        # One product gives −‖p − x‖²/2 = pᵀx − ‖x‖²/2 − ‖p‖²/2.
        centred = points - self._centre
        halves = squared_norm(centred)[..., None] / 2
        extended = np.concatenate([centred, np.ones_like(halves), -halves], axis=2)
        largest = 2 * (halves.max() + self._longest)
        for s in scales:
            if largest < _MOST_SUMMED * s**2:
                exponent = (extended / s**2) @ self._inputs.mT
                yield np.exp(exponent, out=exponent)
            else:
                yield _of_squares(self._name, squares(), s)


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
