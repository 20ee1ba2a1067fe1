"""The verdict on runs for one problem: which is best, which are tied with it, and why others lose.

The summary, `compare`, reports and the playground all read their verdicts here.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from simlab.core.inference.constants import Z_95
from simlab.core.inference.estimate import LOST_ANSWERS, Estimate
from simlab.core.inference.intervals import datasets_needed
from simlab.core.inference.ranking import Contrast, contrast, lowest, selection_bias
from simlab.core.keys import differing
from simlab.core.terms import summands
from simlab.results.rules import RankingRule
from simlab.results.validity import LevelCheck, level_checks, under_the_null
from simlab.study.config.schema import defining_keys
from simlab.study.storage.run import Run

Verdict = Literal[
    "best", "tie", "worse", "mixed", "undercovers", "overrejects", "unreliable", "no rival"
]
LEADING: tuple[Verdict, ...] = ("best", "tie")
# The terms whose differences the parts of the loss explain.
_EXPLAINED = ("expected_loss", "excess_loss", "all_rows_loss")


@dataclass(frozen=True, eq=False)
class Standing:
    """A `run` at its best grid `index` under one `rule`, against the `leader` at its own index.

    `checks` say whether the run's intervals and tests keep their level at that index.
    """

    run: Run
    index: int
    rule: RankingRule
    verdict: Verdict
    leader: Run
    leader_index: int
    contrast: Contrast
    checks: list[LevelCheck]

    @cached_property
    def shared(self) -> set[str]:
        """The sources of error that the run has in common with the leader."""
        return self.run.problem.shared_with(self.leader.problem)

    @property
    def datasets_to_settle(self) -> float:
        """About how many datasets would show that the run is worse, if its estimate is right."""
        datasets = max(self.run.record.datasets, self.leader.record.datasets)
        return datasets_needed(datasets, self.contrast.more_data)

    def gap(self, term: str) -> tuple[float, float]:
        """Return by how much a term exceeds the leader's, with its error. Rounding counts as 0."""
        own = self.run.estimate(term).at(self.index)
        theirs = self.leader.estimate(term).at(self.leader_index)
        gap = own.minus(theirs, own.deviations if self.run is self.leader else self.shared)
        rounding = 1e-12 * abs(theirs.value[0])
        if self.run.terms[term].is_loss:
            rounding += self.run.record.rounding_level
        if abs(gap.value[0]) + gap.se[0] <= rounding:
            return 0.0, 0.0
        return float(gap.value[0]), float(gap.se[0])

    def clear_gaps(self) -> dict[str, float]:
        """Return the parts of the loss that surely differ from the leader's, the highest first."""
        parts = summands(self.run.terms)
        if self.rule.term not in _EXPLAINED or parts != summands(self.leader.terms):
            return {}
        gaps = {part: self.gap(part) for part in parts}
        clear = {part: gap for part, (gap, se) in gaps.items() if abs(gap) > Z_95 * se}
        return dict(sorted(clear.items(), key=lambda item: -item[1]))


@dataclass(frozen=True, eq=False)
class Contest:
    """Runs for one problem. `by_rule` has their standings under each rule, in their order."""

    runs: list[Run]
    by_rule: list[list[Standing]]

    @classmethod
    def of(cls, runs: list[Run], rules: list[RankingRule], others: Sequence[Run] = ()) -> "Contest":
        """Rank the runs. The `others`, for any problem, may show that a test is not valid."""
        return cls(runs, [_standings(runs, rule, len(rules), others) for rule in rules])

    @cached_property
    def are_repeats(self) -> bool:
        """Whether the runs differ only in their seed, so that chance alone orders them."""
        return differing([defining_keys(run.config) for run in self.runs]) == ["seed"]

    @cached_property
    def standings(self) -> list[Standing]:
        """Each run's verdict under all the rules, with the standing that decides it.

        A run is worse if it is worse for any estimand, unless every run is. Then those that lead
        for some estimand are mixed.
        """
        if len(self.by_rule) == 1 or len(self.runs) == 1:
            return self.by_rule[0]
        by_run = list(zip(*self.by_rule, strict=True))
        leading = [own for own in by_run if all(each.verdict in LEADING for each in own)]
        wins = [sum(each.verdict == "best" for each in own) for own in leading]
        winner = leading[int(np.argmax(wins))] if leading else None
        found = []
        for own in by_run:
            losses = [each for each in own if each.verdict not in LEADING]
            if not losses:
                found.append(replace(own[0], verdict="best" if own is winner else "tie"))
                continue
            deciding = min(losses, key=lambda each: each.verdict == "worse")
            is_mixed = deciding.verdict == "worse" and not leading and len(losses) < len(own)
            found.append(replace(deciding, verdict="mixed") if is_mixed else deciding)
        return found

    @cached_property
    def best_model(self) -> tuple[Run, int]:
        """The leading run, and the index of its best reliable grid value."""
        first = self.by_rule[0][0]
        index = first.rule.best_reliable_index(first.leader)
        return first.leader, first.leader_index if index is None else index

    def is_tied(self, run: Run, index: int) -> bool:
        """Return whether a run leads, and this grid value is tied with the run's own best one."""
        leads = self.standings[self.runs.index(run)].verdict in (*LEADING, "no rival")
        return leads and run.best.low <= run.values[index] <= run.best.high

    def with_verdict(self, *verdicts: Verdict) -> list[Standing]:
        """Return the standings with any of these verdicts, the best first."""
        return best_first(each for each in self.standings if each.verdict in verdicts)


