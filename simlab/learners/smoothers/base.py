"""Learners on the raw inputs that are linear in the targets: y(x) = s(x)ᵀt.

A learner gives the rows s(x). Its fits, its degrees of freedom and the integrated engine follow.
"""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simlab.common import events
from simlab.common.arrays import Array, Mask
from simlab.learners.base import Smoother
from simlab.learners.fits import Curves, Fits, Task
from simlab.problems.base import Datasets
from simlab.problems.points import Points, TestSet

# So many values of s(x) at once stay in the processor's cache.
_CELLS = 2**17
_FEWEST_POINTS = 16


class Rows(ABC):
    """The rows s(x) of a batch of datasets, at each grid value. `troubles` marks datasets."""

    def __init__(self, x: Array) -> None:
        # `width` is how many numbers a point takes.
        self.x, self.width = x, x.shape[1]
        self.troubles: dict[str, Mask] = {}

    @abstractmethod
    def apply(self, x: Array, t: Array, sd: Array | None) -> dict[str, Array]:
        """`y` (B, K, P), any variances of the learner's, and given the sd, `variance_noise`."""

    @abstractmethod
    def leverages(self) -> Array:
        """sₙ(xₙ), as (B, K, N)."""

    def parts(self, points: int) -> list[slice]:
        """So many points, cut into as many as are taken at once."""
        size = max(_CELLS // (len(self.x) * self.width), _FEWEST_POINTS)
        return [slice(start, start + size) for start in range(0, points, size)]

    def mark(self, trouble: str, datasets: Mask) -> None:
        """Note an incident."""
        self.troubles[trouble] = self.troubles.get(trouble, False) | datasets


class DenseRows(Rows):
    """Rows that are written out."""

    @abstractmethod
    def at(self, x: Array) -> Iterator[Array]:
        """The rows (B, P, N) at the points (B, P, d), for each grid value in turn."""

    def apply(self, x: Array, t: Array, sd: Array | None) -> dict[str, Array]:
        found: dict[str, list[Array]] = {}
        for rows in self.at(x):
            for name, values in weighted_sums(rows, t, sd).items():
                found.setdefault(name, []).append(values)
        return {name: np.stack(each, axis=1) for name, each in found.items()}

    def leverages(self) -> Array:
        parts = [
            np.stack([rows.diagonal(part.start, 1, 2) for rows in self.at(self.x[:, part])], axis=1)
            for part in self.parts(self.x.shape[1])
        ]
        return np.concatenate(parts, axis=2)


def weighted_sums(rows: Array, t: Array, sd: Array | None) -> dict[str, Array]:
    """`y` (B, P) and, given the sd, `variance_noise`."""
    found = {"y": (rows @ t[:, :, None])[..., 0]}
    if sd is not None:
        found["variance_noise"] = (rows**2 @ sd[:, :, None] ** 2)[..., 0]
    return found


def squared_distances(points: Array, x: Array) -> Array:
    """(B, P, N), between the points (B, P, d) and the inputs (B, N, d)."""
    if x.shape[2] == 1:
        gaps = points - x.swapaxes(1, 2)
        return np.square(gaps, out=gaps)
    from scipy.spatial.distance import cdist

    return np.stack([cdist(*pair, "sqeuclidean") for pair in zip(points, x, strict=True)])


class RowFits(Fits):
    """With the `sd`, these are the means over the noise."""

    def __init__(self, rows: Rows, data: Datasets, task: Task, sd: Array | None) -> None:
        super().__init__(data, task)
        self.rows, self._sd, self._outputs = rows, sd, dict[Points, dict[str, Array]]()
        self._leverages = rows.leverages()
        self.terms["degrees_of_freedom"] = self._leverages.sum(axis=2)

    def leverages(self) -> Array:
        return self._leverages

    def predict(self, *sets: Points) -> list[Curves]:
        # The caller may write to y, so only the variances are kept.
        return [Curves(self._apply(points).pop("y")) for points in sets]

    def variance(self, name: str, points: Points) -> Array:
        """One of the variances (B, K, P)."""
        return (self._outputs[points] if points in self._outputs else self._apply(points))[name]

    def _apply(self, points: Points) -> dict[str, Array]:
        rows, x = self.rows, np.asarray(points.x, dtype=float)
        x = np.broadcast_to(x, (len(rows.x), *x.shape[-2:]))
        parts = [rows.apply(x[:, part], self.data.t, self._sd) for part in rows.parts(x.shape[1])]
        self._outputs[points] = {n: np.concatenate([p[n] for p in parts], axis=2) for n in parts[0]}
        for kind, marked in rows.troubles.items():
            self.incidents |= events.where(kind, marked, self.data.indices)
        return self._outputs[points]


class _Variance:
    def __init__(self, fits: RowFits, name: str) -> None:
        # A weak reference, so that a batch's arrays go as soon as its fits do.
        self._fits, self._name = weakref.proxy(fits), name

    def at(self, points: Points) -> Curves:
        return Curves(self._fits.variance(self._name, points))

    def integral(self, measure: TestSet) -> Array:
        return measure.integrate(self._fits.variance(self._name, measure))


class RowSmoother(Smoother):
    """A subclass gives the rows."""

    uses_basis = False

    @abstractmethod
    def rows_of(self, data: Datasets, grid: Array) -> Rows:
        """Do what all points and grid values share. Every dataset has its own inputs here."""

    def fit(self, data: Datasets, task: Task) -> Fits:
        return self._fits(data, task, None)

    def expect(self, data: Datasets, task: Task) -> Fits:
        fits, noise = self._fits(replace(data, t=data.h), task, data.sd), data.sd[:, None] ** 2
        fits.variances["variance_noise"] = _Variance(fits, "variance_noise")
        # Var(yₙ − tₙ) = Var yₙ + (1 − 2 sₙ(xₙ)) sdₙ²
        spread = fits.variance("variance_noise", fits.train) + (1 - 2 * fits.leverages()) * noise
        mean = spread.mean(axis=2)
        fits.terms["train_error"] = np.where(mean < 1e-12 * noise.mean(axis=2), 0, mean)
        return fits

    def _fits(self, data: Datasets, task: Task, sd: Array | None) -> RowFits:
        x = np.asarray(data.x, dtype=float)
        each = replace(data, x=np.broadcast_to(x, (*data.t.shape, x.shape[2])))
        fits = RowFits(self.rows_of(each, task.grid), data, task, sd)
        if self.has_posterior:
            fits.variances["posterior_variance"] = _Variance(fits, "posterior_variance")
        return fits
