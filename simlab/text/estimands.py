"""What a run found about the parameters that its method estimates."""

from collections.abc import Iterator

from simlab.common.terms import estimands_of
from simlab.inference.constants import LEVEL
from simlab.results.run import Run
from simlab.text.rounding import with_error

_MOST_DESCRIBED = 3


def estimand_findings(run: Run) -> Iterator[str]:
    """Say for the first few estimands whether the estimate is biased, and its intervals hold."""
    for name in estimands_of(run.terms)[:_MOST_DESCRIBED]:
        rows = {
            term.rpartition(".")[2]: run.row(term, run.best_index)
            for term in run.terms
            if term.startswith(f"{name}.")
        }
        told = {measure: with_error(row["estimate"], row["se"]) for measure, row in rows.items()}
        start = f"The estimate of {name} has the mean {told['mean']}"
        if bias := rows.get("bias"):
            is_biased = not bias["ci_low"] <= 0 <= bias["ci_high"]
            verdict = "is biased" if is_biased else "shows no bias"
            start = f"The estimate of {name} {verdict} ({told['bias']})"
        spread = (
            f", and its standard deviation is {told['empirical_se']}"
            if "empirical_se" in rows
            else ""
        )
        mark = (
            "" if all(row["reliable"] for row in rows.values()) else " Some of this is unreliable."
        )
        yield f"{start}{spread}.{coverage_sentence(run, name, 'Its')}{mark}"


def coverage_sentence(run: Run, name: str, whose: str) -> str:
    """Return a sentence on the intervals of an estimand, after a space, or nothing."""
    if f"{name}.coverage" not in run.terms:
        return ""
    row = run.row(f"{name}.coverage", run.best_index)
    verdict = "as 95% intervals should"
    if not row["ci_low"] <= LEVEL <= row["ci_high"]:
        verdict = f"which is {'under' if row['estimate'] < LEVEL else 'over'} 95%"
    share = with_error(100 * row["estimate"], 100 * row["se"])
    return f" {whose} intervals hold the truth in {share}% of datasets, {verdict}."
