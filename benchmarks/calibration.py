"""How often intervals cover, and verdicts are right, over many seeds.

Usage: python benchmarks/calibration.py [NAME ...]
"""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measure import Figure, main
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import simlab

SEEDS = 400
TERMS = ["bias2", "variance", "excess_loss", "test_error"]
PROBLEMS = {
    "default": "grid=exp([-2.4,-0.31,2.6])",
    "integrated": "engine=integrated basis.M=10 grid=[0.1,3]",
    "step, Laplace noise": "h=step basis=spline basis.M=8 noise=laplace grid=[0.1,3]",
    "Student's t, varying sd": "noise=student_t noise.sd=0.1+0.4*x basis.M=10 grid=[0.1,3]",
    "least-squares cubic": "learner=least_squares basis=polynomial basis.M=4",
    "least-squares quartic": "learner=least_squares basis=polynomial basis.M=5",
    "least squares, no bias": "learner=least_squares basis=linear inputs=normal inputs.dim=3 h=x1",
    "gradient descent": "learner=gradient_descent basis.M=10 grid=[3,100]",
}


def over_seeds(measure, *arguments, seeds=SEEDS):
    def quietly(seed):
        with warnings.catch_warnings(action="ignore"):
            return measure(seed, *arguments)

    return Parallel(-1)(delayed(quietly)(seed) for seed in range(seeds))


def terms(seed, words, L, **keys):
    frame = simlab.run(*words.split(), L=L, seed=seed, **{"n_jobs": 1} | keys).decomposition
    return frame.set_index(["term", "value"])


def coverage():
    """Against a far longer run of the integrated engine, on a seed that no short run has."""
    for name, words in PROBLEMS.items():
        problem = words.replace("engine=integrated", "")
        truth = terms(SEEDS, problem, 500_000, engine="integrated", n_jobs=-1)["estimate"]
        for L, least, most in ((100, 90, 99), (1000, 92, 98)):
            runs = pd.concat(over_seeds(terms, words, L)).loc[TERMS].join(truth.rename("truth"))
            trusted = runs[runs["reliable"]]
            covered = trusted["truth"].between(trusted["ci_low"], trusted["ci_high"])
            cells = 100 * covered.groupby(["term", "value"]).mean()
            # A bias² within its error of the least that it can be may be covered more often.
            above_floor = truth["bias2"] - truth.get("structural_error", 0)
            at_floor = above_floor < 2 * runs.loc["bias2", "se"].groupby("value").median()
            capped = cells.drop([("bias2", value) for value in at_floor.index[at_floor]])
            what = f"{name}, L = {L:,}, {runs['reliable'].mean():.0%} reliable"
            yield Figure(f"{what}: lowest", cells.min(), "%", least=least)
            yield Figure("… highest", capped.max(), "%", most=most)


def flagged(seed, words):
    return not terms(seed, words, 1000).loc[TERMS, "reliable"].all()


def flags():
    wild = over_seeds(flagged, "learner=least_squares basis=polynomial")
    yield Figure("Least squares of degree 9, flagged", 100 * np.mean(wild), "%", least=95)
    sound = over_seeds(flagged, "")
    yield Figure("The default problem, flagged at any λ", 100 * np.mean(sound), "%", most=1)


def tied(seed):
    runs = [simlab.run(L=100, seed=2 * seed + offset, n_jobs=1) for offset in (0, 1)]
    return "tie" in simlab.compare(*runs)["verdict"].tolist()


def comparisons():
    ties = 100 * np.mean(over_seeds(tied))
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
        read = np.mean(over_seeds(table_variance, model, N, rows, sampling, seeds=100))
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
    read = pd.concat(over_seeds(table_votes, 100, seeds=100), axis=1).mean(axis=1)
    for name in ("variance", "bias_plus_noise"):
        what = f"A tree on a table, 0–1 loss: `{name}` over the true one"
        yield Figure(what, read[name] / truth[name], least=0.9, most=1.1)


if __name__ == "__main__":
    main(coverage, flags, comparisons, tables, votes)
