"""From the keys of a table to rows that can be fitted."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from simlab.core.errors import InputError, suggest
from simlab.core.losses import Loss
from simlab.core.notes import Note
from simlab.core.problem import Form
from simlab.core.streams import Streams
from simlab.tables.folds import FixedFolds, Folds, ForwardFolds, RotatingFolds
from simlab.tables.reading import forms, leaks, spellings, suspicious
from simlab.tables.reading.cleaning import Cleaned, check_target, clean
from simlab.tables.reading.copies import hashes
from simlab.tables.reading.defects import Defects
from simlab.tables.reading.header import same_name
from simlab.tables.reading.keys import RawTable, TableKeys
from simlab.tables.reading.related_rows import relations
from simlab.tables.reading.segments import segments_of
from simlab.tables.sampling import Sampling, Structured
from simlab.tables.table import Alternative, SplitTable, TableRecord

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
    parts: list[RawTable],
    keys: TableKeys,
    loss: Loss,
    wanted: Form,
    streams: Streams,
    looks_for_leaks: bool = True,
) -> SplitTable:
    shape = forms.shape_for(keys, wanted, parts[0].from_array)
    cleaned, notes = _cleaned(parts, keys, loss, shape)
    first = cleaned[0]
    inputs = pd.concat([each.inputs for each in cleaned], ignore_index=True)
    inputs = inputs.astype(dict.fromkeys(first.inputs.select_dtypes("category"), "category"))
    all_targets = pd.concat([each.targets for each in cleaned], ignore_index=True)
    targets, classes = _targets(all_targets, loss)
    weights = _weights(cleaned, notes)
    related = relations(cleaned, inputs, all_targets, keys.copies, notes)
    groups, times, other_copies, originals = related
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
        "positive": _positive(keys.positive, classes),
        "columns": read_as | first.left_out,
        "pool_rows": folds.pool_rows,
        "test_rows": len(folds.tested),
        "folds": folds.count,
        "in_time": times is not None,
        "gap": keys.gap,
        "weighted": weights is not None,
    }
    if groups is not None:
        record["pool_groups"] = sampling.count(folds.split(0).pool)
        record["test_groups"] = sampling.count(folds.tested)
    cells = forms.encoded(inputs, shape, native, folds.trainable)
    if wanted.plain_names and isinstance(cells, pd.DataFrame):
        cells = forms.with_plain_names(cells)
    numbers = np.concatenate([each.inputs.index for each in cleaned]).astype("<i8")
    segments = _segments(parts[-1], cleaned[-1], numbers[folds.tested])
    table = SplitTable(
        cells,
        targets,
        weights,
        classes,
        folds,
        numbers,
        len(parts) > 1,
        segments,
        TableRecord(**record),
        notes,
    )
    if not looks_for_leaks:
        return table

    settings = [("copies", other_copies)] if other_copies else []
    if len(parts) == 1 and not first.roles.keys() & {"group", "time"}:
        settings += [("group", str(name)) for name in _identifiers(parts[0], first, loss)]
    for key, value in settings:
        # The table may not allow the setting, as when it would have too few groups.
        with suppress(InputError):
            changed = keys.model_copy(update={key: value})
            other = _prepared(parts, changed, loss, wanted, streams, looks_for_leaks=False)
            table.alternatives.append(Alternative(f"data.{key}", value, other))
    # In any column, a row's nearest neighbour would be its own copy.
    once = inputs.iloc[originals], all_targets.iloc[originals]
    named = map(str, leaks.giving_target_away(*once, loss.classifies))
    table.giveaways.extend(name for name in named if ("group", name) not in settings)
    if not (loss.classifies or table.giveaways):
        notes += suspicious.exact_sum(inputs, all_targets)
    return table


def _identifiers(raw: RawTable, cleaned: Cleaned, loss: Loss) -> list[Any]:
    """Name the likeliest columns of repeated identifiers. An ignored one still relates the rows."""
    ignored = {n: cells for n, cells in raw.inputs.items() if cleaned.left_out.get(str(n))}
    columns = {name: cells.loc[cleaned.inputs.index] for name, cells in ignored.items()}
    columns |= dict(cleaned.inputs.items())
    return leaks.repeated_identifiers(columns, cleaned.targets, loss.classifies)


def _cleaned(
    parts: list[RawTable], keys: TableKeys, loss: Loss, shape: forms.Shape
) -> tuple[list[Cleaned], list[Note]]:
    """Clean the table and any test table, or report all of their defects."""
    defects = Defects(keys.ignore)
    places = ("", "in the test table, ")
    cleaned = [clean(r, keys, shape, defects, at) for r, at in zip(parts, places, strict=False)]
    notes = [note for each in cleaned for note in each.notes]
    cleaned = _with_one_spelling(cleaned, shape, notes)
    with defects.noted():
        check_target(pd.concat([each.targets for each in cleaned]), loss)
    defects.raise_any()
    train = cleaned[0].inputs
    test = cleaned[-1].inputs
    for name in dict.fromkeys([*train, *test]):
        in_both = name in train and name in test
        if not in_both or is_numeric_dtype(train[name]) != is_numeric_dtype(test[name]):
            raise InputError(
                f"data.test_path: the column {name} is not in both tables, or not of one kind. "
                "Give the test rows the same columns."
            )
    for each, where in zip(cleaned, places, strict=False):
        notes += suspicious.about(each.inputs, each.targets, where)
    return cleaned, notes


def _with_one_spelling(
    cleaned: list[Cleaned], shape: forms.Shape, notes: list[Note]
) -> list[Cleaned]:
    """Merge the spellings in the inputs, the targets and the groups, but not in declared ones."""

    def merged(parts: list[pd.Series]) -> list[pd.Series]:
        is_text = all(part.dtype.kind == "O" for part in parts)
        is_open = is_text and parts[0].name not in cleaned[0].declared
        return spellings.merged(parts, notes) if is_open else parts

    inputs = [each.inputs.copy(deep=False) for each in cleaned]
    for name, kind in inputs[0].dtypes.items():
        if kind.kind == "O" and shape != "documents" and all(name in frame for frame in inputs):
            for frame, cells in zip(inputs, merged([each[name] for each in inputs]), strict=True):
                frame[name] = cells
    if grouped := [each.roles for each in cleaned if "group" in each.roles]:
        for roles, cells in zip(grouped, merged([each["group"] for each in grouped]), strict=True):
            roles["group"] = cells
    targets = merged([each.targets for each in cleaned])
    return [replace(each, inputs=inputs[i], targets=targets[i]) for i, each in enumerate(cleaned)]


def _positive(given: str | None, classes: np.ndarray) -> str | None:
    """Return the positive one of two classes. By default it is 1, or else the later label."""
    labels = [str(label) for label in classes.tolist()]
    if given is None:
        if len(labels) != 2:
            return None
        return "1" if "1" in labels else labels[-1]
    if len(labels) != 2:
        raise InputError(
            f"data.positive: is for two classes, and the target has {len(labels) or 'none'}. "
            "Remove it."
        )
    # A column of True and False has been read as 1 and 0.
    wanted = {same_name(given), {"true": "1", "false": "0"}.get(same_name(given))}
    alike = [given] if given in labels else [each for each in labels if same_name(each) in wanted]
    if not alike:
        raise InputError(f"data.positive: there is no class {given}. {suggest(given, labels)}")
    return alike[0]


def _targets(targets: pd.Series, loss: Loss) -> tuple[np.ndarray, np.ndarray]:
    if not loss.classifies:
        return targets.to_numpy(float), np.empty(0)
    labels = targets.to_numpy().astype(int if targets.dtype.kind == "f" else str)
    return labels, np.unique(labels)


def _weights(cleaned: list[Cleaned], notes: list[Note]) -> np.ndarray | None:
    """Return each row's weight. Add a warning if the test rows have none."""
    if "weight" not in cleaned[0].roles:
        return None
    if "weight" not in cleaned[-1].roles:
        text = (
            "sample_weight covers only X, so the test rows count equally. To cover both, name a "
            "column of X and X_test."
        )
        notes.append(Note("test-rows-without-weights", text))
    return np.concatenate([each.roles.get("weight", np.ones(len(each.inputs))) for each in cleaned])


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
        return ForwardFolds.of(times, keys.folds if size is None else 1, size, sampling, keys.gap)
    if keys.gap:
        raise InputError("data.gap: needs the column that orders the rows. Set data.time too.")
    if own_test is not None:
        return FixedFolds.given(rows, own_test, sampling)
    if size is not None:
        return FixedFolds.held_out(rows, size, sampling, streams)
    return RotatingFolds.of(rows, keys.folds, sampling, streams)


def _segments(raw: RawTable, cleaned: Cleaned, tested: np.ndarray) -> dict[str, np.ndarray]:
    """Cut every column that is not ignored, at the tested rows."""
    others = [*cleaned.roles.values(), *(cells for _, cells in cleaned.inputs.items())]
    others += [cells for name, cells in raw.inputs.items() if name and name not in cleaned.inputs]
    stored = [cleaned.targets, *(cells for cells in others if cells.name not in cleaned.ignored)]
    decimal = raw.dialect.decimal if raw.dialect else None
    return segments_of((cells.loc[tested] for cells in stored), decimal)
