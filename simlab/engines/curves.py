"""Pointwise moments of a batch of curves, mostly without multiplying the curves out."""

import numpy as np

from simlab.common.arrays import Array, Mask, ratio, times_transpose
from simlab.common.moments import Moments
from simlab.learners.fits import Curves


def curve_moments(curves: Curves, valid: Mask) -> Moments:
    """The mean and the scatter at each point, over the valid (B, K) datasets: (K, P, 1)."""
    shapes = curves.shapes
    if shapes is None or shapes.ndim == 3 or 2 * len(shapes) > min(len(valid), shapes.shape[1]):
        values = curves.values()
        return Moments.of(_per_dataset(values, valid)[..., None], valid[..., None])

    # In an orthonormal frame, squaring the coefficients does not square their condition number.
    frame, triangle = np.linalg.qr(shapes.T)
    coefficients = _valid_only(curves.coefficients, valid)
    count = valid.sum(axis=0, dtype=float)[:, None]
    mean = ratio(coefficients.sum(axis=0), count)
    deviations = times_transpose(_valid_only(coefficients - mean, valid).swapaxes(0, 1), triangle)
    scatter = np.einsum("kpm,pm->kp", frame @ (deviations.swapaxes(1, 2) @ deviations), frame)
    return Moments(count, (mean @ shapes)[..., None], np.maximum(scatter, 0))


def curve_means(curves: Curves, valid: Mask) -> Moments:
    """The same for curves whose scatter is not needed, and is left at 0 within the batch."""
    shapes, count = curves.shapes, valid.sum(axis=0, dtype=float)[:, None]
    if shapes is not None and shapes.ndim == 2:
        total = _valid_only(curves.coefficients, valid).sum(axis=0) @ shapes
    elif shapes is None or len(shapes) != len(valid):
        total = _valid_only(curves.values(), valid).sum(axis=0)
    else:
        shapes = _valid_only(shapes, np.any(valid, axis=1)[:, None])
        total = np.tensordot(_valid_only(curves.coefficients, valid), shapes, ([0, 2], [0, 1]))
    return Moments(count, ratio(total, count)[..., None], np.zeros_like(total))


def _per_dataset(values: Array, valid: Mask) -> Array:
    return np.broadcast_to(values, (len(valid), *values.shape[1:]))


def _valid_only(values: Array, valid: Mask) -> Array:
    return _per_dataset(values, valid) if valid.all() else np.where(valid[..., None], values, 0)
