"""The runs of a sweep over N on a table, as learning curves."""

from collections import defaultdict
from dataclasses import dataclass, replace

from simlab.core.inference.estimate import BiasBound, Estimate
from simlab.core.inference.ranking import selection_bias
from simlab.core.keys import show
from simlab.core.notes import Advice
from simlab.core.terms import summands
from simlab.study.storage.run import Run


@dataclass(frozen=True)
class LearningCurve:
    """Two or more runs that differ only in N, in rising order."""

    runs: list[Run]

    @property
    def last_step(self) -> Estimate:
        """How far the loss fell between the last two runs, each at its best grid value."""
        before, last = self.runs[-2:]
        losses = [run.estimate("expected_loss") for run in (before, last)]
        shared = before.problem.shared_with(last.problem)
        gap = losses[0].at(before.best_index).minus(losses[1].at(last.best_index), shared)
        # Each best value was picked on these test rows, which flatters it.
        return replace(gap, bias_bound=BiasBound(*map(selection_bias, reversed(losses))))

    @property
    def doubles_to_all_rows(self) -> bool:
        """Whether the last step is the one that the term `gain` measures."""
        few, many = (run.config["N"] for run in self.runs[-2:])
        return many == self.runs[-1].problem.all_rows and few == many // 2

    @property
    def largest_split(self) -> Run:
        """The largest run whose loss is split, or else the largest run."""
        return ([run for run in self.runs if summands(run.terms)] or self.runs)[-1]

    @property
    def advice(self) -> Advice | None:
        """The advice of `largest_split`."""
        return self.largest_split.record.advice


def learning_curves(runs: list[Run]) -> list[LearningCurve]:
    """Return a learning curve for each set of runs on a table that differ only in N."""
    curves = defaultdict(list)
    for run in runs:
        if run.point.get("N") is not None and run.problem.all_rows:
            curves[show({key: v for key, v in run.point.items() if key != "N"})].append(run)
    in_order = (sorted(each, key=lambda run: run.config["N"]) for each in curves.values())
    return [LearningCurve(each) for each in in_order if len(each) > 1]
