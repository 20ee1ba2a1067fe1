"""How often intervals cover off the beaten path, each against a truth that simlab has no part in.

Usage: python benchmarks/matrix.py [NAME ...]
"""

import os
from functools import cache

import numpy as np
import own
import pandas as pd
import truths
from measure import Figure, main
from problems import FIRST_REPORTED_SEED
from scoring import FEWEST_RELIABLE, over_seeds
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

import simlab

SEEDS = range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + int(os.environ.get("SEEDS", 200)))
# The number of inputs, and N.
SIZES = {1: 40, 10: 100, 100: 300}
SHAPES = (truths.smooth, truths.jump)
LOSSES = ("zero_one", "log", "brier")

logistic = cache(truths.logistic)


def cell(what, truth, run, *arguments):
    """For each term, the coverage among reliable runs, the width and the share flagged."""
    runs = pd.concat(over_seeds(run, SEEDS, *arguments))
    runs = runs[runs["term"].isin(list(truth))].assign(truth=lambda rows: rows["term"].map(truth))
    # An exact term is right to the digits of the truth.
    slack = 1e-6 * runs["truth"].abs()
    runs["covered"] = runs["truth"].between(runs["ci_low"] - slack, runs["ci_high"] + slack)
    for name, rows in runs.groupby("term", sort=False):
        trusted = rows[rows["reliable"]]
        width = (rows["ci_high"] - rows["ci_low"]).median() / (3.92 * rows["estimate"].std())
        label = f"{what}, `{name}`: width {width:.2f}, {1 - rows['reliable'].mean():.0%} flagged"
        if len(trusted) >= FEWEST_RELIABLE:
            yield Figure(label, 100 * trusted["covered"].mean(), "%", least=90)
        else:
            yield Figure(
                f"{label}; covered if flags are ignored", 100 * rows["covered"].mean(), "%"
            )


def simulated(seed, d, keys):
    problem = {"inputs": "normal", "inputs.dim": d, "N": SIZES[d], "L": 100, "n_jobs": 1}
    noise = {} if "loss" in keys else {"noise.sd": truths.SD}
    return simlab.run(seed=seed, **problem | noise | keys).decomposition


def basis():
    for d, N in SIZES.items():
        for h in SHAPES:
            keys = {"h": h, "basis": "linear", "learner": "least_squares"}
            what = f"Least squares, {h.__name__}, d = {d}"
            yield from cell(what, truths.least_squares(h, d, N), simulated, d, keys)


def estimator():
    for d, N in SIZES.items():
        for h in SHAPES:
            keys = {"h": h, "learner": KNeighborsRegressor(5)}
            what = f"5 neighbours, {h.__name__}, d = {d}"
            yield from cell(what, truths.neighbours(h, d, N, 5), simulated, d, keys)


def classes():
    for d, N in SIZES.items():
        for loss in LOSSES:
            keys = {"h": truths.chance, "loss": loss, "learner": LogisticRegression(C=0.1)}
            yield from cell(f"Logistic, {loss}, d = {d}", logistic(d, N)[loss], simulated, d, keys)


def linear_table(seed, noise):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(400, 5)), rng.normal(size=400)
    errors = z if noise == "normal" else (np.exp(z) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))
    options = {"basis": "linear", "N": 150, "L": 200, "seed": seed, "n_jobs": 1}
    return simlab.decompose("least_squares", x, x.sum(axis=1) + errors, **options).decomposition


def jump_table(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(400, 10))
    t = truths.jump(x) + truths.SD * rng.normal(size=400)
    options = {"N": 100, "L": 100, "seed": seed, "n_jobs": 1}
    return simlab.decompose(KNeighborsRegressor(5), x, t, **options).decomposition


def class_table(seed, loss):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(800, 10))
    labels = rng.random(800) < truths.chance(x)
    options = {"loss": loss, "N": 100, "L": 100, "seed": seed, "n_jobs": 1}
    return simlab.decompose(LogisticRegression(C=0.1), x, labels, **options).decomposition


def with_noise(truth):
    """The terms that a table can tell apart."""
    bias = "bias2" if "bias2" in truth else "bias"
    terms = {f"{bias}_plus_noise": truth[bias] + truth.get("noise", truths.SD**2)}
    return terms | {name: truth[name] for name in ("variance", "expected_loss")}


def tables():
    variance = (1 + 1 / 150) * 5 / (150 - 5 - 2) + 1 / 150
    truth = {"bias2_plus_noise": 1, "variance": variance, "expected_loss": 1 + variance}
    yield from cell("Table, least squares, normal noise", truth, linear_table, "normal")
    yield from cell("Table, least squares, lognormal", truth, linear_table, "lognormal")
    truth = with_noise(truths.neighbours(truths.jump, 10, 100, 5))
    yield from cell("Table, 5 neighbours, jump", truth, jump_table)
    for loss in LOSSES:
        truth = with_noise(logistic(10, 100)[loss])
        yield from cell(f"Table, logistic, {loss}", truth, class_table, loss)


class Shrunk(RegressorMixin, BaseEstimator):
    """Predicts a tenth of the least-squares line, for one input with the variance 1."""

    def fit(self, x, t):
        self.slope_ = 0.1 * np.mean(x[:, 0] * t)
        return self

    def predict(self, x):
        return self.slope_ * x[:, 0]


def sign_table(seed):
    x = np.random.default_rng(seed).normal(size=(800, 1))
    return simlab.decompose(Shrunk(), x, np.sign(x[:, 0]), L=40, seed=seed, n_jobs=1).decomposition


