"""The conclusion of a learning curve on a table."""

from simlab.core.keys import differing
from simlab.core.words import rounded
from simlab.results.learning_curve import LearningCurve
from simlab.show.text.names import condition
from simlab.tables.inference.advice import Interval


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
        gain, se = Interval(row["estimate"], row["ci_low"], row["ci_high"]), row["se"]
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
