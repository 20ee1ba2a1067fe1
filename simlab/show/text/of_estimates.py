"""How good estimates are: those of a method's parameters, and those of the loss."""

from collections.abc import Iterator
from typing import Any

from simlab.core.inference.constants import LEVEL, SMALL_CORRELATION
from simlab.core.terms import estimands_of, terms_of_estimand
from simlab.core.words import clauses, listed, with_error
from simlab.engines.metrics.criteria import ERROR_ESTIMATES
from simlab.show.text.phrases import Model, is_reliable
from simlab.study.storage.run import Run

_MOST_DESCRIBED = 3


def estimand_findings(run: Run) -> Iterator[str]:
    """Say for the first few estimands whether the estimate is biased, and its intervals hold."""
    for name in estimands_of(run.terms)[:_MOST_DESCRIBED]:
        terms = terms_of_estimand(run.terms, name)
        rows = {measure: run.row(term, run.best_index) for measure, term in terms.items()}
        sentences = [_estimate(name, rows)]
        if "coverage" in rows:
            sentences.append(_coverage(rows["coverage"]))
        if not all(row["reliable"] for row in rows.values()):
            sentences.append("Some of this is unreliable.")
        yield " ".join(sentences)


def _estimate(name: str, rows: dict[str, Any]) -> str:
    told = {measure: with_error(row["estimate"], row["se"]) for measure, row in rows.items()}
    text = f"has the mean {told['mean']}"
    if bias := rows.get("bias"):
        verdict = "shows no bias" if bias["ci_low"] <= 0 <= bias["ci_high"] else "is biased"
        text = f"{verdict} ({told['bias']})"
    if "empirical_se" in rows:
        text += f", and its standard deviation is {told['empirical_se']}"
    return f"The estimate of {name} {text}."


def _coverage(row: Any) -> str:
    verdict = "as 95% intervals should"
    if not row["ci_low"] <= LEVEL <= row["ci_high"]:
        verdict = f"which is {'under' if row['estimate'] < LEVEL else 'over'} 95%"
    share = with_error(100 * row["estimate"], 100 * row["se"])
    return f"Its intervals hold the truth in {share}% of datasets, {verdict}."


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