def regularised():
    """Here a row moves the loss as much through the fits as through its own test."""
    square = 2 / np.pi
    bias, variance = 1 - 0.2 * square + 0.01 * square, 0.01 * (1 - square)
    truth = {"bias2_plus_noise": bias, "expected_loss": bias + variance / 300}
    truth["all_rows_loss"] = bias + variance / 600
    yield from cell("Table, a shrunk line", truth, sign_table)


def large_table(seed, loss):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5_500, 10))
    labels = rng.random(len(x)) < truths.chance(x)
    options = {"loss": loss, "test_size": 5_000, "L": 50, "seed": seed, "n_jobs": 1}
    return simlab.decompose(LogisticRegression(C=0.1), x, labels, **options).decomposition


def many_test_rows():
    """Their error then hides neither that of the table nor that of five fits a round."""
    for loss in LOSSES[:2]:
        truth = with_noise(logistic(10, 100)[loss])
        yield from cell(f"5,000 test rows, logistic, {loss}", truth, large_table, loss)


def steep(seed):
    words = "inputs=normal inputs.dim=10 h=x9^2*x10 basis=linear learner=least_squares N=100"
    return simlab.run(*words.split(), nodes=4096, L=25, seed=seed, n_jobs=1).decomposition


def vote(seed):
    words = "inputs.dim=20 h=x1>0.5 loss=zero_one N=80 learner=knn grid=1 L=50 nodes=1024"
    return simlab.run(*words.split(), seed=seed, n_jobs=1).decomposition


def hard():
    yield from cell("x₉²x₁₀ on 4,096 nodes", {"structural_error": 2}, steep)
    yield from cell("One neighbour, 0–1 loss, d = 20", {"bias": 0}, vote)


def worse(seed, words, one, other):
    problem = {"L": 200, "n_jobs": 1, "seed": seed}
    runs = [simlab.run(*words.split(), **problem | keys) for keys in (one, other)]
    return "worse" in simlab.compare(*runs)["verdict"].tolist()


def routes():
    """One model by two routes."""
    builtin, outside = (
        {"basis": "linear", "learner": "least_squares"},
        {"learner": LinearRegression()},
    )
    friedman = "inputs.dim=10 h=friedman1 N=100"
    for what, words, one, other in (
        ("A basis and an estimator, d = 1", "", builtin, outside),
        ("A basis and an estimator, d = 10", friedman, builtin, outside),
        ("Two numbers of nodes", friedman, builtin | {"nodes": 1024}, builtin | {"nodes": 16384}),
        ("Two engines", "basis.M=10 grid=[0.1,1]", {}, {"engine": "integrated"}),
    ):
        share = 100 * np.mean(over_seeds(worse, SEEDS, words, one, other))
        yield Figure(f"{what}: called worse", share, "%", most=5)


def problem(seed, words, keys):
    return simlab.run(*words.split(), **keys, seed=seed, n_jobs=1).decomposition


class NoisyMean(RegressorMixin, BaseEstimator):
    """Predicts mean(t)·(1 + z), with z standard normal from its seed."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, x, t):
        self.level_ = t.mean() * (1 + np.random.default_rng(self.random_state).normal())
        return self

    def predict(self, x):
        return np.full(len(x), self.level_)


def crossed():
    """Minimum-norm least squares on 40 inputs and 10 points; and a learner with a seed."""
    wide = "h=linear h.norm=2 inputs=normal inputs.dim=40 N=10 noise.sd=1 basis=linear"
    wide += " basis.intercept=false learner=least_squares engine=crossed"
    truth = {"bias2": 2.25, "anova_inputs": 0.75, "anova_noise": 0, "anova_inputs_noise": 10 / 29}
    truth |= {"bias2_given_inputs": 3, "weight_bias2": 2.25, "weight_variance": 0.75 + 10 / 29}
    effects = {"anova_inputs": 1 / 60, "anova_noise": 0.018, "anova_seed": 0.25, "anova_all": 0}
    effects["bias2"] = 1 / 12
    effects |= {"anova_inputs_seed": 1 / 60, "anova_noise_seed": 0.018, "variance": 0.286 + 1 / 30}
    for L in (400, 1000):
        yield from cell(f"Crossed, least squares, L = {L}", truth, problem, wide, {"L": L})
        keys = {"learner": NoisyMean(), "L": L}
        words = "h=x N=5 nodes=64 engine=crossed"
        yield from cell(f"Crossed, a noisy mean, L = {L}", effects, problem, words, keys)


def samplers():
    """The user's own inputs and noise, and a test away from the training inputs."""

    normal, waves = own.normal_inputs, own.correlated_noise
    line = "basis=linear learner=least_squares L=100"
    variance = 0.09 * (1.02 * 3 / 45 + 0.02)
    truth = {"variance": variance, "expected_loss": 0.09 + variance, "weight_variance": 0.27 / 45}
    yield from cell("Own inputs", truth, problem, f"{line} N=50 h=linear", {"inputs": normal})
    keys = {"inputs": normal, "nodes": 4096}
    yield from cell("Own inputs, x₁²", {"structural_error": 2}, problem, f"{line} h=x1^2", keys)
    truth = {"variance": 0.042552018, "noise": 0.09, "expected_loss": 0.132552018}
    yield from cell("Correlated noise", truth, problem, f"{line} h=x inputs=grid", {"noise": waves})
    words = f"{line} h=x1^2*x2 inputs=normal inputs.dim=4 test.at=2 nodes=4096"
    yield from cell("x₁²x₂, tested at 2", {"structural_error": 36}, problem, words, {})


if __name__ == "__main__":
    of_tables = tables, regularised, many_test_rows
    main(basis, estimator, classes, *of_tables, hard, routes, crossed, samplers)
