"""Rows that repeat other rows more often than chance can explain.

A model that trains on one copy and is tested on another looks far too good.
"""

import numpy as np
import pandas as pd

# Fewer copies than this share of the rows hardly change a loss.
_LEAST_SHARE = 0.01
# Independent columns must explain fewer than one in so many of the equal pairs.
_BEYOND_CHANCE = 10


def copies(inputs: pd.DataFrame, targets: pd.Series) -> np.ndarray | None:
    """Return a number for each row that its copies share, or None if equal rows may be chance.

    Chance gives equal rows only where the columns have few values. Then it also gives many rows
    that are equal in half of the columns alone, which copying does not.
    """
    every = [*(cells for _, cells in inputs.items()), targets]
    rows = _numbered(every)
    if len(rows) - (rows.max() + 1) < max(_LEAST_SHARE * len(rows), 2):
        return None
    pairs, all_pairs = _equal_pairs(rows), len(rows) * (len(rows) - 1) / 2
    chances = np.array([_equal_pairs(_numbered([cells])) / all_pairs for cells in every])
    by_variety = [every[place] for place in np.argsort(chances, kind="stable")]
    in_a_half = min(_equal_pairs(_numbered(by_variety[start::2])) for start in (0, 1))
    is_chance = pairs < _BEYOND_CHANCE * all_pairs * chances.prod() or pairs < in_a_half / 2
    return None if is_chance else rows


def _numbered(columns: list[pd.Series]) -> np.ndarray:
    """Give equal rows one number, counting from 0."""
    return pd.factorize(hashes(pd.DataFrame(dict(enumerate(columns)), copy=False)))[0]


def _equal_pairs(numbers: np.ndarray) -> float:
    counts = np.bincount(numbers)
    return float(counts @ (counts - 1) / 2)


def hashes(cells: pd.DataFrame | pd.Series, index: bool = False) -> np.ndarray:
    """Return a hash of each row, with or without its `index`."""
    try:
        return pd.util.hash_pandas_object(cells, index=index).to_numpy()
    except TypeError:  # a cell holds a list or a mapping
        return hashes(cells.astype(str), index)
