"""How well cross-validation and the other criteria estimate the loss."""

from collections.abc import Iterator
from typing import Any

from simlab.common.terms import ERROR_ESTIMATES
from simlab.inference.constants import SMALL_CORRELATION
from simlab.text.phrases import Model, clauses, is_reliable
from simlab.text.rounding import with_error


def error_estimates(model: Model, where: str = "") -> Iterator[str]:
    """Say whether each criterion is right on average, and whether it follows the single fit."""
    run, k = model
    for measure, start, verdict in (
        ("bias", f"As an estimate of the mean loss{where}", _bias),
        ("correlation", "As for the loss of each single fit", _correlation),
    ):
        told = [
            f"{run.terms[name].label} {verdict(run.row(f'{name}.{measure}', k))}"
            for name in ERROR_ESTIMATES
            if is_reliable(f"{name}.{measure}", model)
        ]
        if told:
            yield f"{start}, {clauses(told)}."


def _bias(row: Any) -> str:
    if row["ci_low"] <= 0 <= row["ci_high"]:
        return f"shows no bias ({with_error(row['estimate'], row['se'])})"
    side = "high" if row["estimate"] > 0 else "low"
    return f"is too {side} by {with_error(abs(row['estimate']), row['se'])}"


def _correlation(row: Any) -> str:
    verb = "may or may not follow"
    if row["ci_high"] < SMALL_CORRELATION:
        verb = "does not follow"
    elif row["ci_low"] > 0:
        verb = "follows"
    return f"{verb} it (correlation {with_error(row['estimate'], row['se'])})"
