import numpy as np
import pytest
from helpers import (
    assert_adds_up,
    assert_within_errors,
    term,
)
from scipy.stats import binom
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

import simlab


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


@pytest.mark.statistical
def test_the_share_of_a_class_has_a_binomial_variance():
    result = simlab.run("h=0.3", learner=DummyClassifier(), loss="brier", L=500, n_jobs=1)
    assert_within_errors(result, "variance", 0.3 * 0.7 / 25)
    assert_within_errors(result, "bias2", 0)


@pytest.mark.statistical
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