def best_first(standings: Iterable[Standing]) -> list[Standing]:
    """Sort standings by how far they are behind the best."""
    return sorted(standings, key=lambda each: (each.verdict != "best", each.contrast.diff))


def _standings(
    runs: list[Run], rule: RankingRule, rules: int, others: Sequence[Run]
) -> list[Standing]:
    """Ask first whether each method is valid and its mean reliable, and then which is best."""
    costs = {run: rule.cost(run) for run in runs}
    places = {run: lowest(costs[run].value) for run in runs}
    is_sound = {run: run.column(rule.term, "reliable")[places[run]] for run in runs}
    checks = {run: level_checks(run, places[run]) for run in runs}
    failed = {run: _failed(run, checks[run], rule, runs, others) for run in runs}

    def order(run: Run) -> tuple[bool, bool, float, float]:
        least = float(np.nan_to_num(costs[run].value[places[run]], nan=np.inf))
        # This tells apart methods whose estimates are equal, and whose intervals are not.
        miscoverage = sum(abs(check.excess) for check in checks[run])
        return not is_sound[run], bool(failed[run]), least, miscoverage

    leader = min(runs, key=order)
    selection = selection_bias(costs[leader])
    found = []
    for run in runs:
        gap = _contrast(run, leader, rule, costs, rules, selection)
        verdict: Verdict = "best" if run is leader else "worse" if gap.worse else "tie"
        if len(runs) == 1:
            verdict = "no rival"
        if failed[run]:
            is_of_intervals = any(check.is_coverage for check in failed[run])
            verdict = "undercovers" if is_of_intervals else "overrejects"
        elif not (is_sound[run] or (gap.far_behind and is_sound[leader])):
            verdict = "unreliable"
        place = places[run]
        found.append(Standing(run, place, rule, verdict, leader, places[leader], gap, checks[run]))
    return found


def _failed(
    run: Run, checks: list[LevelCheck], rule: RankingRule, rivals: list[Run], others: Sequence[Run]
) -> list[LevelCheck]:
    if not rule.asks_validity:
        return []
    term = run.terms[rule.term]
    if term.measure == "power" and term.target is None:
        # Only a run in which the null value is true shows whether a test keeps its level.
        nulls = under_the_null(run, rule.term, rivals, others)
        of_nulls = (check for each in nulls for check in level_checks(each, each.best_index))
        checks = checks + [check for check in of_nulls if check.term == rule.term]
    return [check for check in checks if check.state == "fails"]


def _contrast(
    run: Run,
    leader: Run,
    rule: RankingRule,
    costs: dict[Run, Estimate],
    rules: int,
    selection: float,
) -> Contrast:
    term = run.terms[rule.term]
    shared = run.problem.shared_with(leader.problem)
    reliable = run.column(rule.term, "reliable")
    allowance = max(run.record.rounding_level, leader.record.rounding_level) if term.is_loss else 0
    if term.unit == "rate":
        # A count of datasets is no normal variable. This is McNemar's correction for continuity.
        allowance = 1 / min(run.record.datasets, leader.record.datasets)

    def against(best: Estimate, allowance: float) -> Contrast:
        return contrast(costs[run], reliable, best, shared, len(costs), selection, allowance, rules)

    index, leader_index = lowest(costs[run].value), lowest(costs[leader].value)
    lost = rule.lost_answers(run, index)[0] + rule.lost_answers(leader, leader_index)[1]
    found = against(costs[leader], allowance + lost)
    if lost and not found.worse and against(costs[leader], allowance).worse:
        found = replace(found, limit=LOST_ANSWERS)
    if isinstance(rule.best(run), str):
        return found
    # The signs of the gaps a and b from the target are estimates too. So |a| > |b| is sure only
    # if both |a| − |b| and |a| + |b| are surely positive.
    mirrored = against(costs[leader].at(leader_index).negated(), allowance + lost)
    return replace(
        found,
        margin=max(found.margin, mirrored.margin - (mirrored.diff - found.diff)),
        worse=found.worse and mirrored.worse,
        far_behind=found.far_behind and mirrored.far_behind,
        more_data=max(found.more_data, mirrored.more_data),
    )
