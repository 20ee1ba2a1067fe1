"""A row with the weight w counts as w rows, in the fit and in the loss."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, decompose, engine_for, fitted, need_torch, table, term
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, mean_squared_error
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import simlab
from simlab.core.points import Points
from simlab.learners.criteria import LeaveOneOut
from simlab.tables.reading.keys import InMemory


@pytest.mark.parametrize(
    "words",
    [
        "learner=ridge grid=[0.1,3] basis=polynomial basis.M=4",
        "learner=least_squares",
        "learner=lasso grid=[0.1,3] basis=polynomial basis.M=3",
        "learner=pcr grid=2 basis=polynomial basis.M=4",
        "learner=gradient_descent grid=20",
        "learner=kernel_ridge grid=[0.1,3]",
        "learner=smoothing_spline grid=0.01",
        "learner=gp grid=0.3 learner.noise_sd=0.3",
        "learner=local grid=0.2",
        "learner=tree grid=2",
        pytest.param("learner=network grid=20 learner.width=4", marks=pytest.mark.system),
    ],
)
def test_a_weighted_fit_is_the_fit_to_repeated_rows(words):
    if "network" in words:
        need_torch()
    weights = np.random.default_rng(0).integers(1, 4, 40)
    engine = engine_for(*words.split(), data={"path": InMemory(*table(40), {"weight": weights})})
    problem, rows = engine.experiment.problem, np.arange(30)
    repeated = replace(problem.datasets_of([rows.repeat(weights[:30])], 0), row_weights=None)
    weighted, expected = (
        fitted(engine, data).predict(Points(problem.inputs_at(np.arange(30, 40))))[0].y.values()
        for data in (problem.datasets_of([rows], 0), repeated)
    )
    assert weighted == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("learner", ["ridge", "kernel_ridge"])
def test_leaving_one_out_in_closed_form_takes_the_weights(learner):
    weights = np.random.default_rng(0).random(24) + 0.2
    words = f"learner={learner}", "grid=[0.1,3]"
    engine = engine_for(*words, data={"path": InMemory(*table(24), {"weight": weights})})
    problem, rows, total = engine.experiment.problem, np.arange(12), 0
    for row in rows:
        fits = fitted(engine, problem.datasets_of([np.delete(rows, row)], 0))
        y = fits.predict(Points(problem.inputs_at([row])))[0].y.values()[0, :, 0]
        total += weights[row] * (y - problem.table.targets[row]) ** 2
    fits = fitted(engine, problem.datasets_of([rows], 0))
    score = LeaveOneOut().score(engine.experiment.learner, fits)
    assert score.value[0] == pytest.approx(total / weights[rows].sum())


@pytest.mark.parametrize(
    ("model", "names"),
    [
        (Ridge(), ["sample_weight"]),
        (
            make_pipeline(StandardScaler(), Ridge()),
            ["standardscaler__sample_weight", "ridge__sample_weight"],
        ),
        (GridSearchCV(Ridge(), {"alpha": [1]}, cv=2), ["sample_weight"]),
    ],
)
def test_the_losses_are_scikit_learns_weighted_ones(model, names):
    x, t = table(80)
    frame = pd.DataFrame({"x": x[:, 0], "w": 0.1 + 5 * x[:, 0] ** 2})
    given = {"X_test": frame[60:], "y_test": t[60:], "sample_weight": "w", "N": 60, "L": 2}
    result = decompose(model, frame[:60], t[:60], metrics=["neg_mean_absolute_error"], **given)
    w = frame["w"].to_numpy()
    y = model.fit(x[:60], t[:60], **dict.fromkeys(names, w[:60])).predict(x)
    constant = np.full(20, np.average(t[:60], weights=w[:60]))
    expected = {
        "all_rows_loss": mean_squared_error(t[60:], y[60:], sample_weight=w[60:]),
        "train_error": mean_squared_error(t[:60], y[:60], sample_weight=w[:60]),
        "baseline_loss": mean_squared_error(t[60:], constant, sample_weight=w[60:]),
        "neg_mean_absolute_error": -mean_absolute_error(t[60:], y[60:], sample_weight=w[60:]),
    }
    assert {name: term(result, name)[0] for name in expected} == pytest.approx(expected)


def test_the_loss_over_folds_is_the_weighted_mean_of_the_rows_and_a_zero_leaves_a_row_out():
    x, t = table(90)
    weights = np.random.default_rng(0).exponential(size=90) * (np.arange(90) >= 7)
    result = decompose("ridge", x, t, sample_weight=weights, grid=1, L=16)
    rows = result.rows
    mean = np.average(rows["loss"], weights=weights[rows["row"]])
    assert term(result, "expected_loss") == pytest.approx(mean)
    without = decompose("ridge", x[7:], t[7:], sample_weight=weights[7:], grid=1, L=16)
    assert_same_numbers(result, without)
    assert "weight 0 are left out (7 of them)" in str(result)


@pytest.mark.parametrize(
    ("learner", "weights", "message"),
    [
        ("knn", [1] * 40, "KNeighborsRegressor cannot be fitted with sample_weight"),
        ("ridge", [1] * 39 + [-2], "row 39, column sample_weight: '-2' is no weight"),
        ("ridge", ["a", "b"] * 20, "'a' is no weight"),
        ("ridge", [0] * 40, "no row has a weight above 0"),
        ("ridge", [1] * 39, "sample_weight: has the shape"),
    ],
)
def test_weights_that_cannot_be_used_are_refused(learner, weights, message):
    with pytest.raises(simlab.InputError, match=message):
        decompose(learner, *table(40), sample_weight=weights)
