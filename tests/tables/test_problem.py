import numpy as np
import pandas as pd
import pytest
from helpers import (
    assert_adds_up,
    assert_within_errors,
    decompose,
    engine_for,
    table,
    term,
)
from numpy.testing import assert_allclose
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import simlab
from simlab.tables.reading.keys import InMemory

LOSSES = ["squared", "zero_one", "log", "brier"]


@pytest.mark.statistical
def test_the_bootstrap_is_offered_with_its_caveat():
    result = decompose(DummyRegressor(), *table(400), sampling="bootstrap", L=400, test_size=100)
    assert "Bootstrap samples share rows" in str(result)
    pool = engine_for(
        data={"path": InMemory(*table(400)), "test_size": 100}
    ).experiment.problem.table
    assert_within_errors(result, "variance", pool.targets[pool.folds.trainable].var() / 300)


def test_shapes_of_x_and_y_change_nothing():
    X, y = table(80)
    expected = decompose(Ridge(), X, y, L=6).decomposition
    for inputs, targets in (
        (X[:, 0], y[:, None]),
        (X.tolist(), list(y)),
        (pd.DataFrame(X, index=-np.arange(80)), pd.DataFrame(y)),
    ):
        assert decompose(Ridge(), inputs, targets, L=6).decomposition.equals(expected)


def test_names_and_text_reach_a_pipeline():
    X, y = table(80)
    frame = pd.DataFrame({"x": X[:, 0], "side": np.where(X[:, 0] < 0.5, "left", "right")})
    encode = ColumnTransformer(
        [("side", OneHotEncoder(categories=[["left", "right"]]), ["side"])], remainder="passthrough"
    )
    own, ours = (
        decompose(make_pipeline(encode, Ridge()), frame, y, L=6),
        decompose(Ridge(), frame, y, L=6),
    )
    assert_allclose(own.decomposition["estimate"], ours.decomposition["estimate"])


@pytest.mark.parametrize("loss", LOSSES[1:])
@pytest.mark.statistical
@pytest.mark.repeated
def test_labels_of_any_kind_with_classes_missing_from_subsamples(loss):
    X, y = table(120)
    codes = np.digitize(y, [0.5, 1.3])
    assert 0 < (codes == 2).sum() < 10
    results = [
        decompose(LogisticRegression(), X, np.array(labels)[codes], loss=loss, N=4, L=30)
        for labels in ([0, 1, 2], [-1, 1, 7], ["ant", "bee", "cat"])
    ]
    for result in results:
        assert result.info["failed"] is None
        assert result.decomposition.equals(results[0].decomposition)
        assert_adds_up(result)


@pytest.mark.parametrize(
    ("model", "loss", "message"),
    [
        (LinearRegression(), "zero_one", "is a regressor"),
        (LinearSVC(), "log", "no predict_proba"),
        ("ridge", "brier", "no classifier"),
    ],
)
def test_a_learner_that_does_not_suit_the_loss(model, loss, message):
    X, y = table(60)
    with pytest.raises(simlab.InputError, match=message):
        decompose(model, X, y > 0, loss=loss)


def test_a_pipeline_gets_the_types_of_its_columns():
    X, y = table(200)
    frame = pd.DataFrame({"side": pd.Categorical(X[:, 0] < 0.5), "flag": X[:, 0] < 0.5})
    by_type, by_name = (
        decompose(
            make_pipeline(ColumnTransformer([("a", OneHotEncoder(), pick)]), Ridge()), frame, y, L=4
        )
        for pick in (make_column_selector(dtype_include="category"), ["flag"])
    )
    assert by_type.decomposition.equals(by_name.decomposition)


def test_slips_with_pandas_are_refused():
    X, y = table(40)
    frame = pd.DataFrame({"x": X[:, 0], "y": y})
    with pytest.raises(simlab.InputError, match="holds the target y"):
        decompose(Ridge(), frame, frame["y"])
    with pytest.raises(simlab.InputError, match="in another order"):
        decompose(Ridge(), frame[["x"]], frame["y"][::-1])


def test_runs_on_different_rows_or_truths_are_not_paired():
    X, y = table(100)
    frame = pd.DataFrame({"x": X[:, 0], "gaps": np.where(y > 1, np.nan, 0)})
    runs = [
        decompose(Ridge(), frame, y, L=4, N=9, **{"data.missing": "drop", "data.ignore": names})
        for names in ([], ["gaps"])
    ]
    with pytest.warns(simlab.SimlabWarning, match="rows kept"):
        assert not simlab.compare(runs)["paired"].all()
    with pytest.warns(simlab.SimlabWarning, match="different targets"):
        simlab.compare([simlab.decompose_predictions([[1], [2]], [t]) for t in (0, 1)])


def test_two_votes_give_the_loss_and_no_split():
    X, y = table(80)
    result = decompose(DummyClassifier(), X, y > 0, loss="zero_one", N=30, L=30)
    assert "variance" not in result.info["terms"]
    assert "do not hold 3 disjoint sets of N = 30" in str(result)


def test_a_basis_too_small_for_the_columns_says_so():
    X = np.random.default_rng(0).random((60, 12))
    result = decompose("ridge", X, X[:, -1], basis="polynomial", grid=1, L=26)
    assert any("only the first 9 of the 12 inputs" in warning for warning in result.warnings)


@pytest.mark.parametrize("loss", ["zero_one", "brier"])
@pytest.mark.parametrize(
    "ensemble", [RandomForestClassifier, BaggingClassifier, AdaBoostClassifier]
)
@pytest.mark.statistical
@pytest.mark.repeated
def test_a_bare_ensemble_classifies(ensemble, loss):
    X, y = table(80)
    bare, piped = (
        decompose(model, X, y > 0, loss=loss, L=6)
        for model in (ensemble(n_estimators=3), make_pipeline(ensemble(n_estimators=3)))
    )
    assert bare.info["failed"] is None
    assert_adds_up(bare)
    assert term(bare, "expected_loss") == pytest.approx(term(piped, "expected_loss"), abs=0.1)


@pytest.mark.parametrize("basis", ["random_relu", "random_fourier"])
def test_random_features_stay_fixed_on_a_table_unless_redrawn(basis):
    X, y = table(200)
    X[:2, 0] = 0, 1
    rows = {"X_test": X[150:], "y_test": y[150:], "grid": 0.1, "L": 20}
    design = engine_for(f"basis={basis}").experiment.design
    expected = decompose(
        "ridge", X[:150], y[:150], basis=lambda x: design(x[:, None])[:, 1:], **rows
    )
    for redraw in (False, True):
        found = decompose(
            "ridge", X[:150], y[:150], basis={"kind": basis, "redraw": redraw}, **rows
        )
        same = np.allclose(term(found, "variance"), term(expected, "variance"), rtol=1e-9, atol=0)
        assert same != redraw
