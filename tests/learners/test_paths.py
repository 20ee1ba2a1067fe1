"""One fit for a whole grid, against a separate fit by the library at each value."""

import numpy as np
import pytest
from helpers import decompose, engine_for, term
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from sklearn import ensemble as ens
from sklearn.base import clone
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

import simlab
from simlab.core.points import Points
from simlab.learners.estimators.paths import NeighbourCounts
from simlab.tables.reading.keys import InMemory

pytestmark = pytest.mark.usefixtures("short_checks")

X = np.random.default_rng(0).random((40, 3))
SIZES = [1, 2, 5]


def fitted(model, param, grid, loss="squared", dim=3, datasets=2):
    h = "sin(6*x1)" if loss == "squared" else "0.1+0.8*x1"
    keys = {"learner": model, "param": param, "grid": grid, "inputs.dim": dim}
    experiment = engine_for(h=h, loss=loss, N=60, **keys).experiment
    data = experiment.problem.datasets(range(datasets))
    fits = experiment.learner.fit(data, experiment.task)
    assert not fits.events
    return fits, fits.predict(Points(X[:, :dim]))[0].y.values()


def separately(model, param, value, fits, row):
    """The library's own fit, with the seed that simlab gave to this dataset."""
    own = clone(model).set_params(**{param: value})
    last = own[-1] if hasattr(own, "steps") else own
    last.set_params(random_state=int(fits._seeds[row]))
    return own.fit(fits.data.x[row], fits.data.t[row])


def scaled(model):
    return make_pipeline(StandardScaler(), model)


@pytest.mark.parametrize(
    ("model", "param"),
    [
        (ens.RandomForestRegressor(max_features=1), "n_estimators"),
        (ens.ExtraTreesRegressor(), "n_estimators"),
        (ens.RandomForestRegressor(max_samples=0.5), "n_estimators"),
        (ens.BaggingRegressor(), "n_estimators"),
        (ens.BaggingRegressor(DecisionTreeRegressor(max_features=1, max_depth=3)), "n_estimators"),
        (ens.BaggingRegressor(max_features=1), "n_estimators"),
        (ens.BaggingRegressor(max_features=2), "n_estimators"),
        (ens.GradientBoostingRegressor(subsample=0.7), "n_estimators"),
        (ens.GradientBoostingRegressor(n_iter_no_change=1, tol=1), "n_estimators"),
        (ens.HistGradientBoostingRegressor(), "max_iter"),
        (ens.AdaBoostRegressor(), "n_estimators"),
        (XGBRegressor(subsample=0.7), "n_estimators"),
        (LGBMRegressor(verbose=-1, n_jobs=1), "n_estimators"),
        (LGBMRegressor(verbose=-1, n_jobs=1, reg_sqrt=True), "n_estimators"),
        (scaled(ens.RandomForestRegressor()), "randomforestregressor__n_estimators"),
        (scaled(XGBRegressor()), "xgbregressor__n_estimators"),
    ],
    ids=repr,
)
def test_each_size_is_the_fit_of_that_size(model, param):
    fits, y = fitted(model, param, SIZES)
    assert len(fits.models) == 2
    for row, k in np.ndindex(2, 3):
        expected = separately(model, param, SIZES[k], fits, row).predict(X)
        single = fits.single(row, k)
        for found in (y[row, k], single.predict(X), single.estimator.predict(X)):
            assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("loss", ["brier", "zero_one"])
