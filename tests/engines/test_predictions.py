import numpy as np
import pytest
from helpers import (
    assert_adds_up,
    term,
)
from mlxtend.evaluate import bias_variance_decomp
from numpy.testing import assert_allclose
from sklearn import metrics

import simlab

LOSSES = ["squared", "zero_one", "log", "brier"]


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
@pytest.mark.statistical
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


@pytest.mark.system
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
