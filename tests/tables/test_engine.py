"""What a table's terms owe to the table being one sample."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_within_errors, decompose, term, warned
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import brier_score_loss, log_loss, mean_squared_error, zero_one_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVR

import simlab


def linear(seed, rows=400):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 5))
    return x, x.sum(axis=1) + rng.normal(size=rows)


@pytest.mark.exhaustive
def test_the_variances_error_is_its_spread_over_tables():
    runs = [
        decompose("least_squares", *linear(seed), N=150, L=120, seed=seed) for seed in range(30)
    ]
    values, errors = (
        np.array([term(r, "variance", c)[0] for r in runs]) for c in ("estimate", "se")
    )
    truth = (1 + 1 / 150) * 5 / (150 - 5 - 2) + 1 / 150
    assert 0.6 < np.sqrt(np.mean((values - truth) ** 2) / np.mean(errors**2)) < 1.3
    assert all(run.decomposition["reliable"].all() for run in runs)


def test_a_fit_that_half_the_table_is_too_small_for_still_has_an_error():
    result = decompose(KNeighborsRegressor(120), *linear(0), N=150, L=30)
    assert result.decomposition["reliable"].all()
    assert np.isfinite(result.decomposition["se"]).all()
    assert not result.warnings


@pytest.mark.parametrize("row", [3, 4, 5, 6, 7, 8])
def test_a_mistyped_row_is_named_wherever_it_falls(row):
    x, t = linear(0, 200)
    t[row] = 999
    pd.DataFrame(x).assign(t=t).to_csv("typo.csv", index=False)
    result = simlab.run("data=table", "data.path=typo.csv", "data.target=t", grid=1, L=30)
    assert Path("typo.csv").read_text().splitlines()[row + 1].endswith("999.0")
    assert warned(result, f"is in row {row + 2}.")
    assert not result.decomposition.query("term != 'degrees_of_freedom'")["reliable"].any()
    assert result.advice.kind == "unclear"


def test_no_mistake_on_the_test_rows_is_not_an_exact_zero():
    x = np.tile([0.0, 1.0], 200)
    result = decompose("tree", x, x.astype(int), loss="zero_one", grid=1, L=30)
    assert term(result, "expected_loss")[0] == 0
    assert term(result, "expected_loss", "ci_high")[0] == pytest.approx(3 / 400)


@pytest.mark.statistical
def test_a_tie_that_the_test_rows_keep_open_gets_no_L():
    x, t = linear(0)
    runs = [decompose("ridge", x, t, grid=value, L=400) for value in (1, 3)]
    tied = simlab.compare(*runs).set_index("verdict").loc["tie"]
    assert (np.isnan(tied["L_to_settle"]), tied["to_settle"]) == (True, "more test rows")
    assert "Only more" in str(runs[0])


@pytest.mark.parametrize(
    ("loss", "model", "constant", "score"),
    [
        ("squared", Ridge(), DummyRegressor(), mean_squared_error),
        ("zero_one", GaussianNB(), DummyClassifier(), zero_one_loss),
        ("log", GaussianNB(), DummyClassifier(), log_loss),
        ("brier", GaussianNB(), DummyClassifier(), brier_score_loss),
    ],
)
def test_the_reference_losses_are_scikit_learns(loss, model, constant, score):
    x, t = linear(0, 200)
    t = t if loss == "squared" else (t > 0.5).astype(int)
    train, test = (x[:150], t[:150]), (x[150:], t[150:])

    def scored(estimator, x, t):
        fitted = estimator.fit(*train)
        needs_probabilities = loss in ("log", "brier")
        return score(t, fitted.predict_proba(x)[:, 1] if needs_probabilities else fitted.predict(x))

    small, whole = (
        decompose(model, *train, X_test=test[0], y_test=test[1], loss=loss, N=N, L=6)
        for N in (30, 150)
    )
    assert term(small, "all_rows_loss") == pytest.approx(scored(model, *test))
    assert term(whole, "expected_loss") == pytest.approx(scored(model, *test))
    assert term(small, "baseline_loss") == pytest.approx(scored(constant, *test))
    assert term(whole, "train_error") == pytest.approx(scored(model, *train))
    root = f"The root of the loss is {np.sqrt(term(small, 'expected_loss')[0]):.3g}, in the"
    assert (root in str(small)) == (loss == "squared")


def test_the_training_error_of_least_squares_has_its_closed_form():
    result = decompose("least_squares", *linear(0, 4000), N=12, L=400)
    assert_within_errors(result, "train_error", (12 - 6) / 12)
    assert term(result, "train_error", "se") < 0.1 * term(result, "train_error")


def test_a_fit_to_all_rows_that_is_too_dear_is_left_out():
    result = decompose("kernel_ridge", *linear(0, 20_000), N=20, L=2, grid=1, test_size=50)
    assert "all_rows_loss" not in result.info["terms"]
    assert "all_rows_loss and gain are left out" in str(result)


def test_a_fit_to_all_rows_that_fails_spoils_nothing_else():
    class Small(Ridge):
        def fit(self, x, t):
            assert len(t) < 200, "too many rows"
            return super().fit(x, t)

    result = decompose(Small(), *linear(0), L=60)
    assert warned(result, "all_rows_loss failed (AssertionError: too many rows")
    spoilt = result.decomposition.query("not reliable")["term"].tolist()
    assert spoilt == ["all_rows_loss", "gain", "averaging_gain"]


def test_a_training_error_has_an_error_though_the_halves_are_fitted_exactly():
    rng = np.random.default_rng(0)
    result = decompose("least_squares", rng.normal(size=(200, 100)), rng.normal(size=200), N=150)
    assert term(result, "train_error", "se") == pytest.approx(np.sqrt(2 * 49) / 150, rel=0.5)
    assert result.decomposition["reliable"].all()


@pytest.mark.parametrize("columns", [55, 64])
def test_a_linear_fit_near_interpolation_is_unreliable(columns):
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(80, columns)), rng.normal(size=80)
    for model, param in (("ridge", None), (Ridge(), "alpha")):
        result = decompose(model, x, t, N=60, param=param, grid=[1e-6, 100])
        assert term(result, "expected_loss", "reliable").tolist() == [False, True]
        assert warned(result, f"near the model's {columns + 1} weights")


@pytest.mark.parametrize(
    ("columns", "step", "is_near"),
    [(9, PolynomialFeatures(include_bias=False), True), (58, PCA(5), False)],
)
def test_the_weights_of_a_pipeline_are_those_of_its_last_step(columns, step, is_near):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, columns))
    model = make_pipeline(step, Ridge(1e-6))
    result = decompose(model, x, rng.normal(size=80), N=60)
    # Nine columns have 54 monomials of degree 1 or 2.
    assert warned(result, "near the model's 55 weights") == is_near
    assert warned(result, "near the model's") == is_near


@pytest.mark.parametrize("group", range(4))
def test_a_group_that_stands_out_is_named_wherever_it_falls(group):
    (x, t), groups = linear(0, 2000), np.arange(2000) // 20
    result = decompose("least_squares", x, t + 30 * (groups == group), groups=groups, L=26)
    assert warned(result, f"is in row {20 * group} and its group.")
    assert not term(result, "expected_loss", "reliable").any()


class Shrunk:
    """Predicts a tenth of the least-squares line, for one input with the variance 1."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, x, t):
        self.slope = 0.1 * np.mean(x[:, self.column] * t)

    def predict(self, x):
        return self.slope * x[:, self.column]


