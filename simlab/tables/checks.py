"""The reasons to doubt a run on a table that its draws do not show."""

from collections.abc import Iterator

import numpy as np

from simlab.core.inference import constants
from simlab.core.inference.ranking import lowest
from simlab.core.losses import Squared
from simlab.core.notes import Note
from simlab.core.terms import Terms
from simlab.engines.accumulator import Accumulator
from simlab.engines.metrics.base import Values
from simlab.learners.estimators.estimator import Estimator
from simlab.learners.linear.pcr import PrincipalComponents
from simlab.learners.smoothers.base import Smoother
from simlab.learners.tuned import untuned
from simlab.tables.decomposition import row_means
from simlab.tables.experiment import Resampling
from simlab.tables.inference.large_losses import influential_rows

# These terms are not about fits to N rows.
_OF_OTHER_FITS = ("all_rows_loss", "baseline_loss", "gain", "averaging_gain", "train_error")


def table_notes(
    experiment: Resampling, run: Accumulator, terms: Values, declared: Terms
) -> Iterator[Note]:
    """Check the groups, the model's size and the rows."""
    problem = experiment.problem
    groups = experiment.problem.table.record.test_groups
    # Terms such as the degrees of freedom do not depend on how well the rows are predicted.
    of_errors = [name for name in terms if declared[name].is_loss or declared[name].tails]
    if groups and groups < constants.FEWEST_GROUPS:
        yield Note(
            "few-groups",
            f"The test rows are only {groups} groups, too few to tell the errors, so the terms are "
            f"marked unreliable. {constants.FEWEST_GROUPS} are needed.",
            unreliable=list(terms),
        )
    if not problem.loss.bounded:
        yield from _near_interpolation(experiment, terms, of_errors)
        yield from _influential(experiment, run, terms, of_errors)
    if giveaways := problem.table.giveaways:
        which = "The column" if len(giveaways) == 1 else "Each of the columns"
        text = (
            f"{which} {', '.join(giveaways[:5])} gives the target away, even alone. List a column "
            "in data.ignore if you will not know it at the time of a prediction."
        )
        if len(giveaways) > 1:
            text += " If the columns only share a trend with the target, set data.time."
        yield Note("target-leak", text, qualifies_the_answer=True)
    yield from _unscaled(experiment)
    yield from _few_target_values(experiment)
    yield from problem.table.notes


def _unscaled(experiment: Resampling) -> Iterator[Note]:
    """Warn if a method of distances or of principal components gets columns in different units."""
    learner = untuned(experiment.learner)
    # Any other basis sees the columns scaled.
    has_raw_columns = experiment.design is None or experiment.design.is_linear
    uses_units = has_raw_columns and isinstance(learner, Smoother | PrincipalComponents)
    if not (uses_units or (isinstance(learner, Estimator) and learner.uses_distances)):
        return
    x = np.asarray(experiment.problem.datasets(range(1)).of_dataset(0), dtype=float)
    # A column with two values is a category, which has no unit.
    spreads = [column.std() for column in x.T if len(np.unique(column)) > 2]
    if spreads and max(spreads) > constants.OTHER_UNITS * min(spreads):
        yield Note(
            "unscaled-columns",
            "This learner uses the columns in their own units, and their standard deviations range "
            f"from {min(spreads):.2g} to {max(spreads):.3g}. So the widest columns decide the fit, "
            "and scaling the columns may lower the loss.",
        )


def _few_target_values(experiment: Resampling) -> Iterator[Note]:
    problem = experiment.problem
    if not isinstance(problem.loss, Squared):
        return
    values = np.unique(problem.table.targets)
    if 2 < len(values) <= constants.FEW_VALUES and not (values % 1).any():
        text = (
            f"The target {problem.table.record.target} has only {len(values)} values, which are "
            "treated as numbers. If they are classes, set loss=zero_one or loss=brier."
        )
        yield Note("few-target-values", text, "remark")


def _near_interpolation(experiment: Resampling, terms: Values, names: list[str]) -> Iterator[Note]:
    """Warn if a linear fit has about as many rows as weights.

    Its loss then varies wildly between tables, which no single table shows.
    """
    learner = untuned(experiment.learner)
    N = experiment.task.N
    pool = experiment.problem.folds.pool_rows
    weights = experiment.design.size if experiment.design else 0
    if isinstance(learner, Estimator):
        weights = learner.count_weights(experiment.task)
    # For least squares, this ratio is the square of the share of rows that are left free.
    marked = terms["train_error"] < constants.NEAR_INTERPOLATION**2 * terms["expected_loss"]
    gains = ["gain", "averaging_gain"]
    sizes = [(N, [n for n in names if n not in _OF_OTHER_FITS])]
    sizes += [(pool // 2, gains), (pool, ["all_rows_loss", *gains])]
    near = [(n, own) for n, own in sizes if abs(n - weights) <= constants.NEAR_INTERPOLATION * n]
    if near and marked.any():
        yield Note(
            "near-interpolation",
            f"A fit to {near[0][0]:,} rows is near the model's {weights:,} weights. With little or "
            "no penalty, its loss then varies widely between tables, and is marked unreliable. Use "
            "a larger penalty, or fewer columns.",
            unreliable=[name for _, own in near for name in own],
            where=marked,
        )


def _influential(
    experiment: Resampling, run: Accumulator, terms: Values, names: list[str]
) -> Iterator[Note]:
    """Name a few rows that hold much of the loss. Only if they hold nearly all is that a fault."""
    problem = experiment.problem
    weights = experiment.test_set.weights
    losses = np.nan_to_num(row_means(run)["expected_loss"][..., 0]) * weights * len(weights)
    units = problem.folds.sampling.units(problem.folds.tested)
    found = influential_rows(losses, units, constants.EXTREME_SHARE, problem.rounding_level)
    # A classifier's log loss comes from its few confident mistakes, however sound the table is.
    is_extreme = found.marked.any() and not problem.loss.classifies
    if not is_extreme:
        best = losses[[lowest(terms["expected_loss"])]]
        found = influential_rows(best, units, constants.INFLUENTIAL_SHARE, problem.rounding_level)
    if not found.marked.any():
        return
    suffix = " and its group" if found.whole_groups else ""
    listed = ", ".join(name + suffix for name in problem.table.test_row_names(found.places))
    rows = "rows" if len(found.places) > 1 else "row"
    finding = f"{found.share:.0%} of the loss is in {rows} {listed}."
    if not is_extreme:
        yield Note("influential-rows", f"{finding} The intervals allow for such rows.", "remark")
        return
    yield Note(
        "extreme-rows",
        f"The terms are unreliable{experiment.grid.at(found.marked)}: {finding} Look for a mistake "
        "there. If there is none, the table is too small for its largest errors; the logarithm of "
        "a skewed target may help.",
        unreliable=names,
        where=found.marked,
    )
