"""Moments, the jackknife, the tail check, and the calibration that follows from them."""

import numpy as np
import pytest
from helpers import engine_for, term
from numpy.testing import assert_allclose
from scipy import stats

import simlab
from simlab.analysis import decomposition
from simlab.analysis.jackknife import jackknife
from simlab.analysis.reliability import assess
from simlab.analysis.tails import pareto_shape
from simlab.engines.moments import Moments


def moments(values):
    return Moments.of(values, np.ones(values.shape[:-1], dtype=bool))


@pytest.mark.parametrize("seed", range(10))
def test_moments_merge_however_they_are_cut(seed):
    rng = np.random.default_rng(seed)
    values, valid = 1e8 + rng.normal(size=(40, 3, 4)), rng.random((40, 3)) < 0.8
    cut = rng.integers(1, 39)
    merged = Moments.of(values[:cut], valid[:cut]) + Moments.of(values[cut:], valid[cut:])
    for k in range(3):
        kept = values[valid[:, k], k] - 1e8
        assert_allclose(merged.mean[k] - 1e8, kept.mean(0), atol=1e-7)
        assert merged.scatter[k] == pytest.approx(kept.var(0).sum() * len(kept), rel=1e-7)


def test_leaving_out_a_group_equals_starting_again():
    values = np.random.default_rng(0).normal(size=(7, 5, 1, 3))
    without = moments(values).without_each()
    for group in range(5):
        again = moments(np.delete(values, group, axis=1).reshape(-1, 1, 3))
        for mine, theirs in zip(without[group].parts, again.parts, strict=True):
            assert_allclose(mine, theirs)


def test_jackknife_of_a_mean_is_the_usual_standard_error():
    values = np.random.default_rng(0).exponential(size=(1, 30, 1, 1))
    mean = jackknife(lambda m: {"mean": m["v"].mean[..., 0]}, {"v": moments(values)}, False)["mean"]
    assert mean.se[0] == pytest.approx(stats.sem(values.ravel()))


@pytest.mark.parametrize("shape", [-0.3, 0.2, 0.7, 1.5])
def test_pareto_shape(shape):
    draws = stats.genpareto.rvs(shape, size=(10_000, 40), random_state=0)
    found = pareto_shape(draws, len(draws))
    assert found.mean() == pytest.approx(shape, abs=4 * found.std() / np.sqrt(40) + 0.01)
    top = np.sort(draws[:, 0])[-301:]
    assert found[0] == pytest.approx(stats.genpareto.fit(top[1:] - top[0], floc=0)[0], abs=0.05)


def independent_runs(engine, L, count):
    """Disjoint stretches of datasets are as independent as seeds, and share one set-up."""
    for index in range(count):
        tally = engine.tally(range(L * index, L * (index + 1)), 0)
        reliability = assess(engine, tally, may_draw_more=False)
        yield decomposition.judged(
            engine, tally, decomposition.estimates(engine, tally), reliability
        )


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
def test_intervals_cover(engine):
    """The quick form of benchmarks/calibration.py."""
    words = ("basis.M=8", "grid=[0.3,5]")
    truth = simlab.run(*words, engine="integrated", L=100_000, seed=1)
    runs = list(independent_runs(engine_for(*words, engine=engine), 100, 400))
    for name in ("bias2", "variance", "excess_loss", "test_error", "train_error"):
        covered = np.array(
            [
                (r[name].ci_low <= term(truth, name)) & (term(truth, name) <= r[name].ci_high)
                for r in runs
            ]
        )
        reliable = np.array([run[name].reliable for run in runs])
        assert reliable.mean() > 0.7
        assert 0.90 <= covered[reliable].mean() <= 0.99, name


def test_a_wild_mean_is_flagged_and_a_sound_one_is_not():
    wild = independent_runs(engine_for("basis=polynomial", "learner=least_squares"), 1000, 20)
    assert sum(run["excess_loss"].reliable[0] for run in wild) <= 1
    sound = independent_runs(engine_for("grid=exp([-3,-1,1,3])"), 1000, 10)
    assert all(term.reliable.all() for run in sound for term in run.values())


def test_an_unreliable_mean_comes_with_its_median_and_advice():
    result = simlab.run("basis=polynomial", "grid=[0,10]", L=4000)
    reliable = result.decomposition.pivot(index="term", columns="value", values="reliable")[0.0]
    assert not reliable[["bias2", "variance", "excess_loss", "expected_loss", "test_error"]].any()
    assert reliable[["noise", "structural_error", "train_error"]].all()
    median = result.quantiles.query("value == 0 and quantile == 0.5")["loss"].item()
    assert median == pytest.approx(0.20, abs=0.03)
    assert f"{median:.3g}" in str(result)
    assert "90% quantile" in str(result)
    assert any("would help" in warning for warning in result.warnings)


def test_a_short_run_is_judged_by_further_datasets():
    for seed in range(5):
        result = simlab.run("basis=polynomial", "learner=least_squares", L=10, seed=seed)
        assert not result.best.reliable
        assert "this mean is unreliable" in str(result)
        assert len(result.losses) == 10


def test_an_unreliable_best_is_named_as_such():
    result = simlab.run(
        "basis=polynomial",
        "basis.M=7",
        "noise.sd=0.01",
        "grid=[0,1000]",
        "inputs.low=-1",
        "h=sin(2*x)",
    )
    assert (result.best.value, result.best.reliable) == (0, False)
    assert "The best reliable value is λ = 1000" in str(result)
    assert any("rests on an unreliable mean" in warning for warning in result.warnings)


def test_the_range_of_the_best_holds_the_true_best_and_narrows():
    words = ("inputs=grid", "grid=exp(linspace(-1,1,101))")
    truth = simlab.run(*words, engine="integrated").best
    assert truth.low == truth.value == truth.high
    ranges = [simlab.run(*words, L=100, seed=seed).best for seed in range(20)]
    assert sum(best.low <= truth.value <= best.high for best in ranges) >= 18
    long = simlab.run(*words, L=10_000).best
    assert long.high / long.low < min(best.high / best.low for best in ranges)
