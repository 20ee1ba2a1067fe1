"""The advice of a run on a table, and its remarks on the ranking and on the baseline."""

from collections.abc import Callable, Iterator

import numpy as np

from simlab.core.inference.ranking import best_value, lowest
from simlab.core.notes import Advice, Note
from simlab.engines.base import Reliable
from simlab.engines.metrics.base import Estimates
from simlab.tables.advice_text import advice_text
from simlab.tables.experiment import Resampling
from simlab.tables.inference.advice import Evidence, Interval

_NO_EVIDENCE = "The loss with all rows is {}, so this run cannot tell what would help."
# A class is rare if it has under this share of the rows.
_RARE = 0.2


def advise(
    experiment: Resampling,
    estimates: Estimates,
    reliable: Reliable,
    of_brier_score: Callable[[], Estimates],
) -> Advice:
    """Return the advice of a run on a table, at the grid value that is best with all rows."""
    if (whole := estimates.get("all_rows_loss")) is None:
        return Advice(kind="unclear", text=_NO_EVIDENCE.format("not known"))
    index, problem = lowest(whole.value), experiment.problem
    trusted = {n: each for n, each in estimates.items() if reliable[n][index]}
    if "all_rows_loss" not in trusted:
        return Advice(kind="unclear", text=_NO_EVIDENCE.format("unreliable"))
    if whole.value[index] <= problem.rounding_level:
        if giveaways := problem.table.giveaways:
            text = f"Leave out {giveaways[0]}, and run again to see what would help."
            return Advice(kind="unclear", text=text)
        return Advice(kind="near_noise", text="The loss is 0, so there is nothing to gain.")
    # A small change to a probability seldom changes a label, so the 0–1 loss shows few gains.
    brier = of_brier_score()
    is_by_brier = bool(brier) and all(np.isfinite(each.se[index]) for each in brier.values())
    evidence = Evidence.of(brier if is_by_brier else trusted, index)
    is_tuned = len(experiment.task.grid) > 1
    text = advice_text(evidence, problem.folds.pool_rows, is_tuned, is_by_brier)
    gives_the_gain = evidence.kind == "more_rows" and evidence.is_sure("more_rows")
    return Advice(kind=evidence.kind, text=text, gives_the_gain=gives_the_gain and not is_by_brier)


def table_remarks(experiment: Resampling, estimates: Estimates) -> Iterator[Note]:
    """Remark on a best value that changes with N, and on a model that has learned nothing."""
    if (whole := estimates.get("all_rows_loss")) is None or not np.isfinite(whole.se).any():
        return
    (parameter, values), problem = experiment.grid, experiment.problem
    everywhere = np.ones(len(values), dtype=bool)
    of_all, of_N = (best_value(values, e, everywhere) for e in (whole, estimates["expected_loss"]))
    if not of_N.low <= of_all.value <= of_N.high or not of_all.low <= of_N.value <= of_all.high:
        text = (
            f"The best {parameter} changes with the number of rows: it is {of_N.value:.3g} for "
            f"N = {problem.N:,}, and {of_all.value:.3g} for all {problem.folds.pool_rows:,} "
            "training rows."
        )
        yield Note("best-changes-with-rows", text, "remark")
    saved = estimates["baseline_loss"].minus(whole, whole.deviations)
    gap = Interval.of(saved, lowest(whole.value))
    if gap.low > 0:
        return
    verdict = "worse" if gap.high < 0 else "not clearly better"
    text = f"The model is {verdict} than the best constant, which ignores the inputs."
    rarest = experiment.test_set.truth.mean(axis=0).min()
    if problem.loss.predicts == "label" and rarest < _RARE:
        text += (
            f" One class has only {rarest:.1%} of the rows, so a model that never predicts it has "
            "a low 0–1 loss. Use loss=log, or 'metrics=[roc_auc]'."
        )
    yield Note("no-better-than-constant", text, "remark")
