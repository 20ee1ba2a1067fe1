"""By which terms runs are ranked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simlab.core.errors import InputError, suggest
from simlab.core.inference.estimate import Estimate
from simlab.core.inference.ranking import as_cost, lowest
from simlab.core.terms import UNANSWERED, estimands_of, ranking_measure, terms_of_estimand
from simlab.study.storage.run import Run


@dataclass(frozen=True)
class RankingRule:
    """A `term` that ranks runs by its declared best value, or with `maximize` by its highest.

    If the rule `asks_validity`, a method whose intervals or tests fail cannot win.
    """

    term: str
    maximize: bool = False
    asks_validity: bool = True

    def best(self, run: Run) -> str | float:
        """Return "lowest", "highest" or the target. Runs at different levels have their own."""
        return "highest" if self.maximize else run.terms[self.term].best

    def cost(self, run: Run) -> Estimate:
        """Return the run's term along its grid, in a form of which less is better."""
        return as_cost(run.estimate(self.term), self.best(run))

    def best_reliable_index(self, run: Run) -> int | None:
        """Return the index of the run's best grid value among the reliable ones, if it has any."""
        reliable = run.column(self.term, "reliable")
        return lowest(np.where(reliable, self.cost(run).value, np.nan)) if reliable.any() else None

    def lost_answers(self, run: Run, index: int) -> tuple[float, float]:
        """Return how far the cost could fall, and rise, had no answer been lost."""
        if (ends := run.arrays.get(UNANSWERED + self.term)) is None:
            return 0.0, 0.0
        low, high = ends[:, index]
        best = self.best(run)
        nearest = low if isinstance(best, str) else np.clip(best, low, high)
        costs = as_cost(Estimate(np.array([low, high, nearest]), {}), best).value
        own = self.cost(run).value[index]
        return max(own - costs.min(), 0), max(costs.max() - own, 0)


def rules_of(runs: Sequence[Run], by: str | None, maximize: bool) -> list[RankingRule]:
    """Return the rule for the term `by`, or else one for each estimand or for the shared loss."""
    if by is None:
        return [RankingRule(term, maximize) for term in shared_terms(runs)]
    for run in runs:
        if by not in run.terms:
            raise InputError(f"by: {run.name} has no term {by}. {suggest(by, run.terms)}")
    return [RankingRule(by, maximize, runs[0].terms[by].rewards_invalid)]


def shared_terms(runs: Sequence[Run]) -> list[str]:
    """Return the terms that rank these runs by default. There is none if they share none."""
    if all(run.terms[run.record.ranked_by].estimand for run in runs) and (
        of_estimands := _of_estimands(runs)
    ):
        return of_estimands
    asked = list(dict.fromkeys(run.record.ranked_by for run in runs))
    names = asked if len(asked) == 1 else ["expected_loss", *asked]
    return [name for name in names if all(name in run.terms for run in runs)][:1]


def _of_estimands(runs: Sequence[Run]) -> list[str]:
    """Return a term for each estimand of all the runs, but only for those with a truth, if any."""
    with_truth, without = list[str](), list[str]()
    for name in estimands_of(runs[0].terms):
        own = [terms_of_estimand(run.terms, name) for run in runs]
        if measure := ranking_measure(set(own[0]).intersection(*own)):
            has_truth = any(each.keys() & {"mse", "coverage"} for each in own)
            if measure == "mse" and _differ_only_in_intervals(runs, own):
                measure = "coverage"
            is_test = measure == "power"
            (with_truth if has_truth or is_test else without).append(own[0][measure])
    return with_truth or sorted(without)


def _differ_only_in_intervals(runs: Sequence[Run], own: list[dict[str, str]]) -> bool:
    """Return whether methods give equal estimates. `own` has each one's terms, by their measure."""
    if len(runs) < 2 or not all("coverage" in each for each in own):
        return False
    errors, coverages = (
        np.concatenate([run.column(each[measure]) for run, each in zip(runs, own, strict=True)])
        for measure in ("mse", "coverage")
    )
    return bool(np.ptp(errors) <= 1e-9 * errors.max() and np.ptp(coverages) > 0)
