"""Runs side by side. They are ranked only within a problem: a larger N is no better model."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simlab.core.codes import Code
from simlab.core.errors import InputError
from simlab.core.inference.estimate import DRAWS, REMEDIES
from simlab.core.inference.ranking import contrast, lowest
from simlab.core.keys import differing, setting_cell
from simlab.core.notes import coded
from simlab.core.terms import in_order, summands
from simlab.core.words import listed
from simlab.results.contest import Contest, Standing
from simlab.results.merging import merge_results
from simlab.results.problems import by_problem, different_aspects
from simlab.results.rules import rules_of
from simlab.results.validity import LevelCheck, clear_biases
from simlab.study.config.schema import defining_keys
from simlab.study.config.sweeps import telling_keys
from simlab.study.storage.run import Run, RunSet, version_notes

_OF_VERDICTS: dict[str, tuple[Code, str]] = {
    "unreliable": (
        "not-ranked",
        "An unreliable run has a mean that cannot be trusted, and is not ranked.",
    ),
    "undercovers": (
        "undercovers",
        "A run undercovers if its intervals clearly miss the truth more often than their level "
        "allows, and is then not ranked.",
    ),
    "overrejects": (
        "overrejects",
        "A run overrejects if its test clearly rejects a true null value more often than its level "
        "allows, and is then not ranked.",
    ),
}


@dataclass(frozen=True)
class Comparison:
    """The runs of a `sweep`, in a contest for each problem. A run may be alone in its contest."""

    sweep: RunSet
    every_contest: list[Contest]

    @property
    def runs(self) -> list[Run]:
        """The runs, in the order in which they were given."""
        return self.sweep.runs

    @cached_property
    def contests(self) -> list[Contest]:
        """The contests that have several runs, which differ in more than their seed."""
        return [each for each in self.every_contest if len(each.runs) > 1 and not each.are_repeats]

    @property
    def is_one_contest(self) -> bool:
        """Whether all the runs are rivals of each other."""
        return len(self.every_contest) == len(self.contests) == 1

    @cached_property
    def standings(self) -> dict[Run, Standing]:
        """The standing of each run, in the order of the runs."""
        found = {each.run: each for own in self.every_contest for each in own.standings}
        runs = self.runs
        is_apart = len(self.every_contest) == len(runs) > 1
        rules = list({each.rule for each in found.values()})
        if is_apart and len(rules) == 1 and "losses" not in different_aspects(runs):
            # No run has a rival, but the differences from the lowest still show what a key does.
            together = Contest.of(runs, rules).standings
            found = {s.run: replace(s, verdict=found[s.run].verdict) for s in together}
        return {run: found[run] for run in runs}

    @property
    def level_checks(self) -> list[LevelCheck]:
        """The checks of every coverage and type I error of the runs."""
        return [check for each in self.standings.values() for check in each.checks]

    @cached_property
    def clear_biases(self) -> list[tuple[Run, str]]:
        """Each run and term of a bias that is surely not 0."""
        return clear_biases(self.runs)

    @cached_property
    def within(self) -> set[str]:
        """The swept keys that tell rivals apart, and so give the model or the method."""
        points = ([run.point for run in each.runs] for each in self.every_contest)
        return {key for own in points for key in differing(own)}

    @cached_property
    def among(self) -> list[str]:
        """The swept keys that tell the contests apart."""
        keys = telling_keys([run.point for run in self.runs])
        return [key for key in keys if key not in self.within]

    @cached_property
    def along(self) -> list[str]:
        """The swept numbers that change the problem, such as N."""
        return [key for key in swept_numbers(self.runs) if key in self.among and key != "seed"]

    @cached_property
    def in_reading_order(self) -> list[Run]:
        """The runs, sorted by the numbers of the problem, and then by any of the model."""
        numbers = swept_numbers(self.runs)
        are_all_numbers = numbers == differing([run.point for run in self.runs])
        keys = [*self.along, *(numbers if are_all_numbers else [])]
        return sorted(self.runs, key=lambda run: [run.point[key] for key in keys])

    @cached_property
    def settings(self) -> list[dict[str, Any]]:
        """Each run's value of the settings that differ."""
        every = [_settings(run) for run in self.runs]
        keys = differing(every)
        return [{key: own.get(key) for key in keys} for own in every]

    @cached_property
    def parts(self) -> list[str]:
        """The terms that add up to the runs' losses."""
        return in_order({part for run in self.runs for part in summands(run.terms)})

    @cached_property
    def table(self) -> pd.DataFrame:
        """comparison.csv."""
        several = (own for each in self.contests if len(each.by_rule) > 1 for own in each.by_rule)
        by_estimand = defaultdict[Run, dict[str, Any]](dict)
        for each in itertools.chain(*several):
            estimand = each.run.terms[each.rule.term].estimand
            by_estimand[each.run][f"{estimand}.verdict"] = each.verdict
        rows = []
        for (run, standing), settings in zip(self.standings.items(), self.settings, strict=True):
            row = self._row(standing) | by_estimand[run] | self._differences(standing)
            cells = {key: setting_cell(value) for key, value in settings.items()}
            # The key `loss` or `noise` has the column, and a column of the table keeps its own.
            rows.append(row | {key: cell for key, cell in cells.items() if key not in row})
        return pd.DataFrame(rows)

    def _row(self, standing: Standing) -> dict[str, Any]:
        run = standing.run
        index = standing.index
        term = standing.rule.term
        gap = standing.contrast
        losses = [name for name in ("expected_loss", term) if name in run.terms]
        limit = self.limit(standing)
        return {
            "run": run.name,
            "value": run.values[index],
            **{name: run.column(name)[index] for name in losses},
            "se": run.column(term, "se")[index],
            "diff": gap.diff,
            "diff_se": gap.se,
            "paired": DRAWS in standing.shared,
            "verdict": standing.verdict,
            "param": run.param,
            "margin": 0.0 if run is standing.leader else gap.margin,
            "L_to_settle": standing.datasets_to_settle if limit == DRAWS else np.nan,
            "to_settle": REMEDIES.get(limit or "", np.nan),
            "ranked_by": term,
        }

    def _differences(self, standing: Standing) -> dict[str, float]:
        """Return the parts of the loss and the terms of the estimates, each less the leader's."""
        run = standing.run
        columns = {f"{t}{end}": np.nan for t in self.parts for end in ("", "_diff", "_diff_se")}
        for term in [*summands(run.terms), *(t for t, kind in run.terms.items() if kind.estimand)]:
            columns[term] = run.column(term)[standing.index]
            if term in standing.leader.terms:
                columns[f"{term}_diff"], columns[f"{term}_diff_se"] = standing.gap(term)
        # The noise is the problem's, and the name of its column is taken by the setting.
        columns.pop("noise", None)
        return columns

    def limit(self, standing: Standing) -> str | None:
        """Return the source of error that keeps a tie open, if one does."""
        is_open = standing.verdict == "tie" and [*self.settings[0]] != ["seed"]
        return standing.contrast.limit if is_open else None

    @cached_property
    def notes(self) -> list[str]:
        """What weakens the ranking within each problem."""
        standings = [each for contest in self.contests for each in contest.standings]
        verdicts = {each.verdict for each in self.standings.values()} if standings else set()
        notes = [coded(*note) for verdict, note in _OF_VERDICTS.items() if verdict in verdicts]
        if any(DRAWS not in each.shared for each in standings):
            text = (
                "Some runs do not share their datasets with the best run, so their differences "
                "have larger errors."
            )
            notes.append(coded("not-paired", text))
        open_ties = defaultdict(list)
        for each in standings:
            limit = self.limit(each)
            if limit and limit != DRAWS:
                open_ties[REMEDIES[limit]].append(each.run.name)
        for remedy, names in open_ties.items():
            text = f"No L would settle the tie of {listed(names, 3)}: only {remedy} would."
            notes.append(coded("open-tie", text))
        return notes + [note for contest in self.contests for note in _change_with_N(contest)]

    @cached_property
    def warnings(self) -> list[str]:
        """The `notes`, and what a reader who has asked to compare just these runs should know."""
        found = version_notes(self.runs)
        if aspects := different_aspects(self.runs):
            text = (
                f"These runs have different {listed(aspects)}, so each is ranked only against "
                "the runs with the same problem."
            )
            found.append(coded("different-problems", text))
        if [*self.settings[0]] == ["seed"]:
            text = "These runs differ only in their seed, so chance alone decides their order."
            found.append(coded("only-seeds", text))
        if names := list(self.sweep.failures):
            text = (
                f"These jobs have failed or are unfinished, and are left out: {listed(names, 9)}."
            )
            found.append(coded("job-left-out", text))
        return found + self.notes


