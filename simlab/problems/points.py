"""Points to predict at, and measures: weighted points at which the truth is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from simlab.common.arrays import Array, ratio, squared_norm, triangle_of


@dataclass(frozen=True, eq=False)
class Points:
    """Inputs x ([B,] P, d), and the basis there ([B,] P, M) if it has been computed."""

    x: Any
    features: Any = None


@dataclass(frozen=True, eq=False, kw_only=True)
class TestSet(Points):
    """Quadrature nodes or test rows, with their `weights` (Q,) and the `truth` (Q, C) there.

    If it has an error, `parts` (Q,) deals the points into parts, and `contrasts` (parts, D) turns
    the parts' shares of an integral into D deviations. `warning` says why it may be too coarse.
    """

    weights: Array
    truth: Array
    remainder: float = 0.0
    parts: np.ndarray | None = None
    contrasts: Any = None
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

    def deviations(self, values: Array) -> Array:
        """The deviations (..., D) of that integral, whose norm is its error."""
        return values @ self._signed_weights

    def error_deviations(self, error: Array) -> Array:
        """Those of ∫(y − h)², from what `error` gives."""
        return error**2 @ self.contrasts[self.parts]

    @cached_property
    def _signed_weights(self) -> Array:
        return self.contrasts[self.parts] * self.weights[:, None]

    def error(self, y: Array) -> Array:
        """Turn y, in place, into y − h in coordinates whose squared norm is the integral."""
        y -= self.truth[:, 0]
        if self.scale.min() < 1:
            y *= self.scale
        return y

    def squared_loss(self, error: Array) -> Array:
        """∫(y − h)²."""
        return squared_norm(error) + self.remainder

    def compressed(self) -> "TestSet":
        """The same integrals of wᵀφ from M rows: ∫(wᵀφ − h)² = ‖Rw − c‖² + remainder.

        A fit then costs the same however many nodes there are.
        """
        R, c, remainder = self.triangle()
        return TestSet(
            self.x[:0], R, weights=np.ones(len(c)), truth=c[:, None], remainder=float(remainder)
        )

    def folded(self, basis: Callable[[Array], Array]) -> "TestSet":
        """Each part compressed by itself, so that the deviations of wᵀφ's integrals remain."""
        assert self.parts is not None
        pieces = []
        for part in np.unique(self.parts):
            own = self.parts == part
            x, weights = self.x[own], self.weights[own]
            R, c, remainder = TestSet(
                x, basis(x), weights=weights, truth=self.truth[own]
            ).triangle()
            rows = np.block([[R, c[:, None]], [0 * R[:1], np.sqrt(remainder)]])
            pieces.append((rows, np.full(len(rows), part)))
        rows, parts = (np.concatenate(each) for each in zip(*pieces, strict=True))
        x, features, truth = self.x[:0], np.ascontiguousarray(rows[:, :-1]), rows[:, -1:]
        return replace(
            self, x=x, features=features, truth=truth, weights=np.ones(len(rows)), parts=parts
        )

    def triangle(self) -> tuple[Array, Array, Array]:
        """R, c and the remainder, from a QR of the weighted basis with h as a last column."""
        M, h = self.features.shape[-1], self.truth[:, 0]
        # h's level goes round the factorisation, through φ₀, so that it costs no digits.
        constant = self.features.reshape(-1, *self.features.shape[-2:])[0, :, 0]
        level = ratio(self.integrate(h * constant), self.integrate(constant**2))
        column = np.broadcast_to((h - level * constant)[:, None], (*self.features.shape[:-1], 1))
        both = triangle_of(np.concatenate([self.features, column], axis=-1) * self.scale[:, None])
        R = np.ascontiguousarray(both[..., :M, :M])
        return R, both[..., :M, M] + level * R[..., 0], (both[..., M:, M] ** 2).sum(axis=-1)


def sample_parts(units: np.ndarray, parts: int) -> dict[str, Any]:
    """The `parts` and `contrasts` of points of equal weight.

    `units` numbers the points that are independent of each other, which are dealt out in turn.
    """
    dealt = units % parts
    sizes = np.bincount(dealt) / len(units)
    return {"parts": dealt, "contrasts": (np.eye(len(sizes)) - sizes) / np.sqrt(1 - sizes)}
