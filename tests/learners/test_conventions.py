"""An estimator behaves as it does in plain scikit-learn."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from helpers import assert_same_numbers, decompose, engine_for, need_torch, start, term, warned
from lightgbm import LGBMRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import BaggingRegressor, HistGradientBoostingRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {"city": rng.choice(list("abc"), 200), "rooms": rng.random(200), "age": rng.random(200)}
)
Y = 3 * (X["city"] == "b") + 8 * X["rooms"] - 8 * X["age"]
SMALL = {"n_estimators": 10, "learning_rate": 0.5}
HISTOGRAMS = {"max_iter": 10, "learning_rate": 0.5, "min_samples_leaf": 3}


def run(learner, *words, L=4, n_jobs=1):
    return simlab.run(*words, learner=learner, L=L, n_jobs=n_jobs)


@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingRegressor(categorical_features=[0], **HISTOGRAMS),
        HistGradientBoostingRegressor(categorical_features=["city"], **HISTOGRAMS),
        HistGradientBoostingRegressor(monotonic_cst=[0, 1, -1], **HISTOGRAMS),
        XGBRegressor(monotone_constraints=(0, 1, -1), **SMALL),
        XGBRegressor(monotone_constraints="(0,1,-1)", **SMALL),
        LGBMRegressor(monotone_constraints=[0, 1, -1], min_child_samples=3, **SMALL),
    ],
    ids=["position", "name", "monotonic", "XGBoost", "XGBoost's text", "LightGBM"],
)
def test_columns_stay_in_place_for_a_parameter_that_counts_them(model):
    result = decompose(model, X, Y, L=2, N=150)
    assert result.info["table"]["columns"]["city"].endswith("as categories")
    assert term(result, "expected_loss") < 0.15 * Y.var()


def test_columns_that_would_move_are_refused():
    model = DecisionTreeRegressor(monotonic_cst=[0, 1, -1])
    with pytest.raises(simlab.InputError, match=r"monotonic_cst counts the columns.* city"):
        decompose(model, X, Y)


def test_a_search_leaves_out_an_invalid_candidate():
    searched = run(GridSearchCV(Ridge(), {"alpha": [-30, 1]}, cv=2), "h=0", L=8)
    assert_same_numbers(searched, run(Ridge(alpha=1), "h=0", L=8))
    assert warned(searched, "FitFailedWarning")


class Wrapper(RegressorMixin, BaseEstimator):
    def fit(self, x, t):
        self.inner_ = Ridge(alpha=-30).fit(x, t)

    def predict(self, x):
        return self.inner_.predict(x)


def test_an_estimator_made_during_a_fit_is_validated():
    with pytest.raises(simlab.RunError, match="'alpha' parameter"):
        run(Wrapper())


class Guess(RegressorMixin, BaseEstimator):
    def __init__(self, source, seed=42):
        self.source, self.seed = source, seed

    def fit(self, x, t):
        if self.source == "torch":
            self.guess_ = float(need_torch().rand(1))
        else:
            self.guess_ = (random if self.source == "Python" else random.Random(self.seed)).random()

    def predict(self, x):
        return np.full(len(x), self.guess_)


@pytest.mark.parametrize(
    "model",
    [
        Guess("Python"),
        Guess("seed"),
        pytest.param(Guess("torch"), marks=pytest.mark.system),
        XGBRegressor(seed=42, subsample=0.5, **SMALL),
        LGBMRegressor(seed=42, subsample=0.5, subsample_freq=1, min_child_samples=2, **SMALL),
        LGBMRegressor(subsample=0.5, subsample_freq=1, min_child_samples=2, **SMALL).set_params(
            random_state=1, bagging_seed=2
        ),
    ],
    ids=["Python", "seed", "torch", "XGBoost", "LightGBM", "LightGBM's set_params"],
)
def test_fits_to_equal_data_differ_and_equal_calls_agree(model):
    state = random.getstate()
    first, again = (run(model, "inputs=grid", "noise.sd=0") for _ in range(2))
    assert first.fits.groupby("dataset")["y"].sum().nunique() == 4
    assert first.fits.equals(again.fits)
    assert random.getstate() == state


@pytest.mark.system
def test_torch_is_seeded_though_the_first_fit_imports_it():
    torch = need_torch()
    Path("mine.py").write_text(
        "class Guess:\n"
        "    def fit(self, x, t):\n"
        "        import torch\n"
        "        self.guess = float(torch.rand(1))\n"
        "    def predict(self, x): return 0 * x + self.guess\n"
    )
    words, state = ("learner=mine.py:Guess", "L=4", "n_jobs=1"), torch.get_rng_state()
    start("run", *words, "figures=false", "out=fresh").communicate()
    assert_same_numbers(simlab.load("fresh"), simlab.run(*words))
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("words", "model"),
    [
        (
            "learner=bagging grid=3 learner.params.estimator=sklearn.neighbors.KNeighborsRegressor "
            "learner.params.estimator__n_neighbors=2",
            BaggingRegressor(KNeighborsRegressor(2), 3),
        ),
        (
            "learner=bagging param=estimator__alpha grid=0.5 learner.params.n_estimators=2 "
            "learner.params.estimator=sklearn.linear_model.Ridge",
            BaggingRegressor(Ridge(0.5), 2),
        ),
        (
            "learner=sklearn.ensemble.VotingRegressor learner.params.estimators="
            "[(a,sklearn.linear_model.Ridge),(b,sklearn.neighbors.KNeighborsRegressor)]",
            VotingRegressor([("a", Ridge()), ("b", KNeighborsRegressor())]),
        ),
        (
            "learner=sklearn.compose.TransformedTargetRegressor learner.params.func=numpy.arcsinh "
            "learner.params.inverse_func=numpy.sinh learner.params.regressor="
            "[sklearn.preprocessing.StandardScaler,sklearn.linear_model.Ridge]",
            TransformedTargetRegressor(
                make_pipeline(StandardScaler(), Ridge()), func=np.arcsinh, inverse_func=np.sinh
            ),
        ),
    ],
    ids=["bagging", "inner grid", "voting", "functions"],
)
def test_an_argument_may_be_an_import_path(words, model):
    assert_same_numbers(simlab.run(*words.split(), L=4, n_jobs=1), run(model))


@pytest.mark.parametrize(
    ("value", "cause"),
    [("sklearn.svm.SVX", "learner.params.estimator: cannot import"), ("knn", "'estimator' param")],
)
def test_an_argument_that_names_no_estimator(refused, value, cause):
    assert cause in refused("run", "learner=bagging", f"learner.params.estimator={value}")


def test_an_estimator_among_the_arguments_is_left_as_it_was():
    inner = Ridge()
    engine_for("learner=bagging", "param=estimator__alpha", **{"learner.params.estimator": inner})
    assert inner.alpha == 1


def by_name():
    """It works only if the scaler gives a frame."""
    return make_pipeline(
        StandardScaler(), make_column_transformer(("passthrough", ["x0"])), Ridge()
    )


def test_the_settings_of_sklearn_go_with_the_learner():
    with sklearn.config_context(transform_output="pandas"):
        experiment = engine_for(learner=by_name()).experiment
    data = experiment.problem.datasets(range(1))
    fits = experiment.learner.fit(data, experiment.task)
    assert fits.events == fits.predict(data)[0].events == {}
    assert np.isfinite(fits.single(0, 0).predict(data.x[0])).all()


@pytest.mark.system
def test_the_settings_of_sklearn_reach_a_worker():
    with sklearn.config_context(transform_output="pandas"):
        assert_same_numbers(run(by_name(), L=60, n_jobs=2), run(by_name(), L=60))
