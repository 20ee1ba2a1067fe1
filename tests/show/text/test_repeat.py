import shlex
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import simlab
from simlab.api.results import unwrap
from simlab.show.text.repeat import Repeat
from simlab.study.config.schema import defining_keys

pytestmark = pytest.mark.usefixtures("short_checks")


@pytest.mark.parametrize(
    "sweep",
    [
        {"N": [10, 20], "basis": ["gaussian", "spline"]},
        {"h": ["max(x, 0.5)", "x^2 + 1"], "lambda": [[0, 1], [2, 3]]},
        [{"name": "a, b", "N": 9}, {"name": "=1", "basis": "polynomial", "degree": 2}],
        [{"name": 'Ada\'s "best", [1]', "N": 9}, {"name": "b", "N": 12}],
        {"N": [10]},
    ],
)
@pytest.mark.system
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


@pytest.mark.parametrize(
    "keys",
    [
        {"learner": {"kind": "tree", "param": None}},
        {"learner": {"kind": "boosting", "params": {"max_depth": None}}, "grid": 2},
        {"learner": {"kind": "mlp", "params": {"hidden_layer_sizes": []}}, "grid": 1},
        {"noise": {"beta": 4}, "h": "max(0, x)", "grid": "[0, logspace(0,1,2)]"},
        {"data": {"path": "a,b.csv", "target": "1", "ignore": ["x, y", "true"], "separator": ";"}},
    ],
    ids=["null key", "null argument", "empty list", "formulas", "text that looks like more"],
)
def test_the_command_repeats_the_run(keys):
    rows = np.random.default_rng(0).random((30, 4))
    np.savetxt("a,b.csv", rows, delimiter=";", header="1;x, y;true;z", comments="")
    result = simlab.run(**keys, L=4, n_jobs=1)
    again = simlab.run(*shlex.split(Repeat.of(unwrap(result)).command)[2:], n_jobs=1)
    assert defining_keys(again.config) == defining_keys(result.config)
    assert again.decomposition.equals(result.decomposition)
