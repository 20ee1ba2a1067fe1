"""k nearest neighbours, which is linear in t."""

from dataclasses import replace
from typing import Any

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.learners.base import LEARNERS, Learner, Smoother, require_grid
from simlab.learners.estimators.estimator import Estimator
from simlab.learners.estimators.fits import EstimatorFits
from simlab.learners.fits import Fits, Task
from simlab.learners.smoothers.nearest import BatchedNeighbours
from simlab.problems.base import Datasets
from simlab.problems.simulated import Simulated

_REGRESSOR = "sklearn.neighbors.KNeighborsRegressor"


@LEARNERS.add("knn")
class Neighbours(Estimator, Smoother):
    """y(x) = Σ sₙ(x) tₙ, where s spreads the weight 1 over the k inputs nearest to x."""

    def check(self, task: Task) -> None:
        models, N = [template.model for template in self._templates], task.source.N
        if not all(hasattr(model, "kneighbors") for model in models):
            raise InputError("learner.estimator: finds no neighbours. Use learner=sklearn for it.")
        fits = np.array([model.n_neighbors <= N for model in models])
        require_grid(fits, task.grid, f"there are only N = {N} neighbours. Lower it or raise N.")
        k, points = max(model.n_neighbors for model in models), N + len(task.source.measure(None).x)
        # Distances, indices, weights and their products, for each neighbour of each point.
        what = f"finding {k:,} neighbours for each of {points:,} points"
        limits.check_memory("grid", 5 * 8 * k * points, what, "the grid's largest value, or N")

    def prepared(self, task: Task) -> Learner:
        """Fixed inputs have ties in every dataset, and a table's columns come as a frame."""
        ready, source = super().prepared(task), task.source
        is_plain = (self.estimator, self.param, self.params) == (_REGRESSOR, "n_neighbors", {})
        is_drawn = isinstance(source, Simulated) and not source.inputs.fixed
        return BatchedNeighbours() if is_plain and is_drawn and not task.metrics else ready

    def expect(self, data: Datasets, task: Task) -> Fits:
        fits = _MeanFits(replace(data, t=data.h), task, self._templates)
        for name in ("degrees_of_freedom", "train_error"):
            fits.terms[name] = np.full((len(data.h), len(task.grid)), np.nan)
        return fits


class _MeanFits(EstimatorFits):
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {"y": (), "variance_noise": ()}

    def apply(self, model: Any, x: Any, t: Array, at: Any, fit: tuple[int, int]) -> list[Any]:
        N, sd = len(x), self.data.sd[fit[0]]
        distances, nearest = model.fit(x, t).kneighbors(np.concatenate([x, at]))
        weights = _weights(model.weights, distances)
        variance = ((weights * sd[nearest]) ** 2).sum(axis=1)
        own = (weights[:N] * (nearest[:N] == np.arange(N)[:, None])).sum(axis=1)
        self.terms["degrees_of_freedom"][fit] = own.sum()
        self.terms["train_error"][fit] = np.mean(variance[:N] + (1 - 2 * own) * sd**2)
        return [(weights * t[nearest]).sum(axis=1)[N:], variance[N:]]


def _weights(rule: object, distances: Array) -> Array:
    """The share of each neighbour, by scikit-learn's `weights` parameter."""
    if callable(rule):
        weights = rule(distances)
    elif rule == "distance":
        exact = distances == 0
        weights = np.where(exact.any(axis=1, keepdims=True), exact, 1 / distances)
    else:
        weights = np.ones_like(distances)
    return weights / weights.sum(axis=1, keepdims=True)