def influence_on_shrunk(x, t):
    """How each row moves the loss 1 − 2w·E[xt] + w²·E[x²], in which w = E[xt]/10."""
    w = 0.1 * np.mean(x * t)
    return -2 * w * x * t + w**2 * x**2 + (-2 * np.mean(x * t) + 2 * w) * 0.1 * x * t


@pytest.mark.parametrize("keys", [{}, {"N": 3000}, {"groups": np.arange(4000) // 2}])
def test_the_error_of_a_strongly_regularised_loss_holds_both_roles_of_a_row(keys):
    x = np.random.default_rng(0).normal(size=(4000, 1))
    t = np.sign(x[:, 0])
    result = decompose(Shrunk(), x, t, L=80, **keys)
    # The test rows alone give half of this. An error from 50 parts is itself uncertain by 10%.
    error = influence_on_shrunk(x[:, 0], t).std() / np.sqrt(4000)
    for name in ("expected_loss", "all_rows_loss"):
        assert term(result, name, "se") == pytest.approx(error, rel=0.3)


def test_the_error_of_a_segment_holds_both_roles_too():
    x = np.random.default_rng(0).normal(size=4000)
    t, within = np.sign(x), np.arange(4000) % 5 > 0
    result = decompose(Shrunk(), np.c_[x, within], t, L=80)
    segment = result.by("1").query("rows == 3200 and term == 'expected_loss'")
    as_test = (t - 0.1 * np.mean(x * t) * x) ** 2
    influence = influence_on_shrunk(x, t) + (as_test - as_test.mean()) * (within / 0.8 - 1)
    assert segment["se"].item() == pytest.approx(influence.std() / np.sqrt(4000), rel=0.3)


def test_the_error_of_a_difference_holds_both_roles_too():
    x = np.random.default_rng(0).normal(size=(4000, 2))
    t = np.sign(x.sum(axis=1))
    table = simlab.compare(decompose({"a": Shrunk(0), "b": Shrunk(1)}, x, t, L=80))
    influence = influence_on_shrunk(x[:, 0], t) - influence_on_shrunk(x[:, 1], t)
    assert table["diff_se"].max() == pytest.approx(influence.std() / np.sqrt(4000), rel=0.3)


@pytest.mark.usefixtures("short_checks")
@pytest.mark.parametrize(
    ("model", "is_named"),
    [
        ("knn", True),
        ("pcr", True),
        (SVR(), True),
        (SVR(kernel="linear", max_iter=50), False),
        (make_pipeline(StandardScaler(), SVR()), False),
    ],
)
def test_columns_in_different_units_are_named_where_they_matter(model, is_named):
    x, t = np.random.default_rng(0).normal(size=(60, 2)), np.linspace(0, 1, 60)
    assert warned(decompose(model, x * [1, 100], t, L=2), "their own units") == is_named
    assert not warned(decompose(model, x * [1, 2], t, L=2), "their own units")


@pytest.mark.usefixtures("short_checks")
def test_a_target_that_may_be_classes_gets_a_remark():
    x, codes = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 3
    for t, has_remark in ((codes, True), (codes + 0.5, False), (np.arange(60) % 20, False)):
        notes = decompose("ridge", x, t, grid=1, L=2).notes
        assert ("few-target-values" in notes["code"].tolist()) == has_remark


def test_a_refusal_within_cross_validation_says_why_there_are_fewer_rows():
    with pytest.raises(simlab.InputError, match=r"N = 20 .* fits to 20 of the 25 rows"):
        simlab.run("learner=tuned", "learner.of=knn", grid=[1, 25])
