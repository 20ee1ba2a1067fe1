"""What a learner is."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from simlab.bases.base import Basis
from simlab.common.arrays import Array
from simlab.common.component import Component, Registry
from simlab.common.errors import InputError
from simlab.common.losses import Loss
from simlab.common.moments import Moments
from simlab.common.settings import Settings
from simlab.common.uncertainty import Deviations
from simlab.learners.fits import Fits, Task
from simlab.problems.base import Datasets, Form
from simlab.problems.points import TestSet

# The `param` of a learner whose results are a single row, with the value 0.
NO_PARAMETER = "none"


class Batching(NamedTuple):
    """A learner wants so many datasets at once. Work that is `on_device` needs no more cores."""

    size: int
    on_device: bool


class Learner(Component):
    """Fits a batch of datasets along a grid. `objective` says how, in a report."""

    objective: ClassVar[str] = ""
    uses_basis: ClassVar[bool] = True
    grid_is_lambda: ClassVar[bool] = False
    has_posterior: ClassVar[bool] = False
    # True if the work is done in numpy calls on whole batches, which threads can share.
    batched: ClassVar[bool] = True
    # True if it runs code that is not simlab's, which may change between a run and its resume.
    runs_users_code: ClassVar[bool] = False
    # What the user is told about a fit that is not finite.
    not_finite: ClassVar[str] = "the fit is not finite"

    @property
    @abstractmethod
    def parameter(self) -> str:
        """What the rows of the results vary."""

    @abstractmethod
    def fit(self, data: Datasets, task: Task) -> Fits:
        """Fit each dataset at each grid value."""

    @classmethod
    def read(cls, settings: Settings, loss: Loss) -> "Learner":
        """The learner that the settings describe."""
        check_regression(settings, loss)
        return settings.read(cls, "learner")

    def check(self, task: Task) -> None:
        """Refuse what cannot be fitted."""

    def check_machine(self) -> None:
        """Refuse what cannot be fitted on this machine."""

    @property
    def record(self) -> dict[str, Any]:
        """What run.json says about the fitting."""
        return {}

    def prepared(self, task: Task) -> "Learner":
        """A checked learner that is ready for the task; it may be of a quicker class."""
        self.check(task)
        return self

    def cautions(self, task: Task) -> list[str]:
        """Warnings about what can be fitted, but not as the user may think."""
        return []

    def remarks(self, task: Task) -> list[str]:
        """What a reader should know about the fit, though nothing is in doubt."""
        return []

    def form(self, basis: Basis, grid: Array) -> Form:
        """How it takes a table's columns."""
        return Form(basis._form() if self.uses_basis else "array")

    @property
    def tuned_parameter(self) -> str | None:
        """The parameter that it picks for itself on each dataset, if it does."""
        return None

    @property
    def uses_grid(self) -> bool:
        """Whether the `grid` setting has any effect."""
        return True

    def unused_keys(self) -> dict[str, str]:
        """Keys of this learner that its other settings leave without effect, with the reason."""
        return {}

    def rows(self, grid: Array) -> Array:
        """The `value` of each row of the results."""
        return grid

    def linear_weights(self, task: Task) -> int | None:
        """How many weights it has, if it is known to be linear in them."""
        return task.design.size if task.design else None

    def scratch(self, N: int, K: int) -> int:
        """How many numbers a fit holds at once, beyond a few copies of its inputs."""
        return 0

    def flops(self, N: int, K: int, points: int, dim: int) -> int:
        """About what a dataset costs beyond any basis; 0 if that is little, or unknown."""
        return 0

    def batching(self, N: int, K: int) -> Batching | None:
        """For a learner that is quick only on many datasets at once, but is not `batched`."""
        return None

    def unlimited(self, measure: TestSet, task: Task) -> Array | None:
        """The weights (B, K, M) of y∞, the fit to unlimited data, if it has a closed form."""
        return None

    def theory(self, task: Task) -> dict[str, Array]:
        """The terms (K,) that a large-N limit gives for this problem, if there is one."""
        return {}

    def derive(
        self, terms: Mapping[str, Array], moments: Mapping[str, Moments]
    ) -> dict[str, Array]:
        """Terms of its own that are no plain means, from the others and from its measures."""
        return {}

    def derive_deviations(
        self, deviations: Deviations, moments: Mapping[str, Moments], nodes: TestSet
    ) -> Deviations:
        """Their deviations from the nodes, given those of the others."""
        return {}


class Smoother(Learner):
    """A learner that is linear in t, so that the noise can be integrated out."""

    @abstractmethod
    def expect(self, data: Datasets, task: Task) -> Fits:
        """The mean of each fit over the noise, given the inputs.

        It has the variance `variance_noise`, and as its `train_error` the mean of Var(yₙ − tₙ).
        """


LEARNERS = Registry[Learner](
    *(f"simlab.learners{part}" for part in ("", ".linear", ".smoothers", ".estimators"))
)


def check_regression(settings: Settings, loss: Loss) -> None:
    """Refuse a loss for classifiers."""
    if loss.classifies:
        raise InputError(
            f"learner: {settings['learner']} is no classifier, and the loss is "
            f"{settings['loss']}. Choose one such as learner=tree or "
            "learner=sklearn.linear_model.LogisticRegression."
        )


def require_grid(holds: np.ndarray, grid: Array, rule: str) -> None:
    """Refuse a grid with a value that breaks the learner's rule."""
    if not holds.all():
        raise InputError(f"grid: holds {grid[holds.argmin()]:g}, but {rule}")
