"""The lasso, along a path, through scikit-learn."""

import numpy as np

from simlab.common.arrays import Array, ratio
from simlab.learners.base import LEARNERS, Cost, Learner
from simlab.learners.fits import Fits, LinearFits, Task, Weights
from simlab.learners.guard import Guard
from simlab.problems.points import Datasets


@LEARNERS.add("lasso")
class Lasso(Learner):
    """Minimises Σ(t − wᵀφ)² + λ‖w‖₁, with w₀ free."""

    objective = "y(x) = wᵀφ(x), where w minimises Σ(t − wᵀφ)² + λ‖w‖₁"
    parameter = "lambda"

    def bind(self, task: Task) -> Learner:
        task.require(task.grid > 0, "the lasso needs λ above 0. For 0, use learner=least_squares.")
        return self

    def fit(self, data: Datasets, task: Task) -> Fits:
        fits = LinearFits(data, task)
        B, M = len(data.t), fits.data.features.shape[2]
        features = np.broadcast_to(
            fits.data.features * data.row_scale[..., None], (*data.t.shape, M)
        )
        t = data.t * data.row_scale
        weights = np.full((B, len(task.grid), M), np.nan)
        with Guard() as guard:
            for row, dataset in enumerate(data.indices):
                with guard.watching(dataset):
                    weights[row] = _path(features[row], t[row], task.grid)
        fits.weights, fits.events = Weights(weights), guard.events
        fits.statistics["nonzeros"] = np.count_nonzero(weights[..., 1:], axis=2).astype(float)
        return fits

    def cost(self, task: Task, points: int) -> Cost:
        return Cost(vectorized=False)


def _path(features: Array, t: Array, grid: Array) -> Array:
    """Return the weights (K, M) for one dataset."""
    from sklearn.linear_model import lasso_path

    # φ₀ is 1 times each row's scale, or 0 if w₀ is held there.
    constant, features = features[:, 0], features[:, 1:]
    shares = ratio(constant, constant @ constant)
    means, level = shares @ features, shares @ t
    slopes = np.zeros((len(grid), 0))
    if len(means):
        # scikit-learn divides the squared errors by 2N, and walks from the largest penalty down.
        alphas = grid[::-1] / (2 * len(t))
        centred = features - np.outer(constant, means), t - level * constant
        path = lasso_path(*centred, alphas=alphas, tol=1e-8, max_iter=100_000)
        slopes = path[1].T[::-1]
    return np.column_stack([level - slopes @ means, slopes])
