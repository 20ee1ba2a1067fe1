"""The user's own metrics: functions of a single fit, whose means become terms."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array, as_number
from simlab.core.errors import RunError
from simlab.core.inference.estimate import Bounds
from simlab.core.moments import Moments
from simlab.core.notes import RAISED, Note
from simlab.core.terms import NAMES, OWN, RECORD_COLUMNS, Term, Terms, own_term
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Estimates, Metric, Values
from simlab.engines.metrics.calibration import Calibration
from simlab.engines.metrics.scorers import Scorer
from simlab.learners.fits import Fit
from simlab.learners.guard import Guard, seed_generators

# The start of the name of the measure that says which function gives a term.
_GIVES = "gives "


class UserTerms(Metric):
    """A function gives one number, or a mapping of several. A number that is not finite is left out
    of its own mean, and no other term changes.
    """

    needs_predictions, names_its_terms = False, True

    def declare(self, measures: Collection[str]) -> Terms:
        terms: dict[str, Term] = {}
        by_function = _terms_by_function(measures)
        for name, function in self.experiment.user_metrics.items():
            terms |= {term: _declared(term, function) for term in by_function[name]}
        return terms

    def measure(self, batch: Batch) -> Observations:
        seen, indices = Observations(), batch.fits.data.indices
        shape = len(indices), len(self.experiment.grid.values)
        seed = self.experiment.problem.streams.seed % 2**32
        for name, function in self.experiment.user_metrics.items():
            columns: dict[str, Array] = defaultdict(lambda: np.full(shape, np.nan))
            with Guard() as guard:
                for row, k in np.ndindex(shape):
                    # A function that draws from a global generator must give the same again.
                    seed_generators((seed, indices[row]))
                    if fit := batch.single(row, k):
                        with guard.watching(indices[row]):
                            for term, number in numbers_of(name, function, fit).items():
                                columns[term][row, k] = number
            for term, values in columns.items():
                if term in seen.records or term in batch.fits.estimates:
                    raise RunError(f"metrics: two numbers are named {term}. Rename one.")
                seen.add(_observed(name, term, values))
            seen.events |= {OWN + name if k == RAISED else k: e for k, e in guard.events.items()}
        return seen

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        terms = _terms_by_function(moments)
        return {t: values[OWN + t] for name in self.experiment.user_metrics for t in terms[name]}

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        """A metric that only ever gave 0 or 1 is a rate."""
        return {
            term: estimates[term].as_rate(run.pooled(OWN + term), Bounds(0, 1))
            for terms in _terms_by_function(run.measures).values()
            for term in terms
            if not run.pooled(f"{term} is no rate").mean.any()
        }

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        notes, by_function = [], _terms_by_function(run.measures)
        fitted = run.fitted
        for name in self.experiment.user_metrics:
            event = run.events.get(OWN + name)
            cause = event.detail.rstrip(".") if event else "it was not finite"
            if not any(run.pooled(OWN + term).count.any() for term in by_function[name]):
                raise RunError(f"metrics: {name} failed on every fit ({cause}). Mend it.")
            for term in by_function[name]:
                given = run.pooled(f"{_GIVES}{name} {term}")
                shares = 1 - given.mean[:, 0] * given.count / np.where(fitted, fitted, np.nan)
                if (missing := shares > 1e-12).any():
                    text = (
                        f"The metric {term} failed on {100 * shares[missing].mean():.2g}% of the "
                        f"fits{self.experiment.grid.at(missing)} ({cause}). These fits are left "
                        "out of its mean, which is marked unreliable. No other term is affected."
                    )
                    notes.append(
                        Note("metric-failed", text, unreliable=[term], where=missing, subject=term)
                    )
        return notes


def _declared(name: str, function: Callable[[Fit], Any]) -> Term:
    term = own_term(name)
    if isinstance(function, Calibration):
        return replace(function.term, section=term.section, mean_of=term.mean_of, tails=term.tails)
    return replace(term, best="highest") if isinstance(function, Scorer) else term


def _observed(function: str, term: str, values: Array) -> Observations:
    values = np.where(np.abs(values) < limits.MAGNITUDE**2, values, np.nan)
    is_given = np.isfinite(values)
    measures: dict[str, Any] = {OWN + term: values, f"{_GIVES}{function} {term}": 1.0 * is_given}
    measures[f"{term} is no rate"] = 1.0 * (is_given & ~np.isin(values, (0, 1)))
    return Observations(measures, optional={OWN + term}, records={term: values})


def _terms_by_function(measures: Collection[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for _, function, term in (key.split() for key in measures if key.startswith(_GIVES)):
        found[function].append(term)
    return found


def numbers_of(name: str, function: Callable[[Fit], Any], fit: Fit) -> dict[str, float]:
    """Return what a function gives under the name of each term."""
    if not hasattr(answer := function(fit), "items"):
        return {name: as_number(name, answer)}
    for term, _ in answer.items():
        if term in NAMES or term in RECORD_COLUMNS:
            raise ValueError(f"the name {term} is taken by a term of simlab's")
    return {term: as_number(term, value) for term, value in answer.items()}
