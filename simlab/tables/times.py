"""The column that orders the rows: numbers, dates or times."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from simlab.tables import columns
from simlab.tables.defects import Defect

_FIX = "Write every date as in 2024-03-31, or give numbers."


def interpret_times(cells: pd.Series, decimal: str | None) -> pd.Series:
    """Return the column as numbers or as dates, with a missing value for each blank."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        return cells.dt.to_timestamp()
    if cells.dtype.kind in "Mm":
        return cells
    with suppress(Defect):
        if (numbers := columns.interpret(cells, decimal, categorical=False)).dtype.kind == "f":
            return numbers
    text = columns.interpret(cells, decimal, categorical=True)
    text = text.mask(text.str.lower().isin(columns.MISSING))
    readings = [
        pd.to_datetime(text, format=each, errors="coerce", utc=True) for each in _forms(text)
    ]
    whole = [dates for dates in readings if dates.count() == text.count()]
    if not whole:
        row = (text.notna() & max(readings, key=pd.Series.count).isna()).idxmax()
        cause = f"row {row}, column {cells.name}: '{text[row][:40]}' is no date like the others"
        raise Defect(cause, _FIX, "data.time")
    if any(not np.array_equal(each.rank(), whole[0].rank(), equal_nan=True) for each in whole):
        cause = f"the dates in {cells.name} may start with the day or with the month"
        raise Defect(f"{cause}, which gives two orders", _FIX, "data.time")
    return whole[0].dt.tz_localize(None)


def _forms(text: pd.Series) -> list[str]:
    """Return the formats that the first cell may have."""
    first = str(text.dropna().iloc[0])
    if first[:4].isdigit():
        return ["ISO8601", guess_datetime_format(first) or "%Y/%m"]
    with warnings.catch_warnings(action="ignore"):
        guessed = [guess_datetime_format(first, dayfirst) for dayfirst in (False, True)]
    # pandas does not guess a year of two digits, or a time without a date.
    short = [mark.join([*order, "%y"]) for mark in "/.-" for order in (["%m", "%d"], ["%d", "%m"])]
    return [*filter(None, guessed), *short, "%b-%y", "%b %Y", "%H:%M", "%H:%M:%S"]
