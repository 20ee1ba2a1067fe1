"""What a source of data is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from simlab.common.arrays import Array
from simlab.common.component import Registry
from simlab.common.errors import InputError
from simlab.common.losses import Loss
from simlab.common.settings import Settings
from simlab.common.streams import Streams
from simlab.problems.inputs import Domain
from simlab.problems.points import TestSet

# An array as it is, or in [0, 1]; a frame of numbers, or with its text.
Kind = Literal["array", "unit", "frame", "text"]
Stored = Mapping[str, Any]


@dataclass(frozen=True)
class Form:
    """How a learner takes a table. It may want pandas `categories` kept, or need `plain_names`."""

    kind: Kind
    categories: bool = False
    plain_names: bool = False


@dataclass(frozen=True)
class Datasets:
    """A batch of inputs x, as an array (B, n, d) or a list of frames, and targets t (B, n).

    A simulation also knows h and the noise's sd (B, n) at the inputs. For a learner that asks for
    its batch, the datasets may have their own `sizes` (B,), after which they repeat a row.
    """

    indices: range
    x: Any
    t: np.ndarray
    h: Any = None
    sd: Any = None
    sizes: Any = None


class Features(Protocol):
    """The basis, if any, as far as a measure must know it."""

    @property
    def size(self) -> int: ...

    @property
    def fixed(self) -> bool: ...

    @property
    def is_linear(self) -> bool: ...

    @property
    def intercept(self) -> bool: ...

    def checked(self, x: Array) -> Array: ...


@dataclass(frozen=True)
class Description:
    """What summaries, reports and comparisons know about the data of a stored run.

    `setup` has a line for each topic, `method` says how the fits were averaged, `scope` lists what
    the numbers do not cover, and `draw_loss` names the loss of one draw. Runs have the same
    problem if they agree on each aspect in `problem`, and share a source of error if they agree on
    it in `pairing`. `noise_shape` is the density of the noise over its sd, up to a factor.
    `all_rows` is the largest N, for data that are limited.
    """

    setup: dict[str, str]
    method: str
    prose: str
    draw_loss: str
    problem: dict[str, object]
    pairing: dict[str, object]
    scope: list[str] = field(default_factory=list)
    formulas: dict[str, str] = field(default_factory=dict)
    has_command: bool = True
    noise_shape: Callable[[Array], Array] | None = None
    all_rows: int | None = None

    def shared_with(self, other: "Description") -> set[str]:
        """The sources of error that are the same in both runs."""
        return {source for source, key in self.pairing.items() if other.pairing.get(source) == key}


class Source(ABC):
    """Where the draws of a run come from, and where they are scored."""

    loss: Loss

    @classmethod
    @abstractmethod
    def describe(cls, config: Stored, record: Stored, arrays: Stored) -> Description:
        """From a run's folder alone, as the code and the table that it names may be gone."""

    @abstractmethod
    def measure(self, basis: Features | None) -> TestSet:
        """Where the loss is taken."""

    @property
    def datasets_per_draw(self) -> int:
        """How many training sets a draw holds."""
        return 1

    @property
    def most_draws(self) -> int | None:
        """The number of draws beyond which more would add nothing, if there is one."""
        return None

    @property
    def record(self) -> dict[str, Any]:
        """What run.json says about the data."""
        return {}


class DataSource(Source):
    """A source of training sets of N points.

    `engine` names the engine that runs it. `classes` is empty unless the loss classifies.
    """

    N: int
    streams: Streams
    engine: str
    classes: np.ndarray
    # True if the inputs and the targets may be of any size, as a table's columns are.
    in_users_units = False

    @classmethod
    @abstractmethod
    def read(cls, settings: Settings, loss: Loss, form: Form) -> "DataSource":
        """The source that the settings describe, for a learner that takes inputs in this form."""

    @classmethod
    def sizes(cls, settings: Settings, loss: Loss, form: Form) -> list[int]:
        """The values that N=auto stands for, from the largest down."""
        raise InputError(
            "N: auto is for a table, whose rows it halves. For a simulation, sweep N: "
            "-m N=10,20,40,80."
        )

    @property
    @abstractmethod
    def domain(self) -> Domain:
        """Where a basis is laid out."""

    @abstractmethod
    def datasets(self, draws: range) -> Iterator[Datasets]:
        """The training sets of these draws, in order, in batches that fit in memory."""

    def landmarks(self) -> Array:
        """A few numbers that change if a library draws the data or the points in another way."""
        return np.zeros(0)

    @property
    def noise_known(self) -> bool:
        """Whether datasets come with their sd, and it is above 0 everywhere."""
        return False


PROBLEMS = Registry[Source]("simlab.problems")
