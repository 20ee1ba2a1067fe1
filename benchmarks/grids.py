"""What a grid costs, on one core. Usage: python benchmarks/grids.py [NAME ...]"""

from functools import partial
from unittest.mock import patch

import numpy as np
from lightgbm import LGBMRegressor
from measure import Figure, main, time_ratio
from sklearn.ensemble import BaggingRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge, lasso_path
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor
from speed import LAMBDAS, default_datasets, one_core
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

import simlab

TEST = np.linspace(0, 1, 512)[:, None]
STUMPS = partial(GradientBoostingRegressor, max_depth=1)
# The estimator, its parameter, the grid, simlab's L, and the least ratio.
GRIDS = {
    "Trees at 8 depths": (DecisionTreeRegressor, "max_depth", range(1, 9), 3000, 15),
    "A forest at 4 depths": (partial(RandomForestRegressor, 20), "max_depth", [1, 2, 4, 8], 200, 6),
    "Bagging at 10 sizes": (BaggingRegressor, "n_estimators", range(1, 11), 100, 4),
    "Boosting at 20 sizes": (STUMPS, "n_estimators", range(5, 101, 5), 40, 8),
    "XGBoost at 20 sizes": (
        partial(XGBRegressor, n_jobs=1),
        "n_estimators",
        range(5, 101, 5),
        40,
        None,
    ),
    "LightGBM at 20 sizes": (
        partial(LGBMRegressor, n_jobs=1, verbose=-1, min_child_samples=3),
        *("n_estimators", range(5, 101, 5), 40, None),
    ),
}


def sine(count):
    """Datasets of the default problem."""
    rng = np.random.default_rng(0)
    x = rng.random((count, 25, 1))
    return list(
        zip(x, np.sin(2 * np.pi * x[..., 0]) + 0.3 * rng.normal(size=(count, 25)), strict=True)
    )


def loop(estimator, param, grid, datasets):
    for x, t in datasets:
        for value in grid:
            estimator(**{param: value}).fit(x, t).predict(TEST)


def estimators():
    for what, (estimator, param, grid, L, least) in GRIDS.items():
        ours = partial(one_core, learner=estimator(), param=param, grid=list(grid), L=L)
        ours(L=2)
        theirs = partial(loop, estimator, param, grid, sine(L // 20))
        ratio = 20 * time_ratio(theirs, ours, 3)
        yield Figure(f"{what}: a loop over the library, against simlab", ratio, least=least)
        alone = time_ratio(ours, partial(ours, grid=grid[-1]), 3)
        yield Figure("… the grid, against its last value alone", alone, most=2)


def descent(x, t, grid):
    """The lasso's path by coordinate descent, to the same precision."""
    return lasso_path(x, t, alphas=grid[::-1] / (2 * len(t)), tol=1e-8, max_iter=100_000)[1].T[::-1]


def lasso():
    words = "h=linear", "h.w=j<=5", "inputs=normal", "inputs.dim=100", "basis=linear", "noise.sd=1"
    for N in (50, 100, 200):
        ours = partial(one_core, *words, learner="lasso", N=N, grid=np.logspace(-1, 2.5, 30), L=30)
        ours(L=2)

        def theirs(ours=ours):
            with patch("simlab.learners.linear.lasso._slopes", descent):
                ours()

        what = f"The lasso, 100 inputs, 30 λ, N = {N}: coordinate descent, against the exact path"
        yield Figure(what, time_ratio(theirs, ours, 3), least=10 if N <= 100 else None)
        alone = time_ratio(ours, partial(ours, grid=0.1), 3)
        yield Figure("… the grid, against its smallest λ alone", alone, most=2)


def tuning():
    (design,), (t,) = default_datasets(1)
    search = GridSearchCV(Ridge(), {"alpha": LAMBDAS}, scoring="neg_mean_squared_error")
    ours = partial(one_core, "learner=tuned", "learner.by=kfold", L=3000)
    ours(L=2)
    ratio = 3000 * time_ratio(partial(search.fit, design[:, 1:], t), ours, 3)
    yield Figure("GridSearchCV over 61 λ and 5 folds, against tuned ridge", ratio, least=800)
    depths = {"max_depth": range(1, 9)}
    search = GridSearchCV(DecisionTreeRegressor(), depths, scoring="neg_mean_squared_error")
    ours = partial(one_core, "learner=tuned", "learner.of=tree", L=500)
    ratio = 100 * time_ratio(lambda: [search.fit(*each) for each in sine(5)], ours, 3)
    yield Figure("GridSearchCV over 8 depths, against a tuned tree", ratio, least=10)


def _penalty(M, order=2):
    differences = np.diff(np.eye(M)[1:], order, axis=0)
    return differences.T @ differences


class PSpline(simlab.Learner):
    parameter, uses_basis = "lambda", True

    def fit_batch(self, x, t, grid):
        systems = (x.mT @ x)[:, None] + grid[:, None, None] * _penalty(x.shape[2])
        return np.linalg.solve(systems, (x.mT @ t[:, :, None])[:, None])[..., 0]


def _bumps(x):
    return np.exp(-((x.reshape(-1, 1) - np.linspace(0, 1, 9)) ** 2) / (2 * 0.15**2))


def _design(x):
    return np.column_stack([np.ones(len(x)), _bumps(x)])


_PENALTY = _penalty(10)


def p_spline(x, t, penalty):
    design = _design(x)
    weights = np.linalg.solve(design.T @ design + penalty * _PENALTY, design.T @ t)
    return lambda points: _design(points) @ weights


def own_learner():
    """The manual's P-spline at N = 25, as a subclass of Learner and as a plain function."""
    for grid in (np.logspace(-3, 1, 9).tolist(), [0.1]):
        batched = partial(one_core, learner=PSpline, basis=_bumps, grid=grid, L=4000)
        plain = partial(one_core, learner=p_spline, param="penalty", grid=grid, L=4000)
        ours, theirs = (
            each().decomposition.query("term == 'expected_loss'")["estimate"]
            for each in (batched, plain)
        )
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)
        what = f"A P-spline on a grid of {len(grid)}: a plain function, against a `Learner`"
        yield Figure(what, time_ratio(plain, batched, 3), least=10 if len(grid) > 1 else None)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(estimators, lasso, tuning, own_learner)
