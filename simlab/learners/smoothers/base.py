"""Learners on the raw inputs that are linear in the targets: y(x) = s(x)ᵀt.

A learner gives the smoother matrix, whose rows are s(x). Its fits, its degrees of freedom and the
integrated engine follow: the degrees of freedom are its trace (ESL section 5.4.1), and independent
noise gives y(x) the variance Σ sₙ(x)² sdₙ².
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from simlab.core.arrays import Array, Mask
from simlab.core.curves import Curves
from simlab.core.notes import EventWarning, events_where
from simlab.core.points import Datasets, Points
from simlab.learners.base import Learner
from simlab.learners.fits import Fits, Prediction, Task
from simlab.learners.smoothers.distances import Distances

# So many values of s(x) at once stay in the processor's cache.
CELLS = 2**17
_FEWEST_POINTS = 16


class SmootherMatrix(ABC):
    """The rows s(x) of a batch of datasets with inputs x (B, N, d) and targets t (B, N).

    The datasets that are `degraded` (B,) by rounding or by too few points get the `warning`.
    """

    warning: ClassVar[EventWarning | None] = None
    degraded: Mask | bool = False

    def __init__(self, data: Datasets) -> None:
        self._given_x = data.x
        x = np.asarray(data.x, dtype=float)
        self.x = np.broadcast_to(x, (*data.t.shape[:2], x.shape[2]))
        self.distances = Distances(self.x)
        self.t = data.t
        self.row_scale = data.row_scale
        # How many numbers a point takes.
        self.width = x.shape[1]

    @abstractmethod
    def apply(self, x: Array, sd: Array | None) -> dict[str, Array]:
        """Return `y` (B, K, P) at the points x (B, P, d), and any variances under their names.

        Given the sd (B, N) of the noise, these include `variance_noise`. An entry `degraded` marks
        the points that get the warning.
        """

    @property
    @abstractmethod
    def leverages(self) -> Array:
        """sₙ(xₙ), as (B, K, N)."""

    def traces(self) -> Array:
        """Return the sums (B, K) of the leverages."""
        return self.leverages.sum(axis=2)

    def at_inputs(self) -> dict[str, Array] | None:
        """Return what `apply` gives at the inputs without an sd, if fitting has shown that."""
        return None

    def at(self, points: Points, sd: Array | None) -> dict[str, Array]:
        """Return what `apply` gives, at any number of points."""
        if points.x is self._given_x and sd is None and (known := self.at_inputs()):
            return known
        x = np.asarray(points.x, dtype=float)
        x = np.broadcast_to(x, (len(self.x), *x.shape[-2:]))
        return along_points(self.apply(x[:, part], sd) for part in self.parts(x.shape[1]))

    def parts(self, points: int) -> list[slice]:
        """Cut so many points into the parts that are taken at once."""
        size = max(CELLS // (len(self.x) * self.width), _FEWEST_POINTS)
        return [slice(start, start + size) for start in range(0, points, size)]

    @staticmethod
    def weighted_sums(rows: Array, t: Array, sd: Array | None) -> dict[str, Array]:
        """Return `y` (B, P) from rows (B, P, N) and, given the sd, `variance_noise`."""
        found = {"y": (rows @ t[:, :, None])[..., 0]}
        if sd is not None:
            found["variance_noise"] = (rows**2 @ sd[:, :, None] ** 2)[..., 0]
        return found


class RowByRow(SmootherMatrix):
    """A matrix that finds each row by itself. One pass at the inputs gives y and the leverages."""

    @abstractmethod
    def _at_some_inputs(self, part: slice) -> dict[str, Array]:
        """Return what `apply` gives at these inputs without an sd, and their `leverage`."""

    @cached_property
    def _at_all_inputs(self) -> dict[str, Array]:
        return along_points(map(self._at_some_inputs, self.parts(self.x.shape[1])))

    @property
    def leverages(self) -> Array:
        return self._at_all_inputs["leverage"]

    def at_inputs(self) -> dict[str, Array]:
        return {name: each for name, each in self._at_all_inputs.items() if name != "leverage"}


def along_grid(outputs: Iterable[dict[str, Array]]) -> dict[str, Array]:
    """Stack the outputs (B, P) of each grid value into (B, K, P)."""
    each = list(outputs)
    return {name: np.stack([one[name] for one in each], axis=1) for name in each[0]}


def along_points(outputs: Iterable[dict[str, Array]]) -> dict[str, Array]:
    """Join the outputs (B, K, P) at several sets of points."""
    each = list(outputs)
    return {name: np.concatenate([one[name] for one in each], axis=2) for name in each[0]}


class SmootherFits(Fits):
    """The fits of a smoother matrix. Given the `sd` of the noise, they have its variance too."""

    def __init__(
        self, matrix: SmootherMatrix, data: Datasets, task: Task, sd: Array | None = None
    ) -> None:
        super().__init__(data, task)
        self._matrix = matrix
        self._sd = sd
        self.statistics["degrees_of_freedom"] = matrix.traces()
        self.events = events_where(matrix.degraded, data.indices, matrix.warning)

    def leverages(self) -> Curves:
        return Curves(self._matrix.leverages)

    def predict(self, *sets: Points) -> list[Prediction]:
        return [self._predict(points) for points in sets]

    def _predict(self, points: Points) -> Prediction:
        matrix = self._matrix
        outputs = matrix.at(points, self._sd)
        y = outputs.pop("y")
        degraded = outputs.pop("degraded", np.zeros((1, 1, 1)))
        events = events_where(np.any(degraded, axis=(1, 2)), self.data.indices, matrix.warning)
        variances = {name: partial(Curves, values) for name, values in outputs.items()}
        return Prediction(Curves(y), variances, events=events)


class Smoother(Learner):
    """A learner that is given by its smoother matrix."""

    @abstractmethod
    def matrix(self, data: Datasets, grid: Array) -> SmootherMatrix:
        """Do the work that all points and grid values share."""

    def fit(self, data: Datasets, task: Task) -> Fits:
        return SmootherFits(self.matrix(data, task.grid), data, task)

    def fit_mean(self, data: Datasets, task: Task) -> Fits:
        data = replace(data, t=data.h)
        return SmootherFits(self.matrix(data, task.grid), data, task, data.sd)
