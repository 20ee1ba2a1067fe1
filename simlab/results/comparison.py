"""Runs side by side, each at its best grid value."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simlab.core.errors import InputError, suggest
from simlab.core.inference.constants import LEAST_COVERAGE, LEVEL
from simlab.core.inference.estimate import DRAWS, REMEDIES, Estimate
from simlab.core.inference.intervals import datasets_needed
from simlab.core.inference.ranking import contrast, lowest, selection_bias
from simlab.core.keys import differing
from simlab.core.notes import Code, coded
from simlab.core.terms import coverage_terms, in_order, summands
from simlab.results.merging import distinct_names
from simlab.study.config.schema import defining_keys
from simlab.study.storage.run import Run, RunSet, setting_cell, version_notes
from simlab.tables.description import SAME_ROWS


@dataclass(frozen=True)
class RankingRule:
    """The `term` that ranks runs. Its best value is the lowest, the highest, or a `target`."""

    term: str
    maximize: bool = False
    target: float | None = None

    @classmethod
    def of(cls, runs: list[Run], by: str | None = None, maximize: bool = False) -> "RankingRule":
        """Return the rule for the term `by`, or else for the term that these runs share."""
        term = by or shared_term(runs)
        if term is None:
            raise InputError("compare: these runs share no loss. Name a term of all with --by.")
        for run in runs:
            if term not in run.terms:
                raise InputError(f"by: {run.name} has no term {term}. {suggest(term, run.terms)}")
        kind = runs[0].terms[term]
        return cls(term, maximize or kind.best == "highest", None if maximize else kind.target)

    def cost(self, run: Run) -> Estimate:
        """Return the run's term along its grid, in a form of which less is better."""
        found = run.estimate(self.term)
        if self.target is None:
            return found.negated() if self.maximize else found
        sign = np.where(found.value < self.target, -1, 1)
        deviations = {source: sign * each for source, each in found.deviations.items()}
        return Estimate(np.abs(found.value - self.target), deviations)


def shared_term(runs: list[Run]) -> str | None:
    """Return the term that ranks these runs by default, if they have one in common."""
    asked = list(dict.fromkeys(run.record.ranked_by for run in runs))
    names = asked if len(asked) == 1 else ["expected_loss", *asked]
    return next((name for name in names if all(name in run.terms for run in runs)), None)


@dataclass(frozen=True)
class Comparison:
    """The ranking of some runs, whose `table` is comparison.csv.

    `keys` are the settings that differ, which are columns of the table.
    `parts` are the terms that add up to the runs' losses, and `criterion` is what ranks them.
    """

    table: pd.DataFrame
    keys: list[str]
    notes: list[str]
    runs: list[Run]
    parts: list[str]
    criterion: RankingRule

    @property
    def are_repeats(self) -> bool:
        """Whether the runs differ only in their seed, so that chance alone orders them."""
        return self.keys == ["seed"]


def compare(
    results: Iterable[Run | RunSet], by: str | None = None, maximize: bool = False
) -> Comparison:
    """Rank the runs by the term `by`, or else by their loss or the error of their estimand."""
    results = list(results)
    runs = [run for item in results for run in item.runs]
    if not runs:
        raise InputError("compare: there is no finished run. Name at least one.")
    settings = [defining_keys(run.config) for run in runs]
    keys, criterion = differing(settings), RankingRule.of(runs, by, maximize)
    term, costs = criterion.term, [criterion.cost(run) for run in runs]
    places = [lowest(cost.value) for cost in costs]
    is_sound = [run.column(term, "reliable")[k] for run, k in zip(runs, places, strict=True)]
    is_short = [not by and _undercovers(run, k) for run, k in zip(runs, places, strict=True)]
    # A run with an unreliable mean, or with intervals that fail, wins only if all do.
    best = min(
        range(len(runs)),
        key=lambda i: (
            not is_sound[i],
            is_short[i],
            _least(costs[i]),
            _miscoverage(runs[i], places[i]),
        ),
    )

    parts = in_order({part for run in runs for part in summands(run.terms)})
    selection, rows = selection_bias(costs[best]), []
    for index, (run, name, own) in enumerate(zip(runs, distinct_names(runs), places, strict=True)):
        shared = run.problem.shared_with(runs[best].problem)
        reliable = run.column(term, "reliable")
        level = max(run.record.rounding_level, runs[best].record.rounding_level)
        rounding = level if run.terms[term].is_loss else 0.0
        found = contrast(
            costs[index], reliable, costs[best], shared, len(runs), selection, rounding
        )
        verdict = "best" if index == best else "worse" if found.worse else "tie"
        if is_short[index]:
            verdict = "undercovers"
        elif not (is_sound[index] or (found.far_behind and is_sound[best])):
            verdict = "unreliable"
        limit = found.limit if verdict == "tie" and keys != ["seed"] else None
        datasets = max(run.record.datasets, runs[best].record.datasets)
        settling = datasets_needed(datasets, found.more_data) if limit == DRAWS else np.nan
        rows.append(
            {"run": name, "value": run.values[own]}
            | {each: run.column(each)[own] for each in ("expected_loss", term) if each in run.terms}
            | {"se": costs[index].se[own], "diff": found.diff, "diff_se": found.se}
            | {"paired": DRAWS in shared, "verdict": verdict, "param": run.param}
            | {"margin": 0.0 if index == best else found.margin, "L_to_settle": settling}
            | {"to_settle": REMEDIES.get(limit or "", np.nan), "ranked_by": term}
            | _why(run, own, runs[best], places[best], parts)
            | {key: setting_cell(settings[index].get(key)) for key in keys if key != term}
        )
    table = pd.DataFrame(rows)
    notes = _notes(table, keys, runs, [name for item in results for name in item.failures])
    if term == "all_rows_loss" and keys != ["seed"]:
        notes += _change_with_N(runs, list(table["run"]), best)
    return Comparison(table, keys, notes, runs, parts, criterion)


