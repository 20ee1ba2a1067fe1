"""Fitted estimators: one model for each dataset and grid value."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from simlab.common.arrays import Array
from simlab.common.curves import Curves
from simlab.common.losses import indicators
from simlab.common.notes import Events
from simlab.learners.estimators.libraries import numbers_its_classes
from simlab.learners.estimators.templates import Template
from simlab.learners.fits import Fit, Fits, Prediction, Task
from simlab.learners.guard import Guard
from simlab.problems.points import Datasets, Points
from simlab.problems.table import Table

# The outputs of a model at P points under their names, given the model, its row and the points.
Outputs = Callable[[Any, int, Any], dict[str, Array]]


class EstimatorFits(Fits):
    """Regressors. Each has a seed of its own, and one that fails is left out of `models`."""

    def __init__(self, data: Datasets, task: Task, templates: list[Template]) -> None:
        super().__init__(data, task)
        self.templates = templates
        uniform = task.problem.streams.uniform("learner", data.indices, len(templates))
        self._seeds = (uniform * 2**31).astype(int)
        had_torch = "torch" in sys.modules
        self._fit_all()
        # An estimator that imports PyTorch as it fits has found its generator without a seed.
        if not had_torch and "torch" in sys.modules:
            self._fit_all()

    def _fit_all(self) -> None:
        data, self.models = self.data, dict[tuple[int, int], Any]()
        with Guard() as guard, self.templates[0].configured():
            for (row, k), seed in np.ndenumerate(self._seeds):
                model = self.templates[k].fresh(int(seed))
                with guard.watching(data.indices[row]):
                    # Copies, as an estimator may write to its arguments.
                    x, t, name = data.of_dataset(row), data.t[row], self.templates[k].weights_name
                    weights = (
                        {} if data.row_weights is None else {name: data.row_weights[row].copy()}
                    )
                    self._fit(model, x.copy(), t.copy(), weights)
                    self.models[row, k] = model
        self.events = guard.events

    def _fit(self, model: Any, x: Any, t: Array, weights: dict[Any, Array]) -> None:
        model.fit(x, t, **weights)

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of each output at one point: y, and any variances or `offsets`."""
        return {"y": ()}

    def _outputs(self, model: Any, row: int, x: Any) -> dict[str, Array]:
        return {"y": np.asarray(model.predict(x), dtype=float).reshape(len(x))}

    def predict(self, *sets: Points) -> list[Prediction]:
        outputs, events = self._evaluate(self._outputs, self._shapes(), sets)
        ends, predictions = np.cumsum([len(points.of_dataset(0)) for points in sets]), []
        for start, end in zip([0, *ends], ends, strict=False):
            own = {name: values[:, :, start:end] for name, values in outputs.items()}
            y, offsets = Curves(own.pop("y")), own.pop("offsets", None)
            variances = {name: partial(Curves, values) for name, values in own.items()}
            predictions.append(Prediction(y, variances, offsets, events={} if start else events))
        return predictions

    def _evaluate(
        self, function: Outputs, shapes: dict[str, tuple[int, ...]], sets: Sequence[Points]
    ) -> tuple[dict[str, Array], Events]:
        """Call each model once on all the points. A model that fails gives NaN."""
        size = (*self._seeds.shape, sum(len(points.of_dataset(0)) for points in sets))
        outputs = {name: np.full((*size, *shape), np.nan) for name, shape in shapes.items()}
        with Guard() as guard, self.templates[0].configured():
            for (row, k), model in self.models.items():
                # A model may draw random numbers while it predicts, and must give the same again.
                self.templates[k].seed(self._seeds[row, k] + 2**31)
                with guard.watching(self.data.indices[row]):
                    for name, values in function(model, row, self._joined(sets, row)).items():
                        outputs[name][row, k] = values
        return outputs, guard.events

    def _joined(self, sets: Sequence[Points], row: int) -> Any:
        """Return one dataset's inputs from all the sets, in a new array or DataFrame."""
        own, problem = [each.of_dataset(row) for each in sets], self.task.problem
        if isinstance(own[0], np.ndarray) or not isinstance(problem, Table):
            return np.concatenate(own)
        # The index of a frame has the numbers of its rows. This is quicker than pandas' concat.
        return problem.inputs_at(np.concatenate([frame.index.to_numpy() for frame in own]))

    def single(self, row: int, k: int) -> Fit | None:
        if (model := self.models.get((row, k))) is None:
            return None

        def predict(x: Any) -> Array:
            with self.templates[k].configured():
                return self._predict_one(model, row, x)

        return self._fit_of(row, k, predict, estimator=model)

    def _predict_one(self, model: Any, row: int, x: Any) -> Array:
        return model.predict(x)


class ClassifierFits(EstimatorFits):
    """Classifiers. They give probabilities of all the classes, of which a dataset may lack some."""

    @cached_property
    def _is_numbered(self) -> bool:
        return numbers_its_classes(self.templates[0].model)

    def _fit(self, model: Any, x: Any, t: Array, weights: dict[Any, Array]) -> None:
        # Many classifiers refuse a single class, and then there is only one thing to predict.
        if len(present := np.unique(t)) > 1:
            model.fit(x, np.searchsorted(present, t) if self._is_numbered else t, **weights)

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        return {"y": self.task.problem.classes.shape}

    def _outputs(self, model: Any, row: int, x: Any) -> dict[str, Array]:
        if self.task.problem.loss.predicts == "label":
            return {"y": indicators(self._predict_one(model, row, x), self.task.problem.classes)}
        return {"y": self._probabilities(model, row, x)}

    def single(self, row: int, k: int) -> Fit | None:
        fit = super().single(row, k)
        return fit and replace(fit, _probabilities=partial(self._probabilities, fit.estimator, row))

    def _probabilities(self, model: Any, row: int, x: Any) -> Array:
        classes, present = self.task.problem.classes, np.unique(self.data.t[row])
        if len(present) == 1:
            return indicators(self._predict_one(model, row, x), classes)
        labels = self._labels(getattr(model, "classes_", present), present)
        return np.asarray(model.predict_proba(x)) @ indicators(labels, classes)

    def _predict_one(self, model: Any, row: int, x: Any) -> Array:
        if len(present := np.unique(self.data.t[row])) == 1:
            return np.repeat(present, len(x))
        return self._labels(np.asarray(model.predict(x)).reshape(len(x)), present)

    def _labels(self, given: Any, present: Array) -> Array:
        return present[np.asarray(given, int)] if self._is_numbered else given
