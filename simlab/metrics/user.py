"""The user's own metrics: functions of a single fit, whose means become terms."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from simlab.common import limits, plugins
from simlab.common.arrays import Array, as_number
from simlab.common.errors import InputError, RunError
from simlab.common.keys import show
from simlab.common.moments import Moments
from simlab.common.notes import RAISED, Note
from simlab.common.terms import OWN, RECORD_COLUMNS, TERMS
from simlab.inference.estimate import Bounds, Deviations
from simlab.learners.fits import Fit, TestPoints
from simlab.learners.guard import Guard, seed_generators
from simlab.metrics.accumulator import Accumulator, Observations
from simlab.metrics.base import METRICS, Batch, Estimates, Metric, Values
from simlab.metrics.experiment import UserMetrics
from simlab.metrics.scorers import Scorer, is_scorer
from simlab.problems.table import Table

# The start of the name of the measure that says which function gives a term.
_GIVES = "gives "


@METRICS.add("user")
class UserTerms(Metric):
    """A function gives one number, or a mapping of several. A number that is not finite is left out
    of its own mean, and no other term changes.
    """

    needs_predictions, names_its_terms = False, True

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
                            for term, number in _evaluate(name, function, fit).items():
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

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        return self._from_test_rows

    @cached_property
    def _from_test_rows(self) -> Deviations:
        return self.from_test_rows(all_rows=False)

    def from_test_rows(self, all_rows: bool) -> Deviations:
        """On a table, a jackknife over the test rows of one fit in each fold, to N rows or all."""
        experiment, found = self.experiment, dict[str, Array]()
        if not (experiment.user_metrics and isinstance(problem := experiment.problem, Table)):
            return found
        parts, K = np.asarray(experiment.test_set.parts), len(experiment.grid.values)
        for fold in range(problem.folds.count):
            (train, *_), test = problem.pool_cut_in(1, fold) if all_rows else problem.round(fold)
            data = problem.datasets_of([train], fold * problem.sets_per_round)
            fits = experiment.learner.fit(data, experiment.task)
            batch = Batch(experiment, fits, test_set=problem.test_rows([test]))
            own = parts[np.searchsorted(problem.folds.tested, test)]
            for metric, k in product(experiment.user_metrics.items(), range(K)):
                fit = batch.single(0, k)
                for term, changes in _without_each_part(*metric, fit, problem, test, own).items():
                    total = found.setdefault(OWN + term, np.zeros((parts.max() + 1, K)))
                    total[np.unique(own), k] += changes / problem.folds.count
        return found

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
                    notes.append(Note(text, unreliable=[term], where=missing))
        return notes


def _observed(function: str, term: str, values: Array) -> Observations:
    values = np.where(np.abs(values) < limits.MAGNITUDE**2, values, np.nan)
    is_given = np.isfinite(values)
    measures: dict[str, Any] = {OWN + term: values, f"{_GIVES}{function} {term}": 1.0 * is_given}
    measures[f"{term} is no rate"] = 1.0 * (is_given & ~np.isin(values, (0, 1)))
    return Observations(measures, optional={OWN + term}, records={term: OWN + term})


def _terms_by_function(measures: Mapping[str, Any]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for _, function, term in (key.split() for key in measures if key.startswith(_GIVES)):
        found[function].append(term)
    return found


def _evaluate(name: str, function: Callable[[Fit], Any], fit: Fit) -> dict[str, float]:
    """Return what a function gives under the name of each term."""
    if not hasattr(answer := function(fit), "items"):
        return {name: as_number(name, answer)}
    for term, _ in answer.items():
        if term in TERMS or term in RECORD_COLUMNS:
            raise ValueError(f"the name {term} is taken by a term of simlab's")
    return {term: as_number(term, value) for term, value in answer.items()}


def _without_each_part(
    name: str,
    function: Callable[[Fit], Any],
    fit: Fit | None,
    problem: Table,
    test: np.ndarray,
    parts: np.ndarray,
) -> dict[str, Array]:
    """Return how far a function's numbers move if each part of the `test` rows is left out."""
    asked = []

    def numbers_on(rows: np.ndarray) -> dict[str, float]:
        def points() -> TestPoints:
            asked.append(True)
            return TestPoints.of_rows(problem, rows)

        with guard.watching(0):
            seed_generators(0)
            return _evaluate(name, function, replace(fit, _test=points)) if fit else {}
        return {}

    with Guard() as guard:
        whole = numbers_on(test)
        # Many metrics never look at the test rows.
        fewer = [numbers_on(test[parts != part]) for part in np.unique(parts)] if asked else []
    if not fewer:
        return {}
    changes = {term: [v - each.get(term, v) for each in fewer] for term, v in whole.items()}
    return {t: np.nan_to_num(v) * np.sqrt(1 - 1 / len(fewer)) for t, v in changes.items()}


def read_metrics(settings: list[Any]) -> UserMetrics:
    """Return each of the user's functions under its own name."""
    metrics: dict[str, Callable[[Fit], Any]] = {}
    for setting in settings:
        function = plugins.resolve("metrics", setting) if plugins.is_reference(setting) else setting
        if isinstance(function, str):
            function = Scorer.named(function)
        elif is_scorer(function):
            function = Scorer(function)
        if not callable(function):
            raise InputError(f"metrics: {show(setting)[:60]} is no function. Write file.py:name.")
        name = name_of(setting)
        if not name.isidentifier():
            raise InputError(
                "metrics: a function needs a name, which its term gets. Write it with def."
            )
        if name in (*TERMS, *metrics, *RECORD_COLUMNS):
            raise InputError(f"metrics: the name {name} is taken. Give the function another.")
        metrics[name] = function
    return metrics


def name_of(setting: Any) -> str:
    """Return the name of a metric's term."""
    if isinstance(setting, str):
        return setting.rpartition(":")[2].rpartition(".")[2]
    return getattr(getattr(setting, "_score_func", setting), "__name__", "")
