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
from simlab.common.streams import Streams
from simlab.tables import forms
from simlab.tables.cleaning import Cleaned, check_target, clean
from simlab.tables.defects import Defects
from simlab.tables.keys import RawTable, TableKeys
from simlab.tables.sampling import Sampling, Structured
from simlab.tables.table import Form, SplitTable, TableRecord

_HELD_OUT, _MOST_HELD_OUT = 0.25, 10_000

# The jobs of a sweep hold one copy of their table, which goes when they do.
_IN_USE: WeakValueDictionary[tuple[Any, ...], SplitTable] = WeakValueDictionary()


def prepare(keys: TableKeys, loss: Loss, wanted: Form, streams: Streams) -> SplitTable:
    """Interpret the columns, deal with missing values, and set the test rows aside."""
    parts = [keys.read("path"), *([keys.read("test_path")] if keys.test_path else [])]
    identity = (repr(keys), *(rows.identity for rows in parts), loss.classifies, wanted, streams)
    if (table := _IN_USE.get(identity)) is None:
        table = _IN_USE[identity] = _prepared(parts, keys, loss, wanted, streams)
    return table


def _prepared(
    parts: list[RawTable], keys: TableKeys, loss: Loss, wanted: Form, streams: Streams
) -> SplitTable:
    shape, defects = forms.shape_for(keys, wanted, parts[0].from_array), Defects(keys.ignore)
    places = ("", "in the test table, ")
    cleaned = [clean(r, keys, shape, defects, at) for r, at in zip(parts, places, strict=False)]
    all_targets = pd.concat([each.targets for each in cleaned])
    with defects.noted():
        check_target(all_targets, loss)
    defects.raise_any()
    first, own_test = cleaned[0], len(cleaned[1].inputs) if len(parts) > 1 else None
    if len(parts) > 1:
        _check_alike(first.inputs, cleaned[1].inputs)
    inputs = pd.concat([each.inputs for each in cleaned], ignore_index=True)
    inputs = inputs.astype(dict.fromkeys(first.inputs.select_dtypes("category"), "category"))
    numbers = np.concatenate([each.inputs.index for each in cleaned]).astype("<i8")
    targets, classes = _targets(all_targets, loss)
    groups, warnings = _groups(cleaned)
    sampling = Structured.of(groups, targets if keys.stratify and loss.classifies else None)
    pool, test = _split(len(inputs), own_test, keys.test_size, sampling, streams)

    native = forms.native_categories(parts[0], inputs, keys, wanted, shape)
    read_as = {str(n): forms.description(inputs[n], shape, n in native) for n in inputs}
    record: dict[str, Any] = (asdict(parts[0].dialect) if parts[0].dialect else {}) | {
        "sha256": "+".join(rows.sha256 for rows in parts),
        "rows": len(inputs),
        "kept_rows_sha256": hashlib.sha256(numbers.tobytes()).hexdigest(),
        "dropped_rows": sum(each.dropped for each in cleaned),
        "target": str(parts[0].targets.name),
        "classes": [str(label) for label in classes.tolist()],
        "columns": read_as | first.left_out,
        "pool_rows": len(pool),
        "test_rows": len(test),
    }
    if groups is not None:
        record |= {"pool_groups": sampling.count(pool), "test_groups": sampling.count(test)}
    cells = forms.encoded(inputs, shape, native, pool)
    if wanted.plain_names and isinstance(cells, pd.DataFrame):
        cells = forms.with_plain_names(cells)
    warnings += [text for each in cleaned for text in each.warnings]
    apart = own_test is not None
    return SplitTable(
        cells,
        targets,
        classes,
        pool,
        test,
        numbers,
        apart,
        sampling,
        TableRecord(**record),
        warnings,
    )


def _check_alike(train: pd.DataFrame, test: pd.DataFrame) -> None:
    for name in dict.fromkeys([*train, *test]):
        in_both = name in train and name in test
        if not in_both or is_numeric_dtype(train[name]) != is_numeric_dtype(test[name]):
            raise InputError(
                f"data.test_path: the column {name} is not in both tables, or not of one kind. "
                "Give the test rows the same columns."
            )


def _targets(targets: pd.Series, loss: Loss) -> tuple[np.ndarray, np.ndarray]:
    if not loss.classifies:
        return targets.to_numpy(float), np.empty(0)
    labels = targets.to_numpy().astype(int if targets.dtype.kind == "f" else str)
    return labels, np.unique(labels)


def _groups(cleaned: list[Cleaned]) -> tuple[np.ndarray | None, list[str]]:
    """Each row's group as a number, and a warning if the test rows have none."""
    train, *tests = (each.groups for each in cleaned)
    if train is None:
        return None, []
    if not tests:
        return pd.factorize(train)[0], []
    if tests[0] is None:
        codes = pd.factorize(train)[0]
        return np.append(codes, len(codes) + np.arange(len(cleaned[1].inputs))), [
            "groups covers only X, so the test rows are taken to be independent, and from other "
            "groups. To cover both, name a column of X and X_test."
        ]
    if len(shared := tests[0][tests[0].isin(train)]):
        raise InputError(
            f"data.group: {shared.iloc[0][:40]} is both in the training rows and in your test "
            "rows, which leaks. Keep each group on one side, or let simlab hold the test rows out."
        )
    return pd.factorize(pd.concat([train, tests[0]]))[0], []


def _split(
    rows: int, own_test: int | None, size: float | None, sampling: Sampling, streams: Streams
) -> tuple[np.ndarray, np.ndarray]:
    """The pool and the test rows. The user's own test rows come last."""
    every, default = np.arange(rows), min(round(_HELD_OUT * rows), _MOST_HELD_OUT)
    count = default if size is None else round(size * rows if size < 1 else size)
    count = count if own_test is None else own_test
    if count < 2 or rows - count < 4:
        raise InputError(
            f"data.test_size: {count:,} test rows out of {rows:,} are too few, or leave too few to "
            "train on. At least 2 and 4 are needed."
        )
    pool, test = every[:-count], every[-count:]
    if own_test is None:
        pool, test = sampling.parted(every, rows - count, streams.generator("test rows", 0))
    if min(sampling.count(pool), sampling.count(test)) < 2:
        raise InputError(
            f"data.group: has {sampling.count(every)} groups, and the training rows and the test "
            "rows each need at least 2. Name a column with more groups."
        )
    return np.sort(pool), np.sort(test)
