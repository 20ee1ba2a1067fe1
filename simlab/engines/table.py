"""The engine of a table: rounds of subsamples, repeated in two halves for the table's own error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array, ratio, squared_norm
from simlab.common.moments import Moments
from simlab.common.notes import Note
from simlab.common.terms import TERMS
from simlab.engines.base import Engine, constants_of
from simlab.engines.table_checks import table_notes
from simlab.engines.workload import FLOPS, Workload
from simlab.inference import constants
from simlab.inference.estimate import TABLE, TEST_ROWS, BiasBound, Estimate
from simlab.inference.split_half import HALVES, table_deviations, train_deviations
from simlab.metrics.accumulator import Accumulator, Observations
from simlab.metrics.base import Batch, Decomposition, Values
from simlab.metrics.codes import RoundDecomposition
from simlab.metrics.references import baseline_losses, bytes_of_fit, row_losses
from simlab.problems.points import Datasets

_HALVED_ROUNDS = 200
# A training set is in random order, so its first rows are a fair sample of it.
_MOST_OWN_ROWS = 2_000
# The rows of each training set of a round.
Round = Sequence[np.ndarray]


class TableEngine(Engine):
    """A draw is a round of training sets. Each metric is averaged over the fits of the round."""

    draw, _test_set_error = "round", TEST_ROWS

    @property
    def datasets_per_draw(self) -> int:
        return self.experiment.table.sets_per_round

    @cached_property
    def decomposition(self) -> Decomposition:
        return RoundDecomposition(self.experiment)

    def check(self) -> None:
        super().check()
        what, lower = f"a round with N = {self.experiment.task.N:,}", "N, data.test_size"
        limits.check_memory("N", self._bytes_of_round, what, f"{lower} or the length of the grid")
        if self.experiment.design:
            self.experiment.design.checked(self.experiment.test_set.x)

    @property
    def _bytes_of_round(self) -> int:
        experiment, fits = self.experiment, self.datasets_per_draw * len(self.experiment.task.grid)
        predictions = 32 * fits * experiment.test_set.truth.size
        return bytes_of_fit(experiment, experiment.task.N) + predictions

    def workload(self, rough: bool = False) -> Workload:
        experiment, sets, size = self.experiment, self.datasets_per_draw, self._bytes_of_round
        N, K, T = experiment.task.N, len(experiment.task.grid), experiment.test_set.size
        cost = experiment.learner.cost(experiment.task, T)
        if cost.batch_size:
            # The sets are fitted together, and each has its own copies of where it predicts.
            copies = 32 * (T + N) * experiment.problem.domain.dim
            size += sets * (bytes_of_fit(experiment, N) + copies)
            seconds = sets * cost.flops / FLOPS
            return Workload.in_batches(cost.batch_size // sets, size, seconds, cost.on_device)
        largest = 1 if N > 2000 else max(64 // (sets * K), 1)
        return Workload(size, 1, largest, cost.vectorized and not experiment.user_metrics)

    def _observe(self, draws: range) -> Observations:
        problem = self.experiment.table
        seen = self._observe_rounds([problem.subsamples(i) for i in draws], problem.N, draws.start)
        if not problem.bootstrap and draws.start < _HALVED_ROUNDS:
            halved = [problem.halves(i) for i in draws if i < _HALVED_ROUNDS]
            halves = [self._terms_in_half(each, draws.start) for each in zip(*halved, strict=True)]
            for name in halves[0]:
                seen.kept[HALVES + name] = np.stack([half[name] for half in halves], axis=2)
        return seen

    def _observe_rounds(self, rounds: Sequence[Round], N: int, first: int) -> Observations:
        """Observe rounds with up to N rows in a set, of which the first has this number."""
        problem, size = self.experiment.table, self.datasets_per_draw
        if self._workload.fixed_batch:
            data = problem.datasets_of([rows for sets in rounds for rows in sets], first * size, N)
            whole = self._fit(replace(data, batch_size=self._workload.batch * size))
            seen = self.decomposition.combine([_every(size, place, whole) for place in range(size)])
            seen.events = whole.events
        else:
            seen = Observations.concatenate(list(self._one_by_one(rounds, first)))
        for kind, event in seen.events.items():
            count = event.count if event.per_fit else min(event.count, len(rounds))
            seen.events[kind] = replace(event, count=count, first=event.first // size)
        return seen

    def _one_by_one(self, rounds: Sequence[Round], first: int) -> Iterator[Observations]:
        problem, size = self.experiment.table, self.datasets_per_draw
        for number, sets in enumerate(rounds, first):
            numbered = enumerate(sets, number * size)
            datasets = (problem.datasets_of([rows], index) for index, rows in numbered)
            yield self.decomposition.combine([self._fit(data) for data in datasets])

    def _fit(self, data: Datasets) -> Observations:
        fits = self.experiment.learner.fit(data, self.experiment.task)
        is_large = data.t.shape[1] > _MOST_OWN_ROWS
        train = fits.data.take(np.arange(_MOST_OWN_ROWS)) if is_large else fits.data
        batch = Batch(self.experiment, fits, train)
        batch.predict(batch.test_set, train)
        return self._measure(batch)

    def _terms_in_half(self, rounds: Sequence[Round], first: int) -> dict[str, Array]:
        """Return the terms (rounds, K) of each round in a half of the training rows."""
        problem = self.experiment.table
        # A half may have too few groups to give every set one. Its round is then left out.
        is_whole = np.array([all(map(len, sets)) for sets in rounds])
        filler = problem.table.pool[: problem.half_N]
        filled = [[rows if len(rows) else filler for rows in sets] for sets in rounds]
        measures = self._observe_rounds(filled, problem.half_N, first).measures
        counts = np.ones(measures["loss"].shape) * is_whole[:, None]
        moments = {n: Moments(counts, np.atleast_3d(v), 0 * counts) for n, v in measures.items()}
        return self._reduce(moments, constants={})

    def estimates(self, run: Accumulator) -> dict[str, Estimate]:
        found, problem = super().estimates(run), self.experiment.table
        terms = {name: estimate.value for name, estimate in found.items()}
        for name, deviations in self._table_deviations(run, terms).items():
            found[name] = found[name].with_source(TABLE, deviations)
        if problem.loss.bounded:
            # No mistake in n independent cases still leaves room for a rate of 3/n.
            room = min(
                constants.RULE_OF_THREE / problem.table.sampling.count(problem.table.test), 1
            )
            for name in (n for n in found if TERMS[n].is_loss and n != "train_error"):
                below, above = found[name].bias_bound
                bound = BiasBound(below, np.maximum(room - np.abs(terms[name]), above))
                found[name] = replace(found[name], bias_bound=bound)
        return found

    def _table_deviations(self, run: Accumulator, terms: Values) -> dict[str, Array]:
        in_halves = {name: run.first[HALVES + name] for name in terms if HALVES + name in run.first}
        if not in_halves:
            return {}
        problem, truth = self.experiment.table, self.experiment.test_set.truth
        # Few test rows understate the spread of the losses, so the larger of two is taken.
        losses = baseline_losses(problem), self._first_losses
        by_rows = np.fmax(*map(self._relative_error, losses))
        train = train_deviations(terms, in_halves.pop("train_error"), by_rows)
        relative = float(self._relative_error(squared_norm(truth - truth.mean(axis=0))))
        return table_deviations(terms, in_halves, relative) | {"train_error": train}

    @cached_property
    def _first_losses(self) -> Array:
        """The losses (K, T) of the first fit on the test rows."""
        problem = self.experiment.table
        return row_losses(self.experiment, problem.subsamples(0)[0], problem.table.test, 0)[0]

    def _relative_error(self, losses: Array) -> Array:
        """Return the relative error of a mean over the training rows of losses (..., T)."""
        table = self.experiment.table.table
        spread = ratio(losses.std(axis=-1), losses.mean(axis=-1))
        return spread / np.sqrt(table.sampling.count(table.pool))

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        drawn = terms.keys() - constants_of(self).keys()
        return [*table_notes(self.experiment, terms, drawn), *super().notes(run, terms)]


def _every(step: int, start: int, seen: Observations) -> Observations:
    """Return the measures of every `step`-th dataset of a batch."""
    measures, deviations = (
        {name: values[start::step] for name, values in each.items()}
        for each in (seen.measures, seen.deviations)
    )
    return Observations(measures, deviations, optional=seen.optional)
