"""A run's terms as parts of sentences, and whether they differ by more than their errors."""

import numpy as np

from simlab.core.inference.constants import NEGLIGIBLE_GAIN, Z_95
from simlab.core.words import rounded, short, with_error
from simlab.study.storage.run import Run

# A run, and an index into its grid.
Model = tuple[Run, int]
# Two numbers that agree to this share differ only by rounding.
_ROUNDING = 1e-9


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
