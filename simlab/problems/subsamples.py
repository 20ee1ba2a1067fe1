"""Training sets drawn from the rows of a table, and the rows that are set aside to score them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab.common.arrays import Array
from simlab.common.losses import Loss, indicators
from simlab.common.streams import Streams
from simlab.problems.base import Datasets, DataSource, Features
from simlab.problems.inputs import Domain
from simlab.problems.points import Points, TestSet, sample_parts
from simlab.tables.sampling import Sampling

# How many ways of halving the training rows the rounds take in turn.
SPLITS = 10
_LARGEST_ROUND = 15
_TEST_PARTS = 50
# Fits to all the training rows differ only by their seeds and the order of the rows.
FITS_TO_ALL_ROWS = 30


@dataclass(frozen=True, eq=False)
class SplitTable:
    """Rows of `inputs` (an array or a DataFrame) and `targets`, split into a pool and test rows.

    `numbers` says where each row stands in its file, of which the test rows may have their own.
    `record` says how the rows were read.
    """

    inputs: Any
    targets: np.ndarray
    classes: np.ndarray
    pool: np.ndarray
    test: np.ndarray
    numbers: np.ndarray
    own_test: bool
    sampling: Sampling
    record: dict[str, Any]
    warnings: list[str]

    def largest_sets(self, sets: int) -> int:
        """The most rows that each of so many disjoint training sets can have."""
        return self.sampling.largest_sets(self.pool, sets)

    def row_names(self, rows: np.ndarray) -> list[str]:
        """As the user would find them."""
        apart = np.isin(rows, self.test) & self.own_test
        return [
            f"{number} of the test table" if in_test else str(number)
            for number, in_test in zip(self.numbers[rows], apart, strict=True)
        ]


@dataclass(frozen=True)
class Subsamples(DataSource):
    """A draw is a round of training sets from the pool. They share no rows, but by the `bootstrap`.

    Where the pool has no room for enough such sets, a round has one, and the loss is not split.
    """

    loss: Loss
    N: int
    streams: Streams
    bootstrap: bool
    table: SplitTable
    classes: np.ndarray

    engine = "table"
    in_users_units = True

    @property
    def domain(self) -> Domain:
        return Domain(0, 1, self.table.inputs.shape[1])

    @cached_property
    def datasets_per_draw(self) -> int:
        most = 2 if self.loss.quadratic else _LARGEST_ROUND
        # An odd number of votes cannot tie between two classes.
        sizes = (size for size in (*range(most, 2, -2), 2) if size >= self.loss.fewest_fits)
        return next((n for n in sizes if self.bootstrap or self.table.largest_sets(n) >= self.N), 1)

    @property
    def most_draws(self) -> int | None:
        return FITS_TO_ALL_ROWS if len(self.table.pool) == self.N and not self.bootstrap else None

    def subsamples(self, draw: int) -> list[np.ndarray]:
        """The rows of each of a round's training sets."""
        rng, table = self.streams.generator("rows", draw), self.table
        return table.sampling.sets(table.pool, self.datasets_per_draw, self.N, rng, self.bootstrap)

    @property
    def half_N(self) -> int:
        """The N in a half of the pool."""
        if (fits := self.datasets_per_draw) > 1:
            return int(np.clip(len(self.table.pool) // 2 // fits, 1, self.N))
        # A lone set keeps its share of the rows, so that a doubling is one in the halves too.
        return max(self.N // 2, 1)

    def halves(self, draw: int) -> list[list[np.ndarray]]:
        """A round's training sets in each of two disjoint halves of the pool."""
        pool, sampling, fits = self.table.pool, self.table.sampling, self.datasets_per_draw
        # The splits do not depend on the seed, so any two runs on one pool share them.
        splitter = Streams(0).generator("halves", draw % SPLITS)
        rng = self.streams.generator("rows of halves", draw)
        halves = sampling.parted(pool, (len(pool) + 1) // 2, splitter)
        return [sampling.sets(half, fits, self.half_N, rng, bootstrap=False) for half in halves]

    def datasets(self, draws: range) -> Iterator[Datasets]:
        for draw in draws:
            for index, rows in enumerate(self.subsamples(draw), draw * self.datasets_per_draw):
                yield self.dataset(rows, index)

    def dataset(self, rows: np.ndarray, index: int) -> Datasets:
        """These rows as the training set of this number."""
        x = self.points(rows).x
        batch = x[None] if isinstance(x, np.ndarray) else [x]
        return Datasets(range(index, index + 1), batch, self.table.targets[rows][None])

    def batch(self, padded: np.ndarray, sizes: list[int], first: int) -> Datasets:
        """The rows (B, n) of an array as training sets of these sizes, from the `first` on."""
        indices, t = range(first, first + len(sizes)), self.table.targets[padded]
        return Datasets(indices, self.points(padded).x, t, sizes=np.array(sizes))

    def points(self, rows: np.ndarray) -> Points:
        """The inputs of these rows."""
        return Points(self.table.inputs.take(rows, axis=0))

    def truth(self, rows: np.ndarray) -> Array:
        """Their targets (rows, C), as the loss takes them."""
        t = self.table.targets[rows]
        return indicators(t, self.classes) if self.loss.classifies else t[:, None]

    def mean_truth(self, rows: np.ndarray) -> Array:
        """The mean (C,) of those."""
        t = self.table.targets[rows]
        if not self.loss.classifies:
            return t.mean(keepdims=True)
        return np.bincount(np.searchsorted(self.classes, t), minlength=len(self.classes)) / len(t)

    def landmarks(self) -> Array:
        first = [self.table.test, self.subsamples(0)[0], *(sets[0] for sets in self.halves(0))]
        return np.concatenate([rows[:8] for rows in first], dtype=float)

    def measure(self, basis: Features | None) -> TestSet:
        test = self.table.test
        _, units = np.unique(self.table.sampling.units(test), return_inverse=True)
        return TestSet(
            self.points(test).x,
            weights=np.full(len(test), 1 / len(test)),
            truth=self.truth(test),
            **sample_parts(units, _TEST_PARTS),
        )