def compare(
    results: Iterable[Run | RunSet], by: str | None = None, maximize: bool = False
) -> Comparison:
    """Rank the runs by the term `by`, or else by their loss or the errors of their estimates."""
    sweep = merge_results(list(results))
    if not sweep.runs:
        raise InputError("compare: there is no finished run. Name at least one.")
    contests = []
    for runs in itertools.chain(*map(_by_seed, by_problem(sweep.runs))):
        groups = [runs] if rules_of(runs, by, maximize) else [[run] for run in runs]
        contests += [Contest.of(own, rules_of(own, by, maximize), sweep.runs) for own in groups]
    return Comparison(sweep, contests)


def _by_seed(runs: list[Run]) -> list[list[Run]]:
    """Where each seed has several runs, they are repeats of one contest, and each is paired."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.config.get("seed")].append(run)
    return list(groups.values()) if min(map(len, groups.values())) > 1 else [runs]


def _settings(run: Run) -> dict[str, Any]:
    """Return what the numbers depend on. Estimates made elsewhere have only their labels."""
    has_only_labels = run.point and run.config["data"]["kind"] == "estimates"
    return run.point if has_only_labels else defining_keys(run.config)


def swept_numbers(runs: list[Run]) -> list[str]:
    """Return the keys that tell the runs apart and are a number in each."""
    points = [run.point for run in runs]
    return [k for k in telling_keys(points) if all(type(p[k]) in (int, float) for p in points)]


def _change_with_N(contest: Contest) -> list[str]:
    """Remark on another run that is clearly better at the N for which the loss is split."""
    term = "expected_loss"
    first = contest.standings[0]
    if first.rule.term != "all_rows_loss":
        return []
    best = first.leader
    other = contest.runs[lowest(np.array([np.min(run.column(term)) for run in contest.runs]))]
    if other is best or best.config["N"] != other.config["N"]:
        return []
    shared = best.problem.shared_with(other.problem)
    reliable = best.column(term, "reliable")
    if not contrast(best.estimate(term), reliable, other.estimate(term), shared, 2, 0.0).worse:
        return []
    text = (
        f"The ranking changes with N: {other.name} is better with {best.config['N']:,} rows, and "
        f"{best.name} has the lowest loss with all the training rows."
    )
    return [coded("ranking-changes-with-rows", text)]
