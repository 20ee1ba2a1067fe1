"""A formula of a run's terms and keys, such as expected_loss/noise, as a term of its own."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from simlab.core.arrays import Array, ratio
from simlab.core.errors import InputError, suggest
from simlab.core.formula import CONSTANTS, FUNCTIONS, Formula
from simlab.core.keys import LET
from simlab.core.terms import own_term
from simlab.results.merging import settings_of
from simlab.study.storage.run import Run

NAME = re.compile(r"(?<![\w.])[^\W\d][\w.]*")
# The step of a derivative, as a share of the standard error.
_STEP = 1e-4


def names_in(text: str) -> list[str]:
    """Return the keys and terms that a formula mentions."""
    return [
        name for name in dict.fromkeys(NAME.findall(text)) if name not in {*FUNCTIONS, *CONSTANTS}
    ]


def evaluate(option: str, text: str, values: Mapping[str, Array]) -> Array:
    """Compute a formula whose names may hold dots, or be words of Python such as lambda."""
    places = {name: f"name{place}" for place, name in enumerate(values)}
    plain = NAME.sub(lambda found: places.get(found[0], found[0]), text)
    try:
        return Formula(option, plain).evaluate({places[name]: v for name, v in values.items()})
    except InputError as error:
        raise InputError(str(error).replace(plain, text)) from None


def with_formula(run: Run, option: str, text: str) -> Run:
    """Return the run with the formula as its last term. Its errors follow by the delta method."""
    if text in run.terms:
        return run
    keys = settings_of(run)
    keys |= {key.removeprefix(LET): v for key, v in keys.items() if key.startswith(LET)}
    numbers = {key: np.array(float(v)) for key, v in keys.items() if type(v) in (int, float)}
    known = numbers | {run.param: run.values} | {term: run.column(term) for term in run.terms}
    if unknown := [name for name in names_in(text) if name not in known]:
        fix = suggest(unknown[0], known)
        raise InputError(f"{option}: {run.name} has no term or number {unknown[0]}. {fix}")
    values = {name: known[name] for name in names_in(text)}

    def at(**changed: Array) -> Array:
        return np.broadcast_to(evaluate(option, text, values | changed), run.values.shape)

    terms = [name for name in values if name in run.terms]
    with np.errstate(all="ignore"):
        numbers = {"estimate": at(), **_errors(run, terms, at)}
    reliable = np.all([np.isfinite(at()), *(run.column(t, "reliable") for t in terms)], axis=0)
    rows = pd.DataFrame({"param": run.param, "value": run.values, "term": text, **numbers})
    # Sorted by these places, each new row follows the other terms of its grid value.
    places = np.arange(1, len(rows) + 1) * len(run.terms) - 0.5
    rows = rows.assign(reliable=reliable).set_axis(places)
    table = pd.concat([run.decomposition, rows]).sort_index(ignore_index=True)
    record = run.record.model_copy(update={"terms": run.terms | {text: own_term(text)}})
    return replace(run, decomposition=table, record=record)


def _errors(run: Run, terms: list[str], at: Callable[..., Array]) -> dict[str, Array]:
    """Return `se`, `ci_low` and `ci_high`.

    Each term moves the formula as far as the ends of its own interval do. Terms from the same
    datasets partly cancel, so the sum of those moves shrinks as the sum of their errors does.
    """
    value = at()
    zero = np.zeros(len(run.values))
    by_source = dict[tuple[str, int], Array]()
    apart = zero
    below = zero
    above = zero
    for term in terms:
        estimate = run.estimate(term)
        step = _STEP * estimate.se
        slope = ratio(at(**{term: estimate.value + step}) - value, step)
        for source, deviations in estimate.deviations.items():
            key = source, len(deviations)
            by_source[key] = by_source.get(key, 0) + slope * deviations
        ends = [run.column(term, end) for end in ("ci_low", "ci_high")]
        moves = [at(**{term: end}) - value for end in ends]
        # Where an end lies outside the formula's domain, its tangent stands in.
        moves = [
            np.where(np.isfinite(m), m, slope * (e - estimate.value))
            for m, e in zip(moves, ends, strict=True)
        ]
        below = below - np.min([zero, *moves], axis=0)
        above = above + np.max([zero, *moves], axis=0)
        apart = apart + np.abs(slope) * estimate.se
    se = np.linalg.norm(np.concatenate([zero[None], *by_source.values()]), axis=0)
    share = np.where(apart > 0, se / apart, 1)
    return {"se": se, "ci_low": value - share * below, "ci_high": value + share * above}
