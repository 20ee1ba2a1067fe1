"""What a run found about the parameters that its method estimates."""

from collections.abc import Iterator
from typing import Any

from simlab.core.inference.constants import LEVEL
from simlab.core.terms import estimands_of, terms_of_estimand
from simlab.core.words import with_error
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
