"""The lasso, along a path, through scikit-learn."""

import warnings

import numpy as np

from simlab.common.arrays import Array, ratio
from simlab.learners.base import LEARNERS, Cost, Learner
from simlab.learners.fits import Fits, LinearFits, Task, Weights
from simlab.learners.guard import Guard
from simlab.problems.points import Datasets

# A solution is exact if its gradient is right to this share of the penalty.
_TOLERANCE = 1e-7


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
                    weights[row] = lasso_path(features[row], t[row], task.grid)
        fits.weights, fits.events = Weights(weights), guard.events
        fits.statistics["nonzeros"] = np.count_nonzero(weights[..., 1:], axis=2).astype(float)
        return fits

    def cost(self, task: Task, points: int) -> Cost:
        return Cost(vectorized=False)


def lasso_path(features: Array, t: Array, grid: Array) -> Array:
    """Return the weights (K, M) for one dataset, with w₀ free."""
    # φ₀ is 1 times each row's scale, or 0 if w₀ is held there.
    constant, features = features[:, 0], features[:, 1:]
    shares = ratio(constant, constant @ constant)
    means, level = shares @ features, shares @ t
    slopes = np.zeros((len(grid), 0))
    if len(means):
        slopes = _slopes(features - np.outer(constant, means), t - level * constant, grid)
    return np.column_stack([level - slopes @ means, slopes])


def _slopes(x: Array, t: Array, grid: Array) -> Array:
    """Follow the exact path by least angles. Coordinate descent mends what rounding has spoilt."""
    from sklearn import config_context, linear_model

    # scikit-learn divides the squared errors by 2N, and walks from the largest penalty down.
    alphas = grid / (2 * len(t))
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        # Its tolerances are absolute, so the smallest penalty is scaled to 1.
        knots, _, path = linear_model.lars_path(
            x, t / alphas[0], Gram="auto", alpha_min=1, method="lasso", max_iter=8 * x.shape[1]
        )
    places = np.interp(-alphas / alphas[0], -np.minimum.accumulate(knots), np.arange(len(knots)))
    below, share = places.astype(int), places % 1
    above = np.minimum(below + 1, len(knots) - 1)
    # A weight that leaves the path does not land on 0 exactly.
    path[np.abs(path) < 1e-13 * np.abs(path).max(axis=0)] = 0
    slopes = alphas[0] * (path[:, below] * (1 - share) + path[:, above] * share).T
    gradient = 2 * (t - slopes @ x.T) @ x / grid[:, None]
    miss = np.where(slopes != 0, np.abs(gradient - np.sign(slopes)), np.abs(gradient) - 1)
    if (wrong := np.flatnonzero(~(miss.max(axis=1) < _TOLERANCE))).size:
        start = slopes[wrong[-1] + 1].copy() if wrong[-1] + 1 < len(grid) else None
        rest = alphas[wrong[-1] :: -1]
        found = linear_model.lasso_path(
            x, t, alphas=rest, coef_init=start, tol=1e-8, max_iter=100_000
        )
        slopes[: len(rest)] = found[1].T[::-1]
    return slopes
