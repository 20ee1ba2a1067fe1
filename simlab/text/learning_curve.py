"""Whether more rows would help, in two or three sentences."""

from simlab.common.keys import differing
from simlab.config.sweeps import label
from simlab.results.learning_curve import Interval, LearningCurve, Verdict
from simlab.text.rounding import rounded

_VERDICTS: dict[Verdict, str] = {
    "rows": "So more rows are the likelier help.",
    "flexibility": "So a more flexible model is the likelier help, unless the rest of the loss is "
    "noise.",
    "steadiness": "The rows did little for that variance, so a smoother model or an average of "
    "models is the likelier help.",
    "unknown": "This table cannot tell whether more rows or a more flexible model would help more.",
    "unreliable": "These numbers are unreliable, so this table cannot tell what would help.",
}


def conclusions(learning_curves: list[LearningCurve]) -> list[str]:
    """A paragraph for each, which starts with its settings if there are several."""
    apart = [key for key in differing([each.last.point for each in learning_curves]) if key != "N"]
    found = []
    for curve in learning_curves:
        own = {key: value for key in apart if (value := curve.last.point[key]) is not None}
        sentences = [_gain(curve), _share(curve)]
        if curve.doubles_to_all_rows:
            sentences.append(_VERDICTS[curve.verdict])
        text = " ".join(filter(None, sentences))
        found.append(f"{label(own)}: {text}" if own else text)
    return found


def _gain(curve: LearningCurve) -> str:
    few, many = curve.before.config["N"], curve.last.config["N"]
    step = "The last doubling of rows" if curve.doubles_to_all_rows else "The last step"
    gain, se = curve.gain_interval, float(curve.gain.se[0])
    loss = curve.before.column("expected_loss")[curve.before.best_index]
    start = f"{step}, from {few:,} to {many:,},"
    # Where the rows change nothing, the gain is made of rounding.
    if max(-gain.low, gain.high) <= 1e-6 * loss:
        return f"{start} did not change the loss."
    verb = "lowered" if gain.value >= 0 else "raised"
    change = gain if gain.value >= 0 else Interval(-gain.value, -gain.high, -gain.low)
    value, low, high = (rounded(each, se, change.value) for each in change)
    share = f", or {change.value / loss:z.0%}" if loss > 0 else ""
    return f"{start} {verb} the loss by {value} (95% interval {low} to {high}){share}."


def _share(curve: LearningCurve) -> str:
    if (share := curve.variance_share) is None or curve.split is None:
        return ""
    name = "net variance" if "net_variance" in curve.split.terms else "variance"
    return (
        f"At N = {curve.split.config['N']:,}, {name} is {share.value:z.0%} of the loss "
        f"({share.low:z.0%} to {min(share.high, 1):z.0%})."
    )
