"""Learning curves and groups, on tables drawn from known problems.

Usage: python benchmarks/tables.py [NAME ...]
"""

import warnings
from collections import Counter

import numpy as np
from joblib import Parallel, delayed
from measure import Figure, main
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import simlab
from simlab.api.results import unwrap
from simlab.results.learning_curve import learning_curves

SEEDS = 100


def smooth(rng, n):
    x = rng.random((n, 2))
    return x, np.sin(2 * np.pi * x[:, 0]) + np.cos(3 * x[:, 1]) + 0.05 * rng.normal(size=n), None


def parabola(rng, n):
    x = rng.uniform(-1, 1, (n, 1))
    return x, x[:, 0] ** 2 + 0.1 * rng.normal(size=n), None


def many_inputs(rng, n):
    x = rng.normal(size=(n, 30))
    return x, x.sum(axis=1) + rng.normal(size=n), None


def jump(rng, n):
    x = rng.random((n, 3))
    return x, (x[:, 0] > 0.5) + 0.2 * rng.standard_t(5, n), None


def classes(rng, n):
    x = rng.normal(size=(n, 4))
    return x, (rng.random(n) < 1 / (1 + np.exp(-3 * x[:, 0] - 3 * x[:, 1]))).astype(int), None


def firms(size):
    """Rows of a firm lie close together, and share most of their noise."""

    def draw(rng, n):
        firm = np.arange(n) // size
        x = rng.normal(size=(n, 2))[firm] + 0.05 * rng.normal(size=(n, 2))
        return x, x[:, 0] + 0.8 * rng.normal(size=n)[firm] + 0.2 * rng.normal(size=n), firm

    return draw


TREE, LINE = DecisionTreeRegressor(), LinearRegression()
# name: the problem, its rows, the model, and other keys.
CURVES = {
    "A deep tree on a smooth function": (smooth, 800, TREE, {}),
    "A line on a parabola": (parabola, 400, LINE, {}),
    "The same with 80 rows": (parabola, 80, LINE, {}),
    "Least squares with 30 inputs": (many_inputs, 320, LINE, {}),
    "5 neighbours on a jump, Student's t noise": (jump, 400, KNeighborsRegressor(), {}),
    "A tree, 0–1 loss": (classes, 400, DecisionTreeClassifier(), {"loss": "zero_one"}),
    "Logistic regression, log loss, stratified": (
        classes,
        400,
        LogisticRegression(),
        {"loss": "log", "data": {"stratify": True}},
    ),
    "5 neighbours, 80 groups of 8": (firms(8), 640, KNeighborsRegressor(), {}),
}


def true_loss(problem, model, N, loss="squared", fits=1500):
    """The mean loss of plain scikit-learn fits to fresh rows, on the same fresh test rows."""
    losses = []
    for seed in range(fits):
        x, t, _ = problem(np.random.default_rng([1, seed]), 4000)
        fitted = clone(model).fit(*problem(np.random.default_rng([2, N, seed]), N)[:2])
        if loss == "log":
            losses.append(-np.log(fitted.predict_proba(x)[np.arange(len(t)), t]).mean())
        else:
            losses.append(np.mean((fitted.predict(x) - t) ** 2))
    return np.mean(losses)


def run(seed, problem, rows, model, **keys):
    warnings.simplefilter("ignore")
    x, t, groups = problem(np.random.default_rng([0, seed]), rows)
    return simlab.decompose(model, x, t, groups=groups, seed=seed, n_jobs=1, **keys)


def last_step(seed, problem, rows, model, keys):
    # Only the three largest sizes of N=auto bear on its conclusion.
    sizes = [rows * 3 // 16, rows * 3 // 8, rows * 3 // 4][0 if "loss" in keys else 1 :]
    sweep = run(seed, problem, rows, model, N=sizes, L=100, **keys)
    (curve,) = learning_curves(unwrap(sweep).runs)
    rows = sweep.runs[-1].decomposition.set_index("term")
    return curve.gain_interval, curve.verdict, rows.loc["expected_loss"]


def curves():
    for name, (problem, rows, model, keys) in CURVES.items():
        half, whole = Parallel(-1)(
            delayed(true_loss)(problem, model, N, keys.get("loss"))
            for N in (rows * 3 // 8, rows * 3 // 4)
        )
        found = Parallel(-1)(
            delayed(last_step)(seed, problem, rows, model, keys) for seed in range(SEEDS)
        )
        covered = [gain.low <= half - whole <= gain.high for gain, _, _ in found]
        yield Figure(f"{name}: the gain is covered", 100 * np.mean(covered), "%", least=90)
        covered = [row.ci_low <= whole <= row.ci_high for _, _, row in found if row.reliable]
        yield Figure(f"{name}: the loss with all rows is", 100 * np.mean(covered), "%", least=90)
        print(f"    {dict(Counter(verdict for _, verdict, _ in found))}")


def groups():
    model = KNeighborsRegressor()
    for count in (16, 24, 40, 80):
        problem, N = firms(8), 3 * count
        truth = true_loss(problem, model, N)
        runs = Parallel(-1)(
            delayed(run)(seed, problem, 8 * count, model, N=N, L=60) for seed in range(2 * SEEDS)
        )
        rows = [each.decomposition.set_index("term").loc["expected_loss"] for each in runs]
        covered = 100 * np.mean([row.ci_low <= truth <= row.ci_high for row in rows])
        yield Figure(f"{count // 4} test groups: the loss is covered", covered, "%")
        yield Figure("and called reliable", 100 * np.mean([row.reliable for row in rows]), "%")


def least_squares(seed, inputs, N):
    """The rows of each term, and the interval of the variance's share, on a table of 200 rows."""

    def problem(rng, n):
        x = rng.normal(size=(n, inputs))
        return x, x[:, :5].sum(axis=1) + rng.normal(size=n), None

    sweep = run(seed, problem, 200, "least_squares", N=[N // 2, N], L=40)
    (curve,) = learning_curves(unwrap(sweep).runs)
    return sweep.runs[1].decomposition.set_index("term"), curve.variance_share


def wide():
    """Up to the point where least squares passes through its rows, against closed forms."""
    N = 150
    for inputs in (15, 45, 100, 115, 140):
        found = Parallel(-1)(delayed(least_squares)(seed, inputs, N) for seed in range(2 * SEEDS))
        loss, at_half = ((1 + 1 / n) * (n - 2) / (n - inputs - 2) for n in (N, N // 2))
        for name, truth in (("expected_loss", loss), ("train_error", 1 - (inputs + 1) / N)):
            rows = [terms.loc[name] for terms, _ in found]
            covered = [row.ci_low <= truth <= row.ci_high for row in rows if row.reliable]
            what = f"{inputs} inputs, `{name}`"
            yield Figure(f"{what}: flagged", 100 * (1 - len(covered) / len(rows)), "%")
            if covered:
                yield Figure(f"{what}: covered", 100 * np.mean(covered), "%", least=90)
        if inputs < N // 2:
            covered = [share.low <= 1 - 1 / at_half <= share.high for _, share in found]
            yield Figure(
                f"{inputs} inputs: the share is covered", 100 * np.mean(covered), "%", least=90
            )


if __name__ == "__main__":
    main(curves, groups, wide)
