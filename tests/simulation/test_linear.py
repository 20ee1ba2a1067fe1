"""The linear model, its covariance, and its closed forms."""

from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_numbers, assert_within_errors, datasets, engine_for, term
from numpy.testing import assert_allclose

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

LINEAR = ("h=linear", "inputs=normal", "basis=linear", "noise.sd=1", "n_jobs=1")
PLAIN = (*LINEAR, "basis.intercept=false", "learner=least_squares")
AR = "inputs.cov=0.5^abs(i-j)"


def ar(dim, rho=0.5):
    return rho ** np.abs(np.subtract.outer(range(dim), range(dim)))


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated", "crossed"])
def test_least_squares_with_few_inputs(engine):
    result = simlab.run(*PLAIN, AR, "inputs.dim=5", "h.w=1/j", N=30, L=2000, engine=engine)
    for name in ("bias2", "weight_bias2"):
        assert_within_errors(result, name, 0)
    assert_within_errors(result, "variance", 5 / 24)
    assert_within_errors(result, "weight_variance", np.trace(np.linalg.inv(ar(5))) / 24)
    assert (result.fitted_weights.query("j == 0")["weight"] == 0).all()


def test_under_another_covariance():
    result = simlab.run(*PLAIN, AR, "inputs.dim=5", "test.cov=(i==j)*i", N=30, engine="integrated")
    assert_within_errors(result, "variance", np.linalg.inv(ar(5)).diagonal() @ range(1, 6) / 24)
    assert_within_errors(result, "test_error", term(result, "expected_loss"))


@pytest.mark.parametrize("engine", ["integrated", "crossed"])
def test_least_squares_with_many_inputs(engine):
    result = simlab.run(*PLAIN, "inputs.dim=40", "h.norm=2", N=10, L=2000, engine=engine)
    assert_within_errors(result, "bias2", 4 * 0.75**2)
    assert_within_errors(result, "weight_bias2", 4 * 0.75**2)
    assert_within_errors(result, "bias2_given_inputs", 4 * 0.75)
    assert_within_errors(result, "variance_given_inputs", 10 / 29)


def test_the_large_n_limit_of_ridge():
    words = (*LINEAR, AR, "inputs.dim=200", "h.w=1/j", "basis.intercept=false", "grid=[0,10,100]")
    result = simlab.run(*words, N=100, L=100, engine="integrated")
    assert_allclose(term(result, "bias2_theory"), [0.239281, 0.329278, 0.850734], atol=1e-6)
    assert_allclose(term(result, "variance_theory"), [1.557716, 1.119835, 0.444287], atol=1e-6)
    assert_within_errors(result, "variance", term(result, "variance_theory"), 0.01)
    assert not {"bias2_theory", "variance_theory"} & set(result.info["exact_terms"])


@pytest.mark.system
def test_the_theory_is_infinite_at_the_threshold(cli):
    assert cli("run", *PLAIN, "inputs.dim=10", "N=10", "L=30", "out=run", "-v").status == 0
    result = simlab.load("run")
    assert term(result, "variance_theory") == np.inf
    assert not term(result, "variance", "reliable").any()


@pytest.mark.parametrize(
    "word",
    [
        "test.mean=1",
        "noise.sd=1+x1^2",
        "basis.M=3",
        "inputs=uniform",
        "inputs.cov=0.5^abs(i-j)/(i*j)^12",
    ],
)
def test_no_theory_where_it_does_not_hold(word):
    others = [each for each in LINEAR if each.split("=")[0] != word.split("=")[0]]
    assert len(term(simlab.run(*others, word, "inputs.dim=4", L=4, grid=1), "bias2_theory")) == 0


@pytest.mark.parametrize(
    "words",
    [
        f"inputs=normal {AR} inputs.mean=2 inputs.sd=3",
        "inputs.low=1 inputs.high=3 basis.intercept=false",
        "inputs=normal inputs.cov=1+0*i basis.M=3",
        f"inputs=normal {AR} test.mean=1 test.cov=i==j learner.penalize_intercept=true",
        "noise.sd=0.1+x1^2 learner=lasso basis.intercept=false",
    ],
)
def test_the_exact_integrals_agree_with_nodes(words):
    words = (*words.split(), "inputs.dim=3", "basis=linear", "grid=[1,30]", "L=30", "n_jobs=1")
    exact, by_nodes = (
        simlab.run(*words, h={"kind": "linear", "w": [1, -2, 3]}),
        simlab.run(*words, h="x1 - 2*x2 + 3*x3", nodes=2**16),
    )
    for name in {"bias2", "variance", "noise", "structural_error"} & set(by_nodes.info["terms"]):
        assert_allclose(term(exact, name), term(by_nodes, name), rtol=3e-3, atol=1e-9)
    assert exact.info["main_error"]["source"] == "draws"


def test_correlated_points_have_their_covariance():
    engine = engine_for("inputs=normal", AR, "inputs.dim=3", "inputs.sd=2", "h=x1", N=400)
    x = datasets(engine, range(100)).x.reshape(-1, 3)
    assert_allclose(np.cov(x.T), 4 * ar(3), atol=4 * 4 * np.sqrt(2 / len(x)))


