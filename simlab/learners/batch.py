"""What an engine hands to a learner, and what it gets back."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from simlab.arrays import Array, squared_norm, times_transpose
from simlab.incidents import Incidents
from simlab.problems.problem import Datasets
from simlab.streams import Streams


@dataclass(frozen=True)
class Curves:
    """Curves (B, K, P) at the shown sites, as coefficients (B, K, m) times shapes ([B,] m, P).

    Without shapes, the coefficients are the curves.
    """

    coefficients: Array
    shapes: Array | None = None

    def values(self, first: int | None = None) -> Array:
        """The curves multiplied out, for all datasets or the first few."""
        if self.shapes is None:
            return self.coefficients[:first]
        shapes = self.shapes if self.shapes.ndim == 2 else self.shapes[:first]
        return self.coefficients[:first] @ shapes


@dataclass(frozen=True)
class Sites:
    """Where to predict: points x ([B,] P, d), and the basis there ([B,] P, M).

    For a learner that uses no basis, the design has no columns.
    """

    x: Array
    design: Array

    def values(self, weights: Array) -> Array:
        """wᵀφ at the sites: (B, K, M) to (B, K, P)."""
        return times_transpose(weights, self.design)


def joined(points: Iterable[Array], datasets: int) -> tuple[Array, np.ndarray]:
    """Sets of points ([B,] P, d) as one (B, ΣP, d), and the places at which to cut it again."""
    sets = [np.broadcast_to(x, (datasets, *x.shape[-2:])) for x in points]
    return np.concatenate(sets, axis=1), np.cumsum([x.shape[1] for x in sets[:-1]])


@dataclass(frozen=True)
class Nodes(Sites):
    """Sites at which ∫(y − h)² = ‖scale · (y − target)‖² + remainder.

    Plainly these are quadrature nodes, with the roots of their weights as the scale. For a fixed
    basis the design is compressed to M rows, so a fit costs the same however fine the rule is.
    """

    scale: Array
    target: Array
    remainder: float = 0.0

    def error(self, values: Array) -> Array:
        """Turn values, in place, into y − h in coordinates whose squared norm is the integral."""
        values -= self.target
        if self.scale.min() < 1:
            values *= self.scale
        return values

    def loss(self, error: Array) -> Array:
        """∫(y − h)²."""
        return squared_norm(error) + self.remainder

    def integrate(self, values: Array) -> Array:
        """The integral of a variance, or of any other quadratic form in the fit."""
        return values @ self.scale**2


@dataclass(frozen=True)
class Batch:
    """Datasets to fit at every value of the grid, and the sites at which to predict."""

    data: Datasets
    design: Array  # (B, N, M), at the training inputs
    grid: Array
    streams: Streams
    basis_rank: int
    nodes: Nodes
    shown: Sites
    train: Sites
    test: Sites

    @property
    def sites(self) -> tuple[Nodes, Sites, Sites, Sites]:
        """The sites in the order of `Predictions`."""
        return self.nodes, self.shown, self.train, self.test

    def evaluate(self, weights: Array) -> "Predictions":
        """The fits with the weights (B, K, M)."""
        return Predictions(
            nodes=self.nodes.values(weights),
            shown=Curves(weights, self.shown.design.swapaxes(-1, -2)),
            train=self.train.values(weights),
            test=self.test.values(weights),
        )


@dataclass(frozen=True)
class Predictions:
    """The fits (B, K, ·) at each set of sites, and whatever else the learner measured.

    `measures` are (B, K), or (B, K, J) for a vector. The engine averages them, and the
    `curves`, over datasets.
    """

    nodes: Array
    shown: Curves
    train: Array
    test: Array
    measures: dict[str, Array] = field(default_factory=dict)
    curves: dict[str, Curves] = field(default_factory=dict)
    incidents: Incidents = field(default_factory=dict)


@dataclass(frozen=True)
class Expectation:
    """The mean of the fits over the noise in t, and the variance about it.

    `integrated` (B, K) is ∫Var y, `shown` is Var y at the shown sites, and `residual`
    (B, K) is the mean of Var(yₙ − tₙ) over the training points.
    """

    mean: Predictions
    integrated: Array
    shown: Curves
    residual: Array
