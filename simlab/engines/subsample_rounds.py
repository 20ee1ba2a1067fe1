"""Rounds of a table's rows, whose fits are scored on their own rows too."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice

import numpy as np

from simlab.common import events
from simlab.common.arrays import Array
from simlab.common.events import Events
from simlab.engines.rounds import Fitted, Rounds
from simlab.problems.subsamples import Subsamples

# A training set is in random order, so its first rows are a fair sample of it.
_MOST_OWN_ROWS = 2_000

# A fit's predictions (K, T, C) at the test rows, its training error (K,), and its incidents.
_Scored = tuple[Array, Array, Events]


class SubsampleRounds(Rounds):
    """Training sets are fitted one by one, or together if the learner asks for a batch."""

    source: Subsamples

    def fit_rounds(self, draws: range) -> Iterator[Fitted]:
        sets = (rows for draw in draws for rows in self.source.subsamples(draw))
        return self.fit_sets(sets, self.source.N, draws.start)

    def fit_sets(self, sets: Iterable[np.ndarray], N: int, first: int) -> Iterator[Fitted]:
        """Of the training sets, of up to N rows, of the rounds from the `first` on."""
        size = self.source.datasets_per_draw
        if self.workload.asked:
            fits = self._together(list(sets), N, first * size)
        else:
            fits = (self._alone(rows, index) for index, rows in enumerate(sets, first * size))
        while this := list(islice(fits, size)):
            predictions, errors, seen = zip(*this, strict=True)
            own = {"train_error": np.mean(errors, axis=0)[:, None]}
            yield Fitted(np.stack(predictions), own, reduce(events.merged, seen))

    def _alone(self, rows: np.ndarray, index: int) -> _Scored:
        if not len(rows):
            return self._scored(np.zeros(0), rows, {})
        y, seen = self.fit_rows(
            rows, np.append(self.source.table.test, rows[:_MOST_OWN_ROWS]), index
        )
        return self._scored(y, rows, seen)

    def _together(self, sets: list[np.ndarray], N: int, first: int) -> Iterator[_Scored]:
        source, batch = self.source, self.workload.batch * self.source.datasets_per_draw
        padded = np.stack([np.resize(rows, N) for rows in sets])
        at = np.stack([np.append(source.table.test, rows[:_MOST_OWN_ROWS]) for rows in padded])
        data = source.batch(padded, [len(rows) for rows in sets], first)
        made, _ = self.predict([data], source.points(at), batch)
        return (self._scored(y, rows, {}) for y, rows in zip(made, sets, strict=True))

    def _scored(self, y: Array, rows: np.ndarray, seen: Events) -> _Scored:
        """From a fit's predictions at the test rows, and then at the first of its own `rows`."""
        T, own = self.points, rows[:_MOST_OWN_ROWS]
        if not len(rows):  # a half with too few groups to give every set one
            failed = np.full((len(self.values), *self.measure.truth.shape), np.nan)
            return failed, failed[:, 0, 0], seen
        return y[:, :T], self.losses(y[:, T : T + len(own)], own).mean(axis=1), seen

    def fit_rows(self, rows: np.ndarray, at: np.ndarray, index: int) -> tuple[Array, Events]:
        """The predictions (K, P, C) at some rows, of one fit to others."""
        (y,), seen = self.predict([self.source.dataset(rows, index)], self.source.points(at))
        return y, seen

    def losses(self, y: Array, rows: np.ndarray) -> Array:
        """Those (K, P) of predictions at these rows."""
        return self.source.loss.of(self.source.loss.encode(y), self.source.truth(rows))
