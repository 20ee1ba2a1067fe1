"""What would lower a model's loss on a table, in words and numbers."""

from simlab.core.notes import AdviceKind
from simlab.core.words import listed, rounded
from simlab.tables.inference.advice import Evidence, Interval

_FINDINGS: dict[AdviceKind, str] = {
    "more_rows": "the last doubling of rows, from {half:,} to {rows:,}, lowered the {loss} by {}.",
    "less_variance": "averaging fits to parts of the rows already lowers the {loss} by {}.",
    "less_bias": "a reference model (linear with products, plus boosting) shows bias: it lowers "
    "the {loss} by {}.",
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


def advice_text(evidence: Evidence, rows: int, is_tuned: bool, is_by_brier: bool) -> str:
    """Put the evidence into two or three sentences. A fit to all training rows has `rows` rows."""
    start, name = (_BY_BRIER, "score") if is_by_brier else ("", "loss")
    text = start + _text(evidence, rows, is_tuned, name)
    return text[0].upper() + text[1:]


def _text(evidence: Evidence, rows: int, is_tuned: bool, name: str) -> str:
    """Return the advice, with its first word in lower case. `name` is the word for the loss."""
    kind, loss, amounts = evidence.kind, evidence.loss, evidence.amounts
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
    text = "this table cannot tell what would help, as every gain that it measures could be 0."
    shares = {_AMOUNTS[remedy]: max(each.high / loss, 0) for remedy, each in amounts.items()}
    # A limit of the whole loss says nothing.
    limits = [f"{share:.0%} for {remedy}" for remedy, share in shares.items() if share < 1]
    if limits:
        text += f" As a share of the {name}, the gain is at most {listed(limits)}."
    return text


def _amount(amount: Interval, loss: float, name: str, rows: str = "all rows") -> str:
    value, low, high = (rounded(v, (amount.high - amount.low) / 4, amount.value) for v in amount)
    share = f", which is {amount.value / loss:.0%} of the {name} with {rows}" if loss > 0 else ""
    return f"{value} (95% interval {low} to {high}){share}"
