"""With several inputs, each fit is tested on one block of the nodes."""

import numpy as np
import pytest
from helpers import assert_same_numbers, assert_within_errors, engine_for, term
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier

import simlab
from simlab.core.inference.estimate import DRAWS
from simlab.core.points import Points
from simlab.simulation.integration import sobol

WORDS = "h=x1*x2+x3", "inputs.dim=3", "learner=knn", "grid=[1,4]", "nodes=64"


def plain_terms(errors, blocks):
    """The variance within blocks and the rest of the loss, from errors (fits, K, nodes)."""
    own = [errors[blocks == block] for block in np.unique(blocks)]
    scatter = sum(((each - each.mean(axis=0)) ** 2).mean(axis=2).sum(axis=0) for each in own)
    variance = scatter / (len(errors) - len(own))
    return {"variance": variance, "bias2": (errors**2).mean(axis=(0, 2)) - variance}


@pytest.mark.parametrize("L", [4, 11, 30, 73, 150])
def test_the_terms_and_their_jackknife_are_those_of_a_plain_loop(L):
    engine = engine_for(*WORDS)
    experiment, groups = engine.experiment, np.arange(L) % 50
    nodes, errors = experiment.nodes.x.reshape(10, 64, 3), []
    for dataset, x in enumerate(nodes[groups // 5]):
        data = experiment.problem.datasets(range(dataset, dataset + 1))
        y = experiment.learner.fit(data, experiment.task).predict(Points(x))[0].y.values()[0]
        errors.append(y - x[:, 0] * x[:, 1] - x[:, 2])
    errors = np.array(errors)
    found, expected = (
        engine.estimates(engine.accumulate(range(L))),
        plain_terms(errors, groups // 5),
    )
    without = [
        plain_terms(errors[groups != g], groups[groups != g] // 5) for g in range(min(L, 50))
    ]
    scale = np.sqrt(1 - np.bincount(groups) / L)[:, None]
    for name, value in expected.items():
        assert_allclose(found[name].value, value)
        deviations = scale * (value - [each[name] for each in without])
        assert_allclose(found[name].deviations[DRAWS], deviations, atol=1e-12)
    assert_allclose(found["bias2_plugin"].value, expected["bias2"] + expected["variance"] / L)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_brier_score_is_split_as_by_a_plain_loop(classes):
    def h(x):
        return softmax(3 * x[:, :classes], axis=1)

    engine, L = engine_for(*WORDS[1:], loss="brier", h=h), 73
    experiment, blocks = engine.experiment, np.arange(L) % 50 // 5
    errors = []
    for dataset, x in enumerate(experiment.nodes.x.reshape(10, 64, 3)[blocks]):
        data = experiment.problem.datasets(range(dataset, dataset + 1))
        models = (KNeighborsClassifier(k).fit(data.x[0], data.t[0]) for k in (1, 4))
        shares = [m.predict_proba(x) @ np.eye(classes)[m.classes_] for m in models]
        errors.append((shares - h(x)).reshape(2, -1))
    found = engine.estimates(engine.accumulate(range(L)))
    # `plain_terms` averages over the classes, and only the score of two classes does.
    factor = 1 if classes == 2 else classes
    for name, value in plain_terms(np.array(errors), blocks).items():
        assert_allclose(found[name].value, factor * value)
    assert_allclose(found["excess_loss"].value, factor * np.mean(np.square(errors), axis=(0, 2)))


@pytest.mark.parametrize("engine", ["monte_carlo", "crossed"])
def test_least_squares_has_its_known_variance_and_no_bias(engine):
    words = f"h=linear inputs=normal inputs.dim=4 noise.sd=1 N=30 engine={engine} nodes=256".split()
    result = simlab.run(*words, learner=LinearRegression(fit_intercept=False), L=400, n_jobs=1)
    assert_within_errors(result, "variance", 4 / 25)
    assert_within_errors(result, "bias2", 0)


def test_a_run_is_extended_and_paired():
    simlab.run(*WORDS, L=37, out="run")
    fresh = simlab.run(*WORDS, L=120)
    assert_same_numbers(simlab.run(*WORDS, L=120, out="run"), fresh, rtol=1e-9)
    weighted = simlab.run(*WORDS, "learner.params.algorithm=brute", L=120, n_jobs=1)
    assert simlab.compare(fresh, weighted)["diff_se"].max() < 1e-9 * term(fresh, "variance")[0]


@pytest.mark.parametrize(
    "words",
    [
        "learner=knn grid=3 engine=integrated",
        "learner=knn grid=3 engine=crossed",
        "learner=gp grid=0.5",
        "learner=knn grid=3 loss=brier",
        "learner=bagging grid=2",
        "learner=tuned learner.of=knn grid=[2,5]",
    ],
)
def test_the_deviations_are_those_of_each_set_of_nodes_alone(words, monkeypatch):
    """The same datasets on one Sobol set at a time are the plain, slow way to the same error."""
    words = *words.split(), "inputs.dim=3", "h=sin(9*x1*x2-3*x3)^2", "N=20"
    nodes = sobol.nodes

    def terms(pick):
        monkeypatch.setattr(sobol, "nodes", lambda *given: pick(nodes(*given)))
        engine = engine_for(*words, nodes=64)
        return engine.estimates(engine.accumulate(range(4)))

    whole = terms(lambda x: x)
    alone = [terms(lambda x, i=i: x[i::20].repeat(20, axis=0)) for i in range(2)]
    # The best fixed value is chosen on the nodes, so these two are not linear in them.
    not_linear = {"best_fixed_loss", "tuning_cost"}
    # The noise of classes varies with x, and is taken on all the blocks, even the unused ones.
    on_all_blocks = {"noise", "expected_loss"} if "loss=brier" in words else set()
    for name in whole.keys() - not_linear - on_all_blocks:
        expected = np.std([each[name].value for each in alone], axis=0, ddof=1) / np.sqrt(2)
        assert whole[name].errors.get("nodes", 0 * expected) == pytest.approx(expected, abs=1e-12)
