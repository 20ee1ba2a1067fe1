"""Runs of earlier formats, brought to the present one in memory. Their files stay as they are."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from simlab.common.arrays import Array
from simlab.common.terms import POINTWISE
from simlab.common.uncertainty import DRAWS, TEST_ROWS
from simlab.results.run import DEVIATIONS

_TEST_PARTS_OF_FORMAT_1 = 50


def from_format_1(
    info: dict[str, Any], arrays: Mapping[str, Array]
) -> tuple[dict[str, Any], Mapping[str, Array]]:
    """Format 1 stores every array, has all deviations in one, and says less in run.json."""
    exact: list[str] = []
    if "x" in arrays and arrays["x"].shape[1] == 1:
        exact = info["terms"] if info["exact"] else ["noise", "structural_error"]
    if "table" in info:
        parts = min(info["table"]["test_rows"], _TEST_PARTS_OF_FORMAT_1)
        both = arrays["deviations"]
        apart = {DEVIATIONS + TEST_ROWS: both[:parts], "deviations": both[parts:]}
        arrays = ChainMap(apart, arrays)  # type: ignore[arg-type]
    pointwise = [name.removeprefix(POINTWISE) for name in arrays if name.startswith(POINTWISE)]
    added: dict[str, Any] = {"exact_terms": exact, "main_error": {"source": DRAWS}, "remarks": []}
    added["tuned"] = "lambda" if "choice" in arrays else None
    return info | added | {"derived": [], "pointwise": pointwise}, arrays
