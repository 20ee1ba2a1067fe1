"""The user's own metrics: functions of a single fit, whose means become terms."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from simlab.common import limits, plugins
from simlab.common.arrays import Array
from simlab.common.errors import InputError, RunError
from simlab.common.keys import show
from simlab.common.moments import Moments
from simlab.common.notes import RAISED, Note
from simlab.common.terms import TERMS
from simlab.inference.estimate import Bounds, Deviations
from simlab.learners.fits import Fit, TestPoints
from simlab.learners.guard import Guard, seed_generators
from simlab.metrics.accumulator import Accumulator, Observations
from simlab.metrics.base import METRICS, Batch, Estimates, Metric, Values
from simlab.metrics.experiment import UserMetrics
from simlab.metrics.scorers import Scorer, is_scorer
from simlab.problems.table import Table


@METRICS.add("user")
class UserTerms(Metric):
    """A metric that fails on a fit loses only its own value there. No other term changes."""

    def measure(self, batch: Batch) -> Observations:
        seen, fits = Observations(), batch.fits
        shape = len(fits.data.t), len(self.experiment.grid.values)
        test_points = [cache(partial(batch.test_points, row)) for row in range(shape[0])]
        seed = self.experiment.problem.streams.seed % 2**32
        for name, function in self.experiment.user_metrics.items():
            values, failures, key = np.full(shape, np.nan), np.zeros(shape), f"metric {name}"
            with Guard() as guard:
                for row, k in np.ndindex(shape):
                    # A function that draws from a global generator must give the same again.
                    seed_generators((seed, fits.data.indices[row], k))
                    if fit := fits.single(row, k):
                        fit._test = test_points[row]
                        with guard.watching(fits.data.indices[row]):
                            values[row, k] = _evaluate(function, fit)
                        failures[row, k] = np.isnan(values[row, k])
            seen.measures |= {key: values, f"{name} failures": failures}
            seen.measures[f"{name} is no rate"] = 1.0 * (
                ~np.isin(values, (0, 1)) & np.isfinite(values)
            )
            seen.optional.add(key)
            seen.events |= {key if kind == RAISED else kind: e for kind, e in guard.events.items()}
        return seen

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        return {name: values[f"metric {name}"] for name in self.experiment.user_metrics}

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        return self._from_test_rows

    @cached_property
    def _from_test_rows(self) -> Deviations:
        """On a table, a jackknife over the test rows of one fit in each fold."""
        experiment, found = self.experiment, dict[str, Array]()
        if not (experiment.user_metrics and isinstance(problem := experiment.problem, Table)):
            return found
        parts, K = np.asarray(experiment.test_set.parts), len(experiment.grid.values)
        for fold in range(problem.folds.count):
            (train, *_), test = problem.round(fold)
            data = problem.datasets_of([train], fold * problem.sets_per_round)
            fits = experiment.learner.fit(data, experiment.task)
            own = parts[np.searchsorted(problem.folds.tested, test)]
            for (name, function), k in product(experiment.user_metrics.items(), range(K)):
                total = found.setdefault(f"metric {name}", np.zeros((parts.max() + 1, K)))
                if fit := fits.single(0, k):
                    changes = _without_each_part(function, fit, problem, test, own)
                    total[: len(changes), k] += changes / problem.folds.count
        return found

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        """A metric that only ever gave 0 or 1 is a rate."""
        return {
            name: estimates[name].as_rate(run.pooled(f"metric {name}"), Bounds(0, 1))
            for name in self.experiment.user_metrics
            if not run.pooled(f"{name} is no rate").mean.any()
        }

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        notes = []
        for name in self.experiment.user_metrics:
            shares, event = run.pooled(f"{name} failures").mean, run.events.get(f"metric {name}")
            if event and (missing := shares[:, 0] > 0).any():
                cause = event.detail.rstrip(".")
                if not run.pooled(f"metric {name}").count.any():
                    raise RunError(f"metrics: {name} failed on every fit ({cause}). Mend it.")
                text = (
                    f"The metric {name} failed on {100 * shares[missing].mean():.2g}% of the fits"
                    f"{self.experiment.grid.at(missing)} ({cause}). These fits are left out of its "
                    "mean, which is marked unreliable. No other term is affected."
                )
                notes.append(Note(text, unreliable=[name], where=missing))
        return notes


def _evaluate(function: Callable[[Fit], Any], fit: Fit) -> float:
    value = np.asarray(function(fit), dtype=float)
    if value.size != 1 or not (np.abs(value) < limits.MAGNITUDE**2).all():
        raise ValueError(f"it must give one finite number, but gave {value!s:.40}")
    return value.item()


def _without_each_part(
    function: Callable[[Fit], Any], fit: Fit, problem: Table, test: np.ndarray, parts: np.ndarray
) -> Array:
    """Return how far a metric moves if each part of the `test` rows is left out."""
    asked = []

    def value_on(rows: np.ndarray) -> float:
        def points() -> TestPoints:
            asked.append(True)
            return TestPoints.of_rows(problem, rows)

        with guard.watching(0):
            seed_generators(0)
            return _evaluate(function, replace(fit, _test=points))
        return np.nan

    with Guard() as guard:
        whole, present = value_on(test), np.unique(parts)
        changes = np.zeros(parts.max() + 1)
        # Many metrics never look at the test rows.
        changes[present] = [whole - value_on(test[parts != p]) for p in present] if asked else 0
    return np.nan_to_num(changes) * np.sqrt(1 - 1 / len(present))


def read_metrics(settings: list[Any]) -> UserMetrics:
    """Return each of the user's functions under its own name."""
    metrics: dict[str, Callable[[Fit], Any]] = {}
    for setting in settings:
        function = plugins.resolve("metrics", setting) if plugins.is_reference(setting) else setting
        if isinstance(function, str) or is_scorer(function):
            function = Scorer.named(function) if isinstance(function, str) else Scorer(function)
        if not callable(function):
            raise InputError(f"metrics: {show(setting)[:60]} is no function. Write file.py:name.")
        name = name_of(setting)
        if not name.isidentifier():
            raise InputError(
                "metrics: a function needs a name, which its term gets. Write it with def."
            )
        if name in (*TERMS, *metrics, "loss"):
            raise InputError(f"metrics: the name {name} is taken. Give the function another.")
        metrics[name] = function
    return metrics


def name_of(setting: Any) -> str:
    """Return the name of a metric's term."""
    if isinstance(setting, str):
        return setting.rpartition(":")[2].rpartition(".")[2]
    return getattr(getattr(setting, "_score_func", setting), "__name__", "")
