"""How often copies and leaking columns are missed, and how often a clean table is blamed.

Usage: python benchmarks/leaks.py [NAME ...]
"""

from itertools import product

import numpy as np
import pandas as pd
from measure import Figure, main
from populations import EVERY, OF_CLASSES, groups, trend
from problems import FIRST_REPORTED_SEED
from scoring import over_seeds
from sklearn import datasets
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import simlab
from simlab.tables.reading.copies import find_copies


def _coarse(columns, levels):
    return lambda rng, n: rng.integers(levels, size=(n, columns)) - (levels - 1) / 2


def _survey(rng, n):
    return np.round(rng.normal(size=(n, 1)) + 0.5 * rng.normal(size=(n, 6)))


def _one_hot(rng, n):
    return np.hstack([np.eye(k)[rng.integers(k, size=n)] for k in (4, 6, 8)])


def _idle(rng, n):
    return rng.exponential(size=(n, 3)).round(2) * (rng.random((n, 1)) < 0.7)


def _sparse(rng, n):
    return rng.poisson(rng.gamma(0.5, size=(n, 1)) * np.ones(8))


INPUTS = {
    "measurements": lambda rng, n: rng.normal(size=(n, 4)),
    "two rounded measurements": lambda rng, n: rng.normal(size=(n, 2)).round(1),
    "6 columns of 5 values": _coarse(6, 5),
    "3 columns of 4 values": _coarse(3, 4),
    "10 columns of 2 values": _coarse(10, 2),
    "a survey": _survey,
    "one-hot": _one_hot,
    "30% idle": _idle,
    "sparse counts": _sparse,
}
TARGETS = {
    "a coin": lambda rng, h: rng.integers(2, size=len(h)),
    "noisy classes": lambda rng, h: 1 * (rng.random(len(h)) < 1 / (1 + np.exp(-1.5 * h))),
    "exact classes": lambda rng, h: 1 * (h > 0),
    "numbers": lambda rng, h: h + rng.normal(size=len(h)),
}
# Which of n rows a table has.
COPYING = {
    "none": lambda rng, n: np.arange(n),
    "all twice": lambda rng, n: np.tile(np.arange(n), 2),
    "a third twice": lambda rng, n: np.r_[:n, : n // 3],
    "a bootstrap sample": lambda rng, n: rng.integers(n, size=n),
}


def _verdict(case):
    """Return what is decided, and whether the wrong decision would move a tree's loss by 10%."""
    inputs, target, copying, n, seed = case
    rng = np.random.default_rng([seed, n])
    x = INPUTS[inputs](rng, n)
    h = x @ rng.normal(size=x.shape[1])
    t, rows = TARGETS[target](rng, (h - h.mean()) / h.std()), COPYING[copying](rng, n)
    x, t = x[rows], t[rows]
    found = find_copies(pd.DataFrame(x), pd.Series(t), None)

    def loss(units):
        folds, errors = rng.permutation(units.max() + 1)[units] % 4, []
        tree = DecisionTreeRegressor() if target == "numbers" else DecisionTreeClassifier()
        for held in (folds == fold for fold in range(4)):
            errors += list((tree.fit(x[~held], t[~held]).predict(x[held]) - t[held]) ** 2)
        return np.mean(errors), np.std(errors) / np.sqrt(units.max() + 1)

    (truth, se), (taken, _) = (
        np.mean([loss(units) for _ in range(3)], axis=0)
        for units in (rows, found.sets if found.are_copies else np.arange(len(t)))
    )
    return found.are_copies, found.is_clear, abs(taken - truth) > 2 * se + 0.005


def copies(first_seed=FIRST_REPORTED_SEED):
    cases = list(product(INPUTS, TARGETS, COPYING, (150, 600), range(first_seed, first_seed + 5)))
    names = ["inputs", "target", "copying", "rows", "seed", "grouped", "clear", "moves"]
    found = zip(cases, over_seeds(_verdict, cases), strict=True)
    runs = pd.DataFrame([[*case, *verdict] for case, verdict in found], columns=names)
    has_copies = runs["copying"] != "none"
    runs["wrong"] = runs["clear"] & (runs["grouped"] != has_copies)
    runs["harm"] = runs["clear"] & runs["moves"]
    for column in ("harm", "clear"):
        print(runs.pivot_table(column, "inputs", "copying").round(2).to_string())
    for what, own in (("Separate cases", runs[~has_copies]), ("Copies", runs[has_copies])):
        yield Figure(f"{what}, in {len(own):,} tables: misjudged", 100 * own["wrong"].mean(), "%")
        what = "    with a tree's loss over two errors from the right one, and no warning"
        yield Figure(what, 100 * own["harm"].mean(), "%", most=5)
        yield Figure("    called unclear", 100 * (~own["clear"]).mean(), "%")


def _doubts(x, t, classifies):
    tree = DecisionTreeClassifier() if classifies else DecisionTreeRegressor()
    loss = "brier" if classifies else "squared"
    notes = simlab.decompose(tree, x, t, loss=loss, L=8, n_jobs=1).info["notes"]
    return " ".join(note["text"] for note in notes if note["qualifies_the_answer"])


def _doubts_of(case):
    name, n, seed, leak = case
    rng = np.random.default_rng([seed, n, 3])
    rows, classifies = EVERY[name](rng, n), EVERY[name] in OF_CLASSES
    x, t = pd.DataFrame(rows.x).add_prefix("x"), rows.t
    # Columns that repeat, and are no identifiers.
    x["age"], x["hour"] = np.round(50 + 10 * x.pop("x0")), rng.integers(24, size=n)
    if leak == "target":
        x["leak"] = np.where(t > 0, "gone", "active") if classifies else np.cbrt(t).round(3)
    if leak == "identifier":
        x["leak"] = rng.integers(n // 10, size=n)
        t = t + 3 * t.std() * rng.normal(size=n)[x["leak"]]
    return _doubts(x, t, classifies)


def columns(first_seed=FIRST_REPORTED_SEED):
    names = [name for name, population in EVERY.items() if population not in (groups, trend)]
    cases = list(product(names, (200, 1000), range(first_seed, first_seed + 5)))
    blamed = [bool(text) for text in over_seeds(_doubts_of, [(*case, None) for case in cases])]
    yield Figure(
        f"Clean tables that get a message, of {len(cases)}", 100 * np.mean(blamed), "%", most=5
    )
    of_numbers = [case for case in cases if EVERY[case[0]] not in OF_CLASSES]
    for leak, own, key in (
        ("target", cases, "column leak gives"),
        ("identifier", of_numbers, "data.group=leak"),
    ):
        named = [key in text for text in over_seeds(_doubts_of, [(*case, leak) for case in own])]
        yield Figure(f"A leak by the {leak} is named, of {len(own)}", 100 * np.mean(named), "%")
    public = ("breast_cancer", "digits", "iris", "wine", "diabetes")
    tables = [(*getattr(datasets, f"load_{n}")(return_X_y=True), n != "diabetes") for n in public]
    count = sum(bool(_doubts(*table)) for table in tables)
    yield Figure("scikit-learn's five tables that get a message", count, "", most=0)


if __name__ == "__main__":
    main(copies, columns)
