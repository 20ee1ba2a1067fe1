"""Small parts of sentences: lists, and numbers that differ by more than their errors."""

from collections.abc import Sequence

import numpy as np

from simlab.inference.constants import NEGLIGIBLE_GAIN, Z_95
from simlab.results.run import Run
from simlab.text.rounding import rounded, short, with_error

# A run, and an index into its grid.
Model = tuple[Run, int]
# Two numbers that agree to this share differ only by rounding.
_ROUNDING = 1e-9


def listed(items: Sequence[str], most: int = 5) -> str:
    """Return "a, b and c", or the first few and how many more there are."""
    items = [*items[:most], f"{len(items) - most} more"] if len(items) > most + 1 else items
    comma = "; " if any(", " in item for item in items) else ", "
    return " and ".join(filter(None, [comma.join(items[:-1]), *items[-1:]]))


def clauses(items: Sequence[str]) -> str:
    """Join the clauses of a sentence, as in "a, b, and c"."""
    return ", and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def the(term: str, run: Run) -> str:
    """Return a term as the subject of a sentence, such as "the variance"."""
    name = run.terms[term].label
    return f"the {name} estimate" if term in ("kfold", "loo") else f"the {name}"


def amount(term: str, model: Model) -> str:
    """Return a term's value in at most three digits, and no more than its error supports."""
    run, k = model
    value, se = run.column(term)[k], run.column(term, "se")[k]
    kind = run.terms[term]
    if abs(value) <= rounding_of(term, run):
        return "about 0"
    if abs(value) < Z_95 * se or (value < 0 and not kind.signed):
        is_part_of_loss = kind.is_loss and "expected_loss" in run.terms
        loss = run.column("expected_loss")[k] if is_part_of_loss else 0
        return "about 0" if value + Z_95 * se < NEGLIGIBLE_GAIN * loss else with_error(value, se)
    return min(rounded(value, se), short(value), key=len)


def rounding_of(term: str, run: Run) -> float:
    """Return the size under which a term's value is made of rounding."""
    return run.record.rounding_level if run.terms[term].is_loss else 0.0


def exceeds(term: str, one: Model, other: Model) -> bool:
    """Return whether a term is larger for one model, beyond the errors of both and rounding."""
    a, b = (run.column(term)[k] for run, k in (one, other))
    error = np.hypot(*(run.column(term, "se")[k] for run, k in (one, other)))
    floor = max(rounding_of(term, one[0]), rounding_of(term, other[0]), _ROUNDING * abs(a))
    return bool(a - b > Z_95 * error + floor) and amount(term, one) != amount(term, other)


def is_reliable(term: str, model: Model) -> bool:
    """Return whether a model has the term, with a mean that can be trusted."""
    run, k = model
    return term in run.terms and bool(run.column(term, "reliable")[k])
