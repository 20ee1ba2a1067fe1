"""The keys of `data=table`, and the rows that they name."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from simlab.core.component import Component, Positive
from simlab.core.errors import InputError
from simlab.sources.tables.reading import Dialect, read_file, same_name

_MARKS = {"comma": ",", "point": ".", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}

Names = Annotated[
    list[str], BeforeValidator(lambda v: [str(n) for n in (v if isinstance(v, list) else [v])])
]
Mark = BeforeValidator(lambda value: _MARKS.get(value, value) if isinstance(value, str) else value)


@dataclass(frozen=True, repr=False)
class InMemory:
    """Inputs and targets that were passed from Python, in place of a file."""

    X: Any
    y: Any

    def __repr__(self) -> str:
        return "table"


@dataclass(frozen=True)
class Rows:
    """Cells as they were read, before any column is interpreted."""

    inputs: pd.DataFrame
    targets: pd.Series
    sha256: str
    dialect: Dialect | None = None
    from_array: bool = False


class TableKeys(Component):
    """A table to resample. conf/data/table.yaml describes the keys."""

    path: Any
    target: Annotated[str, Field(coerce_numbers_to_str=True)] | None
    test_path: Any
    test_size: Positive | None
    sampling: Literal["disjoint", "bootstrap"]
    missing: Literal["error", "drop", "keep"]
    text: Literal["auto", "onehot", "keep"]
    categorical: Names
    ignore: Names
    separator: Annotated[Annotated[str, Field(min_length=1, max_length=1)] | None, Mark]
    decimal: Annotated[Literal[".", ","] | None, Mark]
    encoding: Annotated[str, Field(coerce_numbers_to_str=True)] | None

    def read(self, key: str) -> Rows:
        """The rows of `path` or of `test_path`."""
        origin = getattr(self, key)
        if isinstance(origin, InMemory):
            return _from_memory(origin, "_test" if key == "test_path" else "")
        if not isinstance(origin, str) or "<Python object" in origin:
            raise InputError(f"data.{key}: names no file. Give the path of a CSV file.")
        if self.target is None:
            raise InputError("data.target: is not set. Name the column to predict.")
        path, dialect = Path(origin), Dialect(self.separator, self.decimal, self.encoding)
        stamp = (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
        not_numbers = frozenset(map(same_name, self.ignore + self.categorical))
        return _from_file(f"data.{key}", path, self.target, dialect, not_numbers, stamp)


# A sweep's jobs mostly share their table. The stamp makes a changed file a new entry.
@functools.lru_cache(maxsize=2)
def _from_file(
    key: str, path: Path, target: str, given: Dialect, not_numbers: frozenset[str], stamp: object
) -> Rows:
    frame, dialect = read_file(key, path, target, given, not_numbers)
    named = [name for name in frame.columns if name]
    if repeated := [name for name in named if named.count(name) > 1]:
        raise InputError(f"{key}: two columns are named {repeated[0]}. Rename one.")
    alike = [name for name in named if same_name(name) == same_name(target)]
    matches = [target] if target in named else alike
    if len(matches) > 1:
        raise InputError(f"data.target: could be {' or '.join(matches)}. Write it exactly.")
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return Rows(frame.drop(columns=matches), frame[matches[0]], sha256, dialect)


def _from_memory(given: InMemory, suffix: str) -> Rows:
    from_array = not isinstance(given.X, pd.DataFrame)
    X, y = np.asarray(given.X) if from_array else given.X, np.asarray(given.y)
    if X.ndim not in (1, 2):
        raise InputError(f"X{suffix}: must be a dense array (rows, columns) or a DataFrame.")
    if y.shape not in ((len(X),), (len(X), 1)):
        raise InputError(
            f"y{suffix}: has the shape {y.shape}. Give one value for each of the {len(X):,} rows."
        )
    if not from_array and isinstance(given.y, pd.Series):
        _check_pairing(X, given.y, suffix)
    inputs = pd.DataFrame(X, copy=False).reset_index(drop=True)
    if not inputs.columns.is_unique:
        raise InputError(f"X{suffix}: two columns have one name. Rename one.")
    targets = pd.Series(y.ravel(), name="y").infer_objects()
    hashes = (pd.util.hash_pandas_object(part).to_numpy().tobytes() for part in (inputs, targets))
    return Rows(inputs, targets, hashlib.sha256(b"".join(hashes)).hexdigest(), None, from_array)


def _check_pairing(X: pd.DataFrame, y: pd.Series, suffix: str) -> None:
    if not X.index.equals(y.index) and set(X.index) == set(y.index):
        raise InputError(
            f"y{suffix}: has the index of X{suffix} in another order. To pair the rows by label, "
            "pass y.loc[X.index]; by position, y.to_numpy()."
        )
    if y.name in X.columns and X[y.name].equals(y):
        raise InputError(f"X{suffix}: holds the target {y.name} itself. Drop that column.")
