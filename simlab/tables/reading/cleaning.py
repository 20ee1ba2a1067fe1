"""From cells as they were read to columns of numbers and categories, without unusable rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simlab.core import limits
from simlab.core.errors import InputError
from simlab.core.losses import Loss
from simlab.core.notes import Note
from simlab.tables.reading import columns, suspicious
from simlab.tables.reading.defects import Defect, Defects
from simlab.tables.reading.forms import Shape
from simlab.tables.reading.header import matching, unknown_column
from simlab.tables.reading.keys import ROLES, RawTable, TableKeys
from simlab.tables.reading.times import interpret_times

_MOST_CLASSES = 20
_UNNAMED = re.compile(r"Unnamed: (\d+)(\.\d+)*")
_LEFT_OUT_AS = {"group": "the groups", "time": "the time", "weight": "the weights"}


@dataclass(frozen=True)
class Cleaned:
    """The usable rows, with any groups, times and weights as their `roles`.

    `left_out` says why a column is no input, and `dropped` counts rows with missing values.
    `ignored` names the columns of which nothing is stored. The user has `declared` some columns to
    be categories, and the inputs in `row_numbers` only number the rows.
    """

    inputs: pd.DataFrame
    targets: pd.Series
    roles: dict[str, pd.Series]
    left_out: dict[str, str]
    dropped: int
    notes: list[Note]
    ignored: list[Any]
    declared: list[Any]
    row_numbers: list[Any]


def clean(rows: RawTable, keys: TableKeys, shape: Shape, defects: Defects, where: str) -> Cleaned:
    """Interpret the cells. A defect is noted and passed over, so that the others are found too."""
    if rows.inputs.empty:
        raise InputError("data: the table has no rows or no columns. Check the file.")
    asked = {role: name for role in ROLES if (name := getattr(keys, role)) is not None}
    named = {role: _named(f"data.{role}", [name], rows)[0] for role, name in asked.items()}
    ignored = _left_out(rows, keys, shape)
    left_out = ignored | {n: _LEFT_OUT_AS[role] for role, n in named.items()}
    for name in _named("data.segments", keys.segments, rows, with_target=True):
        ignored.pop(name, None)
    markers = _markers(keys, rows)
    notes = list[Note]()
    has_time = "time" in named or "time" in rows.roles
    categorical = _named("data.categorical", keys.categorical, rows, with_target=True)
    decimal = rows.dialect.decimal if rows.dialect else keys.decimal
    if all(name in left_out for name in rows.inputs):
        raise InputError("data: has no column to predict from. Check data.ignore and the file.")

    kept = {}
    repeated = rows.inputs.columns[rows.inputs.columns.duplicated()]
    for name, cells in rows.inputs.items():
        if name not in left_out:
            with defects.noted(where, column=name):
                if name in repeated:
                    left_out[name] = ""
                    raise Defect(f"two columns are named {name}", "Rename one.")
                cells = columns.without_markers(cells, markers(name), decimal)
                if shape not in ("given", "documents"):
                    if not (has_time or name in categorical or defects.suggests("data.time")):
                        columns.check_no_dates(cells)
                    cells = columns.interpret(cells, decimal, name in categorical)
                    columns.check_count(cells)
                kept[name] = cells
    inputs = pd.DataFrame(kept, index=rows.inputs.index, copy=False)
    targets = pd.Series(np.arange(len(inputs)) % 2.0, inputs.index, name=rows.targets.name)
    with defects.noted(where):
        cells = columns.without_markers(rows.targets, markers(rows.targets.name), decimal)
        if isinstance(keys.na, list):
            notes += _marked_targets(rows.targets, cells)
        targets = columns.interpret(cells, decimal, rows.targets.name in categorical)
    roles = {}
    for role, given in (rows.roles | {r: rows.inputs[n] for r, n in named.items()}).items():
        if isinstance(given, pd.DataFrame):
            raise InputError(f"data.{role}: two columns are named {named[role]}. Rename one.")
        with defects.noted(where):
            # A marker for all columns is about measurements, and may well be a group's name.
            own = markers(given.name) if role != "group" or isinstance(keys.na, dict) else []
            cells = columns.without_markers(given, own, decimal)
            roles[role] = _interpret_role(role, cells, keys, decimal, notes)

    needed = pd.concat([targets, *roles.values()], axis=1).isna()
    gaps = inputs.isna()
    blank = gaps.all(axis=1) & targets.isna()
    if keys.missing == "error" and (gaps.any(axis=1) | needed.any(axis=1))[~blank].any():
        emptiest = _emptiest(gaps[~blank])
        with defects.noted(where):
            _refuse_gaps(gaps[~blank], needed[~blank], emptiest, defects)
        # The other checks see the rows that the suggested settings would keep.
        gaps = gaps.drop(columns=emptiest)
    unusable = (needed.any(axis=1) | (gaps.any(axis=1) & (keys.missing != "keep"))) & ~blank
    # A numbering of the rows shows only while none is dropped.
    row_numbers = [] if where or rows.from_array else suspicious.row_numbers(inputs)
    weightless = (roles.get("weight", 1) == 0) & ~unusable
    usable = ~(unusable | blank | weightless)
    if not usable.all():
        inputs = inputs[usable]
        targets = targets[usable]
        roles = {role: cells[usable] for role, cells in roles.items()}
    listed = {str(name) or "(no name)": why for name, why in left_out.items() if why}
    notes += map(suspicious.row_number_warning, row_numbers)
    if count := weightless.sum():
        text = f"Rows with the weight 0 are left out ({count:,} of them)."
        notes.append(Note("zero-weights", text, "remark"))
    declared = [*categorical, *rows.inputs.select_dtypes("category")]
    return Cleaned(
        inputs,
        targets,
        roles,
        listed,
        int(unusable.sum()),
        notes,
        [*ignored],
        declared,
        row_numbers,
    )


def _markers(keys: TableKeys, rows: RawTable) -> Callable[[Any], list[str]]:
    """Return a function that gives the user's markers of a missing value in a column."""
    given = keys.na
    if isinstance(given, list):
        return lambda _: given
    names = _named("data.na", list(given), rows, with_target=True)
    by_column = dict(zip(names, given.values(), strict=True))
    return lambda name: by_column.get(name, [])


