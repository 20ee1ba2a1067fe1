"""Forward selection and the best subset, against plain loops."""

from itertools import combinations

import numpy as np
import pytest
from helpers import engine_for, term

import simlab

LINEAR = "h=linear", "inputs=normal", "basis=linear", "noise.sd=1"


def squared_errors(features, t, columns):
    used = features[:, [0, *columns]]
    return np.sum((t - used @ np.linalg.lstsq(used, t)[0]) ** 2)


def best_errors(features, t, size):
    functions = range(1, features.shape[1])
    subsets = combinations(functions, min(size, len(functions)))
    return min(squared_errors(features, t, each) for each in subsets)


def greedy_errors(features, t, size):
    chosen = []
    for _ in range(min(size, features.shape[1] - 1)):
        others = [j for j in range(1, features.shape[1]) if j not in chosen]
        chosen.append(min(others, key=lambda j: squared_errors(features, t, [*chosen, j])))
    return squared_errors(features, t, chosen)


@pytest.mark.parametrize(
    "words",
    [
        (*LINEAR, "inputs.dim=7", "inputs.cov=0.8^abs(i-j)"),
        (*LINEAR, "inputs.dim=6", "N=5"),
        (*LINEAR, "inputs.dim=5", "basis.intercept=false"),
        ("basis=spline", "basis.M=7"),
        ("basis=polynomial", "basis.M=8", "inputs=grid"),
    ],
    ids=" ".join,
)
@pytest.mark.parametrize(
    ("learner", "slow"), [("stepwise", greedy_errors), ("best_subset", best_errors)]
)
def test_the_fit_has_the_errors_of_a_plain_search(words, learner, slow):
    experiment = engine_for(*words, learner=learner, grid="range(9)").experiment
    fits = experiment.learner.fit(experiment.problem.datasets(range(3)), experiment.task)
    data = fits.data
    found = np.sum((fits.predict(data)[0].y.values() - data.t[:, None]) ** 2, axis=2)
    for row, size in np.ndindex(3, 9):
        expected = slow(data.features[row % len(data.features)], data.t[row], size)
        assert found[row, size] == pytest.approx(expected, rel=1e-7, abs=1e-12)
    assert (fits.statistics["nonzeros"] <= np.arange(9)).all()


def test_the_best_of_twenty_functions_finds_a_pair_that_forward_selection_misses():
    def masked(rng, n):
        x = rng.normal(size=(n, 20))
        x[:, 19] = x[:, 3] + 0.1 * x[:, 19]
        t = 10 * (x[:, 19] - x[:, 3])
        x[:, 0] = t + 0.5 * x[:, 0]
        return x, t

    keys = {"data": masked, "N": 60, "grid": 2, "L": 2, "nodes": 64, "n_jobs": 1}
    assert term(simlab.run(learner="best_subset", **keys), "train_error") < 1e-20
    assert term(simlab.run(learner="stepwise", **keys), "train_error") > 0.05


def test_too_many_functions_and_broken_sizes_are_refused(refused):
    assert "Set basis.M=21 or less, or use learner=stepwise" in refused(
        "run", "learner=best_subset"
    )
    assert "whole numbers" in refused("run", "learner=stepwise", "grid=1.5")
