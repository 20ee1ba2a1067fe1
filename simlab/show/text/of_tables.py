"""What runs on a table answer: is the loss bias or variance, and would more rows help?"""

from collections.abc import Iterator

from simlab.core.inference.constants import NEGLIGIBLE_GAIN
from simlab.core.keys import differing
from simlab.core.terms import summands
from simlab.core.words import rounded
from simlab.results.learning_curve import LearningCurve
from simlab.show.text.names import condition
from simlab.show.text.phrases import amount, is_reliable, the
from simlab.study.storage.run import Run
from simlab.tables.inference.advice import Interval


def diagnosis(run: Run) -> Iterator[str]:
    """Yield a sentence on each question, and then the advice."""
    yield bias_or_variance(run)
    advice = run.record.advice
    # After a doubt, the answer has no room for the advice.
    if run.record.doubts or not (advice and advice.gives_the_gain):
        yield more_rows(run)
    if advice:
        yield advice.text


def bias_or_variance(run: Run) -> str:
    """Say which part of the loss is the larger, with the share of the variance."""
    model, parts = (run, run.best_index), summands(run.terms)
    start = f"With N = {run.config['N']:,} rows,"
    if not parts:
        return f"{start} the loss cannot be split into bias and variance, which needs a smaller N."
    if not all(is_reliable(term, model) for term in (*parts, "expected_loss")):
        return f"{start} the split of the loss into bias and variance is unreliable."
    if (share := _share(run, parts[1], run.column("expected_loss")[run.best_index])) is None:
        return f"{start} the loss is 0, so there is no bias and no variance."
    verdict = "neither bias nor variance is clearly the larger part of the loss"
    if share.low > 0.5 or share.high < 0.5:
        verdict = f"the loss is mostly {'variance' if share.low > 0.5 else 'bias or noise'}"
    bias, variance = (f"{the(part, run)} is {amount(part, model)}" for part in parts)
    return f"{start} {verdict}: {bias}, and {variance}, which is {_percent(share, ' of the loss')}."


def more_rows(run: Run) -> str:
    """Say what the last doubling of rows gained, as a share of the loss before it."""
    model, table = (run, run.best_index), run.record.table
    if not (table and is_reliable("gain", model) and is_reliable("all_rows_loss", model)):
        return "This run cannot tell whether more rows would help, as it has no reliable gain."
    before = sum(run.column(term)[run.best_index] for term in ("all_rows_loss", "gain"))
    if run.column("all_rows_loss")[run.best_index] <= run.record.rounding_level:
        return "More rows cannot help, as the loss with all rows is 0."
    if (gain := _share(run, "gain", before)) is None:
        return "More rows would not help, as half of the rows already give the loss 0."
    doubling = f"the last doubling of rows, from {table.pool_rows // 2:,} to {table.pool_rows:,},"
    if gain.low > 0:
        verdict = "would help" if gain.high > NEGLIGIBLE_GAIN else "would hardly help"
        return f"More rows {verdict}: {doubling} lowered the loss by {_percent(gain)}."
    if gain.high <= 0:
        return (
            f"More rows would not help: {doubling} raised the loss by {_percent(_negated(gain))}."
        )
    return (
        f"It is not sure that more rows would help: {doubling} lowered the loss by at most "
        f"{_rounded(gain.high)} (95% interval {_rounded(gain.low)} to {_rounded(gain.high)})."
    )


def _share(run: Run, term: str, loss: float) -> Interval | None:
    """Return a term with its interval, as a share of a loss. That is None if the loss is 0."""
    if loss <= run.record.rounding_level:
        return None
    row = run.row(term, run.best_index)
    value, low, high = (row[column] / loss for column in ("estimate", "ci_low", "ci_high"))
    # A part of a loss is at most the whole, however wide its own interval is.
    return Interval(value, low, max(min(high, 1), value))


def _negated(share: Interval) -> Interval:
    return Interval(-share.value, -share.high, -share.low)


def _percent(share: Interval, of: str = "") -> str:
    value, low, high = map(_rounded, share)
    return f"{value}{of} (95% interval {low} to {high})"


def _rounded(share: float) -> str:
    text = f"{share:z.1%}" if 0.0005 <= abs(share) < 0.02 else f"{share:z,.0%}"
    return text.replace("-", "−")


def conclusions(learning_curves: list[LearningCurve]) -> list[str]:
    """Return a paragraph for each curve, which starts with its settings if there are several."""
    points = [curve.runs[-1].point for curve in learning_curves]
    apart, found = [key for key in differing(points) if key != "N"], []
    for curve, point in zip(learning_curves, points, strict=True):
        advice, sentences = curve.advice, []
        # The advice to get more rows gives the last doubling itself.
        if not (advice and advice.gives_the_gain and curve.doubles_to_all_rows):
            sentences.append(_last_step(curve))
        if advice:
            sentences.append(advice.text)
        own = condition({key: point[key] for key in apart}, curve.runs)
        found.append(" ".join([f"For {own}:", *sentences] if own else sentences))
    return found


def _last_step(curve: LearningCurve) -> str:
    (before, last), step = curve.runs[-2:], curve.last_step
    gain, se = Interval.of(step), float(step.se[0])
    if curve.doubles_to_all_rows and "gain" in before.terms and len(before.values) == 1:
        row = before.row("gain", 0)
        gain = Interval(row["estimate"], row["ci_low"], row["ci_high"])
        se = row["se"]
    name = "The last doubling of rows" if curve.doubles_to_all_rows else "The last step"
    start = f"{name}, from {before.config['N']:,} to {last.config['N']:,},"
    loss = before.column("expected_loss")[before.best_index]
    # Where the rows change nothing, the gain is made of rounding.
    if max(-gain.low, gain.high) <= 1e-6 * loss:
        return f"{start} did not change the loss."
    verb = "lowered" if gain.value >= 0 else "raised"
    change = gain if gain.value >= 0 else Interval(-gain.value, -gain.high, -gain.low)
    value, low, high = (rounded(each, se, change.value) for each in change)
    share = f", or {change.value / loss:z.0%}" if loss > 0 else ""
    return f"{start} {verb} the loss by {value} (95% interval {low} to {high}){share}."
