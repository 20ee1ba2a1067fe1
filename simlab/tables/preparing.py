"""From the keys of a table to rows that can be fitted."""

import hashlib
from dataclasses import asdict
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from simlab.common.errors import InputError
from simlab.common.losses import Loss
from simlab.common.notes import Note
from simlab.common.streams import Streams
from simlab.tables import forms, suspicious
from simlab.tables.cleaning import Cleaned, check_target, clean
from simlab.tables.copies import copies, hashes
from simlab.tables.defects import Defects
from simlab.tables.folds import FixedFolds, Folds, ForwardFolds, RotatingFolds
from simlab.tables.keys import RawTable, TableKeys
from simlab.tables.sampling import Sampling, Structured
from simlab.tables.segments import Segments
from simlab.tables.table import Form, SplitTable, TableRecord

# The jobs of a sweep hold one copy of their table, which goes when they do.
_IN_USE: WeakValueDictionary[tuple[Any, ...], SplitTable] = WeakValueDictionary()


def prepare(keys: TableKeys, loss: Loss, wanted: Form, streams: Streams) -> SplitTable:
    """Interpret the columns, deal with missing values, and deal the rows into folds."""
    parts = [keys.read("path"), *([keys.read("test_path")] if keys.test_path else [])]
    identity = (repr(keys), *(rows.identity for rows in parts), loss.label, wanted, streams)
    if (table := _IN_USE.get(identity)) is None:
        table = _IN_USE[identity] = _prepared(parts, keys, loss, wanted, streams)
    return table


def _prepared(
    parts: list[RawTable], keys: TableKeys, loss: Loss, wanted: Form, streams: Streams
) -> SplitTable:
    shape = forms.shape_for(keys, wanted, parts[0].from_array)
    cleaned = _cleaned(parts, keys, loss, shape)
    first, notes = cleaned[0], [note for each in cleaned for note in each.notes]
    inputs = pd.concat([each.inputs for each in cleaned], ignore_index=True)
    inputs = inputs.astype(dict.fromkeys(first.inputs.select_dtypes("category"), "category"))
    all_targets = pd.concat([each.targets for each in cleaned], ignore_index=True)
    targets, classes = _targets(all_targets, loss)
    groups, weights = _groups(cleaned, notes), _weights(cleaned, notes)
    times = _times(cleaned)
    if groups is None and times is None:
        groups = _copies(inputs, all_targets, len(first.inputs), notes)
    if not loss.classifies:
        notes += suspicious.exact_sum(inputs, all_targets)
    sampling = Structured.of(groups, targets if keys.stratify and loss.classifies else None)
    folds = _folds(cleaned, times, keys, sampling, streams)

    native = forms.native_categories(parts[0], inputs, keys, wanted, shape)
    read_as = {str(n): forms.description(inputs[n], shape, n in native) for n in inputs}
    dealt_by = (hashes(pd.Series(v)) for v in (targets, groups, times, weights) if v is not None)
    record: dict[str, Any] = (asdict(parts[0].dialect) if parts[0].dialect else {}) | {
        "sha256": "+".join(rows.sha256 for rows in parts),
        "rows": len(inputs),
        "kept_rows_sha256": hashlib.sha256(b"".join(map(bytes, dealt_by))).hexdigest(),
        "dropped_rows": sum(each.dropped for each in cleaned),
        "target": str(parts[0].targets.name),
        "classes": [str(label) for label in classes.tolist()],
        "columns": read_as | first.left_out,
        "pool_rows": folds.pool_rows,
        "test_rows": len(folds.tested),
        "folds": folds.count,
        "in_time": times is not None,
        "weighted": weights is not None,
    }
    if groups is not None:
        record["pool_groups"] = sampling.count(folds.split(0).pool)
        record["test_groups"] = sampling.count(folds.tested)
    cells = forms.encoded(inputs, shape, native, folds.trainable)
    if wanted.plain_names and isinstance(cells, pd.DataFrame):
        cells = forms.with_plain_names(cells)
    numbers = np.concatenate([each.inputs.index for each in cleaned]).astype("<i8")
    segments = _segments(parts[-1], cleaned[-1], numbers[folds.tested])._asdict()
    own_test = len(parts) > 1
    return SplitTable(
        cells,
        targets,
        weights,
        classes,
        folds,
        numbers,
        own_test,
        segments,
        TableRecord(**record),
        notes,
    )


def _cleaned(
    parts: list[RawTable], keys: TableKeys, loss: Loss, shape: forms.Shape
) -> list[Cleaned]:
    """Clean the table and any test table, or report all of their defects."""
    defects, places = Defects(keys.ignore), ("", "in the test table, ")
    cleaned = [clean(r, keys, shape, defects, at) for r, at in zip(parts, places, strict=False)]
    with defects.noted():
        check_target(pd.concat([each.targets for each in cleaned]), loss)
    defects.raise_any()
    train, test = cleaned[0].inputs, cleaned[-1].inputs
    for name in dict.fromkeys([*train, *test]):
        in_both = name in train and name in test
        if not in_both or is_numeric_dtype(train[name]) != is_numeric_dtype(test[name]):
            raise InputError(
                f"data.test_path: the column {name} is not in both tables, or not of one kind. "
                "Give the test rows the same columns."
            )
    return cleaned


