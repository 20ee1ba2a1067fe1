import shlex

import numpy as np
import pytest

import simlab
from simlab.api.results import unwrap
from simlab.core.keys import defining_keys
from simlab.views.description import command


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
    again = simlab.run(*shlex.split(command(unwrap(result)))[2:], n_jobs=1)
    assert defining_keys(again.config) == defining_keys(result.config)
    assert again.decomposition.equals(result.decomposition)
