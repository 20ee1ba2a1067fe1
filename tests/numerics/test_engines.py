"""The fast engines against a plain loop, and what must not change their numbers."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import PANELS, assert_same_numbers, assert_within_errors, engine_for, term
from numpy.testing import assert_allclose

import simlab
from simlab.config import catalog


def ridge_weights(design, t, penalty, free):
    root = np.sqrt(penalty) * np.eye(design.shape[1])[free:]
    return np.linalg.lstsq(np.vstack([design, root]), np.r_[t, np.zeros(len(root))])[0]


@pytest.mark.parametrize("free", [True, False])
@pytest.mark.parametrize(
    "shape", [("N=40", "basis.M=6"), ("N=8", "basis.M=30")], ids=["tall", "wide"]
)
def test_every_term_against_a_plain_loop(shape, free):
    words = (*shape, "noise.sd=0.1+x/3", "grid=[0.01,1]", f"learner.penalize_intercept={not free}")
    L, engine = 137, engine_for(*words)
    result, data = simlab.run(*words, L=L), engine.problem.training(range(L))
    x = (np.arange(10_000)[:, None] + 0.5) / 10_000
    basis, h = engine.design(x), np.sin(2 * np.pi * x[:, 0])
    for k, penalty in enumerate(engine.grid):
        w = np.array(
            [
                ridge_weights(engine.design(xs), t, penalty, free)
                for xs, t in zip(data.x, data.t, strict=True)
            ]
        )
        y = w @ basis.T
        limit = basis @ ridge_weights(basis, h, penalty * len(x) / data.t.shape[1], free)
        plugin, losses = np.mean((y.mean(0) - h) ** 2), ((y - h) ** 2).mean(1)
        expected = {
            "bias2_plugin": plugin,
            "variance_plugin": y.var(0).mean(),
            "variance": y.var(0, ddof=1).mean(),
            "bias2": plugin - y.var(0, ddof=1).mean() / L,
            "noise": np.mean((0.1 + x / 3) ** 2),
            "excess_loss": losses.mean(),
            "structural_error": np.mean((limit - h) ** 2),
            "train_error": np.mean(
                (np.einsum("lnm,lm->ln", engine.design(data.x), w) - data.t) ** 2
            ),
        }
        for name, value in expected.items():
            assert term(result, name)[k] == pytest.approx(value, rel=1e-5, abs=1e-11), name
        assert_allclose(result.losses.query("value == @penalty")["loss"], losses, rtol=1e-5)
        shown = w @ engine.design(engine.problem.shown).T
        pointwise = result.pointwise.query("value == @penalty and term == 'variance'")
        assert_allclose(pointwise["estimate"], shown.var(0, ddof=1), rtol=1e-8)
        assert_allclose(result.fits.query("value == @penalty")["y"], shown[:20].ravel(), atol=1e-9)


@pytest.mark.parametrize("penalised", [True, False])
@pytest.mark.parametrize(
    "words",
    [
        ("basis.M=40", "N=8", "inputs=stratified"),
        ("basis=wavelet", "N=10"),
        ("basis=spline", "N=60"),
    ],
    ids=["wide", "empty cells", "collinear"],
)
def test_least_squares_is_the_minimum_norm_limit_of_ridge(words, penalised):
    words = (*words, f"learner.penalize_intercept={penalised}", "L=30")
    engine = engine_for(*words)
    data, shown = engine.problem.training(range(20)), engine.design(engine.problem.shown)
    expected = []
    for design, t in zip(engine.design(data.x), data.t, strict=True):
        mean, level = (0, 0) if penalised else (design.mean(0), t.mean())
        weights = np.linalg.pinv(design - mean, rcond=1e-13) @ (t - level)
        expected.append((shown - mean) @ weights + level)
    for learner in ("learner=least_squares", "grid=0"):
        assert_allclose(
            simlab.run(*words, learner).fits["y"], np.ravel(expected), atol=1e-7, rtol=1e-6
        )


def test_mean_scaling_is_n_times_the_penalty():
    mean, total = (
        simlab.run("learner.scaling=mean", "grid=[0.01,0.1]"),
        simlab.run("grid=[0.25,2.5]"),
    )
    assert_same_numbers(mean, total)


@pytest.mark.parametrize(
    "words", [("L=3000",), ("L=1200", "engine=integrated"), ("learner=tree", "grid=[2,4]", "L=40")]
)
def test_n_jobs_changes_no_bit(words):
    one, *others = (simlab.run(*words, n_jobs=n_jobs) for n_jobs in (1, 2))
    for other in others:
        assert one.decomposition.equals(other.decomposition)
        assert one.pointwise.equals(other.pointwise)


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
def test_a_large_offset_changes_no_term(engine):
    shifted, plain = simlab.run(h="1e8 + sin(2*pi*x)", engine=engine), simlab.run(engine=engine)
    assert_allclose(shifted.decomposition["estimate"], plain.decomposition["estimate"], rtol=1e-5)
    assert shifted.warnings == []


def test_a_dataset_depends_only_on_its_index():
    problem = engine_for("inputs=normal", "noise=student_t").problem
    whole, part = problem.training(range(100)), problem.training(range(71, 74))
    assert np.array_equal(whole.t[71:74], part.t)
    assert not np.array_equal(
        whole.t,
        engine_for("inputs=normal", "noise=student_t", seed=1).problem.training(range(100)).t,
    )


@pytest.mark.parametrize(
    "words",
    [(f"basis={name}",) for name in catalog.options("basis")]
    + [(f"noise={name}", "noise.sd=0.1+x/2") for name in catalog.options("noise")]
    + [
        ("basis=random_fourier", "basis.redraw=true", "basis.M=8", "inputs=grid"),
        ("basis=wavelet", "basis.family=db3", "basis.M=8"),
        ("learner=gradient_descent", "noise.sd=0.1+x/2"),
        ("learner=bayes", "noise.beta=5+50*x"),
        ("inputs.dim=2", "h=x1*x2"),
    ],
    ids=" ".join,
)
def test_the_engines_agree(words):
    words = (*words, "grid=[1,10]", "L=1000")
    sampled, integrated = simlab.run(*words), simlab.run(*words, engine="integrated", seed=0)
    for name in ("bias2", "variance", "train_error", "test_error"):
        assert_within_errors(sampled, name, term(integrated, name), term(integrated, name, "se"))
    parts = term(integrated, "variance_noise") + term(integrated, "variance_inputs")
    assert_allclose(parts, term(integrated, "variance"), rtol=1e-12)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_engines_agree_on_nearest_neighbours(weights):
    words = (
        "learner=knn",
        "grid=[3]",
        f"learner.params.weights={weights}",
        "noise.sd=0.1+x/2",
        "L=150",
        "n_jobs=1",
    )
    sampled, integrated = simlab.run(*words), simlab.run(*words, engine="integrated")
    for name in ("bias2", "variance", "train_error"):
        assert_within_errors(sampled, name, term(integrated, name), term(integrated, name, "se"))


@pytest.mark.parametrize("learner", ["ridge", "bayes", "gradient_descent"])
def test_integrated_noise_against_the_smoother_matrix(learner):
    """A linear fit to each unit vector gives the matrix, and the variance follows from it."""
    words = (f"learner={learner}", "inputs=grid", "N=12", "noise.sd=0.1+x", "grid=[3]")
    engine, result = engine_for(*words), simlab.run(*words, engine="integrated")
    data = replace(engine.problem.training(range(12)), t=np.eye(12))
    with np.errstate(divide="ignore"):
        fits = engine.learner.predict(engine._batch(data, engine.problem.test(range(12), 0)))
    sd2, h = data.sd[0] ** 2, data.h[0]
    pointwise = result.pointwise.query("term == 'variance'")["estimate"]
    assert_allclose(pointwise, sd2 @ fits.shown.values()[:, 0] ** 2, rtol=1e-9)
    residual = fits.train[:, 0] - np.eye(12)
    assert_allclose(
        term(result, "train_error"), np.mean((h @ residual) ** 2 + sd2 @ residual**2), rtol=1e-9
    )


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
@pytest.mark.parametrize(
    "words", ["grid=[1,10] noise.sd=0.2+x/3", "grid=1", "grid=[1,2,3,4,5] N=20"]
)
def test_pointwise_terms_integrate_to_the_terms(engine, words):
    result = simlab.run("learner=bayes", *words.split(), engine=engine)
    for (name, value), curve in result.pointwise.groupby(["term", "value"]):
        expected = result.decomposition.set_index(["term", "value"])["estimate"][name, value]
        assert np.trapezoid(curve["estimate"], curve["x"]) == pytest.approx(expected, rel=0.01)


def test_rtol_stops_at_the_precision():
    result = simlab.run(PANELS, rtol=0.01, L=100_000)
    assert 1000 < result.info["datasets"] < 10_000
    assert (term(result, "excess_loss", "se") < 0.01 * term(result, "excess_loss")).all()
    assert f"was reached after {result.info['datasets']:,}" in str(result)
    assert simlab.run(PANELS, rtol=0.01, L=100_000, n_jobs=1).decomposition.equals(
        result.decomposition
    )


def test_rtol_says_what_it_would_take():
    short = simlab.run(PANELS, rtol=0.01, L=1000)
    needed = simlab.run(PANELS, rtol=0.01, L=100_000).info["datasets"]
    assert needed / 2 < short.info["rtol"]["datasets_needed"] < needed * 2
    assert any("rtol=0.01 was not reached" in warning for warning in short.warnings)