def _targets(targets: pd.Series, loss: Loss) -> tuple[np.ndarray, np.ndarray]:
    if not loss.classifies:
        return targets.to_numpy(float), np.empty(0)
    labels = targets.to_numpy().astype(int if targets.dtype.kind == "f" else str)
    return labels, np.unique(labels)


def _groups(cleaned: list[Cleaned], notes: list[Note]) -> np.ndarray | None:
    """Return each row's group as a number. Add a warning if the test rows have none."""
    train, *tests = (each.roles.get("group") for each in cleaned)
    if train is None:
        return None
    if not tests:
        return pd.factorize(train)[0]
    if tests[0] is None:
        text = (
            "groups covers only X, so the test rows are taken to be independent, and from other "
            "groups. To cover both, name a column of X and X_test."
        )
        notes.append(Note(text))
        return np.append(pd.factorize(train)[0], len(train) + np.arange(len(cleaned[1].inputs)))
    if len(shared := tests[0][tests[0].isin(train)]):
        raise InputError(
            f"data.group: {shared.iloc[0][:40]} is both in the training rows and in your test "
            "rows, which leaks. Keep each group on one side, or let simlab hold the test rows out."
        )
    return pd.factorize(pd.concat([train, tests[0]]))[0]


def _weights(cleaned: list[Cleaned], notes: list[Note]) -> np.ndarray | None:
    """Return each row's weight. Add a warning if the test rows have none."""
    if "weight" not in cleaned[0].roles:
        return None
    if "weight" not in cleaned[-1].roles:
        text = (
            "sample_weight covers only X, so the test rows count equally. To cover both, name a "
            "column of X and X_test."
        )
        notes.append(Note(text))
    return np.concatenate([each.roles.get("weight", np.ones(len(each.inputs))) for each in cleaned])


def _times(cleaned: list[Cleaned]) -> np.ndarray | None:
    """Return each row's rank in time. Test rows without times come last, in their own order."""
    train, *tests = (each.roles.get("time") for each in cleaned)
    if train is None:
        return None
    ranks = [train.rank(method="dense")]
    if tests and tests[0] is None:
        ranks.append(pd.Series(len(train) + 1 + np.arange(len(cleaned[1].inputs))))
    elif tests and tests[0] is not None:
        if tests[0].dtype.kind != train.dtype.kind or tests[0].min() <= train.max():
            raise InputError(
                f"data.time: your test rows start at {tests[0].min()}, and the training rows go "
                f"on to {train.max()}. Give only later test rows, or remove data.time."
            )
        ranks.append(len(train) + tests[0].rank(method="dense"))
    return np.concatenate(ranks).astype(int)


def _copies(
    inputs: pd.DataFrame, targets: pd.Series, training_rows: int, notes: list[Note]
) -> np.ndarray | None:
    """Return a group for each row and its copies, if there are any, and add a note of them."""
    if (groups := copies(inputs, targets)) is None:
        return None
    text = (
        f"{len(groups) - groups.max() - 1:,} rows are copies of other rows, which is more than "
        "chance explains. A row and its copies stay together, so that no fit is tested on a row "
        "that it saw. If they are separate observations, name a column of IDs as data.group."
    )
    notes.append(Note(text, "remark"))
    if seen := np.isin(groups[training_rows:], groups[:training_rows]).sum():
        text = (
            f"{seen:,} of your test rows are copies of training rows, so the loss may read low. "
            "Remove them from one of the tables."
        )
        notes[-1] = Note(text)
    return groups


def _folds(
    cleaned: list[Cleaned],
    times: np.ndarray | None,
    keys: TableKeys,
    sampling: Sampling,
    streams: Streams,
) -> Folds:
    rows = sum(len(each.inputs) for each in cleaned)
    own_test = len(cleaned[1].inputs) if len(cleaned) > 1 else None
    size = keys.test_size if own_test is None else own_test
    if times is not None:
        return ForwardFolds.of(times, keys.folds if size is None else 1, size, sampling)
    if own_test is not None:
        return FixedFolds.given(rows, own_test, sampling)
    if size is not None:
        return FixedFolds.held_out(rows, size, sampling, streams)
    return RotatingFolds.of(rows, keys.folds, sampling, streams)


def _segments(raw: RawTable, cleaned: Cleaned, tested: np.ndarray) -> Segments:
    """Cut the target, the inputs and the columns that are left out, at the tested rows."""
    table = [
        cleaned.targets,
        *cleaned.roles.values(),
        *(cells for _, cells in cleaned.inputs.items()),
    ]
    table += [cells for name, cells in raw.inputs.items() if name and name not in cleaned.inputs]
    decimal = raw.dialect.decimal if raw.dialect else None
    return Segments.of((cells.loc[tested] for cells in table), decimal)
