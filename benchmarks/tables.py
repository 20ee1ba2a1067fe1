"""The intervals, the advice and the verdicts on tables drawn from known populations.

Usage: python benchmarks/tables.py [NAME ...]
"""

from itertools import product

import numpy as np
import pandas as pd
from measure import Figure, main
from populations import (
    EVERY,
    LEARNERS,
    OF_CLASSES,
    POPULATIONS,
    SMALL,
    VERY_SKEWED,
    keywords_for,
    model_for,
    normal,
    skewed,
    true_losses,
    true_terms,
)
from problems import FIRST_REPORTED_SEED
from scoring import over_seeds
from sklearn import datasets
from sklearn.model_selection import RepeatedKFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import simlab

# The rows of a table, and how many tables of that size each population has.
TABLES = {200: 60, 1000: 32, 5000: 8}
L = 40
SCORED = ["expected_loss", "all_rows_loss", "variance", "gain", "bias2_plus_noise"]
CASE = ["population", "learner", "rows"]


def decomposed(seed, name, rows, learners, **more):
    """Every learner's terms and advice on one table."""
    population = EVERY[name]
    table = population(np.random.default_rng([rows, seed, 0]), rows)
    models = {learner: model_for(population, learner) for learner in learners}
    keywords = keywords_for(population, table) | more
    sweep = simlab.decompose(models, table.x, table.t, L=L, seed=seed, n_jobs=1, **keywords)
    frames = (
        run.decomposition.assign(learner=learner, advice=run.advice.kind)
        for learner, run in zip(learners, sweep, strict=True)
    )
    return pd.concat(frames).assign(population=name, rows=rows, seed=seed)


def runs_of(first_seed, tables=TABLES, names=POPULATIONS, learners=LEARNERS, **more):
    cases = [
        (first_seed + i, n, rows) for n in names for rows in tables for i in range(tables[rows])
    ]
    return pd.concat(over_seeds(lambda case: decomposed(*case, list(learners), **more), cases))


def truths(names=POPULATIONS, learners=LEARNERS, sizes=TABLES):
    """The true terms, by case and name."""
    cases = list(product(names, learners, sizes))
    found = over_seeds(lambda case: true_terms(EVERY[case[0]], *case[1:]), cases)
    return pd.DataFrame(found, pd.MultiIndex.from_tuples(cases, names=CASE)).stack()


def with_truth(runs, truth):
    runs = runs.join(truth.rename("truth"), on=[*CASE, "term"])
    return runs.assign(
        covers=runs["truth"].between(runs["ci_low"], runs["ci_high"]),
        width=runs["ci_high"] - runs["ci_low"],
    )


def cells(runs, by):
    """The coverage of reliable runs, their share, and the width over 3.92 sd of the estimate."""
    runs = runs[runs["term"].isin(SCORED)]
    spread = runs.groupby([*CASE, "term"])["estimate"].transform("std")
    runs = runs.assign(width=runs["width"] / (3.92 * spread))
    groups, reliable = runs.groupby(by, sort=False), runs[runs["reliable"]].groupby(by, sort=False)
    scores = {
        "coverage": 100 * reliable["covers"].mean(),
        "reliable": 100 * groups["reliable"].mean(),
    }
    return pd.DataFrame(scores | {"width": groups["width"].median()})


def scored(runs, fixed):
    for (term, name), cell in cells(runs, ["term", "population"]).iterrows():
        yield Figure(f"`{term}`, {name}: covered", cell["coverage"], "%", least=90)
        yield Figure("    reliable", cell["reliable"], "%", least=85)
        yield Figure("    width", cell["width"], "×")
    each = cells(runs, ["term", "population", "learner"])
    print(each["coverage"].unstack().round().to_string())
    yield Figure(
        "Cells of one learner that cover under 90%", (each["coverage"] < 90).sum(), "", most=0
    )

    losses = runs[runs["term"] == "expected_loss"]
    both = losses.merge(fixed[fixed["term"] == "expected_loss"], on=[*CASE, "seed"])
    ratios = both["width_x"] / both["width_y"]
    yield Figure(
        "The loss's interval, against that of a fixed quarter", ratios.mean(), "×", most=0.75
    )

    bounds = runs[runs["term"] == "bias2_at_least"]
    holds = bounds["ci_low"] <= bounds["truth"]
    yield Figure(
        "The lower end of `bias2_at_least` is a true bound", 100 * holds.mean(), "%", least=95
    )
    holds = bounds["estimate"] <= bounds["truth"]
    yield Figure("Its estimate is a true bound", 100 * holds.mean(), "%", least=95)


