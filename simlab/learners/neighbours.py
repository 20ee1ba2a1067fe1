"""k nearest neighbours, which is linear in t."""

import numpy as np

from simlab.arrays import Array
from simlab.errors import InputError
from simlab.learners.base import Smoother, Task, require_grid
from simlab.learners.batch import Batch, Curves, Expectation, Predictions
from simlab.learners.estimator import Estimator


class Neighbours(Estimator, Smoother):
    """y(x) = Σ sₙ(x) tₙ, where s spreads the weight 1 over the k inputs nearest to x."""

    def check(self, task: Task) -> None:
        super().check(task)
        models = [template.model for template in self._templates]
        if not all(hasattr(model, "kneighbors") for model in models):
            raise InputError("learner.estimator: finds no neighbours. Use learner=sklearn for it.")
        fits = np.array([model.n_neighbors <= task.N for model in models])
        require_grid(
            fits, task.grid, f"there are only N = {task.N} neighbours. Lower it or raise N."
        )

    def expect(self, batch: Batch) -> Expectation:
        data, (B, N) = batch.data, batch.data.h.shape
        ends = np.cumsum([len(batch.nodes.x), len(batch.shown.x), N])
        mean, variance = np.empty((2, B, len(batch.grid), ends[-1]))
        own = np.empty((B, len(batch.grid), N))
        for row, k, model in self.fresh_models(batch.streams, data.indices[:B]):
            x = np.concatenate([batch.nodes.x, batch.shown.x, data.x[row]])
            distances, nearest = model.fit(data.x[row], data.h[row]).kneighbors(x)
            weights = _weights(model.weights, distances)
            mean[row, k] = (weights * data.h[row][nearest]).sum(axis=1)
            variance[row, k] = ((weights * data.sd[row][nearest]) ** 2).sum(axis=1)
            own[row, k] = (weights[-N:] * (nearest[-N:] == np.arange(N)[:, None])).sum(axis=1)
        nodes, shown, train, test = np.split(mean, ends, axis=2)
        at_nodes, at_shown, at_train, _ = np.split(variance, ends, axis=2)
        return Expectation(
            mean=Predictions(
                nodes, Curves(shown), train, test, {"degrees_of_freedom": own.sum(axis=2)}
            ),
            integrated=batch.nodes.integrate(at_nodes),
            shown=Curves(at_shown),
            residual=(at_train + (1 - 2 * own) * data.sd[:, None] ** 2).mean(axis=2),
        )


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
