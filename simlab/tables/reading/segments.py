"""The segments of each column: its categories, or the ranges between its quantiles."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from simlab.tables.reading import columns
from simlab.tables.reading.defects import Defect

_QUANTILES = 5
_MOST_NUMBERS = 12
_MOST_CATEGORIES = 24
_MOST_COLUMNS = 1_000


def segments_of(table: Iterable[pd.Series], decimal: str | None) -> dict[str, np.ndarray]:
    """Cut D columns. Return their `names` (D,), each row's `codes` (T, D), and `labels` (D, S).

    Of several columns with one name, the first counts.
    """
    found: dict[str, tuple[np.ndarray, list[str]]] = {}
    for cells in table:
        if str(cells.name) not in found and len(found) < _MOST_COLUMNS:
            found[str(cells.name)] = _cut(_interpreted(cells, decimal))
    codes, labels = zip(*found.values(), strict=True)
    padded = [each + [""] * (max(map(len, labels)) - len(each)) for each in labels]
    row_codes = np.stack(codes, axis=1).astype(np.int8)
    return {"names": np.array(list(found)), "codes": row_codes, "labels": np.array(padded)}


def _interpreted(cells: pd.Series, decimal: str | None) -> pd.Series:
    """Return a column as numbers, dates or text. One that is no input may hold anything."""
    if cells.dtype.kind in "iufM":
        return cells
    with suppress(Defect):
        return columns.interpret(cells, decimal, categorical=False)
    return columns.interpret(cells, decimal, categorical=True)


def _cut(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    is_known = cells.notna().to_numpy()
    is_ordered = cells.dtype.kind in "iufM"
    known, labels = (_ranges if is_ordered else _categories)(cells[is_known])
    codes = np.full(len(cells), len(labels))
    codes[is_known] = known
    return codes, labels if is_known.all() else [*labels, "(missing)"]


def _ranges(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    values = cells.to_numpy()
    ends = distinct = np.unique(values)
    if len(distinct) > _MOST_NUMBERS:
        places = np.arange(1, _QUANTILES + 1) * len(values) // _QUANTILES - 1
        ends = np.unique(np.sort(values)[places])
    starts = distinct[np.append(0, np.searchsorted(distinct, ends[:-1], "right"))[: len(ends)]]
    texts = _texts(np.concatenate([starts, ends]))
    pairs = zip(texts[: len(ends)], texts[len(ends) :], strict=True)
    return np.searchsorted(ends, values), [a if a == b else f"{a} to {b}" for a, b in pairs]


def _texts(values: np.ndarray) -> list[str]:
    """Write values with enough digits to tell them apart."""
    if values.dtype.kind in "MO":
        return list(pd.DatetimeIndex(values).astype(str))
    for digits in range(3, 18):
        texts = [
            f"{v:.0f}" if 999 < abs(v) < 1e15 and v % 1 == 0 else f"{v:.{digits}g}" for v in values
        ]
        if len(set(texts)) == len(set(values)):
            break
    return texts


def _categories(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    counts = cells.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    named = sorted(counts.index[:_MOST_CATEGORIES])
    codes = pd.Index(named).get_indexer(cells)
    labels = [name[:60] for name in named]
    if len(counts) > len(named):
        labels.append("(other)")
    return np.where(codes < 0, len(named), codes), labels