def advice():
    """Whether advice is given, and what following it does to the true loss."""
    of_classes = [name for name in POPULATIONS | SMALL if EVERY[name] in OF_CLASSES]
    sizes = {200: 10, 400: 10, 1000: 5}
    cases = list(product(POPULATIONS | SMALL, sizes))
    truth = over_seeds(lambda case: true_losses(EVERY[case[0]], case[1]), cases)
    truth = pd.concat(
        dict(zip(cases, truth, strict=True)), names=["population", "rows", "loss", "learner"]
    )
    for loss, least in (("squared", 85), ("zero_one", 75)):
        names, keys = (
            (of_classes, {"loss": loss}) if loss == "zero_one" else (POPULATIONS | SMALL, {})
        )
        runs = runs_of(FIRST_REPORTED_SEED, sizes, names, **keys).query("term == 'expected_loss'")
        runs = runs.assign(loss=loss).join(truth, on=truth.index.names)
        print(pd.crosstab([runs["population"], runs["learner"]], runs["advice"]).to_string())
        what = "the 0–1 loss" if keys else "the squared loss or the Brier score"
        given = 100 * (runs["advice"] != "unclear").mean()
        yield Figure(f"Advice is given, of {len(runs):,} runs with {what}", given, "%", least=least)
        followed = runs[runs["advice"].isin(truth.columns)]
        harms = followed.apply(lambda run: run[run["advice"]] > run["as it is"], axis=1)
        yield Figure("    following it raises the true loss", 100 * harms.mean(), "%", most=5)
        beaten = runs.loc[runs["standard"] < 0.9 * runs["as it is"], "advice"]
        what = f"    `near_noise`, of {len(beaten):,} runs in which a standard model is 10% better"
        yield Figure(what, 100 * (beaten == "near_noise").mean(), "%", most=5)


def skew():
    """Small tables with a very skewed target, for least squares."""
    sizes, learners = {100: 150, 300: 150}, ["least squares"]
    runs = runs_of(FIRST_REPORTED_SEED, sizes, VERY_SKEWED, learners)
    runs = with_truth(runs, truths(VERY_SKEWED, learners, sizes))
    found = cells(runs, ["population", "rows", "term"])
    print(found.unstack().round(1).to_string())
    yield Figure("The least coverage of reliable runs", found["coverage"].min(), "%", least=90)
    sound = runs_of(FIRST_REPORTED_SEED, {100: 40}, ["Normal", "Counts", "Skewed prices"], learners)
    flagged = (
        100 - cells(with_truth(sound, truths(["Normal"], learners, [100])), ["term"])["reliable"]
    )
    yield Figure("Sound tables of 100 rows that are flagged", flagged.max(), "%", most=15)


