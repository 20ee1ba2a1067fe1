"""Any object with `fit` and `predict`, on the raw inputs."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PrivateAttr

from simlab.core.arrays import Array
from simlab.core.component import Trait
from simlab.core.errors import InputError
from simlab.core.grid import typed_values
from simlab.core.notes import Note
from simlab.core.points import Datasets
from simlab.core.problem import Form
from simlab.learners.base import LEARNERS, Cost, Learner
from simlab.learners.bases.base import Basis
from simlab.learners.estimators import ensembles, libraries, paths, shortcuts, templates
from simlab.learners.estimators.fits import ClassifierFits, EstimatorFits
from simlab.learners.estimators.metadata import FitKeywords
from simlab.learners.estimators.templates import Template
from simlab.learners.fits import Fits, Task
from simlab.learners.memory import MemoryGrowth

# Trees with so many rows in all are grown in a few milliseconds.
_FEW_ROWS_OF_TREES = 1_000
# So many rows show whether an estimator does the same without validating its parameters.
_ROWS_FOR_VALIDATION = 200
_FITTED_PLAINLY = (
    "A quicker way of fitting did not give the predictions of this estimator's own fit and "
    "predict. So each fit was made in the plain way, which is right but slower."
)


@LEARNERS.add("tree", "bagging", "forest", "boosting", "mlp", "sklearn")
class Estimator(Learner):
    """`estimator(**params)`, with the parameter `param` set to each grid value in turn."""

    estimator: Annotated[Any, Trait.ESTIMATOR]
    param: str | None
    params: dict[str, Any] = Field(default_factory=dict)

    can_classify = True

    _templates: list[Template] = PrivateAttr(default_factory=list)
    _path: type[paths.Path] | None = PrivateAttr(default=None)
    # None until the shortcuts have been checked.
    _shortcuts_hold: bool | None = PrivateAttr(default=None)
    _memory: MemoryGrowth = PrivateAttr(default=MemoryGrowth())

    @property
    def replaced_seeds(self) -> list[str]:
        """The names of the `params` that each fit replaces by a seed of its own."""
        return [name for name in self.params if self._is_seed(name)]

    def _is_seed(self, name: str) -> bool:
        """Whether each fit replaces this argument. A factory may have its own use for `seed`."""
        with suppress(InputError):
            if name.endswith("seed"):
                model = templates.build(self.estimator, self.params, {})
                return libraries.has_seed(model, name.rpartition("__")[2])
        return name.endswith("random_state")

    @property
    def parameter(self) -> str | None:  # type: ignore[override]
        return self.param

    def count_weights(self, task: Task) -> int:
        """Return how many weights one of scikit-learn's linear models has, or 0 for any other."""
        template = self._templates[0]
        if not libraries.is_linear(template.model):
            return 0
        inputs = task.problem.domain.dim
        if len(templates.steps_of(template.model)) > 1:
            # Only a fit shows how many features the earlier steps make.
            first = replace(task, grid=task.grid[:1])
            if fit := _fits(task.problem.datasets(range(1)), first, [template], None).single(0, 0):
                inputs = getattr(templates.steps_of(fit.estimator)[-1], "n_features_in_", inputs)
        return inputs + 1

    @property
    def uses_distances(self) -> bool:
        """Whether the model measures distances between its raw inputs, with no scaling."""
        model = self._templates[0].model
        if libraries.is_from(model, "sklearn.svm"):
            return getattr(model, "kernel", None) == "rbf"
        is_plain = getattr(model, "metric", None) in ("minkowski", "euclidean", "manhattan")
        return is_plain and libraries.is_from(model, "sklearn.neighbors")

    @property
    def averages_targets(self) -> bool:
        """Whether the predictions are built from means of the targets, as those of trees are."""
        last = templates.steps_of(self._templates[0].model)[-1]
        return libraries.is_tree(last) or libraries.is_from(last, "sklearn.neighbors")

    def bind(self, task: Task) -> Learner:
        ready = self._with_templates(task)
        template = ready._templates[-1]
        if not libraries.has_known_cost(template.model):
            last = replace(task, grid=task.grid[-1:])

            def fit(data: Datasets) -> None:
                fits = _fits(data, last, [template], None)
                # scikit-learn predicts in blocks, whose size has a limit of its own.
                if not template.is_sklearns:
                    fits.predict(data)

            ready._memory = MemoryGrowth.of(fit, task)
        return ready

    def _with_templates(self, task: Task) -> Self:
        values = typed_values(task.grid)
        models = [self._build(value) for value in values]
        if self.param and isinstance(values[-1], int) and values[-1] == 1:
            templates.check_one_is_clear(models[0], self.param)
        for model in models:
            templates.check_suits(model, task.problem.loss)
        every = list(templates.parts(models[0]))
        keywords = FitKeywords.of(
            models[0], every, task.problem.is_weighted, task.problem.has_groups
        )
        ready = self.model_copy()
        ready._templates = [Template(model, keywords) for model in models]
        ready._path = paths.path_for(models, self.param)
        ready._shortcuts_hold = None
        if task.problem.is_weighted and not ready._templates[0].keywords.weights:
            raise InputError(
                f"data.weight: {type(models[0]).__name__} cannot be fitted with sample_weight. "
                "Remove the weights, or choose a learner such as ridge, local or forest."
            )
        return ready

    def prepare(self, task: Task) -> None:
        if self._shortcuts_hold is not None:
            return
        self._shortcuts_hold = self._check_shortcuts(task)
        if not self._shortcuts_hold:
            self._templates = [each.plainly() for each in self._templates]
            self._path = None

    def _check_shortcuts(self, task: Task) -> bool:
        first = self._templates[0]
        values = typed_values(task.grid)
        most_rows = None
        if self._path:
            values = self._path.checked_values(values)
        elif ensembles.averages(first.model):
            values = values[:1]
        elif first.skips_validation:
            values = values[:1]
            most_rows = _ROWS_FOR_VALIDATION
        else:
            return True
        quick = [first.with_model(self._build(value)) for value in values]
        plain = [each.plainly() for each in quick]
        return shortcuts.agrees(
            lambda data, task: _fits(data, task, quick, self._path),
            lambda data, task: _fits(data, task, plain, None),
            replace(task, grid=np.array(values, dtype=float)),
            most_rows,
        )

    def fit(self, data: Datasets, task: Task) -> Fits:
        self.prepare(task)
        return _fits(data, task, self._templates, self._path)

    def form(self, basis: Basis, grid: Array) -> Form:
        return libraries.form_for(self._build(typed_values(grid)[0]))

    def cost(self, task: Task, points: int) -> Cost:
        model = self._templates[-1].model
        N = task.N
        flops, working, size = libraries.cost(model, N, task.problem.domain.dim)
        trees = getattr(templates.steps_of(model)[-1], "n_estimators", 1)
        is_small_tree = self._path is paths.Depths and trees * N < _FEW_ROWS_OF_TREES
        models = 1 if self._path else len(task.grid)
        working = max(working, self._memory.bytes(task.N))
        return Cost(False, working, models * size, flops, may_be_quick=is_small_tree)

    def notes(self, task: Task) -> list[Note]:
        self.prepare(task)
        notes = [] if self._shortcuts_hold else [Note("fitted-plainly", _FITTED_PLAINLY, "remark")]
        if libraries.is_tree(self._templates[0].model):
            notes += libraries.rounded_inputs(task.problem.datasets(range(1)).of_dataset(0))
        return notes

    def _build(self, value: float) -> Any:
        varied = {self.param: value} if self.param else {}
        return libraries.adapt(templates.build(self.estimator, self.params, varied))


def _fits(
    data: Datasets, task: Task, unfitted: list[Template], path: type[paths.Path] | None
) -> Fits:
    kind = EstimatorFits
    if task.problem.loss.classifies:
        kind = ClassifierFits
    elif ensembles.averages(unfitted[0].model) and not unfitted[0].is_plain:
        kind = ensembles.EnsembleFits
    return kind(data, task, unfitted, path)
