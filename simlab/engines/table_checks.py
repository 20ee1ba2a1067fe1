"""The reasons to doubt a run on a table that its draws do not show."""

from collections.abc import Collection, Iterator

import numpy as np

from simlab.common.arrays import Array, ratio
from simlab.common.notes import Note
from simlab.common.terms import TERMS
from simlab.inference import constants
from simlab.inference.influential_rows import either, influential_rows
from simlab.learners.estimators.estimator import Estimator
from simlab.learners.tuned import untuned
from simlab.metrics.base import Values
from simlab.metrics.experiment import Experiment
from simlab.metrics.references import row_losses

_MOST_ROWS_SCANNED = 20_000


def table_notes(experiment: Experiment, terms: Values, drawn: Collection[str]) -> Iterator[Note]:
    """Check the groups, the model's size and the rows. `drawn` are the terms that need draws."""
    problem, groups = experiment.table, experiment.table.table.record.test_groups
    # Terms such as the degrees of freedom do not depend on how well the rows are predicted.
    of_errors = [name for name in terms if TERMS[name].is_loss or TERMS[name].tails]
    if groups and groups < constants.FEWEST_GROUPS:
        yield Note(
            f"The test rows are only {groups} groups, too few to tell the errors, so the terms are "
            f"marked unreliable. {constants.FEWEST_GROUPS} are needed; a larger data.test_size "
            "gives more.",
            unreliable=list(terms),
        )
    if not problem.loss.bounded:
        tested = [name for name in of_errors if name in drawn and name != "train_error"]
        yield from _near_interpolation(experiment, terms, tested)
        yield from _influential(experiment, of_errors)
    yield from map(Note, problem.table.warnings)


def _near_interpolation(experiment: Experiment, terms: Values, names: list[str]) -> Iterator[Note]:
    """There a linear fit's loss varies wildly between tables, which no half of one table shows."""
    learner, N = untuned(experiment.learner), experiment.task.N
    weights = experiment.design.size if experiment.design else 0
    if isinstance(learner, Estimator) and learner.is_linear:
        weights = experiment.problem.domain.dim + 1
    # For least squares, this ratio is the square of the share of rows that are left free.
    marked = terms["train_error"] < constants.NEAR_INTERPOLATION**2 * terms["expected_loss"]
    if weights and abs(N - weights) <= constants.NEAR_INTERPOLATION * N and marked.any():
        yield Note(
            f"N = {N:,} is near the model's {weights:,} weights. With little or no penalty, the "
            "loss then varies widely between tables, and is marked unreliable. Use a larger "
            "penalty, or fewer columns.",
            unreliable=names,
            where=marked,
        )


def _influential(experiment: Experiment, names: list[str]) -> Iterator[Note]:
    """Training rows count too, as they show what the test rows may have missed."""
    problem, table, T = experiment.table, experiment.table.table, experiment.test_set.size
    rows = np.concatenate([table.test, table.pool[: max(_MOST_ROWS_SCANNED - T, 0)]])
    rows, losses = _unseen_losses(experiment, rows)
    units, floor = table.sampling.units(rows), problem.rounding_level
    found = either(
        influential_rows(losses, units, max(constants.FEW_ROWS, len(rows) // T), floor),
        influential_rows(losses[:, :T], units[:T], constants.FEW_ROWS, floor),
    )
    if not found.marked.any():
        return
    suffix = " and its group" if found.whole_groups else ""
    each = [name + suffix for name in table.row_names(rows[found.places])]
    listed = ", ".join(each[:5]) + (f" and {len(each) - 5} more" if len(each) > 5 else "")
    fix = "" if problem.loss.classifies else "; the logarithm of a skewed target may help"
    yield Note(
        f"The terms are unreliable{experiment.grid.at(found.marked)}: {found.share:.0%} of the "
        f"loss is in row{'s' * (len(each) > 1)} {listed}. Look for a mistake there. If there is "
        f"none, the table is too small for its largest errors{fix}.",
        unreliable=names,
        where=found.marked,
    )


def _unseen_losses(experiment: Experiment, rows: np.ndarray) -> tuple[np.ndarray, Array]:
    """Return the rows that some fit of the first round did not see, and their losses (K, n)."""
    problem, units = experiment.table, experiment.table.table.sampling.units
    sets = problem.subsamples(0)
    # A lone set may hold all the training rows, so the halves score those.
    others = [half[0] for half in problem.halves(0) if len(half[0])] if len(sets) == 1 else []
    total, fits = np.zeros((len(experiment.grid.values), len(rows))), np.zeros(len(rows))
    for index, seen in enumerate([*sets, *others]):
        unseen = ~np.isin(units(rows), units(seen))
        unseen[: experiment.test_set.size] = index < len(sets)
        total += np.nan_to_num(row_losses(experiment, seen, rows, index)[0]) * unseen
        fits += unseen
    return rows[fits > 0], ratio(total, fits)[:, fits > 0]
