"""The user's own method: a plain function of x and t, which predicts or estimates."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from pydantic import PrivateAttr

from simlab.core import limits
from simlab.core.arrays import Array, Mask, as_number
from simlab.core.curves import Curves
from simlab.core.errors import InputError
from simlab.core.grid import typed_values
from simlab.core.losses import indicators
from simlab.core.notes import NOT_FINITE, RAISED, Events, cause_of_failure, events_where
from simlab.core.points import Datasets, Points
from simlab.core.problem import Form
from simlab.core.user_code.signatures import PASSED_TO_A_METHOD, keywords_of
from simlab.learners.base import Cost, Learner
from simlab.learners.bases.base import Basis
from simlab.learners.fits import Fit, Fits, Prediction, Task
from simlab.learners.guard import Guard, generator_states, seed_generators
from simlab.learners.memory import MemoryGrowth

# A method may fail now and then, so its trial has several datasets to succeed on.
_TRIAL_DATASETS = 20
_RULE = (
    'give a function of x, an object with predict, or a mapping of estimates such as {"effect": b}'
)


class FailedTrial(InputError):
    """A method failed on every dataset of its trial."""


class Trial(NamedTuple):
    """What a method gave on its first dataset, and whether it drew from a global generator."""

    predicts: bool
    estimates: list[str]
    draws_globally: bool


class Method(Learner):
    """`function(x, t)`, with its argument `param` set to each grid value in turn.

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
            listed = ", ".join(arguments) or "none but x and t"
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
        memory = MemoryGrowth.of(lambda data: MethodFits(self, data, task).predict(data), task)
        limits.check_memory("N", memory.bytes(task.N), f"a fit to {task.N:,} points", "N")
        for dataset in range(_TRIAL_DATASETS):
            fits = MethodFits(self, task.problem.datasets(range(dataset, dataset + 1)), task)
            given = [name for name, values in fits.estimates.items() if np.isfinite(values).any()]
            cause = cause_of_failure(fits.events)
            if fits.predictors and hasattr(fits.data.of_dataset(0), "columns"):
                (prediction,) = fits.predict(fits.data)
                if RAISED in prediction.events:
                    cause = cause_of_failure(prediction.events)
                    continue
            if given or fits.predictors:
                ready = self.model_copy()
                ready._trial = Trial(bool(fits.predictors), given, fits.draws_globally)
                ready._memory = memory
                return ready
        raise FailedTrial(
            f"learner: the function failed on each of {_TRIAL_DATASETS} datasets ({cause}). "
            "It gets x (n, d) and t (n,)."
        )

    def form(self, basis: Basis, grid: Array) -> Form:
        return Form("frame")

    def fit(self, data: Datasets, task: Task) -> Fits:
        return MethodFits(self, data, task, self.trial.draws_globally)

    def cost(self, task: Task, points: int) -> Cost:
        return Cost(vectorized=False, bytes=self._memory.bytes(task.N), may_be_quick=True)


class MethodFits(Fits):
    """A method's answers: its `estimates`, and its `predictors` by dataset and grid value.

    `draws_globally` says whether the method has used a global random generator.
    """

    def __init__(
        self, method: Method, data: Datasets, task: Task, draws_globally: bool = False
    ) -> None:
        super().__init__(data, task)
        shape = len(data.t), len(task.grid)
        self.estimates = defaultdict(lambda: np.full(shape, np.nan))
        self.predictors: dict[tuple[int, int], Any] = {}
        self.draws_globally = draws_globally
        calls = list(product(range(shape[0]), _calls(method, task.grid)))
        self.events = self._call_each(partial(self._call, method), calls, purpose=0)
        self.estimates = dict(self.estimates)
        nothing = ~np.all(self.has_answer, axis=1)
        self.events |= events_where(nothing, data.indices, kind=NOT_FINITE, detail="it gave NaN")

    @property
    def has_answer(self) -> Mask:
        """Where (B, K) the method gave a predictor, or some estimate that is a number."""
        found = np.zeros((len(self.data.t), len(self.task.grid)), dtype=bool)
        for place in self.predictors:
            found[place] = True
        return found | np.isfinite([*self.estimates.values()]).any(axis=0)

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
        for k in places if self.draws_globally else ():
            self._drop(row, k)
        data, dataset = self.data, self.data.indices[row]
        if "rng" in method.asks_for:
            keywords = keywords | {"rng": self.task.problem.streams.generator("learner", dataset)}
        sample = data.in_order(row)
        if sample.weights is not None:
            keywords = keywords | {"sample_weight": sample.weights}
        answer = method.function(sample.x, sample.t, **keywords)
        answers = answer if "grid" in keywords else [answer]
        if not isinstance(answers, Sequence) or len(answers) != len(places):
            raise TypeError(f"it must give a list with an answer for each of {len(places)} values")
        for k, each in zip(places, answers, strict=True):
            self._keep(each, row, k)

    def _drop(self, row: int, k: int) -> None:
        """Forget an answer that was given without a seed."""
        self.predictors.pop((row, k), None)
        for values in self.estimates.values():
            values[row, k] = np.nan

    def _keep(self, answer: Any, row: int, k: int) -> None:
        if type(answer) is not dict:
            answer = _as_mapping(answer)
        numbers = {name: as_number(name, v) for name, v in answer.items() if name != "predict"}
        for name, number in numbers.items():
            self.estimates[name][row, k] = number
        if answer.get("predict") is not None:
            self.predictors[row, k] = answer["predict"]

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
        estimates = {name: float(values[row, k]) for name, values in self.estimates.items()}
        if predictor is None and not np.isfinite([*estimates.values()]).any():
            return None
        fit = self._fit_of(row, k, partial(_predicted, predictor), estimates=estimates)
        fit._estimator = (lambda: predictor) if hasattr(predictor, "predict") else None
        is_asked_for = self.task.problem.loss.predicts == "probabilities"
        if len(classes) and (hasattr(predictor, "predict_proba") or is_asked_for):
            fit._probabilities = partial(_probabilities, predictor, classes=classes)
        return fit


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