def intervals():
    truth, fewer = truths(), {rows: count // 8 for rows, count in TABLES.items()}
    runs, fixed = runs_of(FIRST_REPORTED_SEED), runs_of(FIRST_REPORTED_SEED, fewer, test_size=0.25)
    yield from scored(with_truth(runs, truth), with_truth(fixed, truth))
    gaps = [truth["Normal", "least squares", n, "gain"] / _gain(3 * n // 4) - 1 for n in TABLES]
    what = "The simulated true `gain` of least squares: largest gap to the closed form"
    yield Figure(what, 100 * np.abs(gaps).max(), "%", most=5)


def _gain(rows, d=4):
    """The closed form for least squares with an intercept, on d normal inputs with noise 1."""
    half, whole = ((1 + 1 / N) * (N - 2) / (N - d - 2) for N in (rows // 2, rows))
    return half - whole


class OnOneInput:
    """A model that sees one input."""

    def __init__(self, model, column):
        self.model, self.column = model, column

    def fit(self, x, t):
        self.model.fit(x[:, [self.column]], t)

    def predict(self, x):
        return self.model.predict(x[:, [self.column]])


def _is_called_worse(seed, model, is_skewed, slopes):
    rng = np.random.default_rng([seed, 1])
    x = rng.normal(size=(400, 2))
    t = x @ slopes + rng.normal(size=400)
    models = {f"x{column + 1}": OnOneInput(model, column) for column in (0, 1)}
    sweep = simlab.decompose(models, x, np.exp(t / 2) if is_skewed else t, L=L, seed=seed, n_jobs=1)
    return "worse" in set(simlab.compare(sweep)["verdict"])


def comparisons(first_seed=FIRST_REPORTED_SEED, tables=120):
    """Two models see one input each. By symmetry they are equally good, if the slopes are equal."""
    models = {
        "least squares": model_for(normal, "least squares"),
        "neighbours": KNeighborsRegressor(),
    }
    models["a full tree"] = DecisionTreeRegressor()
    seeds, found = range(first_seed, first_seed + tables), []
    for (name, model), population in product(models.items(), (normal, skewed)):
        found += (
            own := over_seeds(_is_called_worse, seeds, model, population is skewed, [0.7, 0.7])
        )
        yield Figure(f"Falsely `worse`: {name}, {population.__name__}", 100 * np.mean(own), "%")
    yield Figure("Falsely `worse` in all", 100 * np.mean(found), "%", most=5)
    for name, model in models.items():
        own = over_seeds(_is_called_worse, seeds[: tables // 4], model, False, [0.9, 0.5])
        yield Figure(
            f"Rightly `worse`, with slopes of 0.9 and 0.5: {name}", 100 * np.mean(own), "%"
        )


def _public_tables():
    """Each table's inputs and targets, and whether the targets are classes."""
    from mlxtend.data import autompg_data
    from statsmodels import datasets as more

    for name in ("breast_cancer", "digits", "iris", "wine", "diabetes"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True), name != "diabetes"
    x, t = autompg_data()
    yield "auto_mpg", x[:, :7].astype(float), t, False
    for name, target in (("anes96", "vote"), ("fair", "affairs"), ("engel", "foodexp")):
        frame = getattr(more, name).load_pandas().data
        yield (
            name,
            frame.drop(columns=target).to_numpy(),
            frame[target].to_numpy(),
            target == "vote",
        )
    frame = more.modechoice.load_pandas().data.drop(columns="individual")
    yield "modechoice", frame.drop(columns="choice").to_numpy(), frame["choice"].to_numpy(), True


def _against_cross_validation(table):
    name, x, t, classifies = table
    models = {n: make_pipeline(StandardScaler(), each[classifies]) for n, each in LEARNERS.items()}
    folds = RepeatedKFold(n_splits=10, n_repeats=3, random_state=0)
    loss, scoring = (
        ("zero_one", "accuracy") if classifies else ("squared", "neg_mean_squared_error")
    )
    scores = {
        n: cross_val_score(m, x, t, cv=folds, scoring=scoring).mean() for n, m in models.items()
    }
    sweep = simlab.decompose(models, x, t, loss=loss, L=80, n_jobs=1)
    winner = max(scores, key=scores.get)
    return name, winner, simlab.compare(sweep).set_index("run")["verdict"][winner]


def public():
    """This part needs `pip install statsmodels`, for four of its tables."""
    found = over_seeds(_against_cross_validation, list(_public_tables()))
    print(*found, sep="\n")
    verdicts = [verdict for *_, verdict in found]
    yield Figure(
        "The winner of repeated 10-fold cross-validation is `best`", verdicts.count("best"), ""
    )
    count = verdicts.count("best") + verdicts.count("tie")
    yield Figure("It is `best` or a `tie`", count, "", least=len(found))


if __name__ == "__main__":
    main(intervals, advice, skew, comparisons, public)