@pytest.mark.parametrize(
    ("words", "variance"),
    [
        (f"h=linear inputs=normal inputs.dim=2 {AR}", 3),
        ("", 0.5),
        ("h=sum(x^2) inputs=normal inputs.dim=3 test.sd=5", 6),
        ("h=norm(x-1)^2 inputs.dim=2", 8 / 45),
    ],
)
def test_the_signal_to_noise_ratio(words, variance):
    result = simlab.run(*words.split(), "noise.snr=4", L=2, grid=1)
    assert term(result, "noise") == pytest.approx(variance / 4, rel=3e-3)


@pytest.mark.parametrize(
    "content",
    [
        b"1,0.5\n0.5,1\n",
        b"\xef\xbb\xbf1;0,5\r\n0,5;1\r\n\r\n",
        "1\t.5\n.5\t1".encode("utf-16"),
        b" 1  0.5\n0.5 1",
        "1e−0,0.5\n0.5,1".encode(),
    ],
)
def test_a_covariance_from_a_file(content):
    Path("cov.csv").write_bytes(content)
    words = (*LINEAR, "inputs.dim=2", "L=10", "grid=1")
    assert_same_numbers(simlab.run(*words, "inputs.cov=cov.csv"), simlab.run(*words, AR))


def test_a_changed_covariance_file_is_noticed_and_a_lost_one_is_not_needed(cli):
    Path("cov.csv").write_text("1,0.5\n0.5,1")
    simlab.run(*LINEAR, "inputs.dim=2", "inputs.cov=cov.csv", L=10, out="run", figures=False)
    Path("cov.csv").write_text("1,0.1\n0.1,1")
    assert "inputs.cov has changed" in cli("resume", "run", "--keep").err
    simlab.run("run/config.yaml", out="other", figures=False)
    Path("cov.csv").unlink()
    assert "different covariance files" in cli("compare", "run", "other").err


@pytest.mark.parametrize("basis", ["polynomial", "spline", "random_fourier"])
def test_without_an_intercept_is_a_fit_without_that_column(basis):
    from sklearn.linear_model import Ridge

    words = (f"basis={basis}", "basis.M=6", "basis.intercept=false", "grid=0.1")
    engine = engine_for(*words)
    data = datasets(engine, range(1))
    fit = Ridge(0.1, fit_intercept=False).fit(engine.experiment.design(data.x[0])[:, 1:], data.t[0])
    found = simlab.run(*words, L=2).fitted_weights.query("dataset == 0")["weight"]
    assert_allclose(found, [0, *fit.coef_], atol=1e-9)


def test_the_lasso_counts_its_weights():
    result = simlab.run(
        *LINEAR, "inputs.dim=6", "h.w=9*(j<=2)", learner="lasso", grid=[1e-4, 100, 1e6], N=80, L=20
    )
    assert_allclose(term(result, "nonzeros"), [6, 2, 0])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("inputs.cov=0.5^(i-j)", "inputs.cov: is not symmetric"),
        ("inputs.cov=(i==j)-0.6*(i!=j)", "inputs.cov: is not positive semi-definite"),
        ("test.cov=1/(i-j)", "test.cov: must be finite"),
        ("inputs.cov=[[1e9,0,0],[0,1,2],[0,2,1]]", "not positive semi-definite"),
        ("inputs.cov=[[1e9,0,0],[0,1,0],[0,0.9,1]]", "not symmetric"),
        ("inputs.cov=0.5", "would make all inputs equal"),
        ("inputs.cov=[[1,0],[0,1]]", "Set inputs.dim=2"),
        ("inputs.cov=gone.csv", "cannot be read"),
        ("inputs.cov=named.csv", "no header"),
        ("h.w=[1,2]", "h.w: has 2 weights, but inputs.dim is 3"),
        ("h.w=1/(j-1)", "not finite"),
        ("h.w=0 noise.snr=2", "h is constant"),
        ("noise.sd=1 noise.snr=2", "Keep one"),
        ("basis.intercept=maybe", "true or false"),
    ],
)
def test_bad_problems_are_refused(refused, words, message):
    Path("named.csv").write_text("a,b,c\n1,0,0\n0,1,0\n0,0,1")
    assert message in refused("run", *LINEAR[:3], "inputs.dim=3", *words.split())
    assert not Path("outputs").exists()


@pytest.mark.parametrize("cov", ["0.5^abs(i-j)", "(i==j)/i^4", "1+0*i"])
@pytest.mark.parametrize("intercept", [True, False])
def test_wide_fits_agree_with_the_pseudoinverse(cov, intercept):
    words = (*LINEAR, "inputs.dim=150", f"inputs.cov={cov}", "N=70", "grid=[0,1]")
    words += (f"basis.intercept={intercept}",)
    data = datasets(engine_for(*words), range(1))
    x, t = (each[0] - intercept * each[0].mean(axis=0) for each in (data.x, data.t))
    found = simlab.run(*words, L=2).fitted_weights.query("dataset == 0 and j > 0")["weight"]
    expected = [np.linalg.pinv(x, 1e-12) @ t, np.linalg.solve(x.T @ x + np.eye(150), x.T @ t)]
    assert_allclose(found, np.ravel(expected), atol=1e-9 * np.abs(expected).max())
