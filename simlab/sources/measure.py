"""Points to predict at, and measures: weighted points at which the truth is known."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab.core.arrays import Array, squared_norm, triangle_of


@dataclass(frozen=True, eq=False)
class Points:
    """Inputs x ([B,] P, d), and the basis there ([B,] P, M) if it has been computed."""

    x: Any
    features: Any = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Measure(Points):
    """Quadrature nodes or test rows, with their `weights` (Q,) and the `truth` (Q, C) there.

    `parts` (Q,) numbers the smaller measures, if any, whose spread shows this one's error.
    `warning` says why it may be too coarse.
    """

    weights: Array
    truth: Array
    remainder: float = 0.0
    parts: np.ndarray | None = None
    warning: str | None = None

    @cached_property
    def scale(self) -> Array:
        """The roots of the weights."""
        return np.sqrt(self.weights)

    @cached_property
    def shares(self) -> Array:
        """Each point's weight (Q, parts), in the column of its part."""
        assert self.parts is not None
        return (self.parts[:, None] == np.arange(self.parts.max() + 1)) * self.weights[:, None]

    def integrate(self, values: Array) -> Array:
        """Over the last axis."""
        return values @ self.weights

    def error(self, y: Array) -> Array:
        """Turn y, in place, into y − h in coordinates whose squared norm is the integral."""
        y -= self.truth[:, 0]
        if self.scale.min() < 1:
            y *= self.scale
        return y

    def squared_loss(self, error: Array) -> Array:
        """∫(y − h)²."""
        return squared_norm(error) + self.remainder

    def compressed(self) -> "Measure":
        """The same integrals of wᵀφ from M rows: ∫(wᵀφ − h)² = ‖Rw − c‖² + remainder.

        A fit then costs the same however many nodes there are.
        """
        R, c, remainder = self.triangle()
        return Measure(
            self.x[:0], R, weights=np.ones(len(c)), truth=c[:, None], remainder=float(remainder)
        )

    def triangle(self) -> tuple[Array, Array, Array]:
        """R, c and the remainder, from a QR of the weighted basis with h as a last column."""
        M, h = self.features.shape[-1], self.truth[:, 0]
        # h's level goes round the factorisation, through φ₀, so that it costs no digits.
        level = self.integrate(h)
        column = np.broadcast_to((h - level)[:, None], (*self.features.shape[:-1], 1))
        both = triangle_of(np.concatenate([self.features, column], axis=-1) * self.scale[:, None])
        R = np.ascontiguousarray(both[..., :M, :M])
        return R, both[..., :M, M] + level * R[..., 0], (both[..., M:, M] ** 2).sum(axis=-1)
