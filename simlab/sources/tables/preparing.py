"""From rows as they were read to a table that can be fitted."""

import hashlib
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from simlab.core import limits
from simlab.core.errors import InputError, suggest
from simlab.core.losses import Loss
from simlab.core.streams import Streams
from simlab.sources.base import Form
from simlab.sources.tables import columns
from simlab.sources.tables.origin import InMemory, Rows, TableKeys
from simlab.sources.tables.reading import same_name

# Beyond the learners' forms, there is the user's own frame as it was given.
_Form = Form | Literal["given"]

_HELD_OUT, _MOST_HELD_OUT = 0.25, 10_000


def prepare(keys: TableKeys, loss: Loss, wanted: Form, streams: Streams) -> dict[str, Any]:
    """Interpret the columns, deal with missing values, and set the test rows aside.

    Gives the fields of a `Table` that hold its rows.
    """
    parts = [keys.read("path"), *([keys.read("test_path")] if keys.test_path else [])]
    form = _form(keys, wanted, parts[0].from_array)
    cleaned = [_clean(rows, keys, form) for rows in parts]
    if len(parts) > 1:
        _check_alike(*(frame for frame, _, _ in cleaned))
    inputs = pd.concat([frame for frame, _, _ in cleaned], ignore_index=True)
    inputs = inputs.astype(dict.fromkeys(cleaned[0][0].select_dtypes("category"), "category"))
    kept_rows = np.concatenate([frame.index for frame, _, _ in cleaned]).astype("<i8")
    targets, classes = _targets(pd.concat([targets for _, targets, _ in cleaned]), loss)
    read_as = {str(name): _description(inputs[name], form) for name in inputs}
    read_as |= {str(name): "ignored" for name in parts[0].inputs if name not in [*inputs, ""]}
    if any(name == "" and cells.notna().any() for name, cells in parts[0].inputs.items()):
        read_as["(no name)"] = "ignored"
    record = (asdict(parts[0].dialect) if parts[0].dialect else {}) | {
        "sha256": "+".join(rows.sha256 for rows in parts),
        "rows": len(inputs),
        "kept_rows_sha256": hashlib.sha256(kept_rows.tobytes()).hexdigest(),
        "dropped_rows": sum(dropped for _, _, dropped in cleaned),
        "target": str(parts[0].targets.name),
        "classes": [str(label) for label in classes.tolist()],
        "columns": read_as,
    }
    own_test = len(cleaned[1][0]) if len(parts) > 1 else None
    pool, test = _split(len(inputs), own_test, keys.test_size, streams)
    table = {"inputs": _encoded(inputs, form, pool), "targets": targets, "classes": classes}
    table |= {"pool": pool, "test": test, "own_test": own_test is not None}
    return table | {"reading": record, "numbers": kept_rows}


def _form(keys: TableKeys, wanted: Form, from_array: bool) -> _Form:
    if wanted in ("array", "unit"):
        if "keep" in (keys.missing, keys.text):
            key = "data.missing" if keys.missing == "keep" else "data.text"
            raise InputError(
                f"{key}: keep passes on cells that a basis cannot take. Remove it, or name an "
                "estimator that can, as in learner=sklearn.ensemble.HistGradientBoostingRegressor."
            )
        return wanted
    if keys.text == "onehot" or (keys.text, wanted) == ("auto", "frame"):
        return "array" if from_array else "frame"
    # A Pipeline may pick its columns by their types, so those must not change.
    return "given" if isinstance(keys.path, InMemory) and not from_array else "text"


def _clean(rows: Rows, keys: TableKeys, form: _Form) -> tuple[pd.DataFrame, pd.Series, int]:
    """The interpreted inputs and targets, and the number of rows dropped for missing values."""
    names = [*rows.inputs.columns, rows.targets.name]
    ignored = _named("data.ignore", keys.ignore, names)
    if rows.targets.name in ignored - set(rows.inputs.columns):
        raise InputError(f"data.ignore: {rows.targets.name} is the target. Take it off the list.")
    categorical = _named("data.categorical", keys.categorical, names)
    decimal = rows.dialect.decimal if rows.dialect else None
    kept = {name: cells for name, cells in rows.inputs.items() if name not in {*ignored, ""}}
    if rows.inputs.empty:
        raise InputError("data: the table has no rows or no columns. Check the file.")
    if not kept:
        raise InputError("data: has no column to predict from. Check data.ignore and the file.")
    if form != "given":
        kept = {name: columns.interpret(kept[name], decimal, name in categorical) for name in kept}
    inputs = pd.DataFrame(kept, copy=False)
    targets = columns.interpret(rows.targets, decimal, rows.targets.name in categorical)

    gaps, no_target = inputs.isna(), targets.isna()
    blank = gaps.all(axis=1) & no_target
    counts = pd.concat([gaps[~blank].sum(), pd.Series({targets.name: no_target[~blank].sum()})])
    unusable = (no_target if keys.missing == "keep" else no_target | gaps.any(axis=1)) & ~blank
    if unusable.any() and keys.missing == "error":
        listed = ", ".join(f"{name} ({count:,})" for name, count in counts[counts > 0][:10].items())
        raise InputError(
            f"data.missing: values are missing in {listed}, first in row {unusable.idxmax()}. Set "
            "data.missing=drop to leave those rows out, or keep for an estimator that takes NaN."
        )
    if (unusable | blank).any():
        inputs, targets = inputs[~(unusable | blank)], targets[~(unusable | blank)]
    return inputs, targets, int(unusable.sum())


