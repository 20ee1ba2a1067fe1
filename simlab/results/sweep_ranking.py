"""How to read a sweep: as a contest of models, or as a curve along a number of the problem."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from simlab.core.component import Trait
from simlab.core.keys import LET, differing, show
from simlab.results.comparison import Comparison, compare, shared_term, tie_notes
from simlab.study.config.schema import defining_keys, keys_with
from simlab.study.config.sweeps import set_by_scenario, telling_keys
from simlab.study.storage.run import Run, RunSet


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
        along = _problem_numbers(sweep)
        numbers = swept_numbers(sweep.runs)
        runs = list(sweep.runs)
        order = numbers if numbers == _varying(sweep) else []
        runs.sort(key=lambda run: [run.point[key] for key in (*along, *order)])
        # How the inputs are placed is a choice that runs can be ranked by.
        of_problem = [k for k in _varying(sweep) if _is_of_problem(sweep, k) and k != "inputs"]
        are_scenarios = "name" in _varying(sweep)
        has_numbers = any(type(run.point[k]) in (int, float) for run in runs for k in of_problem)
        among = [
            k for k in of_problem if has_numbers or are_scenarios or k.startswith(("data", LET))
        ]
        implied = set_by_scenario([run.point for run in runs])
        among = list(dict.fromkeys("name" if key in implied else key for key in among))
        if "seed" in _varying(sweep):
            among.append("seed")
        groups = defaultdict(list)
        for run in runs:
            groups[show([run.point[key] for key in among])].append(run)
        rivals = [
            group
            for group in groups.values()
            if (len(group) > 1 or not among) and shared_term(group)
        ]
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
    ranking = SweepRanking.of(sweep)
    return len(sweep.runs) > 1 and bool(ranking.contests) and not ranking.among


def swept_numbers(runs: list[Run]) -> list[str]:
    """Return the keys that tell the runs apart and are a number in each."""
    points = [run.point for run in runs]
    return [k for k in telling_keys(points) if all(type(p[k]) in (int, float) for p in points)]


def _problem_numbers(sweep: RunSet) -> list[str]:
    """The swept numbers that change the problem and not the model."""
    return [key for key in swept_numbers(sweep.runs) if _is_of_problem(sweep, key)]


def _is_of_problem(sweep: RunSet, key: str) -> bool:
    """Return whether a key changes the problem. A named number does if it moves a key that does."""
    group = key.partition(".")[0]
    if not key.startswith(LET):
        is_generator = group == "data" and not any(run.record.table for run in sweep.runs)
        return is_generator or group in keys_with(Trait.PROBLEM)
    alike = defaultdict(list)
    for run in sweep.runs:
        alike[show([v for k, v in run.point.items() if k not in (key, "name")])].append(run)
    moved = (differing([defining_keys(run.config) for run in runs]) for runs in alike.values())
    others = {other for keys in moved for other in keys if not other.startswith(LET)}
    return not others or any(_is_of_problem(sweep, other) for other in others)


def _varying(sweep: RunSet) -> list[str]:
    return differing([run.point for run in sweep.runs])
