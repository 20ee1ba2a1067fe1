"""An estimator, a scorer and a method get from a table what scikit-learn would give them."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from helpers import ROOT, assert_same_numbers, decompose, engine_for, fitted, table, term
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import simlab
from simlab.core.points import Points
from simlab.tables.reading.keys import InMemory

pytestmark = pytest.mark.usefixtures("short_checks")

GROUPS = pd.read_csv(ROOT / "tests/tables/files/groups.csv")


def splits(problem, rounds=4):
    return [tuple(problem.folds.split(i)) for i in range(rounds)]


@pytest.mark.parametrize(
    ("role", "cv"), [("group", 3), ("group", GroupKFold(3)), ("time", TimeSeriesSplit(2))], ids=str
)
def test_a_search_gets_the_rows_in_their_order_and_the_groups(role, cv):
    x, t, groups = GROUPS[["a", "b", "c"]].to_numpy(), GROUPS["y"].to_numpy(), GROUPS["g"]
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 60]}, cv=cv)
    # The times fall, so that their order is not that of the file.
    given = {"group": groups} if role == "group" else {"time": -np.arange(len(t))}
    engine = engine_for(learner=search, data={"path": InMemory(x, t, given)})
    run, losses = engine.accumulate(range(4)), []
    for pool, test in splits(engine.experiment.problem):
        pool = pool if role == "group" else pool[::-1]
        keywords = {"groups": groups[pool]} if isinstance(cv, GroupKFold) else {}
        y = clone(search).fit(x[pool], t[pool], **keywords).predict(x[test])
        losses += list((y - t[test]) ** 2)
    with np.errstate(all="ignore"):
        found = engine.estimates(run)["all_rows_loss"].value
    assert found == pytest.approx(np.mean(losses), rel=1e-9)


SCALED = make_pipeline(StandardScaler(), Ridge(30))
BY_COLUMN = make_pipeline(ColumnTransformer([("all", StandardScaler(), [0])]), Ridge(30))
SEARCH = GridSearchCV(SCALED, {"ridge__alpha": [30]}, cv=2, scoring="neg_mean_squared_error")


@pytest.mark.parametrize("is_routed", [False, True])
@pytest.mark.parametrize("model", [SCALED, BY_COLUMN, SEARCH, Ridge(30)], ids=range(4))
def test_a_weight_of_2_counts_as_two_rows_in_every_step(model, is_routed):
    (x, t), weights = table(40), np.random.default_rng(0).integers(1, 6, 40)
    with sklearn.config_context(enable_metadata_routing=is_routed):
        engine = engine_for(learner=model, data={"path": InMemory(x, t, {"weight": weights})})
    fits = fitted(engine, engine.experiment.problem.datasets_of([np.arange(40)], 0))
    expected = clone(model).fit(x.repeat(weights, axis=0), t.repeat(weights)).predict(x)
    assert_allclose(fits.predict(Points(x))[0].y.values()[0, 0], expected)


def churn(rows=120):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 2))
    return x, np.where(x[:, 0] + rng.normal(size=rows) > 0.7, "churn", "stay")


def caught(y, predicted):
    return np.mean((y == "churn") & (predicted == "churn"))


F1_OF_CHURN = metrics.make_scorer(metrics.f1_score, pos_label="churn")
PRECISION = metrics.make_scorer(
    metrics.average_precision_score, response_method="decision_function", pos_label="churn"
)
RECALL = metrics.make_scorer(metrics.recall_score, pos_label="churn")
HINGE = metrics.make_scorer(metrics.hinge_loss, response_method="decision_function")


@pytest.mark.parametrize(
    ("scorer", "positive", "as_in_sklearn"),
    [
        (metrics.make_scorer(caught), None, None),
        (F1_OF_CHURN, "stay", None),
        (
            metrics.make_scorer(metrics.recall_score, labels=["churn"], average="macro"),
            None,
            RECALL,
        ),
        (HINGE, None, None),
        (metrics.make_scorer(metrics.f1_score), "churn", F1_OF_CHURN),
        ("f1", "Churn", F1_OF_CHURN),
        ("f1", None, metrics.make_scorer(metrics.f1_score, pos_label="stay")),
        ("average_precision", "churn", PRECISION),
        ("roc_auc", "churn", "roc_auc"),
    ],
    ids=range(9),
)
@pytest.mark.repeated
def test_a_scorer_for_all_rows_is_scikit_learns_cross_validation(scorer, positive, as_in_sklearn):
    (x, t), model = churn(), LinearSVC()
    keys = {"loss": "zero_one", "metrics": [scorer], "L": 20}
    result = decompose(model, x, t, data={"positive": positive}, **keys)
    folds = splits(
        engine_for(learner=model, data={"path": InMemory(x, t)}, **keys).experiment.problem
    )
    expected = cross_val_score(model, x, t, scoring=as_in_sklearn or scorer, cv=folds).mean()
    name = [*result.info["terms"]][-1]
    assert name.endswith(".all_rows")
    assert term(result, name) == pytest.approx(expected, rel=1e-3)
    assert term(result, name, "se") > 0
    assert f"the positive class is {(positive or 'stay').lower()}" in str(result)


@pytest.mark.parametrize(("N", "shown"), [(None, "roc_auc.all_rows "), (30, "roc_auc ")])
def test_the_summary_shows_the_scorer_that_goes_with_the_ranking_loss(N, shown):
    result = decompose(LogisticRegression(), *churn(), loss="brier", metrics=["roc_auc"], N=N, L=8)
    lines = [line.strip() for line in str(result).splitlines()]
    assert [line[: len(shown)] for line in lines if line.startswith("roc_auc")] == [shown]
    assert result.info["terms"]["roc_auc.all_rows"]["best"] == "highest"


def test_a_positive_class_that_does_not_exist_is_refused():
    with pytest.raises(simlab.InputError, match=r"data\.positive: .* Did you mean churn"):
        decompose(LinearSVC(), *churn(), loss="zero_one", data={"positive": "churns"})


def test_a_method_gets_names_and_text_and_one_for_arrays_still_runs():
    x, t = table(60)
    frame = pd.DataFrame({"size": x[:, 0], "town": np.tile(["a", "b", "c"], 20)})

    def by_town(x, t):
        means = pd.Series(t, x.index).groupby(x["town"]).mean()
        return lambda new: new["town"].map(means).fillna(0) + new["size"]

    def by_place(x, t):
        means = np.linalg.lstsq(x[:, 1:], t)[0]
        return lambda new: new[:, 1:] @ means + new[:, 0]

    with_names = decompose(by_town, frame, t, L=8, data={"text": "keep"})
    assert_same_numbers(with_names, decompose(by_place, frame, t, L=8), rtol=1e-9)
    with pytest.raises(simlab.InputError, match="KeyError: 'town'"):
        decompose(by_town, frame, t, L=8)
