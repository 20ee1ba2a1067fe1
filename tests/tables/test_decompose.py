import numpy as np
import pandas as pd
import pytest
from helpers import assert_within_errors, engine_for, term
from mlxtend.evaluate import bias_variance_decomp
from numpy.testing import assert_allclose
from scipy.stats import binom
from sklearn import metrics
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import simlab
from simlab.losses import ZeroOne, one_hot
from simlab.tables.source import InMemory

LOSSES = ["squared", "zero_one", "log", "brier"]


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((rows, 1))
    return x, np.sin(2 * np.pi * x[:, 0]) + 0.3 * rng.normal(size=rows)


def decompose(*arguments, **options):
    return simlab.decompose(*arguments, n_jobs=1, **options)


def assert_adds_up(result):
    terms = dict(zip(result.decomposition["term"], result.decomposition["estimate"], strict=True))
    bias = next(value for name, value in terms.items() if name.startswith("bias"))
    total = bias + terms.get("net_variance", terms["variance"]) + terms.get("noise", 0)
    assert total == pytest.approx(terms["expected_loss"], rel=1e-10)


@pytest.mark.parametrize(
    "model",
    [Ridge(0.1), KNeighborsRegressor(1), DecisionTreeRegressor()],
    ids=["ridge", "1-NN", "tree"],
)
def test_the_variance_is_that_of_fresh_data(model):
    """Half the pool is the hardest case: fits that shared rows would show half of it."""
    truth = term(simlab.run(learner=model, N=60, L=500, n_jobs=1), "variance")[0]
    results = [decompose(model, *table(160, seed), L=20) for seed in range(50)]
    assert {result.info["table"]["N"] for result in results} == {60}
    found = np.array([term(result, "variance")[0] for result in results])
    assert found.mean() == pytest.approx(truth, rel=0.1)


def test_fits_of_one_round_share_no_rows_and_no_test_row():
    engine = engine_for(data={"path": InMemory(*table(100))}, N=30)
    for draw in range(20):
        rows = engine.table.subsamples(engine.streams, draw, 2, 30, bootstrap=False)
        assert len({*rows.ravel(), *engine.table.test}) == 60 + 25


def test_the_bootstrap_is_offered_with_its_caveat():
    result = decompose(DummyRegressor(), *table(400), sampling="bootstrap", L=400)
    assert "Bootstrap samples share rows" in str(result)
    pool = engine_for(data={"path": InMemory(*table(400))}).table
    assert_within_errors(result, "variance", pool.targets[pool.pool].var() / 300)


def test_the_error_covers_the_choice_of_test_rows():
    X, y = table(4000)
    result = decompose(
        DummyRegressor(strategy="constant", constant=0),
        X[:2000],
        y[:2000],
        X_test=X[2000:],
        y_test=y[2000:],
        L=4,
    )
    assert term(result, "expected_loss")[0] == pytest.approx(np.mean(y[2000:] ** 2))
    assert term(result, "expected_loss", "se")[0] == pytest.approx(
        np.std(y[2000:] ** 2) / np.sqrt(2000), rel=0.4
    )


def test_shapes_of_x_and_y_change_nothing():
    X, y = table(80)
    expected = decompose(Ridge(), X, y, L=6).decomposition
    for inputs, targets in (
        (X[:, 0], y[:, None]),
        (X.tolist(), list(y)),
        (pd.DataFrame(X, index=-np.arange(80)), pd.DataFrame(y)),
    ):
        assert decompose(Ridge(), inputs, targets, L=6).decomposition.equals(expected)


def test_our_ridge_equals_sklearns_along_a_grid():
    X, y = np.random.default_rng(0).normal(size=(90, 4)), table(90)[1]
    ours, theirs = (
        decompose(*given[:1], X, y, grid=[0.1, 30], L=8, param=given[1])
        for given in (("ridge", None), (Ridge(), "alpha"))
    )
    assert_allclose(ours.decomposition["estimate"], theirs.decomposition["estimate"], rtol=1e-8)
    assert simlab.compare(ours, theirs)["paired"].all()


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