@pytest.mark.parametrize(
    "model",
    [
        ens.RandomForestClassifier(),
        ens.BaggingClassifier(),
        ens.BaggingClassifier(max_samples=3),
        ens.BaggingClassifier(SVC()),
        ens.GradientBoostingClassifier(),
        XGBClassifier(),
        LGBMClassifier(verbose=-1, n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_each_size_of_a_classifier_is_the_fit_of_that_size(model, loss):
    fits, y = fitted(model, "n_estimators", SIZES, loss, datasets=1)
    assert len(fits.models) == 1
    for k, size in enumerate(SIZES):
        own = separately(model, "n_estimators", size, fits, 0)
        expected = (
            own.predict_proba(X) if loss == "brier" else np.eye(2)[own.predict(X).astype(int)]
        )
        assert_allclose(y[0, k], expected, atol=1e-12)
        assert_allclose(fits.single(0, k).predict_proba(X), own.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize(
    ("model", "param", "loss"),
    [
        (DecisionTreeRegressor(), "max_depth", "squared"),
        (DecisionTreeRegressor(min_impurity_decrease=0.002), "max_depth", "squared"),
        (DecisionTreeRegressor(criterion="absolute_error"), "max_depth", "squared"),
        (ens.RandomForestRegressor(4), "max_depth", "squared"),
        (scaled(DecisionTreeRegressor()), "decisiontreeregressor__max_depth", "squared"),
        (DecisionTreeClassifier(), "max_depth", "brier"),
        (ens.RandomForestClassifier(3, class_weight="balanced"), "max_depth", "brier"),
    ],
    ids=repr,
)
def test_with_one_input_each_depth_is_the_fit_of_that_depth(model, param, loss):
    depths, x = [1, 2, 4, 30], X[:, :1]
    fits, y = fitted(model, param, depths, loss, dim=1)
    assert [part for row, part in fits.models if row == 0] == [range(3), range(3, 4)]
    for row, k in np.ndindex(2, 4):
        own, pruned = separately(model, param, depths[k], fits, row), fits.single(row, k).estimator
        method = "predict" if loss == "squared" else "predict_proba"
        assert_allclose(y[row, k], getattr(own, method)(x), atol=1e-12)
        assert_allclose(y[row, k], getattr(pruned, method)(x), atol=1e-12)
        if hasattr(own, "tree_"):
            assert pruned.get_n_leaves() == own.get_n_leaves()
            assert pruned.get_depth() == own.get_depth()


@pytest.mark.statistical
@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeRegressor(max_features=1),
        ExtraTreeRegressor(),
        ens.RandomForestRegressor(3, max_features=1),
    ],
    ids=repr,
)
@pytest.mark.repeated
def test_random_trees_have_the_distribution_of_separate_fits(model):
    from scipy.stats import ks_2samp

    fits, y = fitted(model, "max_depth", [2, 4, 12], datasets=400)
    for k, depth in enumerate([2, 4]):
        own = clone(model).set_params(max_depth=depth, random_state=np.random.RandomState(k))
        theirs = np.array([own.fit(x, t).predict(X) for x, t in zip(fits.data.x, fits.data.t)])  # noqa: B905
        losses = [np.mean((each - np.sin(6 * X[:, 0])) ** 2, axis=1) for each in (y[:, k], theirs)]
        assert ks_2samp(*losses).pvalue > 0.001
        assert ks_2samp(y[:, k, 0], theirs[:, 0]).pvalue > 0.001
        assert_allclose(fits.single(0, k).estimator.predict(X), y[0, k], atol=1e-12)


class Shifted(DecisionTreeRegressor):
    def predict(self, x):
        return super().predict(x) + self.max_depth


@pytest.mark.parametrize(
    ("model", "param"),
    [
        (DecisionTreeRegressor(ccp_alpha=0.01), "max_depth"),
        (DecisionTreeRegressor(max_leaf_nodes=3), "max_depth"),
        (DecisionTreeRegressor(monotonic_cst=[1, 0, 0]), "max_depth"),
        (Shifted(), "max_depth"),
        (ens.GradientBoostingRegressor(n_estimators=2), "max_depth"),
        (XGBRegressor(booster="dart", rate_drop=0.5), "n_estimators"),
        (XGBRegressor(rate_drop=0.5), "n_estimators"),
        (LGBMRegressor(boosting_type="dart"), "n_estimators"),
        (Lasso(), "alpha"),
    ],
    ids=repr,
)
def test_where_one_fit_would_differ_each_value_is_fitted_separately(model, param):
    experiment = engine_for(
        learner=model, param=param, grid=SIZES, **{"inputs.dim": 3}, h=0
    ).experiment
    fits = experiment.learner.fit(experiment.problem.datasets(range(1)), experiment.task)
    assert len(fits.models) == 3


@pytest.mark.parametrize(
    ("model", "param", "grid"),
    [
        (DecisionTreeRegressor(min_samples_leaf=8), "max_depth", [1, 3]),
        (ens.GradientBoostingRegressor(max_depth=1), "n_estimators", [2, 6]),
        (Lasso(tol=1e-10), "alpha", [0.001, 0.05]),
    ],
    ids=repr,
)
def test_on_a_table_with_weights_a_grid_equals_its_values_alone(model, param, grid):
    rng = np.random.default_rng(1)
    x = rng.random((120, 1))
    t, weights = np.sin(5 * x[:, 0]) + rng.normal(size=120), rng.random(120)
    both, *alone = (
        term(decompose(model, x, t, param=param, grid=g, sample_weight=weights, L=8), "variance")
        for g in (grid, *grid)
    )
    assert_allclose(both, np.concatenate(alone), rtol=1e-6)


def test_a_booster_with_no_rounds_is_a_constant():
    _, y = fitted(XGBRegressor(), "n_estimators", [0, 3], datasets=1)
    assert np.ptp(y[0], axis=1).astype(bool).tolist() == [False, True]


def test_trees_still_take_missing_values():
    rng = np.random.default_rng(2)
    x, t = rng.random((200, 1)), np.repeat([0.0, 5.0], 100)
    x[100:] = np.nan
    result = decompose("tree", x, t, grid=[1, 2], L=8, **{"data.missing": "keep"})
    assert_allclose(term(result, "expected_loss"), 0, atol=1e-12)


def test_a_metric_sees_the_estimator_of_its_own_value_and_changes_no_term():
    def depth(fit):
        return max(tree.get_depth() for tree in fit.estimator.estimators_)

    keys = {"learner": "forest", "grid": [1, 2], "learner.params.n_estimators": 3, "L": 4}
    plain, measured = simlab.run(**keys, n_jobs=1), simlab.run(**keys, metrics=[depth], n_jobs=1)
    assert_allclose(term(measured, "depth"), [1, 2])
    assert_allclose(term(measured, "variance"), term(plain, "variance"))


@pytest.mark.parametrize("levels", [3, 10**6])
@pytest.mark.parametrize("loss", ["squared", "zero_one", "log"])
def test_one_search_for_neighbours_serves_every_count_with_or_without_ties(levels, loss):
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    rng = np.random.default_rng(0)
    x, t = rng.integers(levels, size=(80, 3)), rng.integers(3, size=80)
    kind = KNeighborsRegressor if loss == "squared" else KNeighborsClassifier
    keys = {"learner.param": f"{kind.__name__.lower()}__n_neighbors", "grid": [1, 2, 6, 10]}

    def predictions(weights):
        model = make_pipeline(StandardScaler(), kind(weights=weights))
        engine = engine_for(learner=model, data={"path": InMemory(x, t)}, loss=loss, **keys)
        experiment = engine.experiment
        fits = experiment.learner.fit(experiment.problem.datasets(range(8)), experiment.task)
        is_path = [isinstance(each, NeighbourCounts) for each in fits.models.values()]
        assert is_path == ([True] * 8 if weights else [False] * 32)
        return fits.predict(experiment.test_set)[0].y.values()

    # None means equal weights too, and takes no shortcut.
    assert_allclose(predictions("uniform"), predictions(None), rtol=1e-9, equal_nan=False)