def _least(cost: Estimate) -> float:
    return float(np.nan_to_num(cost.value[lowest(cost.value)], nan=np.inf))


def _undercovers(run: Run, index: int) -> bool:
    return any(run.column(t, "ci_high")[index] < LEAST_COVERAGE for t in coverage_terms(run.terms))


def _miscoverage(run: Run, index: int) -> float:
    """Return how far the coverage is from 95%. It tells apart methods with equal estimates."""
    return sum(abs(run.column(term)[index] - LEVEL) for term in coverage_terms(run.terms))


def _change_with_N(runs: list[Run], names: list[str], best: int) -> list[str]:
    """Remark on another run that is clearly better at the N for which the loss is split."""
    term = "expected_loss"
    other = int(np.argmin([_least(run.estimate(term)) for run in runs]))
    mine, theirs = runs[best], runs[other]
    if other == best or mine.config["N"] != theirs.config["N"]:
        return []
    shared = mine.problem.shared_with(theirs.problem)
    reliable = mine.column(term, "reliable")
    if not contrast(mine.estimate(term), reliable, theirs.estimate(term), shared, 2, 0.0).worse:
        return []
    text = (
        f"The ranking changes with N: {names[other]} is better with {mine.config['N']:,} rows, and "
        f"{names[best]} has the lowest loss with all the training rows."
    )
    return [coded("ranking-changes-with-rows", text)]


def _why(run: Run, index: int, best: Run, best_index: int, parts: list[str]) -> dict[str, float]:
    """Each part of the loss at a grid index, and its difference from the best run's."""
    columns = {f"{term}{end}": np.nan for term in parts for end in ("", "_diff", "_diff_se")}
    for term in summands(run.terms):
        own = run.estimate(term).at(index)
        columns[term] = own.value[0]
        if term in summands(best.terms):
            shared = own.deviations if run is best else run.problem.shared_with(best.problem)
            gap = own.minus(best.estimate(term).at(best_index), shared)
            columns |= {f"{term}_diff": gap.value[0], f"{term}_diff_se": gap.se[0]}
    # The noise is the problem's, and the name of its column is taken by the setting.
    columns.pop("noise", None)
    return columns


def _notes(table: pd.DataFrame, keys: list[str], runs: list[Run], left_out: list[str]) -> list[str]:
    notes: dict[Code, str] = {}
    aspects = differing([{"losses": run.config["loss"]} | run.problem.aspects for run in runs])
    # One file is one table, whichever of its rows and columns a run has used.
    tables = (run.record.table for run in runs)
    if len({each and (each.sha256, each.rows) for each in tables}) == 1:
        aspects = [name for name in aspects if name != SAME_ROWS]
    functions = [name for run in runs for name in _other_functions(runs[0], run)]
    if different := list(dict.fromkeys(functions + aspects)):
        notes["different-problems"] = (
            f"These runs have different {' and '.join(different)}, so the ranking says which "
            "problem is easier as much as which model is better. The report of a sweep ranks "
            "within each problem."
        )
    if keys == ["seed"]:
        notes["only-seeds"] = (
            "These runs differ only in their seed, so chance alone decides their order."
        )
    elif not table["paired"].all():
        notes["not-paired"] = (
            "Not paired: some runs do not share their datasets with the best, as their seed, N, "
            "inputs.dim or table differs. Their differences have larger errors."
        )
    if (table["verdict"] == "unreliable").any():
        notes["not-ranked"] = (
            "An unreliable run has a mean that cannot be trusted, and is not ranked."
        )
    if (table["verdict"] == "undercovers").any():
        notes["undercovers"] = (
            f"A run undercovers if its 95% intervals surely hold the truth in under "
            f"{LEAST_COVERAGE:.1%} of datasets. It is not ranked, unless you name a term with --by."
        )
    if left_out:
        notes["job-left-out"] = f"Left out, as failed or unfinished: {', '.join(left_out)}."
    return [*version_notes(runs), *itertools.starmap(coded, notes.items()), *tie_notes(table)]


def _other_functions(one: Run, other: Run) -> Iterator[str]:
    """Yield the names of the problem's functions, such as h, that differ between two runs.

    Their values decide where both runs have them, as one function can be written in many ways.
    """
    for name in dict.fromkeys([*one.problem.functions, *other.problem.functions]):
        mine, theirs = (run.problem.functions.get(name) for run in (one, other))
        # A method that only estimates has no values along x.
        have_values = mine and theirs and mine[0] in one.arrays and theirs[0] in other.arrays
        if mine and theirs and have_values and np.array_equal(one.arrays["x"], other.arrays["x"]):
            values = one.arrays[mine[0]]
            if np.abs(values - other.arrays[theirs[0]]).max() > 1e-12 * np.abs(values).max():
                yield name
        elif mine != theirs:
            yield name


def tie_notes(table: pd.DataFrame) -> list[str]:
    """Return notes on the ties in a comparison's table that more draws would leave open."""
    notes = []
    for remedy, names in table.groupby("to_settle")["run"]:
        if remedy != REMEDIES[DRAWS]:
            count = len(names)
            which = f"the tie of {names.iloc[0]}" if count == 1 else f"{count} of the ties"
            notes.append(coded("open-tie", f"No L would settle {which}: only {remedy} would."))
    return notes