def _marked_targets(before: pd.Series, after: pd.Series) -> list[Note]:
    """Warn if markers for all columns have erased one of the few values of the target."""
    erased = before[after.isna() & before.notna()]
    if erased.empty or before.nunique() > _MOST_CLASSES:
        return []
    text = (
        f"data.na also marks the target {erased.iloc[0]} as missing, in {len(erased):,} rows. If "
        "that is a real value there, give the markers by column, as in 'data.na={age: [0]}'."
    )
    return [Note("marked-target", text)]


def _interpret_role(
    role: str, cells: pd.Series, keys: TableKeys, decimal: str | None, notes: list[Note]
) -> pd.Series:
    if role == "group":
        return columns.interpret(cells, None, categorical=True)
    if role == "time":
        return interpret_times(cells, decimal, keys.time_format, notes)
    weights = columns.interpret(cells, decimal, categorical=False)
    wrong = weights < 0 if weights.dtype.kind == "f" else weights.notna()
    if wrong.any():
        row = wrong.idxmax()
        cause = f"row {row}, column {cells.name}: '{str(cells[row])[:40]}' is no weight"
        raise Defect(cause, "Give numbers from 0 up.", "data.weight")
    if not weights.any():
        raise Defect("no row has a weight above 0", "Name another column.", "data.weight")
    return weights


