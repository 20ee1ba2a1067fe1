"""A shortcut for an outside estimator may make a run quicker, and never changes its answer."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, decompose, engine_for, plan, term
from numpy.testing import assert_allclose
from sklearn import ensemble as ens
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import Lasso, Ridge, SGDRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

SMALL = {"L": 4, "nodes": 64, "n_jobs": 1}
# Each has a shortcut of another kind.
WITH_SHORTCUTS = [
    (DecisionTreeRegressor(), "max_depth", [1, 3]),
    (ens.RandomForestRegressor(3), "max_depth", [1, 3]),
    (ens.RandomForestRegressor(3), None, None),
    (ens.BaggingRegressor(), "n_estimators", [1, 3]),
    (ens.GradientBoostingRegressor(), "n_estimators", [1, 3]),
    (ens.VotingRegressor([("a", Ridge()), ("b", SVR())]), None, None),
    ("knn", "n_neighbors", [1, 3]),
]


def was_fitted_plainly(result):
    return "fitted-plainly" in set(result.notes["code"])


@pytest.mark.parametrize(("model", "param", "grid"), WITH_SHORTCUTS, ids=str)
def test_a_release_that_predicts_in_another_way_drops_the_shortcut(model, param, grid, monkeypatch):
    keys = {"learner": model, **({"param": param, "grid": grid} if param else {}), **SMALL}
    usual = simlab.run(**keys)
    kind = KNeighborsRegressor if model == "knn" else type(model)
    predict = kind.predict
    monkeypatch.setattr(kind, "predict", lambda *a, **k: predict(*a, **k) + 1)
    changed = simlab.run(**keys)
    assert not was_fitted_plainly(usual)
    assert was_fitted_plainly(changed) or model == "knn"
    assert_allclose(changed.fits["y"], usual.fits["y"] + 1, atol=1e-9)


def test_a_release_that_needs_its_validation_gets_it(monkeypatch):
    validate, fit = Ridge._validate_params, Ridge.fit

    def validating(self):
        validate(self)
        self.alpha = 1e9

    monkeypatch.setattr(Ridge, "_validate_params", lambda self: None)
    engine = engine_for(learner=Ridge(), **SMALL)
    monkeypatch.setattr(Ridge, "_validate_params", validating)
    data = engine.experiment.problem.datasets(range(1))
    fits = engine.experiment.learner.fit(data, engine.experiment.task)
    expected = fit(Ridge(1e9), data.x[0], data.t[0]).predict(data.x[0])
    assert_allclose(fits.predict(data)[0].y.values()[0, 0], expected)


class Halved(KNeighborsRegressor):
    def predict(self, X):
        return super().predict(X) / 2


class Shifted(KNeighborsRegressor):
    def fit(self, X, y):
        return super().fit(X, y + 1)


@pytest.mark.parametrize("model", [Halved, Shifted])
def test_other_neighbours_are_not_integrated_as_the_usual_ones(model):
    keys = {"learner": {"kind": "knn", "estimator": model}, "grid": 3, **SMALL}
    with pytest.raises(simlab.InputError, match="known to be linear"):
        simlab.run(**keys, engine="integrated")
    plain = simlab.run(learner=model(3), **SMALL)
    assert_allclose(term(simlab.run(**keys), "excess_loss"), term(plain, "excess_loss"))


class OfItsOwnSeed:
    def __init__(self, size=1):
        self.size = size

    def fit(self, x, t):
        self.level = self.size * np.random.rand()

    def predict(self, x):
        return np.full(len(x), self.level)


@pytest.mark.parametrize(
    ("model", "param", "grid"),
    [
        (Lasso(), "alpha", [0.001, 0.1]),
        (SGDRegressor(), "alpha", [0.001, 0.1]),
        (OfItsOwnSeed, "size", [2, 3]),
        (DecisionTreeRegressor(), "max_depth", [1, 2, 3, 8, 9]),
        (ExtraTreeRegressor(), "max_depth", [1, 2, 5]),
        (ens.RandomForestRegressor(2, max_features=3), "max_depth", [2, 4, 20]),
        (ens.RandomForestRegressor(), "n_estimators", [2, 3]),
        (ens.GradientBoostingRegressor(subsample=0.5), "n_estimators", [2, 3]),
    ],
    ids=str,
)
def test_the_result_at_one_value_does_not_depend_on_the_rest_of_the_grid(model, param, grid):
    def gap(fit):
        return np.abs(fit.estimator.predict(fit.test.x) - fit.predict(fit.test.x)).max()

    keys = {"h": "linear", "inputs.dim": 50, "N": 20, "learner": model, "param": param, **SMALL}
    whole = simlab.run(**keys, grid=grid, metrics=[gap])
    alone = [term(simlab.run(**keys, grid=[value]), "excess_loss").item() for value in grid]
    assert_allclose(term(whole, "excess_loss"), alone, rtol=1e-9)
    assert_allclose(term(whole, "gap"), 0, atol=1e-12)
    assert not was_fitted_plainly(whole)


class Plain(ens.RandomForestRegressor):
    """A subclass gets no shortcut."""


@pytest.mark.skipif(
    not hasattr(Plain(), "categorical_features"), reason="needs scikit-learn 1.10 or later"
)
@pytest.mark.parametrize("grid", [{}, {"param": "max_depth", "grid": [2, 8]}])
@pytest.mark.parametrize("named", [[1], ["code"], "from_dtype"])
def test_a_forest_encodes_its_categories(named, grid):
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"x": rng.random(300), "code": rng.integers(1, 6, 300)})
    t = np.array([0, 0, 6, 1, 8, 2])[x["code"]] + 0.3 * rng.normal(size=300)
    x = x.astype({"code": "category"}) if named == "from_dtype" else x
    ours, plain = (
        decompose(kind(5, categorical_features=named), x, t, L=8, **grid)
        for kind in (ens.RandomForestRegressor, Plain)
    )
    assert_same_numbers(ours, plain)
    assert term(ours, "expected_loss")[-1] < 0.2
    assert "one-hot" not in ours.info["table"]["columns"]["code"]


@pytest.mark.parametrize("loss", [[], ["loss=zero_one", "h=0.2+0.6*x"]])
def test_among_fits_that_all_interpolate_the_simplest_has_the_least_variance(loss):
    words = ["learner=tuned", "learner.of=knn", "learner.params.weights=distance", *loss]

    def mean_choice(rule):
        result = simlab.run(*words, f"learner.rule={rule}", grid=[1, 2, 4, 8, 16], N=50, **SMALL)
        return result.choices["lambda"] @ result.choices["share"]

    assert mean_choice("one_se") > mean_choice("min")


class KernelMean:
    def fit(self, x, t):
        self.x, self.t = x, t

    def predict(self, x):
        weights = np.exp(-np.abs(x - self.x.T))
        return weights @ self.t / weights.sum(axis=1)


class InBlocks(KernelMean):
    def predict(self, x):
        blocks = np.split(x, range(600, len(x), 600))
        return np.concatenate([KernelMean.predict(self, block) for block in blocks])


def pairs(x, t):
    return {"a": np.abs(t - t[:, None]).mean()}


@pytest.mark.parametrize(
    ("model", "N"),
    [
        (GaussianProcessRegressor(), 60_000),
        (ens.RandomForestRegressor(100_000), 10**6),
        (ens.BaggingRegressor(GaussianProcessRegressor(), 100), 5_000),
        pytest.param(KernelMean(), 60_000, marks=pytest.mark.system),
        pytest.param(pairs, 60_000, marks=pytest.mark.system),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.repeated
def test_an_estimator_that_needs_too_much_memory_is_refused(model, N):
    with pytest.raises(simlab.InputError, match="GB of memory; the limit is 4 GB"):
        plan(learner=model, N=N)


@pytest.mark.parametrize(
    ("model", "N"),
    [
        (SVR(), 60_000),
        (ens.GradientBoostingRegressor(n_estimators=1_000), 10**6),
        (ens.RandomForestRegressor(), 100_000),
        (Ridge(), 10**6),
        (InBlocks(), 60_000),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_estimator_that_fits_into_memory_is_not_refused(model, N):
    assert plan(learner=model, N=N).jobs[0].engine.experiment.task.N == N
