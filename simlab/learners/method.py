"""The user's own method: a plain function of a dataset, which predicts or estimates."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from pydantic import PrivateAttr

from simlab.core import limits
from simlab.core.arrays import Array, Mask, as_numbers
from simlab.core.curves import Curves
from simlab.core.errors import FAILURES, InputError
from simlab.core.grid import typed_values
from simlab.core.losses import indicators
from simlab.core.notes import NOT_FINITE, RAISED, Events, cause_of_failure, events_where
from simlab.core.points import Datasets, Points
from simlab.core.problem import Form, Need
from simlab.core.user_code.signatures import PASSED_TO_A_METHOD, data_arguments, keywords_of
from simlab.learners.base import Cost, Learner
from simlab.learners.bases.base import Basis
from simlab.learners.fits import Fit, Fits, Prediction, Task
from simlab.learners.guard import Guard, generator_states, seed_generators
from simlab.learners.memory import MemoryGrowth

# A method may fail now and then, so its trial has several datasets to succeed on.
_TRIAL_DATASETS = 20
# An estimate is held with its error, its interval and their copies.
_BYTES_OF_AN_ENTRY = 80
_RULE = (
    'give a function of x, an object with predict, or a mapping of estimates such as {"effect": b}'
)


class FailedTrial(InputError):
    """A method failed on every dataset of its trial."""


class Trial(NamedTuple):
    """What a method gave on its first datasets, and whether it drew from a global generator."""

    predicts: bool
    estimates: dict[str, Any]
    draws_globally: bool


class Method(Learner):
    """`function(x, t)` or `function(data)`, with its argument `param` set to each grid value.

    `asks_for` has those of the arguments `rng`, `grid` and `sample_weight` that the function has.
    """

    function: Any
    param: str | None
    asks_for: tuple[str, ...]

    can_classify = True

    _trial: Trial | None = PrivateAttr(default=None)
    _memory: MemoryGrowth = PrivateAttr(default=MemoryGrowth())

    @classmethod
    def of(cls, function: Callable[..., Any], param: str | None = None) -> "Method":
        """Return the method, after checking that the function has the argument `param`."""
        arguments = keywords_of(function, "learner")
        asks_for = tuple(name for name in PASSED_TO_A_METHOD if name in arguments)
        if "grid" in asks_for:
            return cls(function=function, param=param or "grid", asks_for=asks_for)
        if param is not None and param not in arguments:
            listed = ", ".join(arguments) or "none but the data"
            raise InputError(
                f"learner.param: the function has no argument {param}. Its arguments are: {listed}."
            )
        return cls(function=function, param=param, asks_for=asks_for)

    @property
    def parameter(self) -> str | None:  # type: ignore[override]
        return self.param

    @property
    def trial(self) -> Trial:
        """What the method gives. Only a method that is bound knows that."""
        assert self._trial is not None
        return self._trial

    def bind(self, task: Task) -> Learner:
        if task.problem.is_weighted and "sample_weight" not in self.asks_for:
            raise InputError("data.weight: the function has no argument sample_weight. Add one.")
        if self._trial:
            return self
        self._check_arguments(task)
        memory = MemoryGrowth.of(lambda data: MethodFits(self, data, task).predict(data), task)
        limits.check_memory("N", memory.bytes(task.N), f"a fit to {task.N:,} points", "N")
        ready = self.after(self._tried(task))
        ready._memory = memory
        return ready

    def after(self, trial: Trial) -> "Method":
        """Return the method as one that has been tried, with this outcome."""
        ready = self.model_copy()
        ready._trial = trial
        return ready

    def _check_arguments(self, task: Task) -> None:
        arguments = data_arguments(self.function)
        if task.problem.offers(Need.INPUTS_AND_TARGETS) == (len(arguments) == 2):
            return
        if len(arguments) == 2:
            raise InputError(
                f"learner: the function takes {' and '.join(arguments)}, but each dataset is one "
                f"object. Let it take only that, or give {arguments[1]} a default."
            )
        raise InputError(
            f"learner: the function takes only {arguments[0]}, but each dataset is x and t. Let it "
            f"take both. If it makes an estimator, set learner.params.{arguments[0]}."
        )

    def _tried(self, task: Task) -> Trial:
        """Call the method until it has given a number for each of its names."""
        found, cause = Trial(False, {}, False), ""
        for dataset in range(_TRIAL_DATASETS):
            fits = MethodFits(self, task.problem.datasets(range(dataset, dataset + 1)), task)
            cause = cause_of_failure(fits.events)
            if fits.predictors and hasattr(fits.data.of_dataset(0), "columns"):
                (prediction,) = fits.predict(fits.data)
                if RAISED in prediction.events:
                    cause = cause_of_failure(prediction.events)
                    continue
            if fits.has_answer.any():
                estimates = fits.examples | _without_nan(found.estimates)
                predicts = found.predicts or bool(fits.predictors)
                found = Trial(predicts, estimates, found.draws_globally or fits.draws_globally)
                if len(_without_nan(estimates)) == len(estimates):
                    break
        if found.predicts or found.estimates:
            return found
        gets = " It gets x (n, d) and t (n,)." * task.problem.offers(Need.INPUTS_AND_TARGETS)
        raise FailedTrial(
            f"learner: the function failed on each of {_TRIAL_DATASETS} datasets ({cause}).{gets}"
        )

    def form(self, basis: Basis, grid: Array) -> Form:
        return Form("frame")

    def fit(self, data: Datasets, task: Task) -> Fits:
        return MethodFits(self, data, task, self.trial)

    def cost(self, task: Task, points: int) -> Cost:
        entries = sum(map(np.size, self.trial.estimates.values())) if self._trial else 0
        size = self._memory.bytes(task.N) + _BYTES_OF_AN_ENTRY * entries * len(task.grid)
        return Cost(vectorized=False, bytes=size, may_be_quick=True)


class MethodFits(Fits):
    """A method's answers: its `estimates`, and its `predictors` by dataset and grid value.

    `examples` has one of each estimate as it was given. The names and shapes of an earlier `trial`
    hold for every dataset. `draws_globally` says whether the method has used a global generator.
    """

    def __init__(
        self, method: Method, data: Datasets, task: Task, trial: Trial | None = None
    ) -> None:
        super().__init__(data, task)
        self._shape = shape = len(data.t), len(task.grid)
        self._is_one_object = not task.problem.offers(Need.INPUTS_AND_TARGETS)
        self.examples: dict[str, Any] = {}
        self._numbers: set[str] = set()
        for name, example in trial.estimates.items() if trial else ():
            self._add(name, example)
        self.predictors: dict[tuple[int, int], Any] = {}
        self.draws_globally = bool(trial and trial.draws_globally)
        calls = list(product(range(shape[0]), _calls(method, task.grid)))
        self.events = self._call_each(partial(self._call, method), calls, purpose=0)
        nothing = ~np.all(self.has_answer, axis=1)
        self.events |= events_where(nothing, data.indices, kind=NOT_FINITE, detail="it gave NaN")

    @property
    def has_answer(self) -> Mask:
        """Where (B, K) the method gave a predictor, or some estimate that is a number."""
        found = np.zeros((len(self.data.t), len(self.task.grid)), dtype=bool)
        for place in self.predictors:
            found[place] = True
        for values in self.estimates.values():
            found |= np.isfinite(np.atleast_3d(values)).any(axis=2)
        return found

    def _call_each(
        self, function: Callable[[int, Any], None], calls: list[tuple[int, Any]], purpose: int
    ) -> Events:
        """Call a function with each row of the batch and its argument.

        Seeding the global generators takes as long as a small fit. So the calls are first made
        without seeds, and are made again with them if any call has drawn from those generators.
        """
        seed = self.task.problem.streams.seed % 2**32
        indices = self.data.indices
        with Guard() as guard:
            before = generator_states()
            for row, argument in calls:
                if self.draws_globally:
                    seed_generators((seed, indices[row], purpose))
                with guard.watching(indices[row]):
                    function(row, argument)
            if self.draws_globally or generator_states() == before:
                return guard.events
        self.draws_globally = True
        return self._call_each(function, calls, purpose)

    def _call(self, method: Method, row: int, call: tuple[range, dict[str, Any]]) -> None:
        places, keywords = call
        if self.draws_globally:
            self._drop(row, places)
        data = self.data
        if "rng" in method.asks_for:
            rng = self.task.problem.streams.generator("learner", data.indices[row])
            keywords = keywords | {"rng": rng}
        if self._is_one_object:
            # A copy, as the method may change its data, and may be called on them again.
            answer = method.function(deepcopy(data.of_dataset(row)), **keywords)
        else:
            sample = data.in_order(row)
            if sample.weights is not None:
                keywords = keywords | {"sample_weight": sample.weights}
            answer = method.function(sample.x, sample.t, **keywords)
        if "grid" not in keywords:
            self._keep(answer, row, places.start)
            return
        if not isinstance(answer, Sequence) or len(answer) != len(places):
            raise TypeError(f"it must give a list with an answer for each of {len(places)} values")
        for k, each in zip(places, answer, strict=True):
            self._keep(each, row, k)

    def _drop(self, row: int, places: range) -> None:
        """Forget the answers that were given without a seed."""
        for k in places:
            self.predictors.pop((row, k), None)
        for values in self.estimates.values():
            values[row, places] = np.nan

    def _keep(self, answer: Any, row: int, k: int) -> None:
        if type(answer) is not dict:
            answer = _as_mapping(answer)
        try:
            for name, given in answer.items():
                # The usual case comes first, as a quick method takes hardly longer than `_read`.
                if isinstance(given, float) and name in self._numbers:
                    self.estimates[name][row, k] = given
                elif name != "predict":
                    self.estimates[name][row, k] = self._read(name, given)
                elif given is not None:
                    self.predictors[row, k] = given
        except FAILURES:
            self._drop(row, range(k, k + 1))
            raise

    def _read(self, name: str, given: Any) -> Any:
        """Return an estimate as a number or a flat array, if it has its earlier shape."""
        value = as_numbers(name, given)
        if name not in self.estimates or (_is_nan(self.examples[name]) and not _is_nan(value)):
            self._add(name, value)
        example = self.examples[name]
        if isinstance(value, float) and (isinstance(example, float) or math.isnan(value)):
            return value
        if np.shape(value) != np.shape(example):
            shapes = f"the shape {np.shape(value)}, and had {np.shape(example)} before"
            raise ValueError(f"{name} has {shapes}")
        return np.asarray(value, dtype=float).ravel()

    def _add(self, name: str, example: Any) -> None:
        if (size := np.size(example)) > limits.ESTIMATE_ENTRIES:
            raise ValueError(f"{name} has over {limits.ESTIMATE_ENTRIES:,} entries")
        self.examples[name] = example
        if isinstance(example, float) and not math.isnan(example):
            self._numbers.add(name)
        self.estimates[name] = np.full(self._shape + ((size,) if size > 1 else ()), np.nan)

    def predict(self, *sets: Points) -> list[Prediction]:
        sizes = [len(points.of_dataset(0)) for points in sets]
        classes = self.task.problem.classes
        shape = len(self.data.t), len(self.task.grid), sum(sizes)
        y = np.full((*shape, len(classes)) if len(classes) else shape, np.nan)

        def predict_one(row: int, k: int) -> None:
            y[row, k] = np.nan
            y[row, k] = self._values(self.predictors[row, k], self.task.joined(sets, row))

        events = self._call_each(predict_one, list(self.predictors), purpose=1)
        first, *others = map(Curves, np.split(y, np.cumsum(sizes)[:-1], axis=2))
        return [Prediction(first, events=events), *map(Prediction, others)]

    def _values(self, predictor: Any, x: Array) -> Array:
        """Return numbers (P,), or the probabilities (P, C) of the classes, as the loss takes."""
        problem = self.task.problem
        if problem.loss.predicts == "probabilities":
            return _probabilities(predictor, x, problem.classes)
        y = _predicted(predictor, x).reshape(len(x))
        return indicators(y, problem.classes) if problem.loss.classifies else y

    def single(self, row: int, k: int) -> Fit | None:
        predictor = self.predictors.get((row, k))
        classes = self.task.problem.classes
        estimates = {name: values[row, k].copy() for name, values in self.estimates.items()}
        if predictor is None and not any(np.isfinite(each).any() for each in estimates.values()):
            return None
        if self._is_one_object:
            data = deepcopy(self.data.of_dataset(row))
            value = float(self.task.grid[k])
            predict = partial(_predicted, None)
            return Fit(data, self.data.t[row], value, classes, predict, estimates=estimates)
        fit = self._fit_of(row, k, partial(_predicted, predictor), estimates=estimates)
        fit._estimator = (lambda: predictor) if hasattr(predictor, "predict") else None
        is_asked_for = self.task.problem.loss.predicts == "probabilities"
        if len(classes) and (hasattr(predictor, "predict_proba") or is_asked_for):
            fit._probabilities = partial(_probabilities, predictor, classes=classes)
        return fit


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _without_nan(estimates: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in estimates.items() if not _is_nan(value)}


def _calls(method: Method, grid: Array) -> list[tuple[range, dict[str, Any]]]:
    """Return the grid indices that each call for a dataset serves, with its keywords."""
    values = typed_values(grid)
    if "grid" in method.asks_for:
        return [(range(len(values)), {"grid": values})]
    keywords = ({method.param: value} if method.param else {} for value in values)
    return [(range(k, k + 1), each) for k, each in enumerate(keywords)]


def _as_mapping(answer: Any) -> dict[str, Any]:
    if hasattr(answer, "predict") or callable(answer):
        return {"predict": answer}
    if hasattr(answer, "items") or hasattr(answer, "_asdict"):
        return dict(getattr(answer, "_asdict", lambda: answer)().items())
    raise TypeError(f"it must {_RULE}, but gave {answer!r:.40}")


def _predicted(predictor: Any, x: Array) -> Array:
    if predictor is None:
        raise ValueError("the method gives only estimates, and no predictions")
    return np.asarray(getattr(predictor, "predict", predictor)(x))


def _probabilities(predictor: Any, x: Array, classes: np.ndarray) -> Array:
    """Return (P, C), from `predict_proba` or from a function. One column is that of class 1."""
    given = np.asarray(getattr(predictor, "predict_proba", predictor)(x), dtype=float)
    if hasattr(predictor, "classes_"):
        return given @ indicators(np.asarray(predictor.classes_), classes)
    given = given.reshape(len(x), -1)
    both = np.hstack([1 - given, given]) if given.shape[1] == 1 else given
    if both.shape[1] != len(classes) or (both < -1e-9).any():
        raise ValueError(f"it must predict a probability for each of the {len(classes)} classes")
    return both
