"""What a learner is."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from simlab.arrays import Array
from simlab.component import Component
from simlab.errors import InputError
from simlab.learners.batch import Batch, Expectation, Predictions
from simlab.losses import Loss

# The `param` of a learner whose results are a single row, with the value 0.
NO_PARAMETER = "none"


@dataclass(frozen=True)
class Task:
    """What a learner will be asked to do. The noise is known if sd(x) is given and above 0."""

    grid: Array
    N: int
    loss: Loss
    noise_known: bool


class Learner(Component):
    """Fits a batch of datasets along a grid."""

    uses_basis: ClassVar[bool] = True
    # True if the work is done in numpy calls on whole batches, which threads can share.
    batched: ClassVar[bool] = True

    @property
    @abstractmethod
    def parameter(self) -> str:
        """What the rows of the results vary."""

    @abstractmethod
    def predict(self, batch: Batch) -> Predictions:
        """Fit each dataset at each grid value."""

    @abstractmethod
    def check(self, task: Task) -> None:
        """Refuse what cannot be fitted."""

    @property
    def uses_grid(self) -> bool:
        """Whether the `grid` setting has any effect."""
        return True

    def rows(self, grid: Array) -> Array:
        """The `value` of each row of the results."""
        return grid

    def scratch(self, N: int, K: int) -> int:
        """How many numbers a fit holds at once, beyond a few copies of its inputs."""
        return 0

    def idle_keys(self) -> dict[str, str]:
        """Keys of this learner that its other settings leave without effect, with the reason."""
        return {}


class Smoother(Learner):
    """A learner that is linear in t, so that the noise can be integrated out."""

    @abstractmethod
    def expect(self, batch: Batch) -> Expectation:
        """The mean and variance of each fit over the noise, given the inputs."""


def require_grid(holds: np.ndarray, grid: Array, rule: str) -> None:
    """Refuse a grid with a value that breaks the learner's rule."""
    if not holds.all():
        raise InputError(f"grid: holds {grid[holds.argmin()]:g}, but {rule}")
