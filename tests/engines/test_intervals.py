"""Intervals are as wide as they need to be, and warnings come only with a reason."""

import re

import numpy as np
import pytest
from helpers import term, warned
from scipy import stats

import simlab
from simlab.core.inference.estimate import Estimate
from simlab.core.inference.intervals import interval
from simlab.study.storage.known_terms import declared

pytestmark = pytest.mark.statistical

NOISE_ALONE = "h=0 noise.sd=1 inputs=grid N=4 basis=polynomial degree=0 learner=least_squares"


def width(runs, name):
    """The median interval over 3.92 standard deviations of the estimate, at each grid value."""
    widths = [term(run, name, "ci_high") - term(run, name, "ci_low") for run in runs]
    return np.median(widths, axis=0) / (3.92 * np.std([term(run, name) for run in runs], 0, ddof=1))


@pytest.mark.parametrize(
    "words",
    [
        "basis=polynomial grid=exp([-3,0])",
        "grid=0.001",
        "learner=tuned basis.M=12 grid=exp(linspace(-5,2,15))",
    ],
)
@pytest.mark.exhaustive
def test_a_steady_mean_gets_no_alarm_and_a_tight_interval(words):
    runs = [simlab.run(*words.split(), seed=seed, n_jobs=1) for seed in range(30)]
    assert np.mean([not term(run, "expected_loss", "reliable").all() for run in runs]) <= 0.15
    assert (width(runs, "expected_loss") < 1.5).all()


def test_one_word_from_the_default_gives_no_alarm_about_the_tail():
    result = simlab.run("basis=polynomial")
    assert result.decomposition["reliable"].all()
    assert not warned(result, "unreliable")


def mean_target(fit):
    return fit.t.mean()


def usual(fit):
    """1 for 99% of the datasets."""
    return fit.t.mean() < stats.norm.ppf(0.99) / 2


@pytest.mark.exhaustive
def test_a_normal_metric_has_arms_of_about_two_errors():
    runs = [
        simlab.run(*NOISE_ALONE.split(), metrics=[mean_target], L=30, seed=i) for i in range(40)
    ]
    value, se, high = (
        np.ravel([term(run, "mean_target", name) for run in runs])
        for name in ("estimate", "se", "ci_high")
    )
    assert np.median((high - value) / se) == pytest.approx(stats.t.ppf(0.975, 29), rel=0.05)
    assert ((high - value) / se).max() < 3


@pytest.mark.parametrize("seed", range(4))
def test_a_metric_of_0_or_1_has_a_binomial_interval(seed):
    result = simlab.run(*NOISE_ALONE.split(), metrics=[usual], L=100, seed=seed)
    expected = stats.binomtest(round(100 * term(result, "usual")[0]), 100).proportion_ci()
    assert [term(result, "usual", end)[0] for end in ("ci_low", "ci_high")] == pytest.approx(
        expected
    )
    assert term(result, "usual", "reliable").all()


def test_the_standard_error_of_a_mean_is_the_plain_one():
    result = simlab.run("basis=polynomial", "grid=0.01", L=50)
    assert term(result, "excess_loss", "se") == pytest.approx(stats.sem(result.losses["loss"]))


def test_the_0_1_bias_of_a_learner_without_any_is_bounded_closely():
    words = "inputs.dim=20 h=x1>0.5 loss=zero_one N=80 learner=knn grid=1 L=200"
    result = simlab.run(*words.split())
    assert term(result, "bias", "ci_low") == 0
    assert term(result, "bias", "ci_high") < 0.23 / 2


@pytest.mark.parametrize(
    "words",
    [
        "learner=bayes L=30",
        "learner=tuned L=30",
        "h=x basis=linear learner=least_squares L=5",
        "engine=crossed basis.M=5 grid=1 L=40",
        "loss=zero_one h=sigmoid(9*x-4) learner=knn grid=[1,5] L=12",
    ],
)
def test_no_interval_leaves_its_estimate_or_the_range_of_its_term(words):
    result = simlab.run(*words.split())
    rows = result.decomposition
    assert rows["estimate"].between(rows["ci_low"], rows["ci_high"]).all()
    unsigned = rows[[not declared(name).signed for name in rows["term"]]]
    assert (unsigned["ci_low"] >= unsigned["estimate"].clip(upper=0)).all()
    shares = rows["term"].isin(["coverage", "edge_share"]) | ("zero_one" in words)
    assert (rows["ci_high"][shares] <= 1).all()


def test_the_0_1_bias_is_covered_when_all_points_vote_alike():
    """Each fit is a constant, which is wrong with the chance 0.52. So the true bias is 1."""
    covered = []
    for seed in range(40):
        wrong = np.random.default_rng(seed).random((100, 1)) < 0.52
        result = simlab.decompose_predictions(np.tile(wrong * 1, 200), [0] * 200, loss="zero_one")
        covered.append(term(result, "bias", "ci_high") == pytest.approx(1))
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("L", [8, 16])
def test_too_few_draws_for_an_error_get_a_warning(L):
    result = simlab.run(engine="crossed", grid=1, L=L)
    assert warned(result, "too few to check the errors")
    assert not term(result, "anova_noise", "reliable").any()


def test_noise_with_a_heavy_tail_is_named_as_the_cause():
    words = ("noise=student_t", "noise.df=2.2", "grid=1")
    drawn, exact = simlab.run(*words), simlab.run(*words, engine="integrated")
    (warning,) = drawn.warnings
    assert "The noise has rare, huge values" in warning
    assert [term(drawn, n, "reliable")[0] for n in ("bias2", "variance", "test_error")] == [1, 0, 0]
    assert exact.warnings == []


def test_the_estimation_error_is_not_negative():
    result = simlab.run("learner=least_squares", "basis=random_relu", "basis.M=25", L=100)
    assert term(result, "estimation_error", "ci_low") >= 0


def test_a_warning_gives_its_evidence():
    result = simlab.run("basis=polynomial", "degree=6", "learner=least_squares", L=4000)
    (warning,) = result.warnings
    share = re.search(r"20 of 4,000 datasets hold (?:over )?(\d+)% of the loss", warning)[1]
    losses = result.losses["loss"]
    assert int(share) == pytest.approx(100 * losses.nlargest(20).sum() / losses.sum(), abs=1)
    assert "a penalty (learner=ridge)" in warning


def test_the_advice_suits_the_learner():
    result = simlab.run("learner=local", "learner.degree=2", "grid=0.02", N=15)
    assert warned(result, "For steadier fits, try a larger bandwidth")
    assert not warned(result, "basis")


def test_huge_numbers_are_readable():
    text = str(simlab.run("learner=least_squares", "basis=polynomial", "degree=9", N=5, L=50))
    assert not re.search(r"(?<![\d.])(0|\d{3,})e\d", text)


def test_repeats_under_other_seeds_are_no_contest():
    text = str(simlab.run("-m", "seed=1,2,3", "grid=1", L=50))
    assert "best run" not in text
    assert "seed" in text
    table = simlab.compare(simlab.run("-m", "seed=1,2,3", "grid=1", L=50))
    assert table["L_to_settle"].isna().all()


def test_the_difference_of_independent_estimates_has_an_even_interval():
    rng = np.random.default_rng(0)
    one, other = (Estimate(np.zeros(200), {"draws": rng.normal(size=(20, 200))}) for _ in range(2))
    gap = one.minus(other, shared=[])
    low, high = interval(gap)
    np.testing.assert_allclose(high, gap.t() * gap.se, rtol=1e-12)
    np.testing.assert_allclose(low, -high, rtol=1e-12)
