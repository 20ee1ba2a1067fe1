"""Runs under many seeds, and the three scores of their intervals.

A cell is one term of one problem, at one L and one grid value. Its scores are:

- coverage: the share of the reliable runs whose interval holds the truth;
- width: the median interval, over 3.92 standard deviations of the estimate across seeds;
- flagged: the share of runs that call the term unreliable.
"""

import warnings
from contextlib import nullcontext
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from simlab.core.inference import constants
from simlab.engines.accumulator import Accumulator
from simlab.engines.base import without_user_metrics
from simlab.engines.diagnostics import diagnose
from simlab.study.config.plan import plan_of
from simlab.study.jobs.build_result import decomposition_table
from simlab.study.storage.known_terms import declared

SIZES = (30, 100, 1000)
AS_SHIPPED = {"as shipped": {}}
CELL = ["variant", "problem", "L", "term", "value"]
# Copies of other terms, and plug-in estimates, whose truth changes with L.
_UNSCORED = ["excess_loss", "estimation_error", "bias2_plugin", "variance_plugin"]
# These estimates have a bias at any L, so their truth comes from a far longer run.
_BIASED, _LONG_RUN = ["bias", "best_fixed_loss", "tuning_cost"], 30_000
# The coverage of fewer reliable runs than this is mostly chance, and is not scored.
FEWEST_RELIABLE = 30


def over_seeds(measure, seeds, *arguments):
    def quietly(seed):
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return measure(seed, *arguments)

    return Parallel(-1)(delayed(quietly)(seed) for seed in seeds)


def changed(values):
    """Give constants other values for a while."""
    return patch.multiple(constants, **values) if values else nullcontext()


def judged(job, sizes, variants):
    """A job's decomposition.csv at each L and under each variant, from one set of fits."""
    engine, run, frames = job.engine, Accumulator(), []
    more = cache(without_user_metrics(engine).accumulate)
    for L in sizes:
        run.absorb(engine.accumulate(range(run.count, -(-L // job.datasets(1))), run.count))
        for name, values in variants.items():
            with changed(values):
                estimates = engine.estimates(run)
                diagnosis = diagnose(engine, run, estimates, more)
                table = decomposition_table(engine.experiment.grid, estimates, diagnosis)
            frames.append((table, L, name))
    tables, Ls, names = zip(*frames, strict=True)
    rows = len(tables[0])
    return pd.concat(tables).assign(L=np.repeat(Ls, rows), variant=np.repeat(names, rows))


def _simulated(seed, words, sizes, variants):
    return judged(plan_of(*words.split(), seed=seed).jobs[0], sizes, variants)


def simulated_runs(name, words, seeds, variants=AS_SHIPPED):
    """The runs of a problem, with the truth. Half of the seeds stop before L = 1,000."""
    half = len(seeds) // 2
    runs = over_seeds(_simulated, seeds[:half], words, SIZES, variants)
    runs += over_seeds(_simulated, seeds[half:], words, SIZES[:-1], variants)
    runs = pd.concat(runs).assign(problem=name)
    runs = runs[~runs["term"].isin(_UNSCORED)]
    return runs.join(_truth(runs, words, seeds.stop).rename("truth"), on=["term", "value"])


def _truth(runs, words, seed):
    """The mean over all seeds at L = 1,000, for every estimate that has no bias."""
    truth = runs[runs["L"] == SIZES[-1]].groupby(["term", "value"])["estimate"].mean()
    terms = set(runs["term"])
    # Where a term that cannot be negative is 0, that mean may lie under it by chance.
    truth = truth.where([declared(name).signed for name, _ in truth.index], truth.clip(lower=0))
    if "h=x1>0.5" in words:
        # By symmetry, one neighbour is right more often than not at every point.
        truth["bias"] = 0
        truth["variance"] = truth["expected_loss"].to_numpy()
    elif "net_variance" in terms or "tuning_cost" in terms:
        (long,) = over_seeds(_simulated, [seed], words, [_LONG_RUN], AS_SHIPPED)
        long = long[long["term"].isin(_BIASED)].set_index(["term", "value"])["estimate"]
        truth.update(long)
    if "net_variance" in terms:
        truth["net_variance"] = (truth["expected_loss"] - truth["noise"] - truth["bias"]).to_numpy()
    return truth


def scores(runs):
    """A row for each cell whose estimate varies. `covers` is its coverage if flags are ignored."""
    slack = 1e-9 * runs["truth"].abs()
    runs = runs.assign(
        covers=runs["truth"].between(runs["ci_low"] - slack, runs["ci_high"] + slack),
        width=runs["ci_high"] - runs["ci_low"],
    )
    runs["covered"] = runs["covers"] & runs["reliable"]
    groups = runs.groupby(CELL, sort=False)
    cells = groups.agg(runs=("covers", "size"), reliable=("reliable", "sum"))
    cells["covered"], spread = groups["covered"].sum(), groups["estimate"].std()
    enough = cells["reliable"].where(cells["reliable"] >= FEWEST_RELIABLE)
    cells["coverage"] = 100 * cells["covered"] / enough
    cells["covers"] = 100 * groups["covers"].mean()
    cells["width"] = groups["width"].median() / (3.92 * spread)
    cells["flagged"] = 100 * (1 - cells["reliable"] / cells["runs"])
    # The 0–1 bias is a bound, and so is the net variance, which is the loss less that bias.
    cells = cells[spread > 1e-9 * groups["truth"].mean().abs() + 1e-20].reset_index()
    votes = cells["problem"].isin(cells["problem"][cells["term"] == "net_variance"])
    return cells.assign(is_bound=votes & cells["term"].isin(["bias", "net_variance"]))


def misses(cells):
    """For each cell, the targets that it misses."""
    return pd.DataFrame(
        {
            "coverage": cells["coverage"] < 90,
            "width": (cells["width"] > 2.5) & ~cells["is_bound"],
            "false alarms": (cells["covers"] >= 92) & (cells["flagged"] > 15),
        }
    )
