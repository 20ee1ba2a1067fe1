"""scikit-learn's scorers, and the user's metrics of test points."""

import numpy as np
import pytest
from helpers import assert_within_errors, decompose, need_torch, table, term
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, get_scorer, make_scorer
from sklearn.svm import LinearSVC

import simlab


@pytest.mark.parametrize(
    ("model", "names", "classes"),
    [
        (LogisticRegression(), ["roc_auc", "f1", "neg_log_loss"], 2),
        (LinearSVC(), ["average_precision", "balanced_accuracy"], 2),
        (LogisticRegression(), ["roc_auc_ovr", "f1_macro"], 3),
    ],
)
def test_a_scorer_gives_what_it_gives_in_scikit_learn(model, names, classes):
    x, t = table(90)
    codes = np.digitize(t, [0.3, -0.3][: classes - 1])
    labels = np.array(["ant", "bee", "cat"])[codes]
    given = {"X_test": x[78:], "y_test": labels[78:], "loss": "zero_one", "N": 78, "L": 2}
    result = decompose(model, x[:78], labels[:78], metrics=names, **given)
    model.fit(x[:78], codes[:78])
    for name in names:
        assert term(result, name) == pytest.approx(get_scorer(name)(model, x[78:], codes[78:]))


@pytest.mark.statistical
def test_the_error_of_a_metric_covers_the_test_rows():
    def absolute(fit):
        return np.abs(fit.predict(fit.test.x) - fit.test.t).mean()

    (x, t), zero = table(2000), DummyRegressor(strategy="constant", constant=0)
    for split, rows in (({}, 2000), ({"test_size": 500}, 500)):
        result = decompose(zero, x, t, metrics=[absolute, "neg_mean_absolute_error"], L=80, **split)
        assert term(result, "absolute") == pytest.approx(-term(result, "neg_mean_absolute_error"))
        assert term(result, "absolute", "se") == pytest.approx(np.abs(t).std() / rows**0.5, rel=0.3)


def test_a_scorer_in_a_simulation_sees_new_points():
    result = simlab.run(grid=1, L=60, metrics=["neg_mean_squared_error"], n_jobs=1)
    assert_within_errors(result, "neg_mean_squared_error", -term(result, "expected_loss"))


@pytest.mark.system
def test_a_network_gives_its_probabilities_to_a_scorer_under_any_loss():
    need_torch()
    (x, t), scorers = table(120), ["roc_auc", make_scorer(fbeta_score, beta=2)]
    keys = {"grid": 30, "N": 30, "L": 12, "metrics": scorers, "learner.width": 4}
    votes, chances = (decompose("network", x, t > 0, loss=n, **keys) for n in ("zero_one", "log"))
    assert term(votes, "roc_auc") == pytest.approx(term(chances, "roc_auc"))
    assert 0.5 < term(votes, "fbeta_score") < 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("roc_auc", "roc_auc cannot score a target that is a number"),
        ("mean_absolute_error", "Write neg_mean_absolute_error"),
        ("rocauc", "Did you mean roc_auc"),
    ],
)
def test_a_scorer_that_does_not_apply_is_refused_before_any_fit(name, message):
    with pytest.raises(simlab.InputError, match=message):
        decompose("ridge", *table(40), metrics=[name])
