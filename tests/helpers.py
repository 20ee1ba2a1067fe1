"""What the tests share."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from simlab.config.plan import make_plan
from simlab.config.words import read_request

ROOT = Path(__file__).parents[1]
SIMLAB = [sys.executable, "-m", "simlab"]
# ln λ = −2.4, −0.31 and 2.6, the panels of PRML's Figure 3.5.
PANELS = "grid=exp([-2.4,-0.31,2.6])"


def term(result, name, column="estimate"):
    frame = result.decomposition
    return frame[frame["term"] == name][column].to_numpy()


def engine_for(*words, **values):
    return make_plan(read_request(words, values)).work.engine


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


def start(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*SIMLAB, *map(str, words)], **pipes, **options)
