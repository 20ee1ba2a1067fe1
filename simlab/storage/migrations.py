"""Runs of earlier formats, brought to the present one in memory. Their files stay as they are."""

from typing import Any

from simlab.core.arrays import Array
from simlab.core.uncertainty import DRAWS, TEST_ROWS
from simlab.results.run import DEVIATIONS

_TEST_PARTS_OF_FORMAT_1 = 50


def from_format_1(
    info: dict[str, Any], arrays: dict[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Format 1 has no list of exact terms, and holds all deviations in one array."""
    exact: list[str] = []
    if "x" in arrays and arrays["x"].shape[1] == 1:
        exact = info["terms"] if info["exact"] else ["noise", "structural_error"]
    if "table" in info:
        parts = min(info["table"]["test_rows"], _TEST_PARTS_OF_FORMAT_1)
        both = arrays["deviations"]
        arrays = arrays | {DEVIATIONS + TEST_ROWS: both[:parts], "deviations": both[parts:]}
    return info | {"exact_terms": exact, "main_error": {"source": DRAWS}}, arrays
