"""What a learner is, and the further abilities that some learners have."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np
from pydantic import PrivateAttr

from simlab.core.arrays import Array
from simlab.core.component import Component, Registry
from simlab.core.grid import NO_PARAMETER, Grid
from simlab.core.notes import Note
from simlab.core.points import Datasets
from simlab.core.problem import Form
from simlab.learners import batches
from simlab.learners.bases.base import Basis
from simlab.learners.fits import Fits, HasLeverages, Task

# Closer to interpolation than this, 1 − leverage is rounding.
LEAST_LEFT = 1e-9


class Cost(NamedTuple):
    """A guess at what one dataset costs beyond its basis. It shares out work, and sets limits."""

    # Whether the work is numpy calls on whole batches, which threads can share.
    vectorized: bool = True
    # The memory that fitting needs, and the memory of the fitted models.
    bytes: int = 0
    model_bytes: int = 0
    flops: int = 0
    # For a learner that is quick only on this many datasets at once.
    batch_size: int | None = None
    on_device: bool = False
    # Whether a fit may take only microseconds, so that a run is over before a process has started.
    may_be_quick: bool = False

    @property
    def all_bytes(self) -> int:
        """The memory that one dataset needs."""
        return self.bytes + self.model_bytes


class Learner(Component):
    """Fits a whole batch of datasets at every value of a grid.

    A subclass defines `fit_batch`. Each annotated field becomes a key under `learner`. The class,
    or an instance of it, is a value of `learner`. An instance cannot be changed, so `fit_batch`
    keeps what it has fitted in local variables.

    Attributes:
        parameter: The name of what the grid sets, or None if there is no grid.
        uses_basis: Whether the learner is a linear model on the study's basis.
        can_classify: Whether the learner predicts the probabilities of classes.
        objective: The fit as a formula, for reports.

    Examples:
        >>> class ShrunkMean(simlab.Learner):
        ...     parameter = "share"
        ...
        ...     def fit_batch(self, x, t, grid):
        ...         means = np.outer(t.mean(axis=1), grid)  # (B, K)
        ...         return lambda points: means[:, :, None] + np.zeros(points.shape[1])
        >>> simlab.run(h="2 + x", learner=ShrunkMean, grid=[0.5, 1], L=50).best.value
        1.0
    """

    parameter: ClassVar[str | None] = None
    uses_basis: ClassVar[bool] = False
    can_classify: ClassVar[bool] = False
    objective: ClassVar[str] = ""

    _batch_memory: batches.Memory = PrivateAttr(default=batches.Memory())

    def fit_batch(self, x: Array, t: Array, grid: Array) -> Callable[[Array], Array] | Array:
        """Fit each of B datasets at each of K grid values.

        Add an argument `sample_weight` for the weights (B, N) of a table's rows, `rngs` for a
        random generator for each dataset, or `classes` for the number C of classes.

        Args:
            x: The inputs (B, N, d). With `uses_basis`, the basis there (B, N, M), with φ₀ first.
            t: The targets (B, N). Classes are numbered from 0.
            grid: The values (K,) of the parameter.

        Returns:
            A function that maps points (B, P, d) to predictions (B, K, P), or to probabilities
                (B, K, P, C). With `uses_basis`, the weights (B, K, M) in place of that function.
        """
        raise NotImplementedError(f"{type(self).__name__} must define fit_batch(self, x, t, grid)")

    def bind(self, task: Task) -> "Learner":
        """Refuse a task that cannot be fitted. Return a learner that is ready for it."""
        if type(self).fit is not Learner.fit:
            return self
        ready = self.model_copy()
        ready._batch_memory = batches.tried(self.fit_batch, task)
        return ready

    def prepare(self, task: Task) -> None:
        """Do once, at the start of a run, the trial fits that each worker would else repeat."""

    def fit(self, data: Datasets, task: Task) -> Fits:
        """Fit each dataset at each grid value. The datasets may have any number of rows.

        simlab's own learners override this, as their `Fits` know more than their predictions.
        """
        return batches.fits_of(self.fit_batch, data, task)

    def rows(self, grid: Array) -> Grid:
        """Return the rows of the results."""
        return Grid(self.parameter or NO_PARAMETER, grid)

    def form(self, basis: Basis, grid: Array) -> Form:
        """Return the form in which the learner takes a table's columns."""
        return Form(basis._form() if self.uses_basis else "array")

    def cost(self, task: Task, points: int) -> Cost:
        """Guess the cost of fitting one dataset, and of predicting at so many points."""
        size = self._batch_memory.bytes(task.N)
        # Each number that the work holds takes some tens of operations.
        return Cost(bytes=size, flops=10 * size)

    def notes(self, task: Task) -> list[Note]:
        """Say what a reader should know about the fits, whatever the datasets are."""
        return []


LEARNERS = Registry[Learner](
    *(f"simlab.learners{part}" for part in ("", ".linear", ".smoothers", ".estimators"))
)


@runtime_checkable
class LinearInTargets(Protocol):
    """A learner with y(x) = s(x)ᵀt, so that the noise can be integrated out."""

    def fit_mean(self, data: Datasets, task: Task) -> Fits:
        """Return the means of the fits over the noise, which are the fits to t = h.

        They have leverages, and their predictions have the variance `variance_noise`.
        """


@runtime_checkable
class RunsOnDevice(Protocol):
    """A learner that may need a GPU."""

    def check_device(self) -> None:
        """Refuse a device that this machine lacks."""

    def device_record(self) -> dict[str, str]:
        """Return what run.json says about the device."""


class ChoosesGridValue:
    """A learner that chooses among its grid values on each dataset, by fits to that dataset."""


class HasLeverageFormula:
    """A learner for which leaving out row n turns its residual into residual/(1 − leverageₙ)."""

    def has_residuals(self, task: Task) -> bool:
        """Return False if the fits are known to pass through every point."""
        return True

    def residuals(self, fits: Fits, pooled: bool = False) -> tuple[Array, Array]:
        """Return t − y (B, K, N), and 1 − leverage, or its mean over the rows if it is `pooled`."""
        assert isinstance(fits, HasLeverages)
        left = 1 - fits.leverages().values()
        left = left.mean(axis=2, keepdims=True) if pooled else left
        residuals = fits.data.t[:, None] - fits.predict(fits.data)[0].y.values()
        return residuals, np.where(left > LEAST_LEFT, left, np.nan)
