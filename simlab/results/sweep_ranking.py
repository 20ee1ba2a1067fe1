"""How to read a sweep: as a contest of models, or as a curve along a number of the problem."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from simlab.common.component import Trait
from simlab.common.keys import differing, show
from simlab.config.schema import keys_with
from simlab.results.comparison import Comparison, compare, tie_notes
from simlab.results.run import Run, RunSet


@dataclass(frozen=True)
class SweepRanking:
    """Ranks runs only within one problem: a larger N lowers the loss without a better model.

    `along` are the swept numbers of the problem, such as N. Runs meet in one of the `contests`
    only if they agree on the keys `among`, which hold any swept seed. `runs` are in reading order.
    """

    along: list[str]
    among: list[str]
    runs: list[Run]
    contests: list[Comparison]

    @classmethod
    def of(cls, sweep: RunSet) -> "SweepRanking":
        """Rank a sweep that has at least one run."""
        along, numbers, runs = _problem_numbers(sweep), _numbers(sweep), list(sweep.runs)
        order = numbers if numbers == _varying(sweep) else []
        runs.sort(key=lambda run: [run.point[key] for key in (*along, *order)])
        # How the inputs are placed is a choice that runs can be ranked by.
        among = [k for k in _varying(sweep) if along and _is_of_problem(k) and k != "inputs"]
        among += ["seed"] * ("seed" in _varying(sweep))
        groups = defaultdict(list)
        for run in runs:
            groups[show([run.point[key] for key in among])].append(run)
        rivals = [group for group in groups.values() if len(group) > 1 or not among]
        return cls(along, among, runs, [compare(group) for group in rivals])

    @property
    def verdicts(self) -> dict[Run, str]:
        """The verdict on each run that has rivals."""
        return {
            run: verdict
            for contest in self.contests
            for run, verdict in zip(contest.runs, contest.table["verdict"], strict=True)
        }

    @property
    def notes(self) -> list[str]:
        """The notes of the contests, each once."""
        notes = [note for contest in self.contests for note in contest.notes]
        if len(tables := [contest.table for contest in self.contests]) > 1:
            apart = {note for table in tables for note in tie_notes(table)}
            notes = [note for note in notes if note not in apart] + tie_notes(pd.concat(tables))
        return list(dict.fromkeys(notes))


def is_one_contest(sweep: RunSet) -> bool:
    """Return whether all the runs of a sweep are rivals: no curve, and no repeats."""
    return len(sweep.runs) > 1 and not _problem_numbers(sweep) and "seed" not in _varying(sweep)


def _problem_numbers(sweep: RunSet) -> list[str]:
    """The swept numbers that change the problem and not the model."""
    return [key for key in _numbers(sweep) if _is_of_problem(key)]


def _is_of_problem(key: str) -> bool:
    return key.partition(".")[0] in keys_with(Trait.PROBLEM)


def _numbers(sweep: RunSet) -> list[str]:
    return [
        key
        for key in _varying(sweep)
        if all(type(run.point[key]) in (int, float) for run in sweep.runs)
    ]


def _varying(sweep: RunSet) -> list[str]:
    return differing([run.point for run in sweep.runs])
