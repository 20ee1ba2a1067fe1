"""What would lower a model's loss on a table, in words and numbers."""

from simlab.inference.advice import Evidence, Interval, Kind
from simlab.text.phrases import listed
from simlab.text.rounding import rounded

_FINDINGS: dict[Kind, str] = {
    "more_rows": "The last doubling of rows, from {half:,} to {rows:,}, lowered the loss by {}.",
    "less_variance": "Averaging fits to parts of the rows already lowers the loss by {}.",
    "less_bias": "A reference model (linear, plus boosting) shows bias: it does better by {}.",
}
_REMEDIES: dict[Kind, str] = {
    "more_rows": "So more rows are the surest help, though the next doubling usually gains less.",
    "less_variance": "So less variance is the surest help: average several models, as "
    "bagging does.",
    "less_bias": "So less bias is the surest help: try a model of another kind.",
}
# These are left out at the best value of a grid, which has tried them.
_OTHER_COMPLEXITY: dict[Kind, str] = {
    "less_variance": " A smoother model may help too.",
    "less_bias": " A more flexible model may help too.",
}
_AMOUNTS: dict[Kind, str] = {
    "more_rows": "the last doubling of rows",
    "less_variance": "less variance",
    "less_bias": "less bias",
}


def advice_text(evidence: Evidence, rows: int, is_tuned: bool) -> str:
    """Put the evidence into two or three sentences. A fit to all training rows has `rows` rows."""
    kind, loss, amounts = evidence.kind, evidence.loss, evidence.amounts
    remedy = _REMEDIES.get(kind, "") + ("" if is_tuned else _OTHER_COMPLEXITY.get(kind, ""))
    if kind in amounts and evidence.variance and not evidence.is_sure(kind):
        return f"Variance adds {_amount(evidence.variance, loss)}. {remedy}"
    if kind in amounts:
        finding = _FINDINGS[kind].format(_amount(amounts[kind], loss), half=rows // 2, rows=rows)
        return f"{finding} {remedy}"
    if kind == "near_noise":
        most = max(0, *(each.high for each in amounts.values())) / loss
        return (
            "The loss is near the noise, as far as this table can show. Neither the last doubling "
            f"of rows, nor less variance, nor a reference model gains over {max(most, 0.01):.0%} "
            "of it. New columns may help."
        )
    text = "This table cannot tell what would help, as every gain that it measures could be 0."
    shares = {_AMOUNTS[name]: max(each.high / loss, 0) for name, each in amounts.items()}
    # A limit of the whole loss says nothing.
    limits = [f"{share:.0%} for {name}" for name, share in shares.items() if share < 1]
    if limits:
        text += f" As a share of the loss, the gain is at most {listed(limits)}."
    return text


def _amount(amount: Interval, loss: float) -> str:
    value, low, high = (rounded(v, (amount.high - amount.low) / 4, amount.value) for v in amount)
    share = f", which is {amount.value / loss:.0%} of the loss with all rows" if loss > 0 else ""
    return f"{value} (95% interval {low} to {high}){share}"