def check_target(targets: pd.Series, loss: Loss) -> None:
    """Refuse a target that the loss cannot score."""
    name = targets.name
    numeric = targets.dtype.kind == "f"
    if not loss.classifies:
        if not numeric:
            raise Defect(
                f"the target {name} is text, and the loss is {loss.label}",
                "Set loss=zero_one, log or brier, with a classifier.",
                "loss",
                {"loss": "zero_one"},
            )
        if not (allowed := loss.allows(targets.fillna(0).to_numpy())).all():
            place = allowed.argmin()
            cause = f"row {targets.index[place]} has {name} = {targets.iloc[place]:g}"
            raise Defect(f"{cause}, which is no count", "Correct it, or set loss=squared.", "loss")
        limits.check_scale("data.target", targets.abs().max())
        return
    distinct = targets.nunique()
    most = min(max(_MOST_CLASSES, len(targets) // 4), limits.CATEGORIES)
    if (numeric and (targets % 1).any()) or distinct > most:
        raise Defect(
            f"the target {name} is continuous or has too many classes ({distinct:,} different "
            "values)",
            "Set loss=squared, with a regressor.",
            "loss",
            {"loss": "squared"},
        )
    if distinct == 1:
        raise Defect(f"{name} has a single class", "Name another column.", "data.target")


def _left_out(rows: RawTable, keys: TableKeys, shape: Shape) -> dict[Any, str]:
    """The columns that are no inputs, with the reason if it is worth telling."""
    found: dict[Any, str] = {}
    for name, cells in rows.inputs.items():
        if name == "":
            found[name] = "ignored" if cells.notna().any() else found.get(name, "")
        # A Pipeline may pick its columns by place or by name, so it gets them all.
        elif (unnamed := _UNNAMED.fullmatch(str(name))) and shape not in ("given", "text"):
            if cells.isna().all():
                found[name] = "ignored"
            elif unnamed[1] == "0" and (cells.dtype.kind == "i" or cells.dropna().is_unique):
                found[name] = "ignored, as a saved index"
    return found | dict.fromkeys(_named("data.ignore", keys.ignore, rows), "ignored")


def _named(key: str, wanted: list[str], rows: RawTable, with_target: bool = False) -> list[Any]:
    """The columns that a key names."""
    names = [rows.targets.name, *rows.inputs.columns]
    found = []
    for name in wanted:
        matches = matching(name, names)
        if not matches:
            encoding = rows.dialect.encoding if rows.dialect else None
            raise unknown_column(key, name, [str(each) for each in names if each != ""], encoding)
        found.append(matches[-1])
        if not with_target and found[-1] not in rows.inputs.columns:
            raise InputError(f"{key}: {found[-1]} is the target. Name only other columns.")
    return found


def _emptiest(gaps: pd.DataFrame) -> list[Any]:
    """Return the columns to ignore, the emptiest first, so that most rows have no gap."""
    order = list(gaps.sum().sort_values(ascending=False, kind="stable").index)
    # A row is whole once every column with a gap in it is ignored.
    needs = (gaps[order].to_numpy() * np.arange(1, len(order) + 1)).max(axis=1, initial=0)
    return order[: np.sort(needs)[len(needs) // 2]]


def _refuse_gaps(
    gaps: pd.DataFrame, needed: pd.DataFrame, emptiest: list[Any], defects: Defects
) -> None:
    for name in emptiest:
        defects.ignore(name)
    both = pd.concat([gaps, needed], axis=1)
    counts = both.sum()
    lost = both.any(axis=1)
    fewer = (gaps.drop(columns=emptiest).any(axis=1) | needed.any(axis=1)).sum()
    listed = ", ".join(f"{name} ({count:,})" for name, count in counts[counts > 0][:10].items())
    cost = f"dropping the rows with a gap loses {lost.sum():,} of {len(lost):,}"
    if emptiest:
        cost += f", or {fewer:,} if the {len(emptiest):,} emptiest of those columns"
        cost += f" {'is' if len(emptiest) == 1 else 'are'} ignored"
    raise Defect(
        f"values are missing in {listed}, first in row {lost.idxmax()} ({cost})",
        "Set data.missing=drop to leave those rows out, or keep for an estimator that takes NaN.",
        "data.missing",
        {"data.missing": "drop"} if fewer else {},
    )
