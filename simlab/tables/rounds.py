"""Fitting rounds of training sets from a table, and measuring the fits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from simlab.core.arrays import Array
from simlab.core.points import Datasets
from simlab.engines.accumulator import Observations
from simlab.engines.metrics.base import Batch
from simlab.learners.fits import Fits
from simlab.tables.decomposition import RoundDecomposition
from simlab.tables.experiment import Round, TestRows

# A training set is in random order, so its first rows are a fair sample of it.
_MOST_OWN_ROWS = 2_000
# The start of the name of a measure that is taken with the Brier score.
BRIER = "Brier "


@dataclass(frozen=True)
class RoundFitter:
    """Fits rounds one set at a time, or in batches of so many rounds if the learner asks for that.

    `measure` runs the metrics. Without it, only the loss and its parts are taken. With
    `brier`, the same fits are also scored by their probabilities; those measures are NaN if the
    fits give none.
    """

    decomposition: RoundDecomposition
    rounds_per_batch: int = 0
    measure: Callable[[Batch], Observations] | None = None
    brier: RoundDecomposition | None = None

    def observe(self, rounds: Sequence[Round], first: int, most_rows: int) -> Observations:
        """Observe rounds with up to `most_rows` in a set, which are numbered from `first`."""
        size = len(rounds[0].sets)
        if self.rounds_per_batch:
            seen = self._together(rounds, first, most_rows)
        else:
            seen = Observations.concatenate(list(self._one_by_one(rounds, first)))
        for kind, event in seen.events.items():
            count = event.count if event.per_fit else min(event.count, len(rounds))
            seen.events[kind] = replace(event, count=count, first=event.first // size)
        return seen

    def _together(self, rounds: Sequence[Round], first: int, most_rows: int) -> Observations:
        problem = self.decomposition.experiment.problem
        size = len(rounds[0].sets)
        data = problem.datasets_of([s for r in rounds for s in r.sets], first * size, most_rows)
        data = replace(data, batch_size=self.rounds_per_batch * size)
        whole = self._fit(data, problem.test_rows([r.test for r in rounds for _ in r.sets]))
        fits = [_every(size, place, whole) for place in range(size)]
        seen = self._split(fits, problem.test_rows([r.test for r in rounds]))
        seen.events = whole.events
        return seen

    def _one_by_one(self, rounds: Sequence[Round], first: int) -> Iterator[Observations]:
        experiment = self.decomposition.experiment
        for number, (sets, test) in enumerate(rounds, first):
            rows = experiment.problem.test_rows([test])
            rows = experiment.task.attach(rows, range(1)) if experiment.fixed_basis else rows
            numbered = enumerate(sets, number * len(sets))
            datasets = (experiment.problem.datasets_of([own], index) for index, own in numbered)
            yield self._split([self._fit(data, rows) for data in datasets], rows)

    def _fit(self, data: Datasets, rows: TestRows) -> Observations:
        experiment = self.decomposition.experiment
        fits = experiment.learner.fit(data, experiment.task)
        is_large = data.t.shape[1] > _MOST_OWN_ROWS
        train = fits.data.take(np.arange(_MOST_OWN_ROWS)) if is_large else fits.data
        batch = Batch(experiment, fits, train, rows)
        if self.measure:
            batch.predict(batch.test_set, train)
            seen = self.measure(batch)
        else:
            seen = self.decomposition.measure(batch)
            seen.events = batch.events
        if self.brier:
            seen.measures[BRIER] = self._probabilities(fits, batch, seen.measures["code"].shape)
        return seen

    def _probabilities(self, fits: Fits, batch: Batch, shape: tuple[int, ...]) -> Array:
        fit = fits.single(0, 0)
        if not (self.brier and fit and fit.has_probabilities):
            return np.full(shape, np.nan)
        (prediction,) = fits.for_task(self.brier.experiment.task).predict(batch.test_set)
        return prediction.y.values()

    def _split(self, fits: Sequence[Observations], rows: TestRows) -> Observations:
        if self.brier is None:
            return self.decomposition.split(fits, rows)
        scored = self.brier.split(
            [Observations({"code": f.measures.pop(BRIER)}) for f in fits], rows
        )
        seen = self.decomposition.split(fits, rows)
        seen.measures |= {BRIER + name: scored.measures[name] for name in scored.deviations}
        seen.deviations |= {BRIER + name: each for name, each in scored.deviations.items()}
        return seen


def with_deviations(seen: Observations, name: str) -> Array:
    """Return a loss in each round, with its test rows' deviations (rounds, K, 1 + parts)."""
    return np.dstack([seen.measures[name], seen.deviations[name]])


def _every(step: int, start: int, seen: Observations) -> Observations:
    """Return the measures of every `step`-th dataset of a batch."""
    measures, deviations, records = (
        {name: values[start::step] for name, values in each.items()}
        for each in (seen.measures, seen.deviations, seen.records)
    )
    return Observations(measures, deviations, optional=seen.optional, records=records)
