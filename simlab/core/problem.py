"""What a problem is: where datasets come from, and where fits are tested."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

import numpy as np
from pydantic import BaseModel, JsonValue

from simlab.core.arrays import EPSILON, Array
from simlab.core.curves import Curves
from simlab.core.errors import InputError
from simlab.core.losses import Loss, as_truth
from simlab.core.points import Datasets, TestPoints, TestSet
from simlab.core.streams import Streams

if TYPE_CHECKING:
    from simlab.engines.base import Engine
    from simlab.engines.experiment import Experiment

# A job's configuration as plain data.
Config = Mapping[str, Any]


@dataclass(frozen=True)
class Domain:
    """The box [low, high]^dim on which a basis is laid out."""

    low: float
    high: float
    dim: int

    @classmethod
    def around(cls, values: Array, dim: int) -> "Domain":
        """Return a domain that holds nearly all of these values."""
        ends = np.quantile(values, [0.0005, 0.9995])
        ends = ends if ends[0] < ends[1] else ends + np.array([-0.5, 0.5])
        # Rounded, so that every processor lays the basis out alike.
        low, high = ends.round(2 - int(np.floor(np.log10(np.ptp(ends)))))
        return cls(float(low), float(high), dim)

    @property
    def width(self) -> float:
        """high − low."""
        return self.high - self.low

    def unit(self, x: Array) -> Array:
        """u = (x − low)/(high − low)."""
        return (x - self.low) / self.width


# An array as it is, or in [0, 1]; a frame of numbers, or with its text; one column of free text.
FormKind = Literal["array", "unit", "frame", "text", "documents"]


@dataclass(frozen=True)
class Form:
    """How a learner takes a table. It may want pandas `categories` kept, or need `plain_names`.

    `by_position` names any parameter that counts the columns, so that they must stay in place.
    `categorical` has the columns that the learner itself lists as categories.
    """

    kind: FormKind
    categories: bool = False
    plain_names: bool = False
    by_position: str | None = None
    categorical: tuple[str, ...] = ()


class Need(Enum):
    """What an engine, a metric or a learner may need, and only some problems offer."""

    INPUTS_AND_TARGETS = "A dataset consists of inputs x and targets t."
    TRUE_MEAN = "The true mean of t is known."
    SEPARATE_NOISE = "The inputs and the noise are drawn apart, so either can be held fixed."
    KNOWN_NOISE = "Each dataset comes with the sd of its noise, which is above 0 at every x."
    NEW_POINTS = "Further points can be drawn for each dataset."
    INDEPENDENT_ROWS = "No row of a dataset gives away another."
    INDEPENDENT_DATASETS = "The datasets share no rows, so an estimate has its true spread."
    LOSS_OF_ONE_FIT = "The expected loss of a single fit is known well."
    REPLAY = "A dataset can be drawn and fitted again, by itself."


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
    random `streams`. `classes` (C,) is empty unless the loss classifies. Each problem supplies its
    `engine`, and says in `lacks` what it cannot do.

    >>> from simlab.simulation.problem import Simulated
    >>> problem = Simulated.of("sin(2*pi*x)", N=10)
    >>> data = problem.datasets(range(3))
    >>> data.x.shape, data.t.shape, problem.test_set(None).truth.shape
    ((3, 10, 1), (3, 10), (512, 1))
    """

    loss: Loss
    N: int
    streams: Streams

    # Whether the data were observed, so that they have units of their own and may have many rows.
    is_observed: ClassVar[bool] = False

    @abstractmethod
    def engine(self, experiment: "Experiment", name: str) -> "Engine":
        """Return the engine for an experiment on this problem. `name` is the key `engine`."""

    @property
    @abstractmethod
    def lacks(self) -> Mapping[Need, str]:
        """The needs that the problem cannot meet, each with the words that follow its subject."""

    def offers(self, need: Need) -> bool:
        """Return whether the problem meets a need."""
        return need not in self.lacks

    def require(self, need: Need, subject: str, fix: str) -> None:
        """Refuse a `subject`, such as "metrics: loo", whose need the problem cannot meet."""
        if need in self.lacks:
            raise InputError(f"{subject} {self.lacks[need]}. {fix}")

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

    def scoring_points(self, dataset: int, size: int, rows: TestSet, place: int) -> TestPoints:
        """Return points that a dataset lacks: `size` new ones, or the `rows` at its `place`."""
        data = self.new_points(range(dataset, dataset + 1), size)
        return TestPoints(data.x[0], data.t[0], None)

    def joined(self, inputs: Sequence[Any]) -> Any:
        """Return several sets of inputs (n, d) as one new set."""
        return np.concatenate(inputs)

    def true_mean(self, truth: Mapping[str, Any]) -> Callable[[Array], Array] | None:
        """Return h for a dataset with these true values, if h is known."""
        return truth.get("h")

    @property
    def positive_class(self) -> Any:
        """The one of two classes that scorers take as positive."""
        return 1 if 1 in self.classes.tolist() else self.classes[1]

    @property
    def least_noise(self) -> float:
        """The smallest standard deviation of the noise, or 0 if that is not known."""
        return 0.0

    @property
    def has_fixed_inputs(self) -> bool:
        """Whether every dataset is known to have the same inputs."""
        return False

    @property
    def is_weighted(self) -> bool:
        """Whether the datasets come with a weight for each row."""
        return False

    @property
    def has_groups(self) -> bool:
        """Whether the rows of the datasets come in groups."""
        return False

    @property
    def record(self) -> Any:
        """What run.json says about observed data, or None."""
        return None

    def fingerprint(self) -> Array:
        """Return a few numbers that change if a library draws the data in another way."""
        return np.zeros(0)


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
