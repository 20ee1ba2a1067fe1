"""Tests under another p(x), and at points."""

import numpy as np
import pytest
from helpers import assert_within_errors, term
from numpy.testing import assert_allclose

import simlab

LINE = ("basis=linear", "learner=least_squares", "inputs=grid", "engine=integrated")


@pytest.mark.parametrize("h", ["x", "linear"])
def test_a_line_beyond_its_data(h):
    result = simlab.run(*LINE, "test.low=1", "test.high=2", h=h)
    assert_allclose([term(result, "bias2"), term(result, "variance")], [[0], [0.0468]], atol=1e-12)
    assert_allclose(result.weights["sd"], [0.11648704, 0.19969207], rtol=1e-7)
    assert result.pointwise["x"].agg(["min", "max"]).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("at", "points"), [("2", [2]), ("[0,2]", [0, 2]), ("linspace(0,1,3)", [0, 0.5, 1])]
)
def test_at_points(at, points):
    x = np.linspace(0, 1, 25)
    variance = 0.09 * (1 / 25 + (np.array(points) - 0.5) ** 2 / (25 * x.var()))
    assert_allclose(term(simlab.run(*LINE, f"test.at={at}"), "variance"), variance.mean())


@pytest.mark.statistical
def test_the_structural_error_takes_its_fit_from_the_training_inputs():
    # The best line for x² on [0, 1] is x − 1/6.
    result = simlab.run(*LINE, "h=x^2", "test.at=2")
    assert_allclose(term(result, "structural_error"), (4 - 2 + 1 / 6) ** 2)
    redrawn = ("basis=random_fourier", "basis.redraw=true", "basis.s=0.5", "grid=1e-6", "h=x")
    near, far = (
        term(simlab.run(*redrawn, f"test.at={at}", L=10), "structural_error") for at in (0.5, 3)
    )
    assert far > 1000 * near


@pytest.mark.statistical
def test_its_error_covers_the_training_nodes():
    words = ("h=x1^2*x2", "inputs=normal", "inputs.dim=4", "test.at=1", *LINE[:2], "nodes=1024")
    runs = [simlab.run(*words, L=2, seed=seed) for seed in range(60)]
    # The best plane is x2, which is right at this point.
    assert np.mean([term(run, "structural_error", "ci_low") == 0 for run in runs]) > 0.85
    assert not any("structural_error" in run.info["exact_terms"] for run in runs)


@pytest.mark.parametrize(("dim", "bias2", "variance"), [(5, 0.327, 0.026), (10, 0.987, 0.0002)])
@pytest.mark.statistical
@pytest.mark.repeated
def test_the_curse_of_dimensionality(dim, bias2, variance):
    result = simlab.run("curse", "~inputs.dim", f"inputs.dim={dim}", n_jobs=1, L=200)
    assert_within_errors(result, "bias2", bias2, 0.001)
    assert_within_errors(result, "variance", variance, 0.0001)


@pytest.mark.parametrize(
    "words",
    [
        "test=normal test.mean=1 test.sd=0.2 grid=1",
        "inputs.dim=2 h=x1*x2 test.at=[[0,0],[1,2]] learner=tree grid=3",
        "inputs.dim=2 h=x1*x2 inputs=normal test=uniform test.low=0 grid=1 engine=crossed",
        "h=sigmoid(4*x) loss=brier test.low=0.8 test.high=2 learner=knn grid=5",
        "h=sigmoid(4*x) loss=zero_one test.at=-1 learner=knn grid=5",
    ],
)
@pytest.mark.system
@pytest.mark.repeated
def test_fresh_test_points_agree_with_the_integrals(cli, words):
    assert cli("run", *words.split(), "L=200", "n_jobs=1", "out=run", "figures=false").status == 0
    assert cli("plot", "run", "--only", "fits").status == 0
    result = simlab.load("run")
    loss, error = term(result, "expected_loss"), term(result, "expected_loss", "se")
    assert_within_errors(result, "test_error", loss, error)
    plain = simlab.run(*(word for word in words.split() if "test" not in word), L=40, n_jobs=1)
    assert abs(term(plain, "expected_loss") - loss) > 4 * error


def test_a_comparison_says_that_runs_were_tested_differently():
    runs = [simlab.run(*words, L=30, grid=1) for words in ([], ["test.high=0.5"])]
    with pytest.warns(simlab.SimlabWarning, match="different test points"):
        simlab.compare(*runs)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("inputs=normal test.low=1", "Set test=uniform"),
        ("test.cov=i==j", "Set test=normal"),
        ("test.low=2", "test.low: 2 and test.high = 1"),
        ("test.at=0 test.low=0", "Keep one"),
        ("test.at=[1,2,3] inputs.dim=2 h=x1", "a point has 2 coordinates"),
        ("test=gaussian", "there is no option gaussian"),
        ("h=log(1+x) test.low=-2", "h: is not finite"),
    ],
)
def test_bad_tests_are_refused(refused, words, message):
    assert message in refused("run", *words.split())
