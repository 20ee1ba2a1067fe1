"""Known populations from which tables are drawn, and the true terms of learners on them.

The truths come from plain scikit-learn fits to fresh rows, without simlab.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

GROUP = 5
WHOLE_TIME, PERIODS = (0, 1), [(0.5 + fold / 8, 0.625 + fold / 8) for fold in range(4)]


class Rows(NamedTuple):
    """Inputs and targets, with the true mean and the variance of the noise at each row."""

    x: np.ndarray
    t: np.ndarray
    h: np.ndarray
    noise: np.ndarray


def _with_normal_noise(rng, x, h):
    return Rows(x, h + rng.normal(size=len(h)), h, np.ones(len(h)))


def normal(rng, n, span=WHOLE_TIME):
    x = rng.normal(size=(n, 4))
    return _with_normal_noise(rng, x, x @ [1, 0.5, 0.3, 0])


def skewed(rng, n, span=WHOLE_TIME):
    """Prices: t = exp(wᵀx + 0.5ε)."""
    x = rng.normal(size=(n, 6))
    median = np.exp(x @ [0.45, 0.35, 0.3, 0.2, 0.15, 0.1])
    h = median * np.exp(1 / 8)
    return Rows(x, median * np.exp(0.5 * rng.normal(size=n)), h, h**2 * np.expm1(1 / 4))


def counts(rng, n, span=WHOLE_TIME):
    x = rng.uniform(-1, 1, (n, 3))
    h = np.exp(1 + x[:, 0] + np.cos(3 * x[:, 1]) / 2)
    return Rows(x, rng.poisson(h).astype(float), h, h)


def rare_class(rng, n, span=WHOLE_TIME):
    """About 7% of the rows are in class 1. The loss is the Brier score."""
    x = rng.normal(size=(n, 4))
    h = expit(x @ [1.3, 0.8, 0, 0] - 3.5)
    return Rows(x, (rng.random(n) < h).astype(int), h, h * (1 - h))


def groups(rng, n, span=WHOLE_TIME):
    """The rows of a group lie close together, and share most of their noise."""
    group = np.arange(n) // GROUP
    x = rng.normal(size=(n, 2))[group] + 0.1 * rng.normal(size=(n, 2))
    h = x[:, 0] + np.abs(x[:, 1])
    return Rows(x, h + 0.8 * rng.normal(size=n)[group] + 0.6 * rng.normal(size=n), h, np.ones(n))


def sorted_by_target(rng, n, span=WHOLE_TIME):
    x = rng.uniform(-1, 1, (n, 3))
    rows = _with_normal_noise(rng, x, 3 * np.sin(3 * x[:, 0]) + 2 * x[:, 1] * x[:, 2])
    return Rows(*(column[np.argsort(rows.t)] for column in rows))


def trend(rng, n, span=WHOLE_TIME):
    """The first input is the time, within the `span`."""
    x = np.column_stack([np.sort(rng.uniform(*span, n)), rng.normal(size=(n, 2))])
    return _with_normal_noise(rng, x, x @ [3, 1, 0.5])


def _classes(rng, x, logit):
    h = expit(logit)
    return Rows(x, (rng.random(len(h)) < h).astype(int), h, h * (1 - h))


def two_classes(rng, n, span=WHOLE_TIME):
    x = rng.normal(size=(n, 6))
    return _classes(rng, x, x @ [1.5, 1, 0.5, 0, 0, 0])


def classes_with_a_product(rng, n, span=WHOLE_TIME):
    x = rng.normal(size=(n, 8))
    return _classes(rng, x, 1.5 * (x[:, 0] + x[:, 1] * x[:, 2] + 0.5 * x[:, 3]))


def ring(rng, n, span=WHOLE_TIME):
    x = rng.normal(size=(n, 3))
    return _classes(rng, x, 3 - 2.5 * np.hypot(x[:, 0], x[:, 1]) + 0.5 * x[:, 2])


def products(rng, n, span=WHOLE_TIME):
    x = rng.normal(size=(n, 8))
    return _with_normal_noise(rng, x, x[:, 0] + 0.6 * x[:, 1] * x[:, 2] + 0.4 * x[:, 0] * x[:, 3])


def _lognormal(slope, sd):
    def population(rng, n, span=WHOLE_TIME):
        x = rng.normal(size=(n, 3))
        median = np.exp(slope * x @ [0.8, 0.6, 0])
        h = median * np.exp(sd**2 / 2)
        return Rows(x, median * np.exp(sd * rng.normal(size=n)), h, h**2 * np.expm1(sd**2))

    return population


def claims(rng, n, span=WHOLE_TIME):
    """Most targets are 0, and the others are lognormal."""
    rows = _lognormal(0.3, 0.8)(rng, n)
    noise = 0.4 * (rows.noise + rows.h**2) - (0.4 * rows.h) ** 2
    return Rows(rows.x, rows.t * (rng.random(n) < 0.4), 0.4 * rows.h, noise)


def exponential(rng, n, span=WHOLE_TIME):
    """The skew comes from h, which a line cannot follow."""
    x = rng.normal(size=(n, 1))
    h = np.exp(1.2 * x[:, 0])
    return Rows(x, h + 0.3 * rng.normal(size=n), h, np.full(n, 0.09))


def pareto(rng, n, span=WHOLE_TIME):
    """The noise is Pareto with the shape 3, and so has no fourth moment."""
    x = rng.normal(size=(n, 3))
    return Rows(x, 0.5 * x[:, 0] + rng.pareto(3, n), 0.5 * x[:, 0] + 0.5, np.full(n, 0.75))


POPULATIONS = {
    "Normal": normal,
    "Skewed prices": skewed,
    "Counts": counts,
    "A rare class": rare_class,
    "Groups": groups,
    "Sorted": sorted_by_target,
    "A trend in time": trend,
}
SMALL = {
    "Two classes": two_classes,
    "Classes with a product": classes_with_a_product,
    "A ring": ring,
    "Products": products,
}
VERY_SKEWED = {
    "Lognormal, sd 1": _lognormal(0.5, 0.87),
    "Lognormal, sd 1.3": _lognormal(0.5, 1.2),
    "Claims": claims,
    "Pareto": pareto,
    "h = exp(1.2x)": exponential,
}
EVERY = POPULATIONS | SMALL | VERY_SKEWED
OF_CLASSES = (rare_class, two_classes, classes_with_a_product, ring)
_BOOSTING = {"n_estimators": 25, "learning_rate": 0.15, "num_leaves": 8, "min_child_samples": 5}
_BOOSTING |= {"n_jobs": 1, "verbose": -1}
# Each learner as a regressor and as a classifier.
LEARNERS = {
    "least squares": (LinearRegression(), LogisticRegression()),
    "neighbours": (KNeighborsRegressor(), KNeighborsClassifier()),
    "a full tree": (DecisionTreeRegressor(), DecisionTreeClassifier()),
    "boosting": (LGBMRegressor(**_BOOSTING), LGBMClassifier(**_BOOSTING)),
}


def model_for(population, learner):
    return clone(LEARNERS[learner][population in OF_CLASSES])


def keywords_for(population, rows):
    """What a user would tell `decompose` about such a table."""
    if population is groups:
        return {"groups": np.arange(len(rows.t)) // GROUP}
    if population is trend:
        return {"time": rows.x[:, 0]}
    return {"loss": "brier"} if population in OF_CLASSES else {}


def _predicted(model, x, t, at):
    if len(np.unique(t)) == 1:
        return np.full(len(at), t[0])
    fitted = clone(model).fit(x, t)
    return fitted.predict_proba(at)[:, 1] if t.dtype.kind == "i" else fitted.predict(at)


def _less_variance(model, rows, at, rng, group):
    """The average of ten fits to random halves."""
    units = np.arange(len(rows.t)) // group
    halves = (rng.permutation(units.max() + 1)[units] % 2 == 0 for _ in range(10))
    return np.mean([_predicted(model, rows.x[half], rows.t[half], at) for half in halves], axis=0)


def _less_bias(rows, at):
    """A linear model, and then boosting on its residuals."""
    line = LogisticRegression() if rows.t.dtype.kind == "i" else LinearRegression()
    y = _predicted(line, rows.x, rows.t, np.concatenate([rows.x, at]))
    trees = HistGradientBoostingRegressor(
        max_leaf_nodes=8, min_samples_leaf=10, early_stopping=True
    )
    trees.set_params(n_iter_no_change=5, validation_fraction=0.2, learning_rate=0.15)
    return y[len(rows.t) :] + trees.fit(rows.x, rows.t - y[: len(rows.t)]).predict(at)


def true_terms(population, learner, n):
    """The true terms on tables of n rows."""
    model, found = model_for(population, learner), []
    folds = PERIODS if population is trend else [WHOLE_TIME]
    # A model with few weights has errors that vary most from trial to trial.
    trials = 4 * max(60_000 // n, 25) * (8 if learner == "least squares" else 1)
    for trial in range(trials):
        rng, period = np.random.default_rng([n, trial]), folds[trial % len(folds)]
        span = (0, period[0]) if population is trend else WHOLE_TIME
        pool = round(n * period[0]) if population is trend else 3 * n // 4
        N, test = (n // 4 if population is trend else pool // 2), population(rng, 2000, period)

        def error(size, span=span, rng=rng, test=test):
            rows = population(rng, size, span)
            return _predicted(model, rows.x, rows.t, test.x) - test.h

        # The pool is made of the two halves, so that much of the chance cancels in the gain.
        halves = population(rng, pool // 2, span), population(rng, pool - pool // 2, span)
        both = Rows(*map(np.concatenate, zip(*halves, strict=True)))
        a, b, whole = (_predicted(model, s.x, s.t, test.x) - test.h for s in (*halves, both))
        half = (a**2 + b**2) / 2
        if pool // 2 != N:
            a, b = error(N), error(N)
        found.append([test.noise, a * b, (a - b) ** 2 / 2, whole**2, half - whole**2])
        found[-1] = np.mean(found[-1], axis=1)
    noise, bias2, variance, excess, gain = np.mean(found, axis=0)
    terms = {"expected_loss": noise + bias2 + variance, "variance": variance, "gain": gain}
    terms |= {"all_rows_loss": noise + excess, "bias2_plus_noise": bias2 + noise}
    return terms | {"bias2_at_least": max(bias2, 0)}


def _standard_models(classifies):
    """What an analyst would try next: a forest, and a linear model on all products."""
    if classifies:
        forest = RandomForestClassifier(50, min_samples_leaf=3)
        line = LogisticRegression(C=0.15, l1_ratio=1, solver="liblinear")
    else:
        forest, line = RandomForestRegressor(50, min_samples_leaf=3), Lasso(0.08)
    return forest, make_pipeline(PolynomialFeatures(2), StandardScaler(), line)


def true_losses(population, n, trials=24):
    """Each learner's true loss on tables of n rows: as it is, and after each remedy.

    The result is by loss, learner and remedy. "standard" is the best of all the usual models.
    """
    classifies, found = population in OF_CLASSES, defaultdict(list)
    span, period = ((0, 0.6875), (0.6875, 0.8125)) if population is trend else (WHOLE_TIME,) * 2
    pool, group = (
        round(n * (span[1] if population is trend else 0.75)),
        GROUP if population is groups else 1,
    )
    for trial in range(trials):
        rng = np.random.default_rng([n, trial, 2])
        test, rows, more = (
            population(rng, *each) for each in ((2000, period), (pool, span), (2 * pool, span))
        )

        def note(name, y, test=test):
            found["squared", *name].append(np.mean((y - test.h) ** 2 + test.noise))
            if classifies:
                found["zero_one", *name].append(np.mean(np.where(y > 0.5, 1 - test.h, test.h)))

        others = [_predicted(m, rows.x, rows.t, test.x) for m in _standard_models(classifies)]
        for place, y in enumerate([*others, _less_bias(rows, test.x)]):
            note(("other", place), y)
        for learner in LEARNERS:
            model = model_for(population, learner)
            note((learner, "as it is"), _predicted(model, rows.x, rows.t, test.x))
            note((learner, "more_rows"), _predicted(model, more.x, more.t, test.x))
            note((learner, "less_variance"), _less_variance(model, rows, test.x, rng, group))
    means = pd.Series({name: np.mean(values) for name, values in found.items()})
    table = means.drop("other", level=1).unstack()
    for loss in means.index.unique(0):
        table.loc[loss, "less_bias"] = means[loss, "other"].min()
        table.loc[loss, "standard"] = min(
            means[loss, "other"].min(), table.loc[loss, "as it is"].min()
        )
    return table
