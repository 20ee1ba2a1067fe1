"""Points to predict at: plain points, datasets with their targets, and weighted test sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simlab.core.arrays import Array, ratio, squared_norm, triangle_of
from simlab.core.curves import Curves

# How many new points test each fit.
FRESH_POINTS = 24
# At how many points the terms along x are taken.
SHOWN_POINTS = 201


_BY_ROW = "x", "features", "t", "h", "sd", "row_weights", "units", "times", "positions"


@dataclass(frozen=True, eq=False)
class Points:
    """Inputs x ([B,] P, d), and the basis there ([B,] P, M) if it has been computed.

    The rows of a table may be a DataFrame, or a list with a DataFrame for each dataset.
    """

    x: Any
    features: Any = None

    def of_dataset(self, row: int) -> Any:
        """Return the inputs (P, d) that belong to the dataset at this place in a batch."""
        is_shared = not isinstance(self.x, list) and self.x.ndim <= 2
        return self.x if is_shared else self.x[row % len(self.x)]


class TestPoints(NamedTuple):
    """Inputs `x` (n, d) and targets `t` (n,) that a fit has not seen, with any `weights` (n,)."""

    x: Any
    t: np.ndarray
    weights: Array | None


@dataclass(slots=True)
class Sample:
    """One dataset: its inputs `x`, its targets `t`, and any `weights` and `groups` of its rows."""

    x: Any
    t: Any
    weights: Any
    groups: Any


@dataclass(frozen=True, eq=False, kw_only=True)
class Datasets(Points):
    """A batch of datasets with the numbers `indices`: inputs x (B, n, d) and targets t (B, n).

    A simulation also knows h and the noise's sd (B, n) at the inputs. A table has the `units` that
    its rows belong to, and their `positions` in the table's own order, and may have `row_weights`
    and `times` (B, n). The user's own datasets have
    `truths`, a mapping for each. A learner that asks for a `batch_size` may get datasets with their
    own `sizes` (B,), after which the rows are padding.
    """

    indices: range
    t: np.ndarray
    h: Any = None
    sd: Any = None
    row_weights: Any = None
    units: Any = None
    times: Any = None
    positions: Any = None
    truths: Sequence[Mapping[str, Any]] = ()
    sizes: np.ndarray | None = None
    batch_size: int = 1

    def truth_of(self, row: int) -> Mapping[str, Any]:
        """Return the true values of the dataset at this place in the batch."""
        return self.truths[row] if self.truths else {}

    def in_order(self, row: int) -> "Sample":
        """Return a copy of one dataset for other people's code, with the rows in their order."""
        if self.positions is None and self.row_weights is None and self.units is None:
            return Sample(self.of_dataset(row).copy(), self.t[row].copy(), None, None)
        n = self.t.shape[1]
        order = np.arange(n) if self.positions is None else np.argsort(self.positions[row])
        per_row = (self.t, self.row_weights, self.units)
        others = (None if values is None else values[row][order] for values in per_row)
        return Sample(self.of_dataset(row).take(order, axis=0), *others)

    def take(self, rows: np.ndarray) -> "Datasets":
        """Return these rows of each dataset, which are given in rising order."""

        def taken(values: Any) -> Any:
            if isinstance(values, list):
                return [frame.take(rows, axis=0) for frame in values]
            return None if values is None else values[:, rows]

        columns = {name: taken(getattr(self, name)) for name in _BY_ROW}
        sizes = None if self.sizes is None else np.searchsorted(rows, self.sizes)
        return replace(self, **columns, sizes=sizes)

    def take_each(self, rows: np.ndarray, sizes: np.ndarray | None) -> "Datasets":
        """Return each dataset's own rows (B, m). Those after its size (B,) are padding."""

        def taken(values: Any) -> Any:
            if isinstance(values, list):
                return [frame.take(own, axis=0) for frame, own in zip(values, rows, strict=True)]
            return None if values is None else values[np.arange(len(values))[:, None], rows]

        is_padded = sizes is not None and sizes.min() < rows.shape[1]
        columns = {name: taken(getattr(self, name)) for name in _BY_ROW}
        return replace(self, **columns, sizes=sizes if is_padded else None)

    @property
    def weights(self) -> Array:
        """The weight ([B,] n) of each row. Padding has the weight 0."""
        n = self.t.shape[1]
        weights = np.ones(n) if self.row_weights is None else self.row_weights
        return weights if self.sizes is None else weights * (np.arange(n) < self.sizes[:, None])

    @property
    def shares(self) -> Array:
        """The weight ([B,] n) of each row in a mean over its dataset."""
        return ratio(self.weights, self.weights.sum(axis=-1, keepdims=True))

    @property
    def row_scale(self) -> Array:
        """The roots (B, n) of the rows' weights, which turn weighted squares into plain ones."""
        return np.ones((1, 1)) if self.row_weights is None else np.sqrt(self.row_weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class TestSet(Points):
    """Quadrature nodes or test rows, with their `weights` (Q,) and the `truth` (Q, C) there.

    If its integrals have an error, `parts` (Q,) deals the points into parts, and `contrasts`
    (parts, D) turns the parts' shares of an integral into D deviations. `noise` is the integral of
    the Bayes loss, where that is known. `warning` says why the nodes may be too coarse.
    """

    __test__ = False  # pytest would collect the class by its name

    weights: Array
    truth: Array
    remainder: float = 0.0
    parts: np.ndarray | None = None
    contrasts: Any = None
    noise: float = 0.0
    noise_deviations: Array | None = None
    warning: str | None = None
    # The number of points before they were folded.
    unfolded_size: int | None = None

    @property
    def size(self) -> int:
        """The number of nodes or test rows."""
        return self.unfolded_size or len(self.weights)

    @cached_property
    def scale(self) -> Array:
        """The roots of the weights."""
        return np.sqrt(self.weights)

    def for_datasets(self, indices: range) -> "TestSet":
        """Return the points at which these datasets are tested."""
        return self

    def integrate(self, values: Array) -> Array:
        """Integrate values (..., Q) over their last axis."""
        return values @ self.weights

    def deviations(self, values: Array) -> Array:
        """Return the deviations (..., D) of the integral of values, whose norm is its error."""
        return values @ self._signed_weights

    def error_deviations(self, error: Array) -> Array:
        """Return the deviations of ∫(y − h)², from the coordinates that `error` gives."""
        return error**2 @ self.contrasts[self.parts]

    @cached_property
    def _signed_weights(self) -> Array:
        return self.contrasts[self.parts] * self.weights[..., None]

    def error(self, y: Curves) -> Array:
        """Return y − h (B, K, Q), in coordinates whose squared norm is the integral."""
        error = y.minus(self.truth[..., 0])
        if self.scale.min() < 1:
            error *= self.scale
        return error

    def squared_loss(self, error: Array) -> Array:
        """Return ∫(y − h)², from the coordinates that `error` gives."""
        return squared_norm(error) + self.remainder

    def compressed(self) -> "TestSet":
        """Return M rows that give the integrals of wᵀφ: ∫(wᵀφ − h)² = ‖Rw − c‖² + remainder.

        A fit then costs the same however many nodes there are.
        """
        R, c, remainder = self.triangle()
        return TestSet(
            self.x[:0], R, weights=np.ones(len(c)), truth=c[:, None], remainder=float(remainder)
        )

    def folded(self, basis: Callable[[Array], Array]) -> "TestSet":
        """Compress each part by itself, so that the deviations of wᵀφ's integrals remain."""
        assert self.parts is not None
        pieces = []
        for part in np.unique(self.parts):
            own = self.parts == part
            x, weights = self.x[own], self.weights[own]
            piece = TestSet(x, basis(x), weights=weights, truth=self.truth[own])
            R, c, remainder = piece.triangle()
            rows = np.block([[R, c[:, None]], [0 * R[:1], np.sqrt(remainder)]])
            pieces.append((rows, np.full(len(rows), part)))
        rows, parts = (np.concatenate(each) for each in zip(*pieces, strict=True))
        x = self.x[:0]
        features = np.ascontiguousarray(rows[:, :-1])
        truth = rows[:, -1:]
        folded = replace(self, x=x, features=features, truth=truth, weights=np.ones(len(rows)))
        return replace(folded, parts=parts, unfolded_size=self.size)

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


def padded(sets: Sequence[np.ndarray], n: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each set's rows up to one length, of at least n. Return them with the true sizes."""
    sizes = np.array([len(rows) for rows in sets])
    return np.array([np.resize(rows, max(n, sizes.max())) for rows in sets]), sizes


def contrasts_of(parts: np.ndarray, weights: Array) -> Array:
    """Return the `contrasts` of a sample of points, with these parts and weights that sum to 1."""
    sizes = np.bincount(parts, weights)
    return (np.eye(len(sizes)) - sizes) / np.sqrt(1 - sizes)
