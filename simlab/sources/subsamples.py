"""Training sets drawn from the rows of a table, and the rows that are set aside to score them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.losses import Loss, indicators
from simlab.core.streams import Streams
from simlab.sources.base import Datasets, DataSource, Features
from simlab.sources.inputs import Domain
from simlab.sources.measure import Measure, sample_parts

# How many ways of halving the training rows the rounds take in turn.
SPLITS = 10
_LARGEST_ROUND = 15
_TEST_PARTS = 50


@dataclass(frozen=True)
class Subsamples(DataSource):
    """Rows of `inputs` (an array or a DataFrame) and `targets`, split into a pool and test rows.

    A draw is a round of training sets from the pool, which share no rows unless by the
    `bootstrap`. `numbers` says where each row stands in its file, of which the test rows may have
    their own.
    """

    loss: Loss
    N: int
    streams: Streams
    bootstrap: bool
    inputs: Any
    targets: np.ndarray
    classes: np.ndarray
    pool: np.ndarray
    test: np.ndarray
    numbers: np.ndarray
    own_test: bool

    engine = "table"

    @property
    def domain(self) -> Domain:
        return Domain(0, 1, self.inputs.shape[1])

    @property
    def datasets_per_draw(self) -> int:
        if self.loss.quadratic:
            return 2
        room = _LARGEST_ROUND if self.bootstrap else min(len(self.pool) // self.N, _LARGEST_ROUND)
        # An odd number of votes cannot tie between two classes.
        return max(room - 1 + room % 2, 2)

    def subsamples(self, draw: int) -> np.ndarray:
        """The rows (fits, N) of one round's training sets."""
        rng, shape = self.streams.generator("rows", draw), (self.datasets_per_draw, self.N)
        return self.pool[rng.choice(len(self.pool), shape, replace=self.bootstrap)]

    def datasets(self, draws: range) -> Iterator[Datasets]:
        for draw in draws:
            yield from self._training_sets(self.subsamples(draw), draw)

    def halves(self, draw: int) -> Iterator[Iterator[Datasets]]:
        """The training sets of a round in each of two disjoint halves of the pool."""
        # The splits do not depend on the seed, so any two runs on one pool share them.
        shuffled = Streams(0).generator("halves", draw % SPLITS).permutation(self.pool)
        rng, fits = self.streams.generator("rows of halves", draw), self.datasets_per_draw
        N = int(np.clip(len(self.pool) // 2 // fits, 1, self.N))
        for half in np.array_split(shuffled, 2):
            rows = rng.choice(half, (fits, N), replace=len(half) < fits * N)
            yield self._training_sets(rows, draw)

    def _training_sets(self, subsamples: np.ndarray, draw: int) -> Iterator[Datasets]:
        for index, rows in enumerate(subsamples, draw * self.datasets_per_draw):
            x = self.inputs.take(rows, axis=0)
            batch = x[None] if isinstance(x, np.ndarray) else [x]
            yield Datasets(range(index, index + 1), batch, self.targets[rows][None])

    def landmarks(self) -> Array:
        halves = [next(sets).t.ravel()[:8] for sets in self.halves(0)]
        places = [np.searchsorted(self.classes, t) if len(self.classes) else t for t in halves]
        return np.concatenate([self.test[:8], self.subsamples(0)[0, :8], *places], dtype=float)

    def measure(self, basis: Features | None) -> Measure:
        return self.measure_at(self.test)

    def measure_at(self, rows: np.ndarray) -> Measure:
        """These rows as test rows."""
        T, t = len(rows), self.targets[rows]
        return Measure(
            self.inputs.take(rows, axis=0),
            weights=np.full(T, 1 / T),
            truth=indicators(t, self.classes) if self.loss.classifies else t[:, None],
            **sample_parts(T, _TEST_PARTS),
        )

    def row_names(self, rows: np.ndarray) -> list[str]:
        """As the user would find them."""
        apart = np.isin(rows, self.test) & self.own_test
        return [
            f"{number} of the test table" if in_test else str(number)
            for number, in_test in zip(self.numbers[rows], apart, strict=True)
        ]
