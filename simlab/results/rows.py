"""The terms of a run on a table, by row and by segment."""

from typing import Any

import numpy as np
import pandas as pd

from simlab.core.arrays import Array, ratio
from simlab.core.errors import InputError, suggest
from simlab.core.inference import constants
from simlab.core.inference.estimate import DRAWS, TABLE, TEST_ROWS, BiasBound, Bounds, Estimate
from simlab.core.inference.intervals import interval
from simlab.core.losses import LOSSES
from simlab.core.points import contrasts_of
from simlab.core.terms import BY_ROW, summands
from simlab.study.storage.run import BIAS_BOUND, COLUMNS, Run
from simlab.tables.reading.header import same_name

ROW_COLUMNS = ["row", "target", "prediction", "variance", "loss"]


def has_rows(run: Run) -> bool:
    """Return whether a run has stored its terms by row."""
    return "tested.row" in run.arrays


def by_row(run: Run) -> pd.DataFrame:
    """Return each tested row's mean prediction, variance and loss, at the best grid value."""
    if not run.record.table:
        return pd.DataFrame(columns=ROW_COLUMNS)
    _require_rows(run, "rows")
    arrays = run.arrays
    terms = _terms_by_row(run)
    columns: list[Any] = [arrays[n] for n in ("tested.row", "tested.target", f"{BY_ROW}prediction")]
    columns += [terms.get("variance", np.nan), terms["expected_loss"]]
    frame = pd.DataFrame(dict(zip(ROW_COLUMNS, columns, strict=True)))
    return frame.dropna(subset="loss", ignore_index=True)


def by_segment(run: Run, column: str) -> pd.DataFrame:
    """Return the terms at the best grid value, for each category or quantile range of a column."""
    _require_rows(run, "by")
    names = run.arrays["tested.names"].tolist()
    alike = [place for place, name in enumerate(names) if same_name(name) == same_name(column)]
    assert run.record.table is not None
    if not alike and same_name(column) in map(same_name, run.record.table.columns):
        raise InputError(
            f"by: nothing was stored of the column {column}. Run the job again, into a new folder, "
            f"with 'data.segments=[{column}]'."
        )
    if not alike:
        raise InputError(f"by: the table has no column {column}. {suggest(column, names)}")
    place = names.index(column) if column in names else alike[0]
    codes = run.arrays["tested.codes"][:, place]
    terms = _terms_by_row(run)
    rows = []
    is_tested = np.isfinite(terms["expected_loss"])
    factors = {term: _inflation(run, term, values, is_tested) for term, values in terms.items()}
    for code in np.unique(codes[is_tested]):
        within = is_tested & (codes == code)
        is_large = _independent_rows(run, within) >= constants.FEWEST_GROUPS
        for term, values in terms.items():
            estimate = _in_segment(run, term, values, within, terms["expected_loss"], factors[term])
            numbers = np.concatenate([estimate.value, estimate.se, *interval(estimate)])
            has_error = is_large and np.isfinite(estimate.se[0])
            is_reliable = has_error and run.column(term, "reliable")[run.best_index]
            label = str(run.arrays["tested.labels"][place, code])
            rows.append([label, within.sum(), term, *numbers, is_reliable])
    return pd.DataFrame(rows, columns=["segment", "rows", *COLUMNS[2:]])


def _require_rows(run: Run, key: str) -> None:
    if not run.record.table:
        raise InputError(f"{key}: only a run on a table has rows. For a simulation, use pointwise.")
    if not has_rows(run):
        raise InputError(
            f"{key}: an earlier simlab made this run, and did not store its rows. Run it again."
        )


def _terms_by_row(run: Run) -> dict[str, Array]:
    stored = {name: run.arrays[BY_ROW + name] for name in run.terms if BY_ROW + name in run.arrays}
    if not (parts := summands(run.terms)):
        return stored
    return {parts[0]: stored["expected_loss"] - stored[parts[1]]} | stored


def _inflation(run: Run, term: str, values: Array, is_tested: np.ndarray) -> Array:
    """Return the factor by which the rows' role in training has widened a term's error."""
    errors = run.estimate(term).at(run.best_index).errors
    as_tests = np.linalg.norm(_deviations(run, values, is_tested), axis=0)
    return np.fmax(ratio(errors.get(TEST_ROWS, np.zeros(1)), as_tests), 1)


def _in_segment(
    run: Run, term: str, values: Array, within: np.ndarray, losses: Array, inflation: Array
) -> Estimate:
    """Return the mean of a term over some rows, with their error and their share of the others."""
    weights = run.arrays["tested.weight"][within]
    share = weights.sum()
    weights = weights / weights.sum()
    whole = run.estimate(term).at(run.best_index)
    # What the rows add to their error as training rows does not grow as the segment gets smaller.
    of_rows = _deviations(run, values, within) * np.sqrt(1 + share * (inflation**2 - 1))
    bound = run.arrays.get(BIAS_BOUND + term, np.zeros(2))
    # The other errors grow with the loss of the segment, and as its rows get fewer.
    size = ratio(losses[within] @ weights, run.column("expected_loss")[run.best_index])
    others = {
        s: d * size / np.sqrt(share) for s, d in whole.deviations.items() if s in (DRAWS, TABLE)
    }
    assert run.record.table is not None
    loss = LOSSES[run.config["loss"]]
    most = loss.largest(len(run.record.table.classes))
    estimate = Estimate(
        np.array([values[within] @ weights]),
        others | {TEST_ROWS: of_rows[:, None]},
        BiasBound(*(bound * size)),
        Bounds(-most if run.terms[term].signed else 0, most),
    )
    return estimate.with_rule_of_three(_independent_rows(run, within)) if loss.bounded else estimate


def _deviations(run: Run, values: Array, within: np.ndarray) -> Array:
    """Return how far each part of some test rows moves the mean of their values."""
    weights = run.arrays["tested.weight"][within]
    weights = weights / weights.sum()
    _, parts = np.unique(run.arrays["tested.part"][within], return_inverse=True)
    with np.errstate(all="ignore"):
        return (values[within] * weights) @ contrasts_of(parts, weights)[parts]


def _independent_rows(run: Run, within: np.ndarray) -> int:
    """Count the tested rows that a mask marks. The rows of a group count as one."""
    return len(np.unique(run.arrays["tested.unit"][within]))
