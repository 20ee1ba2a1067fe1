import shlex
from pathlib import Path

import pytest
from sklearn.linear_model import Ridge

import simlab
from simlab.api.results import unwrap
from simlab.views.repeat import Repeat


@pytest.mark.parametrize(
    "sweep",
    [
        {"N": [10, 20], "basis": ["gaussian", "spline"]},
        {"h": ["max(x, 0.5)", "x^2 + 1"], "lambda": [[0, 1], [2, 3]]},
        [{"name": "a, b", "N": 9}, {"name": "=1", "basis": "polynomial", "degree": 2}],
        {"N": [10]},
    ],
)
def test_the_command_of_a_sweep_stands_alone(sweep):
    simlab.run(sweep=sweep, L=10, seed=3, out="s", figures=False)
    stored = simlab.load("s")
    command = Repeat.of(unwrap(stored)).command
    Path("s/config.yaml").unlink()
    assert simlab.run(*shlex.split(command)[2:]).decomposition.equals(stored.decomposition)


def test_it_says_what_it_cannot_hold():
    found = Repeat.of(unwrap(simlab.run(learner=Ridge(), L=4, n_jobs=1)))
    assert found == Repeat("", found.note)
    assert "learner.estimator came from Python" in found.note
    Path("mine.py").write_text("def h(x): return x")
    assert "mine.py" in Repeat.of(unwrap(simlab.run(h="mine.py:h", L=4))).note
