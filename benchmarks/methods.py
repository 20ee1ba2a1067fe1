"""How often the verdicts on methods are wrong, and what a heavy tail does to a short run.

`benchmarks/calibration.py verdicts heavy_tails` runs them on the reported seeds.
"""

import numpy as np
import pandas as pd
from own import Polynomial
from scipy import stats

import simlab

TERMS_WITH_A_TARGET = ["bias", "relative_bias", "coverage", "centred_coverage", "se_ratio", "power"]


def _t_intervals(samples, level=0.95):
    """The t interval for a mean of 1, with the standard error that gives it this true level."""
    df = samples.shape[1] - 1
    factor = stats.t.ppf((1 + level) / 2, df) / stats.t.ppf(0.975, df)
    columns = {
        "mu": samples.mean(axis=1),
        "mu_se": factor * stats.sem(samples, axis=1),
        "mu_df": df,
    }
    return pd.DataFrame(columns).assign(dataset=range(len(samples)))


def equal_methods(seed, L):
    """Two valid methods that are equally good. They share half of their points."""
    points = 1 + np.random.default_rng(seed).normal(size=(L, 30))
    frames = {"a": _t_intervals(points[:, :20]), "b": _t_intervals(points[:, 10:])}
    frame = pd.concat(frames, names=["method"]).reset_index(level=0)
    sweep = simlab.decompose_estimates(frame, {"mu": 1}, "method", null_value=1)
    found = {
        term: "worse" in simlab.compare(sweep, by=f"mu.{term}")["verdict"].tolist()
        for term in [*TERMS_WITH_A_TARGET, "mse"]
    }
    kinds = {each.kind for each in sweep.findings}
    found["blamed"] = bool(kinds & {"undercovers", "overrejects"})
    found["biased"] = "bias" in kinds
    return found


def is_caught(seed):
    points = 1 + np.random.default_rng(seed).normal(size=(1000, 20))
    result = simlab.decompose_estimates(_t_intervals(points, level=0.85), {"mu": 1})
    return "undercovers" in [each.kind for each in result.findings]


def _pareto(shape):
    def metric(fit):
        return stats.norm.cdf(fit.t.mean() * np.sqrt(len(fit.t))) ** -shape

    return {"metrics": [metric], "h": "0", "noise.sd": 1, "grid": 1}, "metric", 1 / (1 - shape)


def _lognormal(sigma):
    def metric(fit):
        return np.exp(sigma * fit.t.mean() * np.sqrt(len(fit.t)))

    return {"metrics": [metric], "h": "0", "noise.sd": 1, "grid": 1}, "metric", np.exp(sigma**2 / 2)


def _student(df):
    def draw(rng, n):
        return rng.standard_t(df), {"mu": 0}

    return {"data": draw, "learner": lambda data: {"mu": data}}, "mu.mse", df / (df - 2)


def _polynomial(degree, N):
    """The truth is that of simlab's own least squares, from very many datasets."""
    own = simlab.run("basis=polynomial", "grid=0", f"degree={degree}", N=N, L=1_000_000)
    truth = own.decomposition.set_index("term")["estimate"]["variance"]
    return {"learner": Polynomial(degree), "N": N}, "variance", truth


def tail_cases():
    """Each case is the keys of a run, a term and its true value."""
    return {
        "A Pareto metric of shape 0.8": _pareto(0.8),
        "A Pareto metric of shape 0.6": _pareto(0.6),
        "A lognormal metric with σ = 2": _lognormal(2),
        "An estimator with Student's t errors, 3 degrees of freedom": _student(3),
        "An outside polynomial of degree 5 on 25 points": _polynomial(5, 25),
        "A lognormal metric with σ = 0.5 (light)": _lognormal(0.5),
        "An estimator with Student's t errors, 30 degrees of freedom (light)": _student(30),
        "An outside line on 25 points (light)": _polynomial(1, 25),
    }


def short_run(seed, keys, term, truth):
    """Whether the term is flagged, whether it covers, and whether the answer states a limit."""
    result = simlab.run(L=100, seed=seed, n_jobs=1, **keys)
    row = result.decomposition.set_index("term").loc[term]
    is_flagged = not row["reliable"] or "tail-unchecked" in result.notes["code"].tolist()
    has_limit = any("cannot show whether" in finding.text for finding in result.findings)
    return is_flagged, row["ci_low"] <= truth <= row["ci_high"], has_limit
