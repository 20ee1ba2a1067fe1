"""The one loop that fits estimators."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from simlab.common.arrays import Array
from simlab.common.losses import indicators
from simlab.learners.estimators.libraries import numbers_its_classes
from simlab.learners.estimators.templates import Template
from simlab.learners.fits import Curves, Fits, Task
from simlab.learners.guard import Guard
from simlab.learners.metrics import Fit, evaluate
from simlab.problems.base import Datasets
from simlab.problems.points import Points, TestSet


class EstimatorFits(Fits):
    """A batch of forests may not fit in memory, so each model is fitted, used and dropped.

    That happens in `predict`. Models are seeded, so a second call gets the same ones.
    """

    def __init__(self, data: Datasets, task: Task, templates: list[Template]) -> None:
        super().__init__(data, task)
        self.templates = templates
        self._measured = np.full((len(data.t), len(templates), len(task.metrics)), np.nan)
        self._outputs: dict[Points, dict[str, Array]] = {}

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """What `apply` gives at each point: y, and any variances or other by-products."""
        return {"y": ()}

    def apply(self, model: Any, x: Any, t: Array, at: Any, fit: tuple[int, int]) -> list[Any]:
        """Fit the model of this dataset's row and grid value, and give those outputs."""
        model.fit(x, t)
        return [np.asarray(model.predict(at), dtype=float).reshape(len(at))]

    def predictor(self, model: Any, t: Array) -> Callable[[Array], Any]:
        """What predicts, once `apply` has had the model."""
        return model.predict

    def predict(self, *sets: Points) -> list[Curves]:
        from sklearn import config_context

        data, (B, K) = self.data, (len(self.data.t), len(self.templates))
        ends = np.cumsum([np.shape(points.x)[-2] for points in sets])
        outputs = {
            name: np.full((B, K, ends[-1], *shape), np.nan) for name, shape in self.shapes().items()
        }
        seeds = self.task.source.streams.uniform("learner", data.indices, K) * 2**31
        # The templates' parameters have been validated, so each fit need not.
        with Guard() as guard, config_context(skip_parameter_validation=True):
            for row in range(B):
                x, t, at = data.x[row % len(data.x)], data.t[row], _joined(sets, row)
                for k, template in enumerate(self.templates):
                    model = template.fresh(int(seeds[row, k]))
                    with guard.fitting(data.indices[row]):
                        # Copies, as an estimator may write to its arguments.
                        found = self.apply(model, x.copy(), t.copy(), at.copy(), (row, k))
                        for whole, values in zip(outputs.values(), found, strict=True):
                            whole[row, k] = values
                        if metrics := self.task.metrics:
                            predict, value = self.predictor(model, t), float(self.task.grid[k])
                            fit = Fit(x.copy(), t.copy(), value, predict, estimator=model)
                            self._measured[row, k] = evaluate(metrics, fit)
        self.incidents = guard.incidents
        for points, start, end in zip(sets, [0, *ends], ends, strict=False):
            self._outputs[points] = {name: all_[:, :, start:end] for name, all_ in outputs.items()}
        return [Curves(self._outputs[points].pop("y")) for points in sets]

    def _metrics(self) -> Array:
        return self._measured

    def by_products(self, points: Points) -> dict[str, Array]:
        """The outputs other than y."""
        if points not in self._outputs:
            self.predict(points)
        return self._outputs[points]

    def measures(self, measure: TestSet) -> dict[str, Array]:
        variances = {name: v for name, v in self.by_products(measure).items() if v.ndim == 3}
        return self.terms | {name: measure.integrate(v) for name, v in variances.items()}

    def curves(self, points: Points) -> dict[str, Curves]:
        return {name: Curves(v) for name, v in self.by_products(points).items() if v.ndim == 3}


class ClassifierFits(EstimatorFits):
    """Probabilities of the source's classes, of which a dataset may lack some."""

    @cached_property
    def _is_numbered(self) -> bool:
        return numbers_its_classes(self.templates[0].model)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {"y": self.task.source.classes.shape}

    def predictor(self, model: Any, t: Array) -> Callable[[Array], Any]:
        return model.predict if len(np.unique(t)) > 1 else lambda x: np.full(len(x), t[0])

    def apply(self, model: Any, x: Any, t: Array, at: Any, fit: tuple[int, int]) -> list[Any]:
        classes, present = self.task.source.classes, np.unique(t)
        if len(present) == 1:
            # Many classifiers refuse a single class, and there is only one thing to predict.
            return [indicators(present, classes)]
        is_numbered = self._is_numbered
        model.fit(x, np.searchsorted(present, t) if is_numbered else t)
        needs_probabilities = self.task.source.loss.needs_probabilities
        if needs_probabilities:
            labels = getattr(model, "classes_", present)
        else:
            labels = np.asarray(model.predict(at)).reshape(len(at))
        certain = indicators(present[np.asarray(labels, int)] if is_numbered else labels, classes)
        return [np.asarray(model.predict_proba(at)) @ certain if needs_probabilities else certain]


def _joined(sets: tuple[Points, ...], row: int) -> Any:
    """One dataset's points from all the sets. A lone set may be a frame, and stays one."""
    own = [each.x if np.ndim(each.x) == 2 else each.x[row % len(each.x)] for each in sets]
    return own[0] if len(own) == 1 else np.concatenate(own)
