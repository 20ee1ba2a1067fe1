"""What a learner is, and the further abilities that some learners have."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np

from simlab.core.arrays import Array
from simlab.core.component import Component, Registry
from simlab.core.grid import NO_PARAMETER, Grid
from simlab.core.notes import Note
from simlab.core.points import Datasets
from simlab.core.problem import Form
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
    """Fits a batch of datasets at every value of a grid. Its fields are the keys under `learner`.

    >>> from simlab.learners.smoothers.local import Local
    >>> from simlab.simulation.problem import Simulated
    >>> task = Task(Simulated.of("sin(2*pi*x)", N=25), N=25, grid=np.array([0.1, 1]))
    >>> data = task.problem.datasets(range(3))
    >>> fits = Local(degree=1).fit(data.take(np.arange(10)), task)
    >>> fits.predict(data)[0].y.values().shape  # datasets, grid values, points
    (3, 2, 25)
    """

    # The parameter that the grid sets, if there is one.
    parameter: ClassVar[str | None]
    # The fit as a formula, for reports.
    objective: ClassVar[str] = ""
    uses_basis: ClassVar[bool] = True
    can_classify: ClassVar[bool] = False

    def bind(self, task: Task) -> "Learner":
        """Refuse a task that cannot be fitted. Return a learner that is ready for it."""
        return self

    def prepare(self, task: Task) -> None:
        """Do once, at the start of a run, the trial fits that each worker would else repeat."""

    @abstractmethod
    def fit(self, data: Datasets, task: Task) -> Fits:
        """Fit each dataset at each grid value. The datasets may have any number of rows."""

    def rows(self, grid: Array) -> Grid:
        """Return the rows of the results."""
        return Grid(self.parameter or NO_PARAMETER, grid)

    def form(self, basis: Basis, grid: Array) -> Form:
        """Return the form in which the learner takes a table's columns."""
        return Form(basis._form() if self.uses_basis else "array")

    def cost(self, task: Task, points: int) -> Cost:
        """Guess the cost of fitting one dataset, and of predicting at so many points."""
        return Cost()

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
