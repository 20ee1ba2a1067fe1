"""A table that is ready to be fitted, and the form in which a learner asks for it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from simlab.tables.sampling import Sampling

# An array as it is, or in [0, 1]; a frame of numbers, or with its text; one column of free text.
Kind = Literal["array", "unit", "frame", "text", "documents"]


@dataclass(frozen=True)
class Form:
    """How a learner takes a table. It may want pandas `categories` kept, or need `plain_names`.

    `by_position` names any parameter that counts the columns, so that they must stay in place.
    `categorical` has the columns that the learner itself lists as categories.
    """

    kind: Kind
    categories: bool = False
    plain_names: bool = False
    by_position: str | None = None
    categorical: tuple[str, ...] = ()


class TableRecord(BaseModel, frozen=True, defer_build=True):
    """What run.json says about a table: how it was read, and how its rows were dealt."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sha256: str
    rows: int
    kept_rows_sha256: str
    dropped_rows: int
    target: str
    classes: list[str]
    columns: dict[str, str]
    pool_rows: int
    test_rows: int
    pool_groups: int | None = None
    test_groups: int | None = None
    # The rows in a training set, and the training sets in a round.
    N: int = 0
    round: int = 1


@dataclass(frozen=True, eq=False)
class SplitTable:
    """Rows of `inputs` (an array, a DataFrame or a Series) and `targets`: a pool and test rows.

    `numbers` says where each row stands in its file. With `own_test`, the test rows have a file of
    their own.
    """

    inputs: Any
    targets: np.ndarray
    classes: np.ndarray
    pool: np.ndarray
    test: np.ndarray
    numbers: np.ndarray
    own_test: bool
    sampling: Sampling
    record: TableRecord
    warnings: list[str]

    def largest_sets(self, sets: int) -> int:
        """Return the most rows that each of so many disjoint training sets can have."""
        return self.sampling.largest_sets(self.pool, sets)

    def row_names(self, rows: np.ndarray) -> list[str]:
        """Name rows as the user would find them in the file."""
        apart = np.isin(rows, self.test) & self.own_test
        return [
            f"{number} of the test table" if in_test else str(number)
            for number, in_test in zip(self.numbers[rows], apart, strict=True)
        ]
