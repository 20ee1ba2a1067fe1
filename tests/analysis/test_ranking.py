import numpy as np
import pytest
from helpers import engine_for

import simlab
from simlab.analysis.decomposition import estimates
from simlab.analysis.estimate import Estimate
from simlab.analysis.ranking import contrast


@pytest.mark.slow
def test_the_range_of_the_best_holds_the_true_best_and_narrows():
    words = ("inputs=grid", "grid=exp(linspace(-1,1,101))")
    truth = simlab.run(*words, engine="integrated").best
    assert truth.low == truth.value == truth.high
    ranges = [simlab.run(*words, L=100, seed=seed).best for seed in range(20)]
    assert sum(best.low <= truth.value <= best.high for best in ranges) >= 18
    long = simlab.run(*words, L=10_000).best
    assert long.high / long.low < min(best.high / best.low for best in ranges)


@pytest.mark.parametrize("runs", [2, 8])
@pytest.mark.slow
def test_one_config_under_several_seeds_is_a_tie(runs):
    engine, trials = engine_for("basis.M=6", "grid=exp(linspace(-3,1,21))"), 400 // runs
    losses = [
        estimates(engine, engine.tally(range(100 * i, 100 * i + 100), 0))["excess_loss"]
        for i in range(400)
    ]
    all_tied = 0
    for trial in range(trials):
        best, *others = sorted(losses[trial::trials], key=lambda loss: loss.value.min())
        all_tied += not any(
            contrast(run, np.ones(21, bool), best, (), runs).worse for run in others
        )
    assert all_tied >= 0.9 * trials


def test_a_tie_says_what_would_settle_it():
    noise = np.random.default_rng(0).normal(size=(2, 50, 1)) / np.sqrt(50)

    def found(factor):
        run, best = (
            Estimate(np.array([v]), {"draws": d / np.sqrt(factor)})
            for v, d in zip((1.5, 1), noise, strict=True)
        )
        return contrast(run, np.ones(1, bool), best, ["draws"], 2)

    needed = found(1).more_data
    assert [found(factor).worse for factor in (1, 0.99 * needed, 1.01 * needed)] == [
        False,
        False,
        True,
    ]
    table = simlab.compare(simlab.run("grid=1", L=1000), simlab.run("grid=1", L=1100))
    assert table["L_to_settle"].max() > 1100
