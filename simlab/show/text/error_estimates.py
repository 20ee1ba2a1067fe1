"""How well cross-validation and the other criteria estimate the loss."""

from collections.abc import Iterator
from typing import Any

from simlab.core.inference.constants import SMALL_CORRELATION
from simlab.core.words import clauses, listed, with_error
from simlab.engines.metrics.criteria import ERROR_ESTIMATES
from simlab.show.text.phrases import Model, is_reliable


def error_estimates(model: Model, where: str = "") -> Iterator[str]:
    """Say whether each criterion is right on average, and whether it follows the single fit."""
    run, k = model
    biases, correlations = (
        {
            run.terms[name].label: run.row(f"{name}.{measure}", k)
            for name in ERROR_ESTIMATES
            if is_reliable(f"{name}.{measure}", model)
        }
        for measure in ("bias", "correlation")
    )
    if biases:
        told = [f"{name} {_bias(row)}" for name, row in biases.items()]
        yield f"As an estimate of the mean loss{where}, {clauses(told)}."
    if correlations:
        told = [f"{with_error(r['estimate'], r['se'])} for {n}" for n, r in correlations.items()]
        text = f"The correlation with the true loss of each single fit is {listed(told)}"
        if blind := [n for n, row in correlations.items() if row["ci_high"] < SMALL_CORRELATION]:
            text += f", so {listed(blind)} cannot tell whether one fit was lucky or unlucky"
        yield f"{text}."


def _bias(row: Any) -> str:
    if row["ci_low"] <= 0 <= row["ci_high"]:
        return f"shows no bias ({with_error(row['estimate'], row['se'])})"
    side = "high" if row["estimate"] > 0 else "low"
    return f"is too {side} by {with_error(abs(row['estimate']), row['se'])}"
