"""Neither a metric nor a guess of the cost moves any other estimate, interval or verdict."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, decompose, table, term, warned
from numpy.testing import assert_allclose
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import Lasso

import simlab
from simlab.engines.workload import Workload

SKEWED = "learner=least_squares basis=polynomial degree=5 L=60"


def one(fit):
    return 1


def sometimes(fit):
    return np.nan if fit.t[0] > 0 else fit.t[0]


def assert_same_apart_from(name, result, plain):
    result.decomposition = result.decomposition.query("term != @name").reset_index(drop=True)
    assert_same_numbers(result, plain, rtol=1e-7)
    assert result.decomposition["reliable"].equals(plain.decomposition["reliable"])
    assert (result.best, result.info["datasets"]) == (plain.best, plain.info["datasets"])


@pytest.mark.parametrize(
    "words",
    [
        *(f"{SKEWED} seed={seed}" for seed in range(4)),
        "grid=[0.1,1] rtol=0.03 L=2000",
        "learner=knn grid=[1,4] L=30",
    ],
)
@pytest.mark.statistical
def test_a_metric_changes_no_other_term(words):
    result = simlab.run(*words.split(), metrics=[one], n_jobs=1)
    assert_same_apart_from("one", result, simlab.run(*words.split()))


def test_a_metric_that_fails_loses_only_its_own_values():
    result, plain = (
        simlab.run(grid=[0.1, 1], L=100, n_jobs=1, metrics=m) for m in ([sometimes], None)
    )
    first = result.datasets.groupby("dataset")["t"].first()
    assert 0 < (first > 0).sum() < 20
    assert warned(result, "The metric sometimes failed on")
    assert (term(result, "sometimes") < 0).all()
    assert not term(result, "sometimes", "reliable").any()
    assert result.info["failed"] is None
    assert_same_apart_from("sometimes", result, plain)


def test_a_metric_that_always_fails_is_an_error():
    def broken(fit):
        return fit.slope

    with pytest.raises(simlab.RunError, match=r"broken failed on every fit \(AttributeError"):
        simlab.run(grid=1, L=4, metrics=[broken], n_jobs=1)


@pytest.mark.parametrize("words", [SKEWED, "grid=[0.1,1] rtol=0.02 L=5000", "learner=tuned L=40"])
def test_a_guess_of_the_cost_moves_nothing(monkeypatch, words):
    plain = simlab.run(*words.split())
    slow = classmethod(lambda cls, *_: cls(3 * 10**6, 7, 37, vectorized=False))
    monkeypatch.setattr(Workload, "of_datasets", slow)
    assert_same_apart_from("", simlab.run(*words.split(), n_jobs=1), plain)


def test_leaving_out_the_fit_to_all_rows_moves_nothing(monkeypatch):
    plain = decompose("tree", *table(200), N=10, grid=2, L=30)
    monkeypatch.setattr("simlab.tables.full_size._DEAR_FLOPS", -1)
    result = decompose("tree", *table(200), N=10, grid=2, L=30)
    assert "all_rows_loss" not in result.info["terms"]
    terms = set(result.info["terms"])
    kept = plain.decomposition[plain.decomposition["term"].isin(terms)]
    assert kept.reset_index(drop=True).equals(result.decomposition)


def test_a_learners_terms_on_a_table_against_a_plain_loop():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(120, 6)))
    t = x[0] + 0.5 * x[1] + rng.normal(size=120)

    def nonzeros_of_sklearn(fit):
        return np.count_nonzero(
            Lasso(fit.value / 2 / len(fit.t), tol=1e-10).fit(fit.x, fit.t).coef_
        )

    def trace(fit):
        centred = fit.x - fit.x.mean(axis=0)
        gram = centred.T @ centred
        return 1 + np.trace(np.linalg.solve(gram + fit.value * np.eye(6), gram))

    lasso = decompose("lasso", x, t, grid=[5, 30], L=10, metrics=[nonzeros_of_sklearn])
    assert_allclose(term(lasso, "nonzeros"), term(lasso, "nonzeros_of_sklearn"))
    ridge = decompose("ridge", x, t, grid=[5, 30], L=10, metrics=[trace])
    assert_allclose(term(ridge, "degrees_of_freedom"), term(ridge, "trace"))

    def spread(fit):
        return np.var(
            [tree.predict(x[:30].to_numpy()) for tree in fit.estimator.estimators_], axis=0
        ).mean()

    given = {"X_test": x[:30], "y_test": t[:30], "metrics": [spread]}
    bag = decompose(BaggingRegressor(n_estimators=4), x[30:], t[30:], L=6, **given)
    assert_allclose(term(bag, "diversity"), term(bag, "spread"))


def test_a_metric_that_fails_on_one_fit_of_a_round_keeps_the_others():
    def one_or_nothing(fit):
        return np.nan if fit.t[0] > np.quantile(fit.t, 0.7) else 1

    result = decompose("ridge", *table(400), N=12, L=150, grid=1, metrics=[one_or_nothing])
    assert term(result, "one_or_nothing") == pytest.approx(1)
    assert not term(result, "one_or_nothing", "reliable")
    assert any(re.search(r"failed on (2|3|4)\d% of the fits", text) for text in result.warnings)
