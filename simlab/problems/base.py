"""What a problem is: where datasets come from, and where fits are tested."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from pydantic import BaseModel, JsonValue

from simlab.common.arrays import EPSILON, Array
from simlab.common.component import Registry
from simlab.common.curves import Curves
from simlab.common.losses import Loss, as_truth
from simlab.common.streams import Streams
from simlab.problems.inputs import Domain
from simlab.problems.points import Datasets, TestSet

# A job's configuration as plain data.
Config = Mapping[str, Any]


class Features(Protocol):
    """The basis, as far as the quadrature must know it."""

    @property
    def size(self) -> int: ...

    @property
    def fixed(self) -> bool: ...

    @property
    def is_linear(self) -> bool: ...

    @property
    def intercept(self) -> bool: ...

    def checked(self, x: Array) -> Array: ...


class Description(BaseModel, frozen=True, defer_build=True):
    """A problem in words and plain data. It is stored in run.json, for reports and comparisons."""

    # A line for each topic, such as "inputs", and the same as a paragraph.
    setup: dict[str, str]
    prose: str
    # How the fits were averaged, and the name of the loss of one draw.
    method: str
    draw_loss: str
    # Two runs have the same problem if they agree on each of these aspects.
    aspects: dict[str, JsonValue]
    # More aspects, each as the name of a stored array of its values along x, and its setting.
    functions: dict[str, tuple[str, JsonValue]] = {}
    # Two runs share a source of error if they agree on its entry here.
    pairing: dict[str, JsonValue]
    # What the numbers do not cover.
    scope: list[str] = []
    formulas: dict[str, str] = {}
    has_command: bool = True
    # The largest N, for data that are limited.
    all_rows: int | None = None

    def shared_with(self, other: "Description") -> set[str]:
        """Return the sources of error that are the same in both runs."""
        return {source for source, key in self.pairing.items() if other.pairing.get(source) == key}


class Problem(ABC):
    """Training sets of `N` points, and a test set on which the `loss` of a fit is taken.

    A problem is simulated, a table, or given predictions. Dataset i depends only on i and on the
    random `streams`. `classes` (C,) is empty unless the loss classifies.

    >>> from simlab.config.plan import plan_of
    >>> problem = plan_of("N=10").jobs[0].engine.experiment.problem
    >>> data = problem.datasets(range(3))
    >>> data.x.shape, data.t.shape, problem.test_set(None).truth.shape
    ((3, 10, 1), (3, 10), (512, 1))
    """

    loss: Loss
    N: int
    streams: Streams

    @property
    @abstractmethod
    def classes(self) -> np.ndarray:
        """The labels of the classes, in order."""

    @property
    @abstractmethod
    def domain(self) -> Domain:
        """Where a basis is laid out."""

    @abstractmethod
    def datasets(self, indices: range) -> Datasets:
        """Return the training sets with these numbers, as one batch."""

    @abstractmethod
    def test_set(self, basis: Features | None, exact: bool = False) -> TestSet:
        """Return the points at which fits on this basis are tested. An `exact` run has one fit."""

    @abstractmethod
    def describe(self, config: Config) -> Description:
        """Describe the problem of the job with this config."""

    @property
    @abstractmethod
    def rounding_level(self) -> float:
        """Losses under this come from rounding."""

    def new_points(self, indices: range, count: int, to_validate: bool = False) -> Datasets:
        """Return so many new points for each dataset: to test on, or from the training p(x)."""
        raise ValueError("this problem has no new points")

    def check(self) -> None:  # noqa: B027
        """Refuse a problem whose terms do not exist."""

    def fingerprint(self) -> Array:
        """Return a few numbers that change if a library draws the data in another way."""
        return np.zeros(0)


# The options of the key `data`. Each class has a method `read(settings, loss, form)`.
PROBLEMS = Registry[Any]("simlab.problems")


def rounding_of(values: Array, noise: float = 0.0) -> float:
    """Return the squared error that rounding gives to fits of such values, with this noise."""
    return float(1e-16 * (values.var() + noise) + (1e3 * EPSILON * values.mean()) ** 2)


def codes_of(loss: Loss, y: Curves) -> Array:
    """Return the predictions of fits as the loss takes them (B, K, P, C)."""
    return loss.encode(y.values() if loss.classifies else y.values()[..., None])


def row_losses(problem: Problem, y: Curves, t: np.ndarray) -> Array:
    """Return the loss (B, K, n) of predictions on each of the observed targets (B, n)."""
    return problem.loss.of(codes_of(problem.loss, y), as_truth(t, problem.classes)[:, None])


def mean_loss(problem: Problem, y: Curves, t: np.ndarray, shares: Array) -> Array:
    """Return the loss (B, K) of predictions on observed targets (B, n) with these `shares`."""
    return Curves(row_losses(problem, y, t)).integral(shares)
