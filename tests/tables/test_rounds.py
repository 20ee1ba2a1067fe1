import numpy as np
import pytest
from helpers import (
    assert_same_terms,
    decompose,
    table,
    term,
)
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import simlab


@pytest.mark.exhaustive
def test_the_variance_is_that_of_fresh_data():
    """The hardest case of benchmarks/calibration.py: fits that shared rows would show half."""
    model = KNeighborsRegressor(1)
    truth = term(simlab.run(learner=model, N=60, L=500, n_jobs=1), "variance")[0]
    results = [decompose(model, *table(160, seed), L=20) for seed in range(50)]
    assert {result.info["table"]["N"] for result in results} == {60}
    found = np.array([term(result, "variance")[0] for result in results])
    assert found.mean() == pytest.approx(truth, rel=0.1)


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


def test_our_ridge_equals_sklearns_along_a_grid():
    X, y = np.random.default_rng(0).normal(size=(90, 4)), table(90)[1]
    ours, theirs = (
        decompose(*given[:1], X, y, grid=[0.1, 30], L=8, param=given[1])
        for given in (("ridge", None), (Ridge(), "alpha"))
    )
    assert_same_terms(ours, theirs, rtol=1e-8)
    assert simlab.compare(ours, theirs)["paired"].all()


def test_rtol_counts_the_error_from_the_test_rows():
    result = decompose("ridge", *table(200), grid=1, L=400, rtol=0.02)
    share = term(result, "expected_loss", "se")[0] / term(result, "expected_loss")[0]
    assert result.info["rtol"] == {
        "reached": False,
        "relative_error": pytest.approx(share),
        "datasets_needed": None,
    }
    assert "it needs more test rows" in result.warnings[-1]
