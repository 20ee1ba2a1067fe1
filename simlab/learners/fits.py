"""What a learner is asked to do, and the fits that it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from simlab.core.arrays import Array
from simlab.core.curves import Curves
from simlab.core.errors import InputError
from simlab.core.losses import likeliest_index
from simlab.core.notes import Events
from simlab.core.points import Datasets, Points, TestPoints
from simlab.core.problem import Problem
from simlab.learners.bases.design import AnyPoints, Design

_TRIAL_POINTS = 200


class GridError(InputError):
    """A learner cannot take some values of the grid. It could take those that are `allowed`."""

    def __init__(self, message: str, allowed: Array | None = None) -> None:
        super().__init__(message)
        self.allowed = np.zeros(0) if allowed is None else allowed


@dataclass(frozen=True)
class Task:
    """Fit datasets of about N points at each value of the grid, on the `design` if there is one."""

    problem: Problem
    N: int
    grid: Array
    design: Design | None = None

    def joined(self, sets: Sequence[Points], row: int) -> Any:
        """Return one dataset's inputs from all the sets, in a new array or DataFrame."""
        return self.problem.joined([each.of_dataset(row) for each in sets])

    def require(self, holds: np.ndarray, rule: str) -> None:
        """Refuse the grid unless the learner's rule `holds` (K,) at each value."""
        if not holds.all():
            raise GridError(
                f"grid: holds {self.grid[holds.argmin()]:g}, but {rule}", self.grid[holds]
            )

    def require_counts(self, rule: str) -> None:
        """Refuse the grid unless its values are whole numbers from 0."""
        self.require((self.grid >= 0) & (self.grid == np.round(self.grid)), rule)

    def trial_points(self) -> Points:
        """Return up to a few hundred of the test points, on which fits can be compared."""
        x = self.problem.test_set(None).x
        # An odd step, as neighbouring nodes may belong to different sets.
        step = len(x) // _TRIAL_POINTS | 1
        return Points(x.take(np.arange(0, len(x), step), axis=0))

    def attach(self, points: AnyPoints, datasets: range) -> AnyPoints:
        """Return the points with the basis there, if there is a basis."""
        return self.design.attach(points, datasets) if self.design else points


@dataclass(frozen=True)
class Prediction:
    """The values `y` (B, K, P) of fits at some points. A classifier's have a last axis C."""

    y: Curves
    # What computes each variance (B, K, P) of a single fit, under the name of its term.
    variances: Mapping[str, Callable[[], Curves]] = field(default_factory=dict)
    # For an ensemble of unlike members: their weighted offsets (B, K, P, members) from y.
    offsets: Array | None = None
    # For a tuned learner: the values of all the candidates.
    candidates: Curves | None = None
    # What went wrong while predicting.
    events: Events = field(default_factory=dict)


class Weights(NamedTuple):
    """The weights `values` (B, K, M) of a linear model.

    Weights that are means over the noise have a `variance` (B, K, M). Weights that tend to the
    least-squares solution (B, 1, M) along the grid have that as their `limit`.
    """

    values: Array
    variance: Array | None = None
    limit: Array | None = None

    @property
    def spread(self) -> Array | float:
        """The variance (B, K) that the noise gives to all the weights but the constant's."""
        return 0.0 if self.variance is None else self.variance[..., 1:].sum(axis=-1)


