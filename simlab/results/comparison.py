"""Runs side by side, each at its best grid value."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simlab.analysis.jackknife import Estimate
from simlab.analysis.ranking import contrast, lowest
from simlab.errors import InputError
from simlab.results.result import Result, Sweep
from simlab.settings import differing, show, substance

# Runs that agree on these draw their datasets from the same random numbers.
_STREAM_KEYS = ("seed", "N", "inputs.dim", "replay")
# On one table, runs that agree on these share their test rows.
_TABLE_KEYS = ("seed", "data.test_size", "replay")


@dataclass(frozen=True)
class Comparison:
    """`table` is comparison.csv. `keys` are the settings that differ, which are columns of it."""

    table: pd.DataFrame
    keys: list[str]
    notes: list[str]


def compare(results: Iterable[Result | Sweep]) -> Comparison:
    """Rank the runs by their expected loss."""
    results = list(results)
    runs = [run for item in results for run in (item.runs if isinstance(item, Sweep) else [item])]
    if not runs:
        raise InputError("compare: there is no finished run. Name at least one.")
    settings = [substance(run.config) for run in runs]
    keys = differing(settings)
    losses = [_loss(run) for run in runs]
    # An unreliable mean is the best only if there is no other.
    best = min(
        range(len(runs)), key=lambda i: (not runs[i].best.reliable, np.nanmin(losses[i].value))
    )

    rows = []
    for index, (run, name) in enumerate(zip(runs, _names(runs, settings), strict=True)):
        paired = _share_datasets(run, runs[best])
        reliable = run._term("expected_loss")["reliable"].to_numpy()
        found = contrast(losses[index], reliable, losses[best], paired, len(runs))
        verdict = "best" if index == best else "worse" if found.worse else "tie"
        verdict = verdict if run.best.reliable else "unreliable"
        own = lowest(losses[index].value)
        datasets = max(run.info["datasets"], runs[best].info["datasets"])
        rows.append(
            {"run": name, "value": run.best.value, "expected_loss": losses[index].value[own]}
            | {"se": losses[index].se[own], "diff": found.diff, "diff_se": found.se}
            | {"paired": paired, "verdict": verdict, "param": run._param}
            | {"margin": 0.0 if index == best else found.margin}
            | {
                "L_to_settle": _settling(datasets, found.more_data, found.se)
                if verdict == "tie"
                else np.nan
            }
            | {key: _cell(settings[index].get(key)) for key in keys}
        )
    table = pd.DataFrame(rows)
    left_out = [name for item in results if isinstance(item, Sweep) for name in item.failures]
    return Comparison(table, keys, _notes(table, runs, left_out))


def _loss(run: Result) -> Estimate:
    return Estimate(run._term("expected_loss")["estimate"].to_numpy(), run._arrays["deviations"])


def _share_datasets(one: Result, other: Result) -> bool:
    if "predictions" in (one.config["data"]["kind"], other.config["data"]["kind"]):
        return one is other
    keys = _TABLE_KEYS if "table" in one.info else _STREAM_KEYS
    mine, theirs = substance(one.config), substance(other.config)
    return _rows(one) == _rows(other) and all(mine.get(k) == theirs.get(k) for k in keys)


def _settling(datasets: int, factor: float, se: float) -> float:
    """About the L at which a difference of the measured size would be significant."""
    return float(f"{datasets * factor * 1.05:.2g}") if math.isfinite(factor) and se > 0 else np.nan


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float | None) else show(value)


def _names(runs: list[Result], settings: list[dict[str, Any]]) -> list[str]:
    """Each run's name. Namesakes add the settings that tell them apart, or else a number."""
    names = [run.name for run in runs]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        namesakes = [index for index, run in enumerate(runs) if run.name == name]
        apart = differing([settings[index] for index in namesakes])
        # A different option brings keys of its own, which would only lengthen the label.
        owners = {key: "learner" if key == "grid" else key.rpartition(".")[0] for key in apart}
        apart = [key for key in apart if owners[key].partition(".")[0] not in apart]
        for index in namesakes:
            own = [
                f"{key}={show(settings[index][key])}" for key in apart[:3] if key in settings[index]
            ]
            names[index] = " ".join([name, *own])
    repeated = {name for name, count in Counter(names).items() if count > 1}
    return [f"{name} ({i + 1})" if name in repeated else name for i, name in enumerate(names)]


def _notes(table: pd.DataFrame, runs: list[Result], left_out: list[str]) -> list[str]:
    notes = []
    if different := _differences(runs):
        notes.append(
            f"These runs have different {' and '.join(different)}, so the ranking says which "
            "problem is easier as much as which model is better."
        )
    if not table["paired"].all():
        notes.append(
            "Not paired: some runs do not share their datasets with the best, as their seed, N, "
            "inputs.dim or table differs. Their differences have larger errors."
        )
    if (table["verdict"] == "unreliable").any():
        notes.append("An unreliable run has a mean that cannot be trusted, and is not ranked.")
    if left_out:
        notes.append(f"Left out, as failed or unfinished: {', '.join(left_out)}.")
    return notes


def _differences(runs: list[Result]) -> list[str]:
    """The ways in which the runs' problems differ."""
    first = runs[0]
    checks: dict[str, Callable[[Result], bool]] = {
        "losses": lambda run: run.config["loss"] == first.config["loss"],
        "tables, or rows kept of one": lambda run: _rows(run) == _rows(first),
        "targets": lambda run: _target(run) == _target(first),
        "true functions": lambda run: _same_function(run, first, "h", "h"),
        "noise": lambda run: (
            _same_function(run, first, "sd", "noise") and _noise_family(run) == _noise_family(first)
        ),
        "input distributions": lambda run: np.array_equal(
            run._arrays.get("x", 0), first._arrays.get("x", 0)
        ),
    }
    return [words for words, same in checks.items() if not all(map(same, runs))]


def _rows(run: Result) -> tuple[Any, Any]:
    table = run.info.get("table", {})
    return table.get("sha256"), table.get("kept_rows_sha256")


def _target(run: Result) -> Any:
    return run.info.get("table", {}).get("target") or run.config["data"].get("truth_sha256")


def _noise_family(run: Result) -> dict[str, Any]:
    return {k: v for k, v in run.config.get("noise", {}).items() if k not in ("sd", "beta")}


def _same_function(one: Result, other: Result, array: str, key: str) -> bool:
    """By its values where the runs share points: one function has many names, and one name many."""
    if "x" not in one._arrays or not np.array_equal(one._arrays["x"], other._arrays.get("x", 0)):
        return bool(one.config.get(key) == other.config.get(key))
    mine, theirs = one._arrays[array], other._arrays[array]
    return bool(np.abs(mine - theirs).max() <= 1e-12 * np.abs(theirs).max())
