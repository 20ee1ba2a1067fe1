"""Any object with `fit` and `predict`, on the raw inputs."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field, PrivateAttr

from simlab.bases.base import Basis
from simlab.common.arrays import Array, squared_norm
from simlab.common.losses import Loss
from simlab.common.moments import Moments
from simlab.common.settings import Settings
from simlab.common.uncertainty import Deviations
from simlab.learners.base import LEARNERS, NO_PARAMETER, Learner
from simlab.learners.estimators import ensembles, libraries, templates
from simlab.learners.estimators.fits import ClassifierFits, EstimatorFits
from simlab.learners.estimators.templates import Template
from simlab.learners.estimators.trees import is_tree, rounded_inputs
from simlab.learners.fits import Fits, Task
from simlab.problems.base import Datasets, Form
from simlab.problems.points import TestSet


@LEARNERS.add("tree", "bagging", "forest", "boosting", "mlp", "sklearn")
class Estimator(Learner):
    """`estimator(**params)`, with the parameter `param` set to each grid value in turn."""

    estimator: Any
    param: str | None
    params: dict[str, Any] = Field(default_factory=dict)

    uses_basis = batched = False
    runs_users_code = True
    _templates: list[Template] = PrivateAttr(default_factory=list)

    @classmethod
    def read(cls, settings: Settings, loss: Loss) -> Self:
        key = "learner.estimator"
        if loss.classifies and key in settings.values and key not in settings.given:
            settings.values[key] = _as_classifier(settings[key])
        return settings.read(cls, "learner")

    @property
    def parameter(self) -> str:
        return self.param or NO_PARAMETER

    @property
    def uses_grid(self) -> bool:
        return self.param is not None

    def unused_keys(self) -> dict[str, str]:
        seeds = [name for name in self.params if name.endswith("random_state")]
        unused = {f"params.{name}": "each fit gets a seed of its own, from seed" for name in seeds}
        return unused | {f"params.{self.param}": "the grid sets it"}

    def form(self, basis: Basis, grid: Array) -> Form:
        return libraries.form_for(self._build(_typed(grid)[0]))

    def linear_weights(self, task: Task) -> int | None:
        is_linear = libraries.is_linear(self._templates[0].model)
        return task.source.domain.dim + 1 if is_linear else super().linear_weights(task)

    def flops(self, N: int, K: int, points: int, dim: int) -> int:
        return libraries.flops(self._templates[-1].model, N) if self._templates else 0

    def prepared(self, task: Task) -> Learner:
        values = _typed(task.grid)
        models = [self._build(value) for value in values]
        if self.param and isinstance(values[-1], int) and values[-1] == 1:
            templates.check_one_is_clear(models[0], self.param)
        for model in models:
            templates.check_suits(model, task.source.loss)
        ready = self.model_copy()
        ready._templates = [Template(model) for model in models]
        ready.check(task)
        return ready

    def fit(self, data: Datasets, task: Task) -> Fits:
        if task.source.loss.classifies:
            return ClassifierFits(data, task, self._templates)
        averages = ensembles.averages(self._templates[0].model)
        return (ensembles.EnsembleFits if averages else EstimatorFits)(data, task, self._templates)

    def derive(
        self, terms: Mapping[str, Array], moments: Mapping[str, Moments]
    ) -> dict[str, Array]:
        if "diversity" not in terms:
            return {}
        # Members that are alike share the ensemble's mean, so all of their diversity is variance.
        apart: Array | float = 0.0
        if (offsets := moments.get("member_offsets")) is not None:
            apart = squared_norm(offsets.mean) - offsets.variance / offsets.count
        return _members(terms, apart)

    def derive_deviations(
        self, deviations: Deviations, moments: Mapping[str, Moments], nodes: TestSet
    ) -> Deviations:
        if "diversity" not in deviations:
            return {}
        apart: Array | float = 0.0
        if (offsets := moments.get("member_offsets")) is not None:
            by_member = offsets.mean.reshape(len(offsets.mean), -1, len(nodes.weights))
            apart = nodes.error_deviations(by_member).sum(axis=1).T
        return _members(deviations, apart)

    def cautions(self, task: Task) -> list[str]:
        if not is_tree(self._templates[0].model):
            return []
        return rounded_inputs(next(task.source.datasets(range(1))).x[0])

    def _build(self, value: float) -> Any:
        varied = {self.param: value} if self.param else {}
        return libraries.quieten(templates.build(self.estimator, self.params, varied))


def _members(terms: Mapping[str, Array], apart: Array | float) -> dict[str, Array]:
    """`apart` is the squared distance of the members' mean fits from the ensemble's."""
    return {
        "member_bias2": terms["bias2"] + apart,
        "member_variance": terms["variance"] + terms["diversity"] - apart,
    }


def _typed(grid: Array) -> list[float]:
    """Counts such as max_depth must arrive as int; real parameters accept those too."""
    whole = (grid == np.round(grid)).all() and np.abs(grid).max() < 2**53
    return (grid.astype(int) if whole else grid).tolist()


def _as_classifier(preset: Any) -> Any:
    if isinstance(preset, list):
        return [_as_classifier(step) for step in preset]
    return preset.replace("Regressor", "Classifier") if isinstance(preset, str) else preset