def _named(key: str, wanted: list[str], names: list[Any]) -> set[Any]:
    by_form = {same_name(name): name for name in names}
    for name in wanted:
        if same_name(name) not in by_form:
            fix = suggest(name, map(str, names[:30]))
            raise InputError(f"{key}: no column is named {name}. {fix}")
    return {name if name in names else by_form[same_name(name)] for name in wanted}


def _check_alike(train: pd.DataFrame, test: pd.DataFrame) -> None:
    for name in dict.fromkeys([*train, *test]):
        in_both = name in train and name in test
        if not in_both or is_numeric_dtype(train[name]) != is_numeric_dtype(test[name]):
            raise InputError(
                f"data.test_path: the column {name} is not in both tables, or not of one kind. "
                "Give the test rows the same columns."
            )


def _targets(targets: pd.Series, loss: Loss) -> tuple[np.ndarray, np.ndarray]:
    numeric = targets.dtype.kind == "f"
    if not loss.classifies:
        if not numeric:
            raise InputError(
                f"loss: the target {targets.name} is text, and the loss is squared. "
                "Set loss=zero_one, log or brier, with a classifier."
            )
        limits.check_scale("data.target", targets.abs().max())
        return targets.to_numpy(float), np.empty(0)
    distinct, most = targets.nunique(), min(max(20, len(targets) // 4), limits.CATEGORIES)
    if (numeric and (targets % 1).any()) or distinct > most:
        raise InputError(
            f"loss: the target {targets.name} is continuous or has too many classes ({distinct:,} "
            "different values). Set loss=squared, with a regressor."
        )
    if distinct < 2:
        raise InputError(f"data.target: {targets.name} has a single class. Name another column.")
    labels = targets.to_numpy().astype(int if numeric else str)
    return labels, np.unique(labels)


def _split(
    rows: int, own_test: int | None, size: float | None, streams: Streams
) -> tuple[np.ndarray, np.ndarray]:
    """The pool and the test rows. The user's own test rows come last."""
    if own_test is not None:
        order, count = np.arange(rows), own_test
    else:
        order = streams.generator("test rows", 0).permutation(rows)
        default = min(round(_HELD_OUT * rows), _MOST_HELD_OUT)
        count = default if size is None else round(size * rows if size < 1 else size)
    if count < 2 or rows - count < 4:
        raise InputError(
            f"data.test_size: {count:,} test rows out of {rows:,} are too few, or leave too few to "
            "train on. At least 2 and 4 are needed."
        )
    return np.sort(order[:-count]), np.sort(order[-count:])


def _description(cells: pd.Series, form: _Form) -> str:
    if form == "given":
        return f"as given ({cells.dtype})"
    if cells.dtype.kind == "f":
        return "number, scaled to [0, 1]" if form == "unit" else "number"
    found = columns.categories(cells)
    listed = ", ".join([*found[:5], "…"] if len(found) > 5 else found)
    return f"{len(found)} categories ({listed}), {'as text' if form == 'text' else 'one-hot'}"


def _encoded(inputs: pd.DataFrame, form: _Form, pool: np.ndarray) -> Any:
    if form == "given":
        return inputs
    texts = {name: columns.categories(inputs[name]) for name in inputs.select_dtypes(exclude=float)}
    if form == "text":
        plain = {str(name): inputs[name].to_numpy(object, na_value=np.nan) for name in texts}
        return inputs.assign(**plain)
    width = inputs.shape[1] + sum(map(len, texts.values()))
    if 8 * width * len(inputs) > limits.MEMORY_BYTES:
        raise InputError(
            f"data: one-hot encoding gives {width:,} columns, too many. List some in data.ignore."
        )
    if texts:
        kinds = {name: pd.CategoricalDtype(found) for name, found in texts.items()}
        inputs = pd.get_dummies(inputs.astype(kinds), prefix_sep="=", dtype=float)
        inputs = inputs.rename(columns=str)
    if form == "frame":
        return inputs
    array = np.ascontiguousarray(inputs.to_numpy(float))
    if form == "unit":
        low, width = array[pool].min(axis=0), np.ptp(array[pool], axis=0)
        array = (array - low) / np.where(width > 0, width, 1)
    return array
