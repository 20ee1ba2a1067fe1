"""Other views of runs for figures: along a term, or with the grid as one more swept key."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.inference.ranking import Best
from simlab.study.storage.arrays import Arrays
from simlab.study.storage.run import Run


def along_term(run: Run, term: str) -> Run:
    """Put a term in place of the grid values, which may then be out of order or repeated."""
    if term not in run.terms:
        raise InputError(
            f"x: {run.name} has no {term}. Leave that run out, or choose another term."
        )
    values = run.column(term)
    table = run.decomposition.assign(param=term, value=np.repeat(values, len(run.terms)))
    return _with_rows(run, table, values, run.best_index, run.best.reliable)


def at_grid_values(run: Run, key: str, places: Sequence[tuple[int, float | str]]) -> list[Run]:
    """Return a run with one grid value for each index, whose swept `key` has the given value."""
    found = []
    size = len(run.terms)
    for index, value in places:
        table = run.decomposition.iloc[index * size : (index + 1) * size].reset_index(drop=True)
        reliable = bool(run.column(run.record.ranked_by, "reliable")[index])
        one = _with_rows(run, table, run.values[[index]], 0, reliable)
        found.append(replace(one, point=run.point | {key: value}))
    return found


def _with_rows(run: Run, table: pd.DataFrame, values: Array, best: int, reliable: bool) -> Run:
    arrays = replace(run.arrays, stored=ChainMap({"values": values}, run.arrays.stored))  # type: ignore[arg-type]
    value = float(values[best])
    record = run.record.model_copy(update={"best": Best(value, value, value, reliable)})
    return replace(run, decomposition=table, record=record, arrays=arrays)


def for_dataset(run: Run, dataset: int) -> Run:
    """Return the run with one dataset's own numbers as its terms. They have no error."""
    records = run.records.rename(columns={"loss": "expected_loss"})
    own = records[records["dataset"] == dataset].dropna(axis=1, how="all")
    if own.empty:
        first, last = records["dataset"].min(), records["dataset"].max()
        raise InputError(f"dataset: {dataset} is not stored. Choose from {first} to {last}.")
    terms = {name: term for name, term in run.terms.items() if name in own}
    table = run.decomposition[run.decomposition["term"].isin(terms)].reset_index(drop=True)
    values = own[list(terms)].to_numpy().ravel()
    table = table.assign(estimate=values, se=0.0, ci_low=values, ci_high=values, reliable=True)
    # Other runs' errors are stored as deviations, of which one dataset has none.
    stored = {name: v for name, v in run.arrays.stored.items() if name in ("values", "losses")}
    stored["deviations"] = np.zeros((1, len(run.values)))
    record = run.record.model_copy(update={"terms": terms})
    return replace(run, decomposition=table, record=record, arrays=Arrays(stored, [], 1))
