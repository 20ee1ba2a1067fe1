"""Simulations with more than two classes, against closed forms and a plain loop."""

import numpy as np
import pytest
from helpers import assert_same_numbers, term
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

import simlab


def three(x):
    return np.column_stack([x / 2, (1 - x) / 2, np.full(len(x), 0.5)])


def sectors(x):
    angles = 2 * np.pi * np.arange(4) / 4
    return softmax(8 * (x - 0.5) @ [np.cos(angles), np.sin(angles)], axis=1)


def draw(rng, n):
    x = rng.random(n)
    t = (rng.random(n)[:, None] > three(x).cumsum(axis=1)).sum(axis=1)
    return x, np.array(["a", "b", "c"])[t], {"h": three}


# ∫(1 − max h), ∫(1 − ‖h‖²) and the mean entropy, for x uniform on [0, 1].
BAYES_LOSSES = {"zero_one": 0.5, "brier": 7 / 12, "log": np.log(2) + 0.25}


@pytest.mark.parametrize("loss", BAYES_LOSSES)
def test_the_noise_is_the_bayes_loss(loss):
    shared = {"loss": loss, "learner": DummyClassifier(), "N": 60, "L": 8}
    assert term(simlab.run(h=three, **shared), "noise") == pytest.approx(BAYES_LOSSES[loss], 1e-5)
    generated = simlab.run(data=draw, **shared)
    assert (
        abs(term(generated, "noise") - BAYES_LOSSES[loss])
        <= 3 * term(generated, "noise", "se") + 1e-12
    )


def test_the_shares_of_the_classes_have_the_variance_of_a_multinomial():
    result = simlab.run(h=three, loss="brier", learner=DummyClassifier(), N=10, L=400)
    variance = (1 - 2 / 16 - 1 / 4) / 10
    assert abs(term(result, "variance") - variance) < 3 * term(result, "variance", "se")
    # The mean fit is the best constant, so the error of bias² is that of ‖ȳ − E ȳ‖².
    assert abs(term(result, "bias2") - 2 / 48) < 3 * np.sqrt(2) * variance / 400


def test_the_error_rate_is_that_of_a_plain_loop():
    keys = {"inputs": {"dim": 2}, "loss": "zero_one", "learner": "knn", "grid": 3, "L": 20}
    result = simlab.run(h=sectors, **keys)
    x, errors = np.random.default_rng(0).random((20_000, 2)), []
    for _, data in result.datasets.groupby("dataset"):
        model = KNeighborsClassifier(3).fit(data[["x1", "x2"]].to_numpy(), data["t"])
        errors.append(1 - sectors(x)[np.arange(len(x)), model.predict(x)].mean())
    assert term(result, "expected_loss") == pytest.approx(np.mean(errors), abs=0.005)
    assert term(result, "noise") == pytest.approx(1 - sectors(x).max(axis=1).mean(), abs=0.005)


def test_two_columns_are_the_same_as_the_probability_of_class_1():
    keys = {"loss": "brier", "learner": "tree", "grid": 2, "L": 10}
    one, two = (simlab.run(h=h, **keys) for h in (lambda x: x, lambda x: np.stack([1 - x, x], 1)))
    assert_same_numbers(one, two, rtol=1e-9)


def test_the_map_draws_every_class_and_the_bayes_boundary():
    keys = {"inputs": {"dim": 2}, "loss": "zero_one", "learner": "tree", "grid": 3, "L": 4}
    figure = simlab.plots.map(simlab.run(h=sectors, N=80, **keys))
    panel = figure.axes[0]
    assert sum(len(line.get_xdata()) for line in panel.lines) == 80
    assert len(panel.lines) == 4
    # The last three contours are those of h, whose classes meet on the diagonals.
    x, y = np.vstack([each.get_paths()[0].vertices for each in panel.collections[-3:]]).T - 0.5
    assert np.abs(np.abs(x) - np.abs(y)).max() < 0.02
    assert len({(a > 0, b > 0) for a, b in zip(x, y, strict=True)}) == 4


def test_columns_that_are_no_probabilities_are_refused():
    with pytest.raises(simlab.InputError, match="not probabilities that sum to 1"):
        simlab.run(h=lambda x: 2 * three(x), loss="log", learner="tree")


def test_columns_in_another_order_than_the_labels_are_refused():
    def unsorted(rng, n):
        x, t, truth = draw(rng, n)
        return x, np.where(t == "a", "z", t), truth

    with pytest.raises(simlab.InputError, match="sorted order of the labels: b, c and z"):
        simlab.run(data=unsorted, loss="brier", learner="tree")


def test_a_huge_dataset_is_refused_before_any_is_drawn():
    with pytest.raises(simlab.InputError, match=r"^N: "):
        simlab.run(h=three, loss="log", learner="tree", N=10**11)