class Replay:
    """Hands mlxtend a row of given predictions for each of its fits."""

    def __init__(self, predictions):
        self.rows = iter(predictions)

    def fit(self, *_):
        return self

    def predict(self, _):
        return next(self.rows)


@pytest.mark.parametrize("seed", range(5))
def test_plug_in_terms_equal_mlxtends(seed):
    rng = np.random.default_rng(seed)
    fits = rng.choice([2, 6, 120])
    cases = {
        "squared": (
            "mse",
            rng.normal(size=(fits, 30)),
            rng.normal(size=30),
            "bias2_plugin",
            "variance_plugin",
        ),
        "zero_one": (
            "0-1_loss",
            rng.integers(3, size=(fits, 30)),
            rng.integers(3, size=30),
            "bias",
            "variance",
        ),
    }
    for loss, (their_loss, predictions, truth, *names) in cases.items():
        x = np.zeros((30, 1))
        theirs = bias_variance_decomp(Replay(predictions), x, truth, x, truth, their_loss, fits)
        ours = simlab.decompose_predictions(predictions, truth[:, None], loss=loss)
        assert_allclose(
            [term(ours, name)[0] for name in ("expected_loss", *names)], theirs, rtol=1e-12
        )


def test_known_answers_for_given_predictions():
    squared = simlab.decompose_predictions([[1, 3], [2, 5], [4, 7]], [2, 4])
    assert_allclose(
        [term(squared, f"{name}_plugin")[0] for name in ("bias2", "variance")], [5 / 9, 19 / 9]
    )
    votes = simlab.decompose_predictions([["b"], ["b"], ["a"]], ["a"], loss="zero_one")
    found = votes.decomposition.set_index("term")["estimate"].to_dict()
    assert found == pytest.approx(
        {"expected_loss": 2 / 3, "bias": 1, "variance": 1 / 3, "net_variance": -1 / 3}
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("loss", LOSSES)
def test_terms_add_up_to_sklearns_loss(loss, seed):
    rng = np.random.default_rng(seed)
    classes, fits = 2 + seed % 3, rng.integers(2, 70)
    truth = np.r_[np.arange(classes), rng.integers(classes, size=20)]
    predictions = rng.dirichlet(np.ones(classes), (fits, len(truth)))
    score = {
        "squared": metrics.mean_squared_error,
        "log": metrics.log_loss,
        "brier": metrics.brier_score_loss,
    }.get(loss, lambda t, q: metrics.zero_one_loss(t, q.argmax(1)))
    predictions = predictions[..., 0] if loss == "squared" else predictions
    result = simlab.decompose_predictions(predictions, truth, loss=loss, noisy=True)
    assert_adds_up(result)
    assert term(result, "expected_loss")[0] == pytest.approx(
        np.mean([score(truth, row) for row in predictions])
    )
    if loss == "log":
        centre = np.exp(np.log(predictions).mean(0))
        centre /= centre.sum(-1, keepdims=True)
        divergence = (centre * np.log(centre / predictions)).sum(-1).mean()
        assert term(result, "variance")[0] == pytest.approx(divergence * fits / (fits - 1))


def test_given_predictions_are_stored_and_reported(cli):
    predictions = np.random.default_rng(0).normal(size=(40, 5))
    result = simlab.decompose_predictions(predictions, np.zeros(5), out="run")
    assert simlab.load("run").decomposition.equals(result.decomposition)
    assert cli("report", "run").status == 0
    with pytest.raises(simlab.InputError, match="another configuration"):
        simlab.decompose_predictions(predictions + 1, np.zeros(5), out="run")


@pytest.mark.parametrize(
    ("predictions", "truth", "loss", "message"),
    [
        (np.zeros((3, 5)), np.zeros(3), "squared", "a column for each of the 3"),
        ([[1, 2], [1]], [1, 2], "squared", "different lengths"),
        ([[1, np.nan], [1, 2]], [1, 2], "squared", r"not finite at \(0, 1\)"),
        ([[1, 0], [1, 0]], [0.5, 1], "zero_one", "truth: is continuous"),
        ([[0.2, 0.9], [0.1, 0.8]], [0, 1], "zero_one", "predictions: is continuous"),
        ([["0", "1"], ["0", "1"]], [0, 1], "zero_one", "mix text and numbers"),
        ([[-2, 3], [1, 4]], [0, 1], "log", "softmax"),
        (np.full((2, 2, 4), 0.25), [0, 1], "brier", "classes="),
        ([[1], [1]], [1], "mse", "there is no mse"),
    ],
)
def test_bad_predictions(predictions, truth, loss, message):
    with pytest.raises(simlab.InputError, match=message):
        simlab.decompose_predictions(predictions, truth, loss=loss)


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


@pytest.mark.parametrize(
    ("loss", "bayes_error"), [("zero_one", 1 / 4), ("brier", 1 / 6), ("log", 1 / 2)]
)
def test_simulated_classes_have_their_bayes_error(loss, bayes_error):
    result = simlab.run(
        "h=x",
        "learner=tree",
        "grid=1",
        "learner.params.min_samples_leaf=10",
        loss=loss,
        L=60,
        n_jobs=1,
    )
    assert term(result, "noise")[0] == pytest.approx(bayes_error, rel=1e-5)
    assert_adds_up(result)
    assert_within_errors(
        result, "test_error", term(result, "expected_loss"), term(result, "expected_loss", "se")
    )
    curve = result.pointwise.query("term == 'variance'")
    assert np.trapezoid(curve["estimate"], curve["x"]) == pytest.approx(
        term(result, "variance")[0], rel=0.02
    )


def test_the_share_of_a_class_has_a_binomial_variance():
    result = simlab.run("h=0.3", learner=DummyClassifier(), loss="brier", L=500, n_jobs=1)
    assert_within_errors(result, "variance", 0.3 * 0.7 / 25)
    assert_within_errors(result, "bias2", 0)


def test_a_majority_vote_has_domingos_terms():
    result = simlab.run("h=0.4", "N=5", learner=DummyClassifier(), loss="zero_one", L=500, n_jobs=1)
    wrong = binom.sf(2, 5, 0.4)
    for name, expected in {
        "bias": 0,
        "variance": wrong,
        "net_variance": 0.2 * wrong,
        "noise": 0.4,
    }.items():
        assert_within_errors(result, name, expected)


def test_a_log_loss_that_rests_on_the_floor_says_so():
    result = simlab.run("h=x", learner=DecisionTreeClassifier(), loss="log", L=5, n_jobs=1)
    assert any("depend on that floor" in warning for warning in result.warnings)


def test_h_must_be_a_probability(refused):
    assert "probability of class 1" in refused("run", "loss=log", "learner=knn")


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


def test_rtol_counts_the_error_from_the_test_rows():
    result = decompose("ridge", *table(200), grid=1, L=400, rtol=0.02)
    share = term(result, "expected_loss", "se")[0] / term(result, "expected_loss")[0]
    assert result.info["rtol"] == {
        "reached": False,
        "relative_error": pytest.approx(share),
        "datasets_needed": None,
    }
    assert "test rows set a floor" in result.warnings[-1]


@pytest.mark.parametrize("fits", [3, 5, 15])
def test_few_votes_give_the_terms_of_many(fits):
    """Where the chance of a vote for the wrong class is uniform, the limits are known."""
    rng, points = np.random.default_rng(fits), 100_000
    votes = one_hot(rng.random((fits, points)) < rng.random(points), 2)
    parts = ZeroOne().split_few(votes, np.array([1.0, 0.0]))
    for name, limit in {"variance": 1 / 4, "bias": 1 / 2, "net_variance": 0}.items():
        assert parts[name].mean() == pytest.approx(limit, abs=4 * parts[name].std() / points**0.5)


def test_two_votes_are_refused():
    X, y = table(80)
    with pytest.raises(simlab.InputError, match="Set N=20 or less"):
        decompose(DummyClassifier(), X, y > 0, loss="zero_one", N=30)


def test_a_basis_too_small_for_the_columns_says_so():
    X = np.random.default_rng(0).random((60, 12))
    result = decompose("ridge", X, X[:, -1], basis="polynomial", grid=1, L=26)
    assert any("only the first 9 of the 12 inputs" in warning for warning in result.warnings)
