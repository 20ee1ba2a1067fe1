"""What the tests share."""

import importlib
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import simlab
from simlab.core.keys import flatten
from simlab.study.config.plan import plan_of as plan

ROOT = Path(__file__).parents[1]
SIMLAB = [sys.executable, "-m", "simlab"]
# ln λ = −2.4, −0.31 and 2.6, the panels of PRML's Figure 3.5.
PANELS = "grid=exp([-2.4,-0.31,2.6])"


def lacking(name):
    """Skip the test, or the whole file. CI installs everything, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"{name} is not installed", allow_module_level=True)


def need_torch():
    return importlib.import_module("torch") if find_spec("torch") else lacking("PyTorch")


def trains_networks(study):
    return "network" in (ROOT / f"experiments/{study}.yaml").read_text("utf-8")


def term(result, name, column="estimate"):
    frame = result.decomposition
    return frame[frame["term"] == name][column].to_numpy()


def engine_for(*words, **values):
    return plan(*words, **values).jobs[0].engine


def table_for(*words, **values):
    """The table as a run would read it."""
    return engine_for(*words, **values).experiment.problem.table


def datasets(engine, draws):
    return engine.experiment.problem.datasets(draws)


def fitted(engine, data):
    return engine.experiment.learner.fit(data, engine.experiment.task)


def assert_within_errors(result, name, expected, expected_se=0.0, errors=4):
    """At 4 standard errors, a sound estimate fails about once in 5,000 comparisons."""
    distance = np.abs(term(result, name) - expected)
    allowed = errors * np.hypot(term(result, name, "se"), expected_se) + 1e-12
    assert (distance <= allowed).all(), f"{name}: {term(result, name)} against {expected}"


def assert_same_numbers(one, other, rtol=1e-12):
    assert one.decomposition["term"].tolist() == other.decomposition["term"].tolist()
    for column in ("estimate", "se", "ci_low", "ci_high"):
        mine, theirs = one.decomposition[column], other.decomposition[column]
        # An error is a difference of estimates, so its rounding is on their scale.
        scale = np.maximum(np.abs(theirs), np.abs(other.decomposition["estimate"]))
        assert (np.abs(mine - theirs) <= rtol * scale).all(), column


def assert_same_terms(one, other, rtol):
    """The estimates of all the terms of `other`, of which `one` may have more."""
    for name in other.info["terms"]:
        assert_allclose(term(one, name), term(other, name), rtol=rtol, err_msg=name)


def start(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*SIMLAB, *map(str, words)], **pipes, **options)


def config(*words, **values):
    return flatten(plan(*words, **values).config)


def study(text):
    Path("study.yaml").write_text(text, encoding="utf-8")
    return "study.yaml"


def jobs(*words):
    return [job.name for job in plan(*words).jobs]


COUNT = 8


class Case:
    """The first few datasets of a study, and simlab's fits (dataset, grid value, x) to them."""

    def __init__(self, *words):
        engine = engine_for(*words)
        self.result, self.grid = simlab.run(*words, L=COUNT, n_jobs=1), engine.experiment.task.grid
        self.data = datasets(engine, range(COUNT))
        self.datasets = list(zip(engine.experiment.design(self.data.x), self.data.t, strict=True))
        self.shown = engine.experiment.design(engine.experiment.problem.shown)
        self.fits = (
            self.result.fits["y"].to_numpy().reshape(-1, COUNT, len(self.shown)).swapaxes(0, 1)
        )


def warned(result, text):
    return any(text in warning for warning in result.warnings)


QUIET = ("figures=false", "out=run")


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((rows, 1))
    return x, np.sin(2 * np.pi * x[:, 0]) + 0.3 * rng.normal(size=rows)


def decompose(*arguments, **options):
    return simlab.decompose(*arguments, n_jobs=1, **options)


def assert_adds_up(result):
    terms = dict(zip(result.decomposition["term"], result.decomposition["estimate"], strict=True))
    bias = next(value for name, value in terms.items() if name.startswith("bias"))
    total = bias + terms.get("net_variance", terms["variance"]) + terms.get("noise", 0)
    assert total == pytest.approx(terms["expected_loss"], rel=1e-10)


def on_file(name, *words, **keys):
    """A run on one of the made-up tables in tests/tables/files."""
    path = ROOT / "tests" / "tables" / "files" / f"{name}.csv"
    return simlab.run(*words, data={"path": path}, **{"L": 40, "n_jobs": 1} | keys)


def kinds(result):
    return [finding.kind for finding in result.findings]