@dataclass
class Fit:
    """A fit to the inputs `x` (N, d) and the targets `t` (N,), at one `value` of the grid.

    It has `weights` (M,), with w₀ first, or the fitted `estimator`, or a method's `estimates`. A
    classifier has `classes`. `truth` has the true values of the `dataset`, if any are known.
    """

    x: Any
    t: Array
    value: float
    classes: np.ndarray
    _predict: Callable[[Any], Any]
    weights: Array | None = None
    estimates: Mapping[str, Any] = field(default_factory=dict)
    dataset: int = 0
    truth: Mapping[str, Any] = field(default_factory=dict)
    # Most metrics use none of these, so each is computed when it is asked for.
    _estimator: Callable[[], Any] | None = None
    _probabilities: Callable[[Any], Array] | None = None
    _test: Callable[[], TestPoints] | None = None
    _loss: Callable[[], float] | None = None
    _rng: Callable[[], np.random.Generator] | None = None
    _h: Callable[[Array], Array] | None = None

    @cached_property
    def estimator(self) -> Any:
        """The fitted estimator, if the learner has one."""
        return self._estimator() if self._estimator else None

    @property
    def h(self) -> Callable[[Any], Array] | None:
        """The true mean function, which takes points as `predict` does, if it is known."""
        return (h := self._h) and (lambda x: h(self._checked(x)))

    @property
    def loss(self) -> float:
        """This fit's expected loss. On a table, that is its loss on the test rows."""
        assert self._loss is not None
        return self._loss()

    @cached_property
    def rng(self) -> np.random.Generator:
        """A generator of this dataset's own."""
        assert self._rng is not None
        return self._rng()

    @property
    def test(self) -> TestPoints:
        """The test rows of a table, or new points of a simulation."""
        assert self._test is not None
        return self._test()

    @property
    def has_probabilities(self) -> bool:
        """Whether `predict_proba` can be called."""
        return self._probabilities is not None

    def predict(self, x: Any) -> Array:
        """Return the fit (n,) at points (n, d), or (n,) for one input, or at a table's rows."""
        return np.ravel(self._predict(self._checked(x)))

    def predict_proba(self, x: Any) -> Array:
        """Return the probabilities (n, C) of the `classes` at such points."""
        if self._probabilities is None:
            raise ValueError("only a classifier has predict_proba")
        return self._probabilities(self._checked(x))

    def _checked(self, x: Any) -> Any:
        if hasattr(self.x, "iloc") and (hasattr(x, "iloc") or self.x.ndim == 1):
            return x
        points, dim = np.asarray(x, dtype=float), self.x.shape[1]
        if points.shape[-1:] != (dim,) and (dim > 1 or points.ndim > 1):
            raise ValueError(f"predict takes points of the shape (n, {dim}), not {points.shape}")
        return points.reshape(-1, dim)


class Fits(ABC):
    """The fits to the B datasets in `data`, at each of the K grid values of the `task`.

    `statistics` are numbers (B, K) that fitting gives, each under the name of its term, such as
    `degrees_of_freedom`. `estimates` (B, K[, J]) are those of the user's own method. `events` are
    what went wrong while fitting. A fit that failed predicts NaN. `Learner` has an example.
    """

    weights: Weights | None = None

    def __init__(self, data: Datasets, task: Task) -> None:
        self.data, self.task = task.attach(data, data.indices), task
        self.statistics: dict[str, Array] = {}
        self.estimates: dict[str, Array] = {}
        self.events: Events = {}
        self._last_asked: tuple[Array, Array] | None = None

    @abstractmethod
    def predict(self, *sets: Points) -> list[Prediction]:
        """Predict at each set of points. One call for all the sets is the quickest."""

    def for_task(self, task: Task) -> "Fits":
        """Return the same fits, which now predict what another loss on the same classes takes."""
        other = copy(self)
        other.task = task
        return other

    def single(self, row: int, k: int) -> Fit | None:
        """Return the fit to one dataset at one grid value, or None if it failed."""

        def predict(x: Array) -> Array:
            # A metric mostly asks every fit for the same points.
            if self._last_asked is None or not np.array_equal(self._last_asked[0], x):
                self._last_asked = x.copy(), self.predict(Points(x))[0].y.values()
            y, classes = self._last_asked[1][row, k], self.task.problem.classes
            return classes[likeliest_index(y)] if len(classes) else y.copy()

        return self._fit_of(row, k, predict)

    def _fit_of(self, row: int, k: int, predict: Callable[[Any], Any], **more: Any) -> Fit:
        size = None if self.data.sizes is None else self.data.sizes[row]
        x = self.data.of_dataset(row)[:size].copy()
        t = self.data.t[row, :size].copy()
        return Fit(x, t, float(self.task.grid[k]), self.task.problem.classes, predict, **more)


@runtime_checkable
class HasLeverages(Protocol):
    """Fits that are linear in t."""

    def leverages(self) -> Curves:
        """Return the diagonal (B, K, N) of the hat matrix."""


class LinearFits(Fits):
    """y = wᵀφ(x). The learner sets the `weights`, given Φ (B, N, M) as `data.features`."""

    weights: Weights

    def predict(self, *sets: Points) -> list[Prediction]:
        attached = (self.task.attach(points, self.data.indices) for points in sets)
        return [
            Prediction(Curves(self.weights.values, each.features.swapaxes(-1, -2)), self._at(each))
            for each in attached
        ]

    def _at(self, points: Points) -> dict[str, Callable[[], Curves]]:
        """Return the variances of the fits at points that have their features."""
        return {}

    def single(self, row: int, k: int) -> Fit | None:
        design, w = self.task.design, self.weights.values[row, k].copy()
        assert design is not None
        return self._fit_of(row, k, lambda x: design(x, self.data.indices[row]) @ w, weights=w)
