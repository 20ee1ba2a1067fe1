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
from simlab.results.merging import distinct_names
from simlab.results.run import Run, RunSet, version_notes


@dataclass(frozen=True)
class Comparison:
    """`table` is comparison.csv. `keys` are the settings that differ, which are columns of it.

    `parts` are the terms that add up to the runs' losses.
    """

    table: pd.DataFrame
    keys: list[str]
    notes: list[str]
    runs: list[Run]
    parts: list[str]

    @property
    def are_repeats(self) -> bool:
        """Whether the runs differ only in their seed, so that chance alone orders them."""
        return self.keys == ["seed"]


def compare(results: Iterable[Run | RunSet]) -> Comparison:
    """Rank the runs by their expected loss."""
    results = list(results)
    runs = [run for item in results for run in item.runs]
    if not runs:
        raise InputError("compare: there is no finished run. Name at least one.")
    settings = [defining_keys(run.config) for run in runs]
    keys = differing(settings)
    losses = [run.loss for run in runs]
    # An unreliable mean is the best only if there is no other.
    best = min(
        range(len(runs)), key=lambda i: (not runs[i].best.reliable, np.nanmin(losses[i].value))
    )

    parts = in_order({term for run in runs for term in summands(run.terms)})
    selection, rows = selection_bias(losses[best]), []
    for index, (run, name) in enumerate(zip(runs, distinct_names(runs), strict=True)):
        shared = run.problem.shared_with(runs[best].problem)
        reliable = run.column("expected_loss", "reliable")
        rounding = max(each.record.rounding_level for each in (run, runs[best]))
        found = contrast(
            losses[index], reliable, losses[best], shared, len(runs), selection, rounding
        )
        verdict = "best" if index == best else "worse" if found.worse else "tie"
        if not (run.best.reliable or (found.far_behind and runs[best].best.reliable)):
            verdict = "unreliable"
        limit = found.limit if verdict == "tie" and keys != ["seed"] else None
        own = lowest(losses[index].value)
        datasets = max(run.record.datasets, runs[best].record.datasets)
        settling = _settling(datasets, found.more_data) if limit == DRAWS else np.nan
        rows.append(
            {"run": name, "value": run.best.value, "expected_loss": losses[index].value[own]}
            | {"se": losses[index].se[own], "diff": found.diff, "diff_se": found.se}
            | {"paired": DRAWS in shared, "verdict": verdict, "param": run.param}
            | {"margin": 0.0 if index == best else found.margin, "L_to_settle": settling}
            | {"to_settle": REMEDIES[limit] if limit else np.nan}
            | _why(run, runs[best], parts, shared)
            | {key: _cell(settings[index].get(key)) for key in keys}
        )
    table = pd.DataFrame(rows)
    left_out = [name for item in results for name in item.failures]
    return Comparison(table, keys, _notes(table, keys, runs, left_out), runs, parts)


def _why(run: Run, best: Run, parts: list[str], shared: set[str]) -> dict[str, float]:
    """Each part of the loss, and its difference from the best run's."""
    columns = {f"{term}{end}": np.nan for term in parts for end in ("", "_diff", "_diff_se")}
    for term in summands(run.terms):
        own = run.part_at_best(term)
        columns[term] = own.value[0]
        if term in summands(best.terms):
            gap = own.minus(best.part_at_best(term), own.deviations if run is best else shared)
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
