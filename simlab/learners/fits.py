"""What a learner is asked to do, and the fits that it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from simlab.bases.design import AnyPoints, Design
from simlab.common.arrays import Array, times_transpose
from simlab.common.events import Events, merged
from simlab.common.terms import METRIC
from simlab.learners.guard import Guard
from simlab.learners.metrics import Fit, Metrics, evaluate
from simlab.problems.base import Datasets, DataSource
from simlab.problems.points import Points, TestSet


@dataclass(frozen=True)
class Task:
    """Fit a source's datasets at each value of the grid, on the `design` if there is one.

    `batch` is the number of datasets in a full batch.
    """

    source: DataSource
    grid: Array
    design: Design | None
    metrics: Metrics = field(default_factory=dict)
    batch: int = 1

    def attach(self, points: AnyPoints, datasets: range) -> AnyPoints:
        """The points with the basis there, if there is one."""
        return self.design.attach(points, datasets) if self.design else points


@dataclass(frozen=True)
class Curves:
    """Values (B, K, P) at some points, as coefficients (B, K, m) times shapes ([B,] m, P).

    Without shapes, the coefficients are the values. A classifier's have a last axis C.
    """

    coefficients: Array
    shapes: Array | None = None

    def values(self, first: int | None = None) -> Array:
        """The curves multiplied out, for all datasets or the first few."""
        if self.shapes is None:
            return self.coefficients[:first]
        shapes = self.shapes if self.shapes.ndim == 2 else self.shapes[:first]
        return times_transpose(self.coefficients[:first], shapes.swapaxes(-1, -2))


class Variance(Protocol):
    """A variance that each fit has at each x, such as that of a posterior."""

    def at(self, points: Points) -> Curves:
        """Its values."""

    def integral(self, measure: TestSet) -> Array:
        """Its integral (B, K)."""


class Fits(ABC):
    """The fits to a batch of datasets, at each grid value.

    A learner adds what it has measured: `terms` (B, K), `variances` and `incidents`.
    """

    def __init__(self, data: Datasets, task: Task) -> None:
        self.data, self.task = data, task
        self.train = Points(data.x)
        self.terms: dict[str, Array] = {}
        self.variances: dict[str, Variance] = {}
        self.incidents: Events = {}
        self._asked: tuple[Array, Array] | None = None

    @abstractmethod
    def predict(self, *sets: Points) -> list[Curves]:
        """The predictions at each set of points. One call for all of them is the quickest."""

    def leverages(self) -> Array:
        """The diagonal (B, K, N) of the hat matrix, for a fit that is linear in t."""
        raise NotImplementedError

    def metrics(self) -> dict[str, Array]:
        """The task's metrics (B, K), as measures. Call `predict` first."""
        values = self._metrics() if self.task.metrics else np.zeros(0)
        return {METRIC + name: values[..., i] for i, name in enumerate(self.task.metrics)}

    @property
    def grid_values(self) -> Array:
        """The value (B, K) of each fit."""
        return np.tile(self.task.grid, (len(self.data.t), 1))

    def _metrics(self) -> Array:
        data, values = self.data, self.grid_values
        found = np.full((*values.shape, len(self.task.metrics)), np.nan)
        with Guard() as guard:
            for (row, k), value in np.ndenumerate(values):
                x, t = data.x[row % len(data.x)].copy(), data.t[row].copy()
                with guard.fitting(data.indices[row]):
                    fit = Fit(x, t, float(value), *self._single(row, k))
                    found[row, k] = evaluate(self.task.metrics, fit)
        self.incidents = merged(self.incidents, guard.incidents)
        return found

    def _single(self, row: int, k: int) -> tuple[Callable[[Array], Array], Array | None]:
        """One fit as a function of points, and its weights if it has any."""

        def predict(x: Array) -> Array:
            # A metric mostly asks every fit for the same points.
            if self._asked is None or not np.array_equal(self._asked[0], x):
                self._asked = x.copy(), self.predict(Points(x))[0].values()
            return self._asked[1][row, k].copy()

        return predict, None

    def measures(self, measure: TestSet) -> dict[str, Array]:
        """The terms, and the integrals of the variances."""
        measure = self.task.attach(measure, self.data.indices)
        return self.terms | {name: each.integral(measure) for name, each in self.variances.items()}

    def curves(self, points: Points) -> dict[str, Curves]:
        """The variances at these points."""
        points = self.task.attach(points, self.data.indices)
        return {name: each.at(points) for name, each in self.variances.items()}


class WeightFits(Fits):
    """y = wᵀφ(x). The learner sets the `weights` (B, K, M), given Φ (B, N, M) as `features`.

    If they are means over the noise, it sets their variance `weight_noise` too. If they tend to
    the least-squares solution (B, 1, M) along the grid, that is their `weight_limit`.
    """

    weights: Array
    weight_noise: Array | None = None
    weight_limit: Array | None = None

    def __init__(self, data: Datasets, task: Task) -> None:
        super().__init__(data, task)
        self.train = task.attach(self.train, data.indices)
        self.features: Array = self.train.features

    def predict(self, *sets: Points) -> list[Curves]:
        attached = (self.task.attach(points, self.data.indices) for points in sets)
        return [Curves(self.weights, points.features.swapaxes(-1, -2)) for points in attached]

    def _single(self, row: int, k: int) -> tuple[Callable[[Array], Array], Array]:
        design, weights = self.task.design, self.weights[row, k].copy()
        assert design is not None
        return lambda x: design(x, self.data.indices[row]) @ weights, weights
