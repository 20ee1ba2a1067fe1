"""The advice of a run on a table, and its remarks on the ranking and on the baseline."""

from collections.abc import Callable, Iterator

import numpy as np

from simlab.core.inference.ranking import best_value, lowest
from simlab.core.notes import Advice, AdviceKind, Note
from simlab.core.words import listed, rounded
from simlab.engines.base import Reliable
from simlab.engines.metrics.base import Estimates
from simlab.tables.experiment import Resampling
from simlab.tables.inference.advice import Evidence, Interval

_NO_EVIDENCE = "The loss with all rows is {}, so this run cannot tell what would help."
# A class is rare if it has under this share of the rows.
_RARE = 0.2

_FINDINGS: dict[AdviceKind, str] = {
    "more_rows": "the last doubling of rows, from {half:,} to {rows:,}, lowered the {loss} by {}.",
    "less_variance": "averaging fits to parts of the rows already lowers the {loss} by {}.",
    "less_bias": "a reference model (linear with products, plus boosting) lowers the {loss} by {}.",
}
_REMEDIES: dict[AdviceKind, str] = {
    "more_rows": "So more rows {} most, though the next doubling usually gains less.",
    "less_variance": "So less variance {} most: average several models, as bagging does.",
    "less_bias": "So less bias {} most: try a model of another kind.",
}
_BY_BRIER = "By the Brier score of the model's probabilities, which shows more than the 0–1 loss, "
# These are left out at the best value of a grid, which has tried them.
_OTHER_COMPLEXITY: dict[AdviceKind, str] = {
    "less_variance": " A smoother model may help too.",
    "less_bias": " A more flexible model may help too.",
}
_AMOUNTS: dict[AdviceKind, str] = {
    "more_rows": "the last doubling of rows",
    "less_variance": "less variance",
    "less_bias": "less bias",
}


def advise(
    experiment: Resampling,
    estimates: Estimates,
    reliable: Reliable,
    of_brier_score: Callable[[], Estimates],
) -> Advice:
    """Return the advice of a run on a table, at the grid value that is best with all rows."""
    if (whole := estimates.get("all_rows_loss")) is None:
        return Advice(kind="unclear", text=_NO_EVIDENCE.format("not known"))
    index = lowest(whole.value)
    problem = experiment.problem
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
    if is_by_brier:
        text = _BY_BRIER + _sentences(evidence, problem.folds.pool_rows, is_tuned, "score")
    else:
        text = _sentences(evidence, problem.folds.pool_rows, is_tuned, "loss")
    text = text[0].upper() + text[1:]
    gives_the_gain = evidence.kind == "more_rows" and evidence.is_sure("more_rows")
    return Advice(kind=evidence.kind, text=text, gives_the_gain=gives_the_gain and not is_by_brier)


def _sentences(evidence: Evidence, rows: int, is_tuned: bool, name: str) -> str:
    """Put the evidence into two or three sentences, with the first word in lower case.

    A fit to all training rows has so many `rows`. `name` is the word for the loss.
    """
    kind = evidence.kind
    loss = evidence.loss
    amounts = evidence.amounts
    if kind in amounts:
        remedy = _REMEDIES[kind].format("would help" if evidence.is_sure(kind) else "may help")
        remedy += "" if is_tuned else _OTHER_COMPLEXITY.get(kind, "")
        if evidence.variance and amounts[kind].likely <= 0:
            return f"the variance adds {_amount(evidence.variance, loss, name)}. {remedy}"
        if kind == "more_rows":  # a gain is a share of the loss before it
            amount = _amount(amounts[kind], loss + amounts[kind].value, name, "half of the rows")
        else:
            amount = _amount(amounts[kind], loss, name)
        return f"{_FINDINGS[kind].format(amount, half=rows // 2, rows=rows, loss=name)} {remedy}"
    if kind == "near_noise":
        most = max(0, *(each.high for each in amounts.values())) / loss
        return (
            f"the {name} is near the noise, as far as this table can show. Neither the last "
            "doubling of rows, nor less variance, nor a reference model gains over "
            f"{max(most, 0.01):.0%} of it. New columns may help."
        )
    text = (
        "this table cannot tell what would help, as every gain that it measures could be 0, or is "
        "tiny."
    )
    shares = {_AMOUNTS[remedy]: max(each.high / loss, 0.01) for remedy, each in amounts.items()}
    # A limit of the whole loss says nothing.
    limits = [f"{share:.0%} for {remedy}" for remedy, share in shares.items() if share < 1]
    if limits:
        text += f" As a share of the {name}, the gain is at most {listed(limits)}."
    return text


def _amount(amount: Interval, loss: float, name: str, rows: str = "all rows") -> str:
    # The shorter half sets the digits, as a skewed interval may be far longer on one side.
    error = min(amount.value - amount.low, amount.high - amount.value) / 2
    value, low, high = (rounded(v, error, amount.value) for v in amount)
    share = f", which is {amount.value / loss:.0%} of the {name} with {rows}" if loss > 0 else ""
    return f"{value} (95% interval {low} to {high}){share}"


def table_remarks(experiment: Resampling, estimates: Estimates) -> Iterator[Note]:
    """Remark on a best value that changes with N, and on a model that has learned nothing."""
    if (whole := estimates.get("all_rows_loss")) is None or not np.isfinite(whole.se).any():
        return
    parameter, values = experiment.grid
    problem = experiment.problem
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
