"""Any object with `fit` and `predict`, on the raw inputs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field, PrivateAttr

from simlab.arrays import Array
from simlab.learners import ensembles, templates
from simlab.learners.base import NO_PARAMETER, Learner, Task
from simlab.learners.batch import Batch, Curves, Predictions, joined
from simlab.learners.guard import Guard
from simlab.learners.templates import Template
from simlab.streams import Streams


class Estimator(Learner):
    """`estimator(**params)`, with the parameter `param` set to each grid value in turn."""

    estimator: Any
    param: str | None
    params: dict[str, Any] = Field(default_factory=dict)

    uses_basis = False
    batched = False
    _templates: list[Template] = PrivateAttr(default_factory=list)

    @property
    def parameter(self) -> str:
        return self.param or NO_PARAMETER

    @property
    def uses_grid(self) -> bool:
        return self.param is not None

    def idle_keys(self) -> dict[str, str]:
        seeds = [name for name in self.params if name.endswith("random_state")]
        idle = {f"params.{name}": "each fit gets a seed of its own, from seed" for name in seeds}
        return idle | {f"params.{self.param}": "the grid sets it"}

    def check(self, task: Task) -> None:
        # Counts such as max_depth must arrive as int; real parameters accept those too.
        whole = (task.grid == np.round(task.grid)).all() and np.abs(task.grid).max() < 2**53
        values = (task.grid.astype(int) if whole else task.grid).tolist()
        varied = [{self.param: value} if self.param else {} for value in values]
        models = [templates.build(self.estimator, self.params, setting) for setting in varied]
        if self.param and whole and values[-1] == 1:
            templates.check_one_is_clear(models[0], self.param)
        for model in models:
            templates.check_suits(model, task.loss)
        self._templates = [Template(model) for model in models]

    def predict(self, batch: Batch) -> Predictions:
        t, K = batch.data.t, len(batch.grid)
        x, ends = joined((sites.x for sites in batch.sites), len(t))
        values = np.full((len(t), K, x.shape[1]), np.nan)
        spread = _Spread(batch, self._templates[0].model)
        with Guard() as guard:
            for row, k, model in self.fresh_models(batch.streams, batch.data.indices):
                with guard.fitting(batch.data.indices[row]):
                    # Copies, as an estimator may write to its arguments.
                    model.fit(x[row, ends[1] : ends[2]].copy(), t[row].copy())
                    values[row, k] = spread.predict(model, x[row].copy(), row, k)
        nodes, shown, train, test = np.split(values, ends, axis=2)
        curves = {name: Curves(curve) for name, curve in spread.curves.items()}
        return Predictions(
            nodes, Curves(shown), train, test, spread.measures, curves, guard.incidents
        )

    def fresh_models(self, streams: Streams, datasets: range) -> Iterator[tuple[int, int, Any]]:
        """A new, seeded estimator for each dataset's row in the batch and each grid value."""
        from sklearn import config_context

        seeds = streams.uniform("learner", datasets, len(self._templates)) * 2**31
        # `check` has validated the parameters, so each fit need not.
        with config_context(skip_parameter_validation=True):
            for (row, k), seed in np.ndenumerate(seeds):
                yield row, k, self._templates[k].fresh(int(seed))


class _Spread:
    """Predicts, and for an ensemble that averages records how far its members lie from it."""

    def __init__(self, batch: Batch, model: Any) -> None:
        self._nodes = batch.nodes
        self._averages, self._unalike = ensembles.averages(model), ensembles.members_differ(model)
        self._shape = len(batch.data.t), len(batch.grid)
        self.measures: dict[str, Array] = {}
        self.curves: dict[str, Array] = {}
        if self._averages:
            self.measures["diversity"] = np.zeros(self._shape)
            self.curves["diversity"] = np.zeros((*self._shape, len(batch.shown.x)))

    def predict(self, model: Any, x: Array, row: int, k: int) -> Array:
        if not self._averages:
            return np.asarray(model.predict(x), dtype=float).reshape(len(x))
        weights, members = ensembles.member_predictions(model, x)
        mean = weights @ members
        Q, P = len(self._nodes.x), self.curves["diversity"].shape[2]
        offsets = members[:, : Q + P] - mean[: Q + P]
        diversity = weights @ offsets**2
        self.measures["diversity"][row, k] = self._nodes.integrate(diversity[:Q])
        self.curves["diversity"][row, k] = diversity[Q:]
        if self._unalike:
            scaled = (np.sqrt(weights)[:, None] * offsets[:, :Q] * self._nodes.scale).ravel()
            stored = self.measures.setdefault(
                "member_offsets", np.zeros((*self._shape, scaled.size))
            )
            stored[row, k] = scaled
        return mean
