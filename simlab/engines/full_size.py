"""The fits to all the training rows of a table and to half of them: `all_rows_loss` and `gain`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array, ratio
from simlab.common.notes import NOT_FINITE, RAISED, Note, cause_of_failure
from simlab.engines.rounds import RoundFitter
from simlab.engines.workload import bytes_of_fit
from simlab.inference import constants
from simlab.inference.estimate import DRAWS, TABLE, TEST_ROWS, Estimate
from simlab.inference.folds import instability_deviations, paired_difference
from simlab.metrics.accumulator import Accumulator, Observations
from simlab.metrics.base import Estimates, Values
from simlab.metrics.experiment import Experiment
from simlab.problems.table import Table

# The term for which the pool is cut into so many parts.
_TERMS = {1: "all_rows_loss", 2: "gain"}
# The fits are left out if each costs so much, and has so many times the rows of the run's own.
_DEAR_FLOPS, _FAR_LARGER = 10**12, 6
# A table with more rows than this needs only one repeat.
_ROWS_OF_ALL_REPEATS = 100_000


@dataclass(frozen=True)
class FullSize:
    """The first few rounds of a run make these fits too, unless they are the round's own."""

    experiment: Experiment

    @cached_property
    def repeats(self) -> int:
        """How many repeats have these fits. Their cost stays in proportion to that of the run."""
        problem, most = self.experiment.table, constants.FULL_SIZE_REPEATS
        in_proportion = round(most * 2 * problem.N / problem.folds.pool_rows)
        enough = _ROWS_OF_ALL_REPEATS // len(problem.table.targets)
        return max(min(most, max(in_proportion, constants.FEWEST_DRAWS), enough), 1)

    @cached_property
    def bytes(self) -> int:
        """The memory of a fit to all the training rows, or 0 if that fit is left out."""
        experiment, N = self.experiment, self.experiment.table.folds.pool_rows
        flops = experiment.learner.cost(replace(experiment.task, N=N), 0).flops
        is_dear = flops > _DEAR_FLOPS and N > _FAR_LARGER * experiment.task.N
        size = bytes_of_fit(experiment, N)
        return 0 if is_dear or size > limits.MEMORY_BYTES else size

    def observe(self, fitter: RoundFitter, draws: range) -> Observations:
        """Make the fits that belong to these rounds. Keep each loss with its deviations."""
        problem, seen = self.experiment.table, Observations()
        for parts, term in _TERMS.items() if self.bytes else []:
            # With fixed folds, the whole pool is the same in every repeat.
            repeats = self.repeats if problem.rotates or parts > 1 else 1
            numbers = [i for i in draws if i < repeats * problem.folds.count]
            if not numbers or problem.is_pool_cut_in(parts):
                continue
            rounds = [problem.pool_cut_in(parts, number) for number in numbers]
            # Of a few large groups, all may fall into one half.
            rounds = [
                r._replace(sets=[s if len(s) else max(r.sets, key=len) for s in r.sets])
                for r in rounds
            ]
            found = fitter.observe(rounds, numbers[0], len(problem.folds.trainable) // parts)
            both = found.measures["loss"][..., None], found.deviations["expected_loss"]
            seen.kept[f"fits_for_{term}"] = np.concatenate(both, axis=2)
            causes = found.events.keys() & {RAISED, NOT_FINITE}
            seen.events |= {f"{term} {kind}": found.events[kind] for kind in sorted(causes)}
        return seen

    def estimates(self, run: Accumulator, expected_loss: Estimate) -> Estimates:
        """Return the two terms. A replay of one round has neither."""
        whole, half = (self._loss(run, parts, expected_loss) for parts in _TERMS)
        if whole is None or half is None:
            return {}
        return {"all_rows_loss": whole, "gain": paired_difference(half, whole)}

    def _loss(self, run: Accumulator, parts: int, expected_loss: Estimate) -> Estimate | None:
        problem = self.experiment.table
        if problem.is_pool_cut_in(parts):
            return expected_loss
        kept = by_repeat(problem, run.first.get(f"fits_for_{_TERMS[parts]}"))
        if kept is None:
            return None
        value, deviations = kept[:, 0].mean(axis=0), kept[:, 1:]
        # The chance in the draws is a part of each row's mean, and so of the rows' error.
        loss = Estimate(value, {DRAWS: 0 * value[None]})
        loss = loss.with_source(TEST_ROWS, deviations.mean(axis=0))
        if problem.rotates:
            return loss.with_source(
                TABLE, table_error(problem, deviations, problem.folds.pool_rows)
            )
        of_N = np.nan_to_num(expected_loss.deviations.get(TABLE, 0 * value[None]))
        return loss.with_source(TABLE, of_N * np.fmin(ratio(value, expected_loss.value), 1))

    def notes(self, run: Accumulator, terms: Values) -> Iterator[Note]:
        """Say why a term is missing, or has failed."""
        if not self.bytes:
            text = (
                "all_rows_loss and gain are left out, as a fit to all the training rows would take "
                "far more time or memory than this run."
            )
            yield Note(text, "remark")
        explained = np.array(False)
        for parts, term in _TERMS.items():
            if term in terms and (failed := ~np.isfinite(terms[term]) & ~explained).any():
                start = "" if self.experiment.table.is_pool_cut_in(parts) else f"{term} "
                events = {
                    k.removeprefix(start): e for k, e in run.events.items() if k.startswith(start)
                }
                where = self.experiment.grid.at(failed)
                text = f"A fit for {term} failed{where} ({cause_of_failure(events)})."
                yield Note(text, "warning" if parts == 1 else "remark", [term], failed)
                explained = failed


def by_repeat(problem: Table, by_round: Array | None) -> Array | None:
    """Average values (rounds, K, J) over each whole repeat, to (repeats, J, K), if there is one."""
    folds = problem.folds.count
    if by_round is None or len(by_round) < folds:
        return None
    whole = by_round[: len(by_round) // folds * folds]
    return whole.reshape(-1, folds, *whole.shape[1:]).mean(axis=1).swapaxes(1, 2)


def table_error(problem: Table, deviations: Array, N: int) -> Array:
    """Return the deviations from the training rows, for the loss of fits to N rows."""
    rows, tested = len(problem.table.targets), len(problem.folds.tested)
    return instability_deviations(deviations, tested, max(rows - N, rows - problem.folds.pool_rows))
