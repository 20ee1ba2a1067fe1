"""The stored datasets and weights, and the coverage of a credible band."""

import numpy as np
import pytest
from helpers import ROOT, assert_within_errors, datasets, engine_for, term, warned
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, Ridge

import simlab

CUBIC = ("basis=polynomial", "degree=3", "grid=[0.01,1]")


def powers(x):
    return np.asarray(x)[:, None] ** np.arange(1, 4)


@pytest.mark.parametrize(
    ("words", "model"),
    [
        ("", Ridge),
        ("engine=integrated", Ridge),
        ("engine=integrated inputs=grid", Ridge),
        ("replay=7", Ridge),
        ("learner=lasso", lambda value: Lasso(value / 50, tol=1e-12, max_iter=10**6)),
    ],
)
def test_stored_weights_equal_a_fit_to_the_stored_dataset(words, model):
    simlab.run(*CUBIC, *words.split(), L=22, n_jobs=1, out="run", figures=False)
    result = simlab.load("run")
    assert set(result.datasets["dataset"]) == set(result.fits["dataset"])
    points = result.datasets.groupby("dataset")
    for (value, dataset), rows in result.fitted_weights.groupby(["value", "dataset"]):
        own = points.get_group(dataset)
        fit = model(value).fit(powers(own["x"]), own["t"])
        assert_allclose(
            rows["weight"], [fit.intercept_, *fit.coef_], atol=1e-8 if model is Ridge else 1e-4
        )


def test_the_mean_the_spread_and_the_norm_are_over_all_datasets():
    result, data = simlab.run(*CUBIC, L=120), datasets(engine_for(*CUBIC), range(120))
    fits = [Ridge(1).fit(powers(x[:, 0]), t) for x, t in zip(data.x, data.t, strict=True)]
    weights = np.array([[fit.intercept_, *fit.coef_] for fit in fits])
    found = result.weights.query("value == 1")
    assert_allclose(found[["mean", "sd"]].T, [weights.mean(axis=0), weights.std(axis=0, ddof=1)])
    assert term(result, "weight_norm2")[1] == pytest.approx((weights[:, 1:] ** 2).sum(1).mean())


@pytest.mark.parametrize("sd", ["0.3", "0.1+x"])
def test_the_integrated_engine_has_the_closed_form(sd):
    words = ("learner=least_squares", "inputs=grid", "engine=integrated", f"noise.sd={sd}")
    result, x = simlab.run(*CUBIC[:2], *words), np.linspace(0, 1, 25)
    inverse = np.linalg.pinv(x[:, None] ** np.arange(4))
    mean, variance = inverse @ np.sin(2 * np.pi * x), inverse**2 @ (eval(sd) + 0 * x) ** 2
    assert_allclose(result.weights[["mean", "sd"]].T, [mean, np.sqrt(variance)])
    assert_allclose(term(result, "weight_norm2"), (mean**2 + variance)[1:].sum())


def test_a_heavy_tailed_norm_is_flagged():
    result = simlab.run("basis=polynomial", "degree=9", "learner=least_squares")
    assert not term(result, "weight_norm2", "reliable").any()
    assert not warned(simlab.run(), "weight")


@pytest.mark.parametrize(
    "words", ["", "engine=integrated", "engine=integrated inputs=grid", "inputs.dim=2 inputs=grid"]
)
def test_a_flat_prior_on_the_true_model_covers_95_percent(words):
    result = simlab.run("learner=bayes", "basis=linear", "h=x1", "grid=1e-9", *words.split())
    assert_within_errors(result, "coverage", 0.95, 1e-7)


def test_coverage_with_a_jump_agrees_with_a_plain_loop():
    words = ("learner=bayes", "basis=polynomial", "degree=3", "h=step", "grid=0.5")
    data, x = datasets(engine_for(*words, seed=1), range(2000)), (np.arange(500) + 0.5) / 500
    at, shares = x[:, None] ** np.arange(4), []
    for inputs, t in zip(data.x, data.t, strict=True):
        design = inputs ** np.arange(4)
        S = np.linalg.inv(0.5 * np.eye(4) + design.T @ design / 0.09)
        error = at @ S @ design.T @ t / 0.09 - (x >= 0.5)
        shares.append(np.mean(error**2 <= 1.96**2 * ((at @ S) * at).sum(axis=1)))
    for engine in ("monte_carlo", "integrated"):
        result = simlab.run(*words, engine=engine)
        assert_within_errors(result, "coverage", np.mean(shares), np.std(shares) / 2000**0.5)


@pytest.mark.statistical
def test_the_integrated_engine_has_no_coverage_for_other_noise():
    result = simlab.run("learner=bayes", "noise=laplace", "engine=integrated", L=30)
    assert len(term(result, "coverage")) == 0
    assert "use engine=monte_carlo" in str(result)


@pytest.mark.parametrize(
    ("words", "frame", "rows"),
    [("N=20000 basis.M=3", "datasets", 20 * 2858), ("basis.M=300", "fitted_weights", 20 * 256)],
)
def test_what_is_thinned_says_so(words, frame, rows):
    result = simlab.run(*words.split(), grid=1, L=20)
    with pytest.warns(simlab.SimlabWarning, match="holds only"):
        assert len(getattr(result, frame)) == rows


@pytest.mark.parametrize("frame", ["datasets", "weights", "fitted_weights"])
def test_a_format_1_run_says_how_to_get_them(frame):
    with pytest.raises(simlab.InputError, match=r"simlab run .*config.yaml"):
        getattr(simlab.load(ROOT / "tests/stored/format1/run"), frame)
    assert getattr(simlab.load(ROOT / "tests/stored/format1/table"), frame).empty
