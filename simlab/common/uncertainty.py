"""The sources of an estimate's error."""

from typing import NamedTuple, TypeAlias

from simlab.common.arrays import Array

DRAWS, NODES, TEST_ROWS, TABLE = "draws", "nodes", "test_rows", "table"

# What makes the error from each source smaller.
REMEDIES = {
    DRAWS: "a larger L",
    NODES: "more nodes",
    TEST_ROWS: "more test rows",
    TABLE: "a larger table",
}

# For each term, how far each of several groups moves it (groups, K). Their norm is its error.
Deviations: TypeAlias = dict[str, Array]


class BiasBound(NamedTuple):
    """How far (K,) the truth may lie below and above an estimate, by a bias of the estimator.

    Resampling cannot detect such a bias, so the interval is widened by this bound.
    """

    below: Array | float = 0.0
    above: Array | float = 0.0
