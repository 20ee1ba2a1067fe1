"""The error that a table's test rows give to the user's own metrics."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.inference.estimate import Deviations
from simlab.core.points import TestPoints
from simlab.core.terms import OWN, Terms
from simlab.engines.accumulator import Accumulator
from simlab.engines.metrics.base import Batch, Values
from simlab.engines.metrics.user import UserTerms, numbers_of
from simlab.learners.fits import Fit
from simlab.learners.guard import Guard, seed_generators
from simlab.tables.experiment import Resampling

if TYPE_CHECKING:
    from simlab.tables.problem import Table


# The end of the name of a metric for fits to all the training rows.
ALL_ROWS = ".all_rows"


class UserTermsOnRows(UserTerms):
    """The user's metrics on a table."""

    experiment: Resampling

    def declare(self, measures: Collection[str]) -> Terms:
        terms = dict(super().declare(measures))
        for name, term in list(terms.items()):
            terms[name + ALL_ROWS] = replace(
                term,
                label=f"{term.label} with all rows",
                sentence="the mean of the metric with this name, for fits to all the training rows",
                all_rows_of=name,
                tails=(),
            )
        return terms

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        return self._from_test_rows

    @cached_property
    def _from_test_rows(self) -> Deviations:
        return self.from_test_rows(all_rows=False)

    def from_test_rows(self, all_rows: bool) -> Deviations:
        """Return a jackknife over the test rows of one fit in each fold, to N rows or all."""
        experiment, found = self.experiment, dict[str, Array]()
        if not experiment.user_metrics:
            return found
        problem = experiment.problem
        parts = np.asarray(experiment.test_set.parts)
        K = len(experiment.grid.values)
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


def _without_each_part(
    name: str,
    function: Callable[[Fit], Any],
    fit: Fit | None,
    problem: "Table",
    test: np.ndarray,
    parts: np.ndarray,
) -> dict[str, Array]:
    """Return how far a function's numbers move if each part of the `test` rows is left out."""
    asked = []

    def numbers_on(rows: np.ndarray) -> dict[str, float]:
        def points() -> TestPoints:
            asked.append(True)
            return problem.points_at(rows)

        with guard.watching(0):
            seed_generators(0)
            if fit:
                # One fitted estimator serves every part, as making it again may take a whole fit.
                on_rows = replace(fit, _test=points, _estimator=lambda: fit.estimator)
                return numbers_of(name, function, on_rows)
        return {}

    with Guard() as guard:
        whole = numbers_on(test)
        # Many metrics never look at the test rows.
        fewer = [numbers_on(test[parts != part]) for part in np.unique(parts)] if asked else []
    if not fewer:
        return {}
    changes = {term: [v - each.get(term, v) for each in fewer] for term, v in whole.items()}
    return {t: np.nan_to_num(v) * np.sqrt(1 - 1 / len(fewer)) for t, v in changes.items()}
