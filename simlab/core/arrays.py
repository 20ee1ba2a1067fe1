"""The array type, and the letters that name its axes throughout the source.

B datasets in a batch, K grid values, N training points, d inputs, M weights, r singular values,
Q quadrature nodes, P other points, G jackknife groups. An axis B may have length 1 when every
dataset shares the value.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)


def squared_norm(values: Array) -> Array:
    """Σ values² over the last axis, without a temporary."""
    return np.einsum("...i,...i->...", values, values)


def times_transpose(stack: Array, matrix: Array) -> Array:
    """stack·matrixᵀ, arranged for BLAS: one tall product, or small ones stored untransposed."""
    if matrix.ndim == 2:
        return (stack.reshape(-1, stack.shape[-1]) @ matrix.T).reshape(
            *stack.shape[:-1], len(matrix)
        )
    return stack @ np.ascontiguousarray(matrix.swapaxes(-1, -2))


def triangle_of(matrices: Array) -> Array:
    """R of a QR factorisation: RᵀR = AᵀA, without the loss of digits from forming AᵀA."""
    return np.asarray(np.linalg.qr(matrices, mode="r"))


def ratio(numerator: Array, denominator: Array) -> Array:
    """numerator / denominator, and 0 where the denominator is 0."""
    if np.asarray(denominator).all():
        return numerator / denominator
    return numerator / np.where(denominator == 0, np.inf, denominator)


_NUMBER = float, int


def as_numbers(name: Any, value: Any) -> Any:
    """Return one number as a float. Several numbers stay as they are, with any labels."""
    if not (isinstance(name, str) and name.isidentifier()):
        raise ValueError(f"the name {name!r:.40} must consist of letters, digits and _")
    if isinstance(value, _NUMBER):
        return float(value)
    numbers = np.asarray(value, dtype=float)
    if not numbers.size:
        raise ValueError(f"{name} must be one number, but has the shape {numbers.shape}")
    return numbers.item() if numbers.size == 1 else value


def as_number(name: Any, value: Any) -> float:
    """Return a number that the user's code gave under this name. None stands for NaN."""
    if not isinstance(number := as_numbers(name, value), float):
        raise ValueError(f"{name} must be one number, but has the shape {np.shape(value)}")
    return number
