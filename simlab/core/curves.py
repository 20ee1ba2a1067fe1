"""Functions of x for a batch of fits, and their pointwise moments over datasets."""

from dataclasses import dataclass

import numpy as np

from simlab.core.arrays import Array, Mask, ratio, times_transpose
from simlab.core.moments import Moments


@dataclass(frozen=True)
class Curves:
    """Values (B, K, P) at some points, as `coefficients` (B, K, m) times `shapes` ([B,] m, P).

    This form saves multiplying out the curves of a linear model. Without shapes, the coefficients
    are the values, and those of a classifier have a last axis C.

    >>> Curves(np.array([[[1.0, 2.0]]]), shapes=np.array([[1.0, 1.0], [0.0, 0.5]])).values()
    array([[[1., 2.]]])
    """

    coefficients: Array
    shapes: Array | None = None

    def values(self, first: int | None = None) -> Array:
        """Multiply out the curves of all datasets, or of the first few. Do not write to them."""
        if self.shapes is None:
            return self.coefficients[:first]
        shapes = self.shapes if self.shapes.ndim == 2 else self.shapes[:first]
        return times_transpose(self.coefficients[:first], shapes.swapaxes(-1, -2))

    def minus(self, truth: Array) -> Array:
        """Return the values less the truth, as a new array."""
        values = self.values()
        return np.subtract(values, truth, out=None if self.shapes is None else values)

    def integral(self, weights: Array) -> Array:
        """Return the sums (B, K) over the points, with the weights ([B,] P)."""
        column = weights[..., None] if self.shapes is None else self.shapes @ weights[..., None]
        return (self.coefficients @ column)[..., 0]

    def select(self, choice: np.ndarray) -> "Curves":
        """Keep one grid value (B,) for each dataset."""
        return Curves(select(self.coefficients, choice), self.shapes)

    def moments(self, valid: Mask) -> Moments:
        """Return the mean and the scatter (K, P, 1) at each point, over the valid (B, K) fits."""
        shapes = self.shapes
        if shapes is None or shapes.ndim == 3 or 2 * len(shapes) > min(len(valid), shapes.shape[1]):
            return Moments.of(_per_dataset(self.values(), valid)[..., None], valid[..., None])
        # In an orthonormal frame, squaring the coefficients does not square their condition number.
        frame, triangle = np.linalg.qr(shapes.T)
        coefficients = _valid_only(self.coefficients, valid)
        count = valid.sum(axis=0, dtype=float)[:, None]
        mean = ratio(coefficients.sum(axis=0), count)
        centred = times_transpose(_valid_only(coefficients - mean, valid).swapaxes(0, 1), triangle)
        scatter = np.einsum("kpm,pm->kp", frame @ (centred.swapaxes(1, 2) @ centred), frame)
        return Moments(count, (mean @ shapes)[..., None], np.maximum(scatter, 0))

    def means(self, valid: Mask) -> Moments:
        """Return the mean (K, P, 1) at each point over the valid (B, K) fits, with no scatter."""
        shapes, count = self.shapes, valid.sum(axis=0, dtype=float)[:, None]
        if shapes is not None and shapes.ndim == 2:
            total = _valid_only(self.coefficients, valid).sum(axis=0) @ shapes
        elif shapes is None or len(shapes) != len(valid):
            total = _valid_only(self.values(), valid).sum(axis=0)
        else:
            shapes = _valid_only(shapes, np.any(valid, axis=1)[:, None])
            total = np.tensordot(_valid_only(self.coefficients, valid), shapes, ([0, 2], [0, 1]))
        return Moments(count, ratio(total, count)[..., None], np.zeros_like(total))


def select(values: Array, choice: np.ndarray) -> Array:
    """Return (B, 1, ...) from values (B, K, ...), with one grid value (B,) for each dataset."""
    return values[np.arange(len(choice)) % len(values), choice, None]


def _per_dataset(values: Array, valid: Mask) -> Array:
    return np.broadcast_to(values, (len(valid), *values.shape[1:]))


def _valid_only(values: Array, valid: Mask) -> Array:
    return _per_dataset(values, valid) if valid.all() else np.where(valid[..., None], values, 0)
