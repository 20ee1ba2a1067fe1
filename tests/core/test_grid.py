import numpy as np
import pytest
from numpy.testing import assert_allclose

from simlab import InputError
from simlab.core.grid import read_grid


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        (0, [0]),
        ([10, 0.1, "1/2"], [0.1, 0.5, 10]),
        ("exp(linspace(-3,3,61))", np.exp(np.linspace(-3, 3, 61))),
        ("[0, logspace(-1,1,3)]", [0, 0.1, 1, 10]),
        ("arange(1,11)", range(1, 11)),
        ("range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("2^arange(3)", [1, 2, 4]),
    ],
)
def test_grids(setting, expected):
    assert_allclose(read_grid(setting), expected)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ([], "empty"),
        ("arange(3,1)", "empty"),
        ("linspace(0,1,1e12)", "at most 2,000"),
        ("arange(0,1,1e-15)", "at most 2,000"),
        ("arange(0,1,0)", "at most 2,000"),
        ("linspace(0,1,0.1)", "whole number"),
        ("exp(1000)", "not finite"),
        ([0, 1, 0, 5], "decimal takes a point"),
        (True, "no number"),
        ("linspace(0,1,3)+linspace(0,1,4)", "cannot be computed"),
    ],
)
def test_what_is_no_grid(setting, cause):
    with pytest.raises(InputError, match=f"^grid: .*{cause}"):
        read_grid(setting)
