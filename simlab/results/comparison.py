"""Runs side by side, each at its best grid value."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simlab.common.errors import InputError
from simlab.common.keys import differing, show
from simlab.common.terms import in_order, summands
from simlab.config.schema import defining_keys
from simlab.inference.estimate import DRAWS, REMEDIES
from simlab.inference.ranking import contrast, lowest, selection_bias
from simlab.problems.descriptions import SAME_ROWS
from simlab.results.merging import distinct_names
from simlab.results.run import Run, RunSet, version_notes


@dataclass(frozen=True)
class Comparison:
    """`table` is comparison.csv. `keys` are the settings that differ, which are columns of it.

    `parts` are the terms that add up to the runs' losses, and `ranked_by` is the term that decides.
    """

    table: pd.DataFrame
    keys: list[str]
    notes: list[str]
    runs: list[Run]
    parts: list[str]
    ranked_by: str

    @property
    def are_repeats(self) -> bool:
        """Whether the runs differ only in their seed, so that chance alone orders them."""
        return self.keys == ["seed"]


def compare(results: Iterable[Run | RunSet]) -> Comparison:
    """Rank the runs by their expected loss or, on a table, by their loss with all rows."""
    results = list(results)
    runs = [run for item in results for run in item.runs]
    if not runs:
        raise InputError("compare: there is no finished run. Name at least one.")
    settings = [defining_keys(run.config) for run in runs]
    keys = differing(settings)
    asked = {run.record.ranked_by for run in runs}
    term = asked.pop() if len(asked) == 1 else "expected_loss"
    losses = [run.loss(term) for run in runs]
    best, is_sound = _best(runs, term), [_is_sound(run, term) for run in runs]

    parts = in_order({term for run in runs for term in summands(run.terms)})
    selection, rows = selection_bias(losses[best]), []
    for index, (run, name) in enumerate(zip(runs, distinct_names(runs), strict=True)):
        shared = run.problem.shared_with(runs[best].problem)
        reliable = run.column(term, "reliable")
        rounding = max(each.record.rounding_level for each in (run, runs[best]))
        found = contrast(
            losses[index], reliable, losses[best], shared, len(runs), selection, rounding
        )
        verdict = "best" if index == best else "worse" if found.worse else "tie"
        if not (is_sound[index] or (found.far_behind and is_sound[best])):
            verdict = "unreliable"
        limit = found.limit if verdict == "tie" and keys != ["seed"] else None
        own = lowest(losses[index].value)
        datasets = max(run.record.datasets, runs[best].record.datasets)
        settling = _settling(datasets, found.more_data) if limit == DRAWS else np.nan
        rows.append(
            {"run": name, "value": run.values[own]}
            | {loss: run.column(loss)[own] for loss in ("expected_loss", term)}
            | {"se": losses[index].se[own], "diff": found.diff, "diff_se": found.se}
            | {"paired": DRAWS in shared, "verdict": verdict, "param": run.param}
            | {"margin": 0.0 if index == best else found.margin, "L_to_settle": settling}
            | {"to_settle": REMEDIES[limit] if limit else np.nan, "ranked_by": term}
            | _why(run, runs[best], parts, shared)
            | {key: _cell(settings[index].get(key)) for key in keys}
        )
    table = pd.DataFrame(rows)
    left_out = [name for item in results for name in item.failures]
    notes = _notes(table, keys, runs, left_out)
    if term != "expected_loss" and keys != ["seed"]:
        notes += _change_with_N(runs, list(table["run"]), best)
    return Comparison(table, keys, notes, runs, parts, term)


def _is_sound(run: Run, term: str) -> bool:
    return bool(run.column(term, "reliable")[lowest(run.column(term))])


def _best(runs: list[Run], term: str) -> int:
    """An unreliable mean is the best only if there is no other."""
    ranks = [(not _is_sound(run, term), np.nanmin(run.column(term))) for run in runs]
    return ranks.index(min(ranks))


def _change_with_N(runs: list[Run], names: list[str], best: int) -> list[str]:
    """Remark on another run that is clearly better at the N for which the loss is split."""
    other, term = _best(runs, "expected_loss"), "expected_loss"
    mine, theirs = runs[best], runs[other]
    if other == best or mine.config["N"] != theirs.config["N"]:
        return []
    shared, reliable = mine.problem.shared_with(theirs.problem), mine.column(term, "reliable")
    if not contrast(mine.loss(term), reliable, theirs.loss(term), shared, 2, 0.0).worse:
        return []
    return [
        f"The ranking changes with N: {names[other]} is better with {mine.config['N']:,} rows, and "
        f"{names[best]} has the lowest loss with all the training rows."
    ]


def _why(run: Run, best: Run, parts: list[str], shared: set[str]) -> dict[str, float]:
    """Each part of the loss, and its difference from the best run's."""
    columns = {f"{term}{end}": np.nan for term in parts for end in ("", "_diff", "_diff_se")}
    for term in summands(run.terms):
        own = run.at_best_with_deviations(term)
        columns[term] = own.value[0]
        if term in summands(best.terms):
            gap = own.minus(
                best.at_best_with_deviations(term), own.deviations if run is best else shared
            )
            columns |= {f"{term}_diff": gap.value[0], f"{term}_diff_se": gap.se[0]}
    # The noise is the problem's, and the name of its column is taken by the setting.
    columns.pop("noise", None)
    return columns


def _settling(datasets: int, factor: float) -> float:
    """About the L at which a difference of the measured size would be significant."""
    return float(f"{datasets * factor * 1.05:.2g}")


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float | None) else show(value)


def _notes(table: pd.DataFrame, keys: list[str], runs: list[Run], left_out: list[str]) -> list[str]:
    notes = version_notes(runs)
    aspects = differing([{"losses": run.config["loss"]} | run.problem.aspects for run in runs])
    # One file is one table, whichever of its rows and columns a run has used.
    if (
        len({run.record.table and (run.record.table.sha256, run.record.table.rows) for run in runs})
        == 1
    ):
        aspects = [name for name in aspects if name != SAME_ROWS]
    functions = [name for run in runs for name in _other_functions(runs[0], run)]
    if different := list(dict.fromkeys(functions + aspects)):
        notes.append(
            f"These runs have different {' and '.join(different)}, so the ranking says which "
            "problem is easier as much as which model is better."
        )
    if keys == ["seed"]:
        notes.append("These runs differ only in their seed, so chance alone decides their order.")
    elif not table["paired"].all():
        notes.append(
            "Not paired: some runs do not share their datasets with the best, as their seed, N, "
            "inputs.dim or table differs. Their differences have larger errors."
        )
    notes += tie_notes(table)
    if (table["verdict"] == "unreliable").any():
        notes.append("An unreliable run has a mean that cannot be trusted, and is not ranked.")
    if left_out:
        notes.append(f"Left out, as failed or unfinished: {', '.join(left_out)}.")
    return notes


def _other_functions(one: Run, other: Run) -> Iterator[str]:
    """Compare by the values where they can tell: one function has many names, and one name many."""
    for name in dict.fromkeys([*one.problem.functions, *other.problem.functions]):
        mine, theirs = (run.problem.functions.get(name) for run in (one, other))
        if mine and theirs and np.array_equal(one.arrays["x"], other.arrays["x"]):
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
            which = (
                f"the tie of {names.iloc[0]}" if len(names) == 1 else f"{len(names)} of the ties"
            )
            notes.append(f"No L would settle {which}: only {remedy} would.")
    return notes
