"""How often intervals cover, and verdicts are right, over many seeds.

Usage: python benchmarks/calibration.py [NAME ...]
"""

import os
import sys

import methods
import numpy as np
import pandas as pd
from measure import Figure, main
from problems import FIRST_REPORTED_SEED, REPORTED
from scoring import CELL, misses, over_seeds, scores, simulated_runs
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import simlab

SEEDS = range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + int(os.environ.get("SEEDS", 400)))


def terms(seed, words, L, **keys):
    frame = simlab.run(*words.split(), L=L, seed=seed, **{"n_jobs": 1} | keys).decomposition
    return frame.set_index(["term", "value"])


def intervals():
    """Score every cell of the reported problems. Set CELLS to a file's full path to keep them."""
    found = []
    for name, words in REPORTED.items():
        found.append(scores(simulated_runs(name, words, SEEDS)))
        print(_row(name, found[-1]), file=sys.stderr, flush=True)
    cells = pd.concat(found, ignore_index=True)
    if path := os.environ.get("CELLS"):
        cells.to_csv(path, index=False)
    missed, widths = misses(cells), cells["width"][~cells["is_bound"]]
    print(cells[missed.any(axis=1)][[*CELL[1:], *_SCORES]].round(2).to_string(), file=sys.stderr)
    pooled = 100 * cells["covered"].sum() / cells["reliable"].sum()
    yield Figure(f"Coverage, pooled over {len(cells):,} cells", pooled, "%", 93, 97)
    yield Figure("Cells with a width of at most 1.5", 100 * (widths <= 1.5).mean(), "%", least=90)
    for target, count in missed.sum().items():
        yield Figure(f"Cells that miss the target for {target}", count, "", most=0)
    wild = cells.query("problem == 'Least squares of degree 9' and term == 'expected_loss'")
    yield Figure("Least squares of degree 9 is flagged", wild["flagged"].min(), "%", least=95)
    yield Figure("The widest 0–1 bias", cells["width"][cells["is_bound"]].max())


_SCORES = ["coverage", "covers", "width", "flagged"]


def _row(name, cells):
    """A problem's range of each score, in bold if a cell misses the target."""
    missed, ranges = misses(cells).any(), []
    for target, values, digits in (
        ("coverage", cells["coverage"].dropna(), 1),
        ("width", cells["width"][~cells["is_bound"]], 2),
        ("false alarms", cells["flagged"], 0),
    ):
        text = "–".join(dict.fromkeys(f"{end:.{digits}f}" for end in (values.min(), values.max())))
        ranges.append(f"**{text}**" if missed[target] else text)
    return f"| {name} | {' | '.join(ranges)} |"


def tied(seed):
    runs = [simlab.run(L=100, seed=2 * seed + offset, n_jobs=1) for offset in (0, 1)]
    return "tie" in simlab.compare(*runs)["verdict"].tolist()


def comparisons():
    ties = 100 * np.mean(over_seeds(tied, SEEDS))
    yield Figure("One config under two seeds, called a tie", ties, "%", least=90)
    table = simlab.compare(simlab.run("-m", "basis.s=0.10,0.11"))
    share = table["diff_se"].max() / np.hypot(*table["se"])
    yield Figure("s = 0.10 against 0.11: paired error over unpaired", share, most=0.33)


def table_variance(seed, model, N, rows, sampling):
    rng = np.random.default_rng(seed)
    x = rng.random(rows + 500)
    t = np.sin(2 * np.pi * x) + 0.3 * rng.normal(size=len(x))
    options = {"test_size": 500, "sampling": sampling, "N": N, "L": 40, "seed": seed, "n_jobs": 1}
    frame = simlab.decompose(model, x, t, **options).decomposition
    return frame.set_index("term")["estimate"]["variance"]


def tables():
    """The mean variance read from tables, over the variance of the problem that they come from."""
    N, nearest = 100, KNeighborsRegressor(1)
    for name, model, rows, sampling, bounds in (
        ("Ridge", Ridge(), 2 * N, "disjoint", (0.9, 1.1)),
        ("1-NN", nearest, 2 * N, "disjoint", (0.9, 1.1)),
        ("A tree", DecisionTreeRegressor(max_depth=4), 2 * N, "disjoint", (0.9, 1.1)),
        ("1-NN", nearest, N, "bootstrap", (None, None)),
    ):
        truth = simlab.run(learner=model, N=N, L=4000).decomposition.set_index("term")
        read = np.mean(over_seeds(table_variance, SEEDS[:100], model, N, rows, sampling))
        share = read / truth["estimate"]["variance"]
        yield Figure(
            f"{name} on a table, {sampling}: variance over the true one", share, "×", *bounds
        )


def table_votes(seed, N):
    rng = np.random.default_rng(seed)
    x = rng.random(5 * N + 500)
    labels = rng.random(len(x)) < 1 / (1 + np.exp(-2 * np.sin(2 * np.pi * x)))
    options = {"loss": "zero_one", "test_size": 500, "L": 40, "seed": seed, "n_jobs": 1}
    frame = simlab.decompose(DecisionTreeClassifier(), x, labels, **options).decomposition
    return frame.set_index("term")["estimate"]


def votes():
    """The same for the split of the 0–1 loss, at its default of five fits a round."""
    words = "loss=zero_one h=sigmoid(2*sin(2*pi*x)) N=100"
    truth = terms(0, words, 2000, learner=DecisionTreeClassifier())["estimate"].droplevel("value")
    truth["bias_plus_noise"] = truth["bias"] + truth["noise"]
    read = pd.concat(over_seeds(table_votes, SEEDS[:100], 100), axis=1).mean(axis=1)
    for name in ("variance", "bias_plus_noise"):
        what = f"A tree on a table, 0–1 loss: `{name}` over the true one"
        yield Figure(what, read[name] / truth[name], least=0.9, most=1.1)


def verdicts():
    for L in (100, 1000):
        shares = 100 * pd.DataFrame(over_seeds(methods.equal_methods, SEEDS, L)).mean()
        what = f"Two equally good and valid methods, L = {L:,}: "
        yield Figure(what + "an interval or a test is blamed", shares.pop("blamed"), "%", most=5)
        yield Figure(what + "a clear bias is stated", shares.pop("biased"), "%", most=5)
        for term, share in shares.items():
            most = 5 if term in methods.TERMS_WITH_A_TARGET else None
            yield Figure(what + f"one is `worse` by `{term}`", share, "%", most=most)
    caught = 100 * np.mean(over_seeds(methods.is_caught, SEEDS))
    yield Figure("An interval that covers 85% is caught, L = 1,000", caught, "%", least=100)


def heavy_tails():
    """At L = 100, a run is flagged or says what it cannot show. Light tails are seldom flagged."""
    for name, case in methods.tail_cases().items():
        flagged, covers, has_limit = np.array(over_seeds(methods.short_run, SEEDS, *case)).T
        most = 10 if "light" in name else None
        yield Figure(f"{name}: flagged", 100 * flagged.mean(), "%", most=most)
        yield Figure(f"{name}: the other runs cover", 100 * covers[~flagged].mean(), "%")
        silent = 100 * np.mean(~flagged & ~has_limit)
        yield Figure(f"{name}: neither flagged nor said to be too short", silent, "%", most=0)


if __name__ == "__main__":
    main(intervals, comparisons, tables, votes, verdicts, heavy_tails)
