"""What a table's learning curve says about more rows, as far as its own rows go."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from simlab.common.arrays import Array
from simlab.common.keys import show
from simlab.common.terms import PARTS, summands
from simlab.inference.constants import LARGE_GAIN, MUCH_VARIANCE
from simlab.inference.estimate import TABLE, BiasBound, Estimate
from simlab.inference.intervals import interval
from simlab.inference.ranking import selection_bias
from simlab.inference.split_half import HALVES, gain_deviations, variance_ratio
from simlab.results.run import Run

Verdict = Literal["rows", "flexibility", "steadiness", "unknown", "unreliable"]


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class LearningCurve:
    """The last step of a curve, from the run `before` to the `last`.

    `split` is the largest run that has a variance, if any has.
    """

    before: Run
    last: Run
    split: Run | None

    @cached_property
    def gain(self) -> Estimate:
        """How far the loss fell, with each run at its best grid value."""
        before, last = self.before, self.last
        shared = before.problem.shared_with(last.problem) - {TABLE}
        gap = before.loss.at(before.best_index).minus(last.loss.at(last.best_index), shared)
        # Each best value was picked on these test rows, which flatters it.
        selection = BiasBound(selection_bias(last.loss), selection_bias(before.loss))
        return Estimate(gap.value, {**gap.deviations, **self._from_halves()}, selection)

    def _from_halves(self) -> dict[str, Array]:
        """The table's part of the gain's error, where the halves repeat this same doubling."""
        before, last = (_in_halves(run, "expected_loss") for run in (self.before, self.last))
        if before is None or last is None or not self.doubles_to_all_rows:
            return {}
        with np.errstate(all="ignore"):
            found = gain_deviations(
                before[:, self.before.best_index], last[:, self.last.best_index]
            )
            # A gain comes from what varies, and its error shrinks with the rows as that does.
            if (split := self.split) and (halves := _in_halves(split, "variance")) is not None:
                ratios = variance_ratio(split.column("variance"), halves)
                found *= ratios[split.best_index] or 1
        return {TABLE: found} if np.isfinite(found).all() else {}

    @property
    def gain_interval(self) -> Interval:
        """The gain with its interval, in the unit of the loss."""
        gain = self.gain
        low, high = interval(gain)
        return Interval(gain.value[0], low[0], high[0])

    @property
    def variance_share(self) -> Interval | None:
        """The share of the loss of the run `split` that is variance, or net variance for 0–1."""
        if self.split is None or not (loss := _loss(self.split)) > 0:
            return None
        term = next(name for name in summands(self.split.terms) if "variance" in name)
        part, whole = (
            self.split.row(name, self.split.best_index) for name in (term, "expected_loss")
        )
        share = part["estimate"] / loss
        # The loss has an error too. The two are taken to be independent, which is cautious.
        below, above = (
            np.hypot((part[own] - part["estimate"]) / loss, share * (whole[other] - loss) / loss)
            for own, other in (("ci_low", "ci_high"), ("ci_high", "ci_low"))
        )
        return Interval(share, max(share - below, min(part["ci_low"] / loss, 0)), share + above)

    @property
    def doubles_to_all_rows(self) -> bool:
        """Whether the step says what more rows than the table has might bring."""
        few, many = self.before.config["N"], self.last.config["N"]
        return many == self.last.problem.all_rows and 0.45 <= few / many <= 0.55

    @property
    def verdict(self) -> Verdict:
        """The likelier help."""
        if not all(run.best.reliable for run in (self.before, self.last, self.split or self.last)):
            return "unreliable"
        gain, share = self.gain_interval, self.variance_share
        large = LARGE_GAIN * _loss(self.before)
        varies = share is not None and share.low > MUCH_VARIANCE
        if gain.low > large or (gain.low > 0 and varies):
            return "rows"
        if gain.high < large and varies:
            return "steadiness"
        if gain.high < large and share is not None and share.high < MUCH_VARIANCE:
            return "flexibility"
        return "unknown"


def learning_curves(runs: list[Run]) -> list[LearningCurve]:
    """Return a learning curve for each set of runs on a table that differ only in N."""
    curves = defaultdict(list)
    for run in runs:
        if run.point.get("N") is not None and run.problem.all_rows:
            curves[show({key: v for key, v in run.point.items() if key != "N"})].append(run)
    found = []
    for curve in (sorted(each, key=lambda run: run.config["N"]) for each in curves.values()):
        if len(curve) > 1:
            split = [run for run in curve if set(PARTS) & set(run.terms)]
            found.append(LearningCurve(curve[-2], curve[-1], split[-1] if split else None))
    return found


def _in_halves(run: Run, term: str) -> Array | None:
    """The term (rounds, K, 2) in the halves, which a run of format 1 lacks."""
    return run.arrays.get(HALVES + term)


def _loss(run: Run) -> float:
    return float(run.column("expected_loss")[run.best_index])
