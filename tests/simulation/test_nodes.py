"""The error that the nodes of an integral make."""

import tracemalloc

import numpy as np
import pytest
from helpers import assert_within_errors, engine_for, term, warned

import simlab

LINEAR = ("basis=linear", "learner=least_squares")


def assert_holds(result, name, truth):
    assert term(result, name, "reliable")[0]
    assert term(result, name, "ci_low")[0] <= truth <= term(result, name, "ci_high")[0]


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("words", "structural"),
    [
        ("inputs=normal inputs.dim=10 h=x9^2*x10 N=1000", 2),
        ("inputs.dim=20 h=x1+x2+x3+x4+x5+x6+x7+x8+x9+x10>5 noise.sd=0 N=80", 0.08921756),
    ],
)
def test_known_answers_in_many_dimensions(words, structural):
    result = simlab.run(*words.split(), *LINEAR, L=300)
    assert_within_errors(result, "structural_error", structural)
    assert 0 < term(result, "structural_error", "se")[0] < 0.01 * structural
    assert term(result, "bias2", "ci_high")[0] > structural
    assert "structural_error" not in result.info["exact_terms"]


@pytest.mark.parametrize(
    "words",
    [
        "basis=linear grid=[0.1,10]",
        "basis=linear grid=[0.1,10] engine=integrated",
        "basis=linear learner=bayes grid=1",
        "basis=linear learner=tuned grid=[0.1,1,10]",
        "basis=random_relu basis.M=6 basis.redraw=true grid=0.1",
        "learner=knn grid=3 loss=log",
        "learner=sklearn.linear_model.LogisticRegression loss=log",
    ],
)
def test_the_deviations_are_those_of_each_set_of_nodes_alone(words, monkeypatch):
    """The same datasets on one Sobol set at a time are the plain, slow way to the same error."""
    from simlab.simulation.integration import sobol

    words = (*words.split(), "inputs.dim=3", "h=sigmoid(9*x1*x2-3*x3)", "noise.sd=0.1+x1", "N=20")
    nodes = sobol.nodes

    def terms(pick):
        monkeypatch.setattr(sobol, "nodes", lambda *given: pick(nodes(*given)))
        engine = engine_for(*words, nodes=256)
        return engine.estimates(engine.accumulate(range(4)))

    whole = terms(lambda x: x)
    alone = [terms(lambda x, i=i: np.tile(x[i::16], (16, 1))) for i in range(0, 16, 5)]
    # These choose their weights or their λ on the nodes, and so are not linear in them.
    for name in whole.keys() - {
        "structural_error",
        "estimation_error",
        "best_fixed_loss",
        "tuning_cost",
    }:
        expected = np.array([each[name].value - whole[name].value for each in alone]) / np.sqrt(240)
        found = whole[name].deviations.get("nodes", np.zeros((16, 1)))[::5]
        assert found + 0 * expected == pytest.approx(expected, rel=1e-6, abs=1e-12), name


def test_the_summary_says_when_the_nodes_are_the_main_error():
    words = ("inputs.dim=10", "h=friedman1", "N=200", "L=200", *LINEAR)
    assert "raise nodes above 1,024" in str(simlab.run(*words, nodes=1024))
    assert "raise nodes" not in str(simlab.run(*words))


def test_an_integral_that_a_few_nodes_hold_is_flagged():
    words = ("inputs=normal", "inputs.dim=4", "h=exp(x1+x2)", "nodes=256", "L=30", *LINEAR)
    result = simlab.run(*words)
    assert not term(result, "structural_error", "reliable")[0]
    assert warned(result, "Raise nodes above 256")


@pytest.mark.statistical
def test_redrawn_features_raise_no_false_alarm():
    words = "inputs=normal inputs.dim=10 h=x1 N=40 basis=random_relu basis.M=20 basis.redraw=true"
    result = simlab.run(*words.split(), "grid=0.01", "engine=integrated", L=100)
    assert not warned(result, "quadrature")
    assert "the inputs and the random features" in str(result)
    (panel,) = simlab.plots.tradeoff(result, terms=["variance_inputs"]).axes
    assert "random features" in panel.get_yticklabels()[0].get_text()


def test_one_fit_is_not_exact_if_its_nodes_are_not():
    """1-NN on a grid of spacing s has the bias² s²/12 for a line."""
    words = ("learner=knn", "grid=1", "h=x", "inputs=grid", "N=24", "engine=integrated")
    result = simlab.run(*words, nodes=512)
    assert_holds(result, "bias2", 1 / 23**2 / 12)
    assert term(result, "bias2", "se")[0] > 0
    assert "exact from one fit" not in str(result)
    assert "exact from one fit" in str(simlab.run("inputs=grid", "engine=integrated", "grid=1"))


def test_only_what_needs_no_draws_is_called_exact():
    lines = str(simlab.run("-v", *LINEAR, L=30)).splitlines()
    exact = [line.split()[0] for line in lines if line.endswith("exact")]
    assert exact == ["noise", "structural_error"]


@pytest.mark.statistical
def test_undecided_votes_are_in_the_interval():
    """By symmetry the commonest prediction is always right, but 200 fits do not show it."""
    result = simlab.run(
        "inputs.dim=20", "h=x1>0.5", "loss=zero_one", "N=80", "learner=knn", grid=1, L=200
    )
    assert term(result, "bias")[0] > 0.01
    assert_holds(result, "bias", 0)


def test_a_vote_on_one_input_is_not_exact():
    result = simlab.run(
        "loss=zero_one", "h=sigmoid(4*sin(2*pi*x))", "learner=knn", grid=15, N=50, L=50
    )
    assert term(result, "bias", "ci_high")[0] > term(result, "bias")[0]


def test_values_whose_errors_would_underflow_are_refused(refused):
    assert "at least 1e-60" in refused("run", "h=1e-100*sin(6*x)", "noise.sd=1e-101")
    with pytest.raises(simlab.InputError, match="at least 1e-60"):
        simlab.decompose("ridge", np.arange(40.0), 1e-100 * np.arange(40))


def test_a_wide_basis_on_many_nodes_takes_little_memory():
    words = ("inputs.dim=4", "h=x1*x2", "basis=random_relu", "basis.M=150", "engine=integrated")
    tracemalloc.start()
    simlab.run(*words, grid=1e-4, L=4, nodes=4096, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
