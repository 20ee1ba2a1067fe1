import numpy as np
import pytest
from helpers import Case, term
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.stats import multivariate_normal
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, PredefinedSplit

import simlab


def hat(design, penalty):
    return design @ np.linalg.solve(
        design.T @ design + penalty * np.diag([0] + [1] * (design.shape[1] - 1)), design.T
    )


def by_gcv(design, t, grid):
    hats = [hat(design, penalty) for penalty in grid]
    return grid[np.argmin([np.sum((t - H @ t) ** 2) / (len(t) - np.trace(H)) ** 2 for H in hats])]


def by_evidence(design, t, grid):
    contrasts = np.linalg.svd(np.ones((len(t), 1)))[0][:, 1:].T
    features, identity = contrasts @ design[:, 1:], np.eye(len(t) - 1)

    def least(penalty):
        normal = multivariate_normal(cov=identity + features @ features.T / penalty)
        return minimize_scalar(
            lambda s: (len(t) - 1) * s - normal.logpdf(contrasts @ t / np.exp(s))
        ).fun

    return min(grid, key=least)


def by_folds(design, t, grid):
    folds = PredefinedSplit(np.arange(len(t)) % 5)
    search = GridSearchCV(Ridge(), {"alpha": grid}, cv=folds, scoring="neg_mean_squared_error")
    return search.fit(design[:, 1:], t).best_params_["alpha"]


def by_leaving_one_out(design, t, grid):
    return RidgeCV(grid).fit(design[:, 1:], t).alpha_


@pytest.mark.parametrize("N", [10, 40])
@pytest.mark.parametrize(
    ("by", "choose"),
    [("loo", by_leaving_one_out), ("gcv", by_gcv), ("kfold", by_folds), ("evidence", by_evidence)],
)
@pytest.mark.slow
def test_tuning(by, choose, N):
    case = Case(
        "learner=tuned",
        f"learner.by={by}",
        f"N={N}",
        f"grid=logspace(-2,1,{5 if by == 'kfold' else 16})",
    )
    chosen = [choose(design, t, case.grid) for design, t in case.datasets]
    for (design, t), penalty, fits in zip(case.datasets, chosen, case.fits, strict=True):
        assert_allclose(
            fits[0], Ridge(penalty).fit(design[:, 1:], t).predict(case.shown[:, 1:]), atol=1e-9
        )
    assert_allclose(case.result.choices["share"], np.equal.outer(chosen, case.grid).mean(0))
    assert term(case.result, "edge_share")[0] == pytest.approx(
        np.isin(chosen, case.grid[[0, -1]]).mean()
    )


@pytest.mark.slow
def test_tuning_is_measured_against_ridge_on_the_same_datasets():
    tuned, fixed = simlab.run(learner="tuned"), simlab.run()
    assert_allclose(tuned.choices["excess_loss"], term(fixed, "excess_loss"))
    assert term(tuned, "tuning_cost")[0] == pytest.approx(
        term(tuned, "excess_loss")[0] - term(fixed, "excess_loss").min()
    )
    assert "times that of the best fixed λ" in str(tuned)
