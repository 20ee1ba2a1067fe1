"""Each learner on a basis, against the obvious way to compute it."""

import re
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import assert_within_errors, engine_for, term
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.stats import multivariate_normal
from sklearn.linear_model import LassoLars, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, PredefinedSplit

import simlab
from simlab.learners.svd import thin_svd

COUNT = 8


class Case:
    """The first few datasets of a study, and simlab's fits (dataset, grid value, x) to them."""

    def __init__(self, *words):
        engine = engine_for(*words)
        self.result, self.grid = simlab.run(*words, L=COUNT, n_jobs=1), engine.grid
        self.data = engine.problem.training(range(COUNT))
        self.datasets = list(zip(engine.design(self.data.x), self.data.t, strict=True))
        self.shown = engine.design(engine.problem.shown)
        self.fits = (
            self.result.fits["y"].to_numpy().reshape(-1, COUNT, len(self.shown)).swapaxes(0, 1)
        )


@pytest.mark.parametrize("rate", [None, 0.05, 0.55])
def test_gradient_descent_against_a_loop(rate):
    case = Case("learner=gradient_descent", f"learner.rate={rate}", "grid=[0,1,2,7,300]")
    for (design, t), fits in zip(case.datasets, case.fits, strict=True):
        step, w, path = rate or len(t) / (2 * np.linalg.norm(design, 2) ** 2), np.zeros(25), []
        for _ in range(301):
            path.append(case.shown @ w)
            w = w - step * 2 / len(t) * design.T @ (design @ w - t)
        assert_allclose(fits, np.array(path)[[0, 1, 2, 7, 300]], atol=1e-9)


def test_a_diverging_rate_is_reported_with_one_that_is_stable():
    words = ("learner=gradient_descent", "grid=[1,10,10000]")
    result = simlab.run(*words, "learner.rate=1")
    (message,) = [warning for warning in result.warnings if "diverges" in warning]
    assert np.isfinite(term(result, "excess_loss")).tolist() == [True, True, False]
    stable = simlab.run(*words, re.search(r"learner.rate=[\d.]+", message)[0])
    assert not any("diverges" in warning for warning in stable.warnings)


def test_the_default_rate_is_stable_on_any_scale():
    result = simlab.run(
        "learner=gradient_descent",
        "basis=polynomial",
        "basis.M=4",
        "inputs=normal",
        "inputs.sd=30",
        L=200,
    )
    assert (np.diff(term(result, "train_error")) <= 0).all()


@pytest.mark.parametrize("words", [("N=40", "basis.M=6"), ("N=7", "noise.sd=0.1+x")])
def test_bayes_against_the_posterior(words):
    case = Case("learner=bayes", "grid=[0.5,20]", *words)
    for k, alpha in enumerate(case.grid):
        variances = []
        for (design, t), beta, fits in zip(case.datasets, case.data.sd**-2, case.fits, strict=True):
            covariance = np.linalg.inv(alpha * np.eye(design.shape[1]) + design.T * beta @ design)
            assert_allclose(fits[k], case.shown @ covariance @ design.T @ (beta * t), atol=1e-9)
            variances.append(np.diag(case.shown @ covariance @ case.shown.T))
        curve = case.result.pointwise.query("term == 'posterior_variance' and value == @alpha")
        assert_allclose(curve["estimate"], np.mean(variances, axis=0), rtol=1e-8)


def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix():
    case = Case("grid=0.7")
    penalty = 0.7 * np.diag([0] + [1] * 24)
    traces = [np.trace(d @ np.linalg.solve(d.T @ d + penalty, d.T)) for d, _ in case.datasets]
    assert term(case.result, "degrees_of_freedom")[0] == pytest.approx(np.mean(traces))


def test_lasso_against_least_angle_regression():
    case = Case("learner=lasso", "basis.M=9", "grid=[0.1,1,5]")
    for (design, t), fits in zip(case.datasets, case.fits, strict=True):
        for penalty, fit in zip(case.grid, fits, strict=True):
            model = LassoLars(alpha=penalty / 50).fit(design[:, 1:], t)
            assert_allclose(fit, model.predict(case.shown[:, 1:]), atol=1e-4)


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


def test_tuning_is_measured_against_ridge_on_the_same_datasets():
    tuned, fixed = simlab.run(learner="tuned"), simlab.run()
    assert_allclose(tuned.choices["excess_loss"], term(fixed, "excess_loss"))
    assert term(tuned, "tuning_cost")[0] == pytest.approx(
        term(tuned, "excess_loss")[0] - term(fixed, "excess_loss").min()
    )
    assert "times that of the best fixed λ" in str(tuned)


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
@pytest.mark.parametrize(
    "words",
    [
        "basis.s=0.3",
        "basis=polynomial basis.M=13 learner.penalize_intercept=true",
        "basis=wavelet noise.sd=0.1+x",
        "basis=spline learner=bayes noise.sd=1",
    ],
)
@pytest.mark.parametrize("least", [0.003, 0.01, 0.03, 0.1, 1])
def test_a_tiny_penalty_on_the_grid_changes_no_other_row(words, least, engine):
    """Without one, the quicker factorisation serves from some penalty on."""
    alone, beside = (
        simlab.run(*words.split(), grid=grid, engine=engine, replay=3)
        for grid in ([least], [1e-30, least])
    )
    for name in ("excess_loss", "train_error", "degrees_of_freedom"):
        assert_allclose(term(alone, name), term(beside, name)[1:], rtol=1e-11)


def test_a_batch_mixes_both_factorisations_and_a_broken_matrix():
    matrices = np.random.default_rng(0).normal(size=(3, 8, 5)) * np.c_[[1, 1e3, np.nan]][:, None]
    left, singular, right = thin_svd(matrices, least_penalty=1)
    assert_allclose(left * singular[:, None] @ right, matrices, rtol=1e-10)
    assert_allclose(np.sort(singular[:2]), np.sort(np.linalg.svdvals(matrices[:2])))


def test_a_stretch_without_noise_fails_no_least_squares_fit():
    words = ("h=0", "noise.sd=0.3*(x>0.9)", "N=10", "basis=linear", "learner=least_squares")
    result, exact = simlab.run(*words, L=4000), simlab.run(*words, engine="integrated", L=40_000)
    assert result.info["failed"] is None
    assert_within_errors(result, "variance", term(exact, "variance"), term(exact, "variance", "se"))


def test_an_svd_that_does_not_converge_is_done_another_way(monkeypatch):
    expected = simlab.run(grid=[0, 1], basis="fourier", replay=0)
    monkeypatch.setattr(np.linalg, "svd", Mock(side_effect=np.linalg.LinAlgError))
    result = simlab.run(grid=[0, 1], basis="fourier", replay=0)
    assert_allclose(term(result, "excess_loss"), term(expected, "excess_loss"), rtol=1e-9)
