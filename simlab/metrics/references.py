"""What a table's loss is compared with: a fit to all its training rows, and the best constant."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array
from simlab.common.notes import Events, Note, cause_of_failure
from simlab.inference import constants
from simlab.inference.estimate import Deviations
from simlab.inference.influential_rows import influential_rows
from simlab.metrics.accumulator import Accumulator
from simlab.metrics.base import METRICS, Metric, Values
from simlab.metrics.experiment import Experiment
from simlab.problems.base import codes_of
from simlab.problems.table import Table

# The fit to all rows is left out if it costs so much, and has so many times the rows of the others.
_DEAR_FLOPS, _FAR_LARGER = 10**12, 6


@METRICS.add("references")
class References(Metric):
    """The terms `all_rows_loss` and `baseline_loss`, which need no draws."""

    def applies(self) -> bool:
        return isinstance(self.experiment.problem, Table)

    @cached_property
    def _by_row(self) -> tuple[dict[str, Array], Events]:
        """The losses (K, T) on the test rows, and the events of the fit."""
        experiment, problem = self.experiment, self.experiment.table
        table, K = problem.table, len(experiment.grid.values)
        found = {"baseline_loss": np.tile(baseline_losses(problem), (K, 1))}
        N = len(table.pool)
        cost = experiment.learner.cost(replace(experiment.task, N=N), len(table.test))
        is_dear = cost.flops > _DEAR_FLOPS and N > _FAR_LARGER * problem.N
        if is_dear or bytes_of_fit(experiment, N) > limits.MEMORY_BYTES:
            return found, {}
        rows = problem.streams.generator("all rows", 0).permutation(table.pool)
        losses, events = row_losses(experiment, rows, table.test, 0)
        return found | {"all_rows_loss": losses}, events

    @cached_property
    def constants(self) -> dict[str, Array]:
        return {name: self.experiment.nodes.integrate(v) for name, v in self._by_row[0].items()}

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        return {name: self.experiment.nodes.deviations(v).T for name, v in self._by_row[0].items()}

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        problem, (by_row, events), notes = self.experiment.table, self._by_row, []
        for name, losses in by_row.items():
            if (failed := ~np.isfinite(terms[name])).any():
                text = f"The fit for {name} failed ({cause_of_failure(events)})."
                notes.append(Note(text, unreliable=[name], where=failed))
            elif not problem.loss.bounded:
                units = problem.table.sampling.units(problem.table.test)
                found = influential_rows(losses, units, constants.FEW_ROWS, problem.rounding_level)
                # The mark is enough, as no result rests on these terms.
                notes.append(Note("", unreliable=[name], where=found.marked))
        if "all_rows_loss" not in by_row:
            text = (
                "all_rows_loss is left out, as a fit to all the training rows would take far more "
                "time or memory than this run."
            )
            notes.append(Note(text, "remark"))
        return notes


def baseline_losses(problem: Table) -> Array:
    """Return the loss (T,) on each test row of the best constant for the training rows."""
    loss, t = problem.loss, problem.table.targets[problem.table.pool]
    if loss.classifies:
        counts = np.bincount(np.searchsorted(problem.classes, t), minlength=len(problem.classes))
        mean = counts / len(t)
    else:
        mean = t.mean(keepdims=True)
    return loss.of(loss.central(loss.encode(mean)), problem.truth(problem.table.test))


def row_losses(
    experiment: Experiment, rows: np.ndarray, at: np.ndarray, index: int
) -> tuple[Array, Events]:
    """Fit some rows as the dataset of this number. Return its losses (K, n) on the rows `at`."""
    problem = experiment.table
    fits = experiment.learner.fit(problem.datasets_of([rows], index), experiment.task)
    (prediction,) = fits.predict(problem.points(at))
    losses = problem.loss.of(codes_of(problem.loss, prediction.y)[0], problem.truth(at))
    return losses, fits.events | prediction.events


def bytes_of_fit(experiment: Experiment, N: int) -> int:
    """Return the memory that a fit to N rows of a table needs."""
    width = experiment.design.size if experiment.design else experiment.problem.domain.dim
    return 48 * N * width + experiment.learner.cost(replace(experiment.task, N=N), 0).bytes
