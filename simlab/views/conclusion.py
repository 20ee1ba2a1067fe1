"""Whether more rows would help, in two or three sentences."""

from simlab.config.sweeps import label
from simlab.core.keys import differing
from simlab.results.outlook import Interval, Outlook, Verdict
from simlab.views.rounding import rounded

_VERDICTS: dict[Verdict, str] = {
    "rows": "So more rows are the likelier help.",
    "flexibility": "So a more flexible model is the likelier help, unless the rest of the loss is "
    "noise.",
    "steadiness": "The rows did little for that variance, so a smoother model or an average of "
    "models is the likelier help.",
    "unknown": "This table cannot tell whether more rows or a more flexible model would help more.",
    "unreliable": "These numbers are unreliable, so this table cannot tell what would help.",
}


def conclusions(outlooks: list[Outlook]) -> list[str]:
    """A paragraph for each, which starts with its settings if there are several."""
    apart = [key for key in differing([each.last.point for each in outlooks]) if key != "N"]
    found = []
    for outlook in outlooks:
        own = {key: value for key in apart if (value := outlook.last.point[key]) is not None}
        sentences = [_gain(outlook), _share(outlook)]
        if outlook.doubles_to_all_rows:
            sentences.append(_VERDICTS[outlook.verdict])
        text = " ".join(filter(None, sentences))
        found.append(f"{label(own)}: {text}" if own else text)
    return found


def _gain(outlook: Outlook) -> str:
    few, many = outlook.before.config["N"], outlook.last.config["N"]
    step = "The last doubling of rows" if outlook.doubles_to_all_rows else "The last step"
    gain, se = outlook.gain_interval, float(outlook.gain.se[0])
    loss = outlook.before.column("expected_loss")[outlook.before.best_index]
    start = f"{step}, from {few:,} to {many:,},"
    # Where the rows change nothing, the gain is made of rounding.
    if max(-gain.low, gain.high) <= 1e-6 * loss:
        return f"{start} did not change the loss."
    verb = "lowered" if gain.value >= 0 else "raised"
    change = gain if gain.value >= 0 else Interval(-gain.value, -gain.high, -gain.low)
    value, low, high = (rounded(each, se, change.value) for each in change)
    share = f", or {change.value / loss:z.0%}" if loss > 0 else ""
    return f"{start} {verb} the loss by {value} (95% interval {low} to {high}){share}."


def _share(outlook: Outlook) -> str:
    if (share := outlook.variance_share) is None or outlook.split is None:
        return ""
    name = "net variance" if "net_variance" in outlook.split.info["terms"] else "variance"
    return (
        f"At N = {outlook.split.config['N']:,}, {name} is {share.value:z.0%} of the loss "
        f"({share.low:z.0%} to {min(share.high, 1):z.0%})."
    )
