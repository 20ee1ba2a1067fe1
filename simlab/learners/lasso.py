"""The lasso, along a path, through scikit-learn."""

import numpy as np

from simlab.arrays import Array
from simlab.learners.base import Learner, Task, require_grid
from simlab.learners.batch import Batch, Predictions
from simlab.learners.guard import Guard


class Lasso(Learner):
    """Minimises Σ(t − wᵀφ)² + λ‖w‖₁, with w₀ free."""

    batched = False

    @property
    def parameter(self) -> str:
        return "lambda"

    def check(self, task: Task) -> None:
        require_grid(
            task.grid > 0, task.grid, "the lasso needs λ above 0. For 0, use learner=least_squares."
        )

    def predict(self, batch: Batch) -> Predictions:
        t = batch.data.t
        designs = np.broadcast_to(batch.design, (*t.shape, batch.design.shape[2]))
        weights = np.full((len(t), len(batch.grid), designs.shape[2]), np.nan)
        with Guard() as guard:
            for row, dataset in enumerate(batch.data.indices):
                with guard.fitting(dataset):
                    weights[row] = _path(designs[row, :, 1:], t[row], batch.grid)
        fits = batch.evaluate(weights)
        fits.incidents.update(guard.incidents)
        return fits


def _path(features: Array, t: Array, grid: Array) -> Array:
    """The weights (K, M) for one dataset."""
    from sklearn.linear_model import lasso_path

    means, slopes = features.mean(axis=0), np.zeros((len(grid), 0))
    if len(means):
        # scikit-learn divides the squared errors by 2N, and walks from the largest penalty down.
        alphas = grid[::-1] / (2 * len(t))
        path = lasso_path(features - means, t - t.mean(), alphas=alphas, tol=1e-8, max_iter=100_000)
        slopes = path[1].T[::-1]
    return np.column_stack([t.mean() - slopes @ means, slopes])
