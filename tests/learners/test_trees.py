import pytest
from helpers import warned

import simlab

OFFSET = ("inputs.low=1.7e9", "inputs.high=1700000001")


@pytest.mark.parametrize(
    ("words", "warns"),
    [
        (("learner=tree", *OFFSET), True),
        (("learner=forest", "inputs.high=1e-6"), True),
        (("learner=bagging", *OFFSET), True),
        (("learner=tree", "inputs.low=1.7e9", "inputs.high=1.8e9"), False),
        (("learner=knn", *OFFSET), False),
    ],
)
def test_inputs_that_trees_would_round_are_named(words, warns):
    result = simlab.run(*words, "h=0", "grid=2", L=2, n_jobs=1)
    assert warned(result, "Trees see the input x1 only in steps") == warns
