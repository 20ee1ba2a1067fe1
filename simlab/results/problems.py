"""Which runs have the same problem, so that a lower loss means a better model."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from simlab.core.keys import differing
from simlab.core.terms import estimands_of, ranking_measure, terms_of_estimand
from simlab.core.user_code.plugins import without_folder
from simlab.study.storage.run import Run
from simlab.tables.description import SAME_ROWS


def by_problem(runs: Sequence[Run]) -> list[list[Run]]:
    """Group the runs that agree on every aspect of their problem."""
    groups = defaultdict(list)
    for run, aspects in zip(runs, _aspects(runs), strict=True):
        groups[_as_text(aspects)].append(run)
    return list(groups.values())


def different_aspects(runs: Sequence[Run]) -> list[str]:
    """Name the aspects in which the runs' problems differ, such as "true functions"."""
    return differing(_aspects(runs))


def _aspects(runs: Sequence[Run]) -> list[dict[str, Any]]:
    # One file is one table, whichever of its rows and inputs a run has used.
    tables = (run.record.table for run in runs)
    is_one_file = len({each and (each.sha256, each.rows, each.sheet) for each in tables}) == 1
    is_at_all_rows = all(run.record.ranked_by == "all_rows_loss" for run in runs)
    needs_one_level = any(map(_gains_by_a_lower_level, runs))
    found = _functions(runs)
    for run, aspects in zip(runs, found, strict=True):
        aspects["noise levels"] = aspects.pop("noise", None)
        aspects |= {"losses": run.config["loss"]} | run.problem.aspects
        aspects["sample sizes"] = None if is_at_all_rows else run.config.get("N")
        aspects["null values"] = run.config.get("null_value") or None
        aspects["levels"] = run.config.get("level") if needs_one_level else None
        if table := run.record.table:
            aspects["targets"] = table.target if is_one_file else None
        if is_one_file:
            aspects.pop(SAME_ROWS, None)
        if isinstance(keys := aspects.get("data generators"), dict):
            # A generator is known by its code, wherever its file lies.
            named = {key: without_folder(value) for key, value in keys.items()}
            aspects["data generators"] = [named, run.record.code.get("data")]
    return found


def _gains_by_a_lower_level(run: Run) -> bool:
    """Return whether an estimand is ranked by its width or its power, as it has no estimate."""
    for estimand in estimands_of(run.terms):
        names = terms_of_estimand(run.terms, estimand)
        measure = ranking_measure(names)
        if measure and run.terms[names[measure]].rewards_invalid:
            return True
    return False


def _functions(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Describe each run's functions by their values, as h can be written in many ways."""
    known: dict[str, str] = {}
    for run in runs:
        for name, (array, _) in run.problem.functions.items():
            source = _source(run, name)
            # A method that only estimates has no values along x.
            if source not in known and array in run.arrays:
                values = run.arrays[array]
                size = np.abs(values).max() or 1
                shape = np.round(values / size, 9) + 0.0  # which turns −0 into 0
                known[source] = f"{size:.9g} {shape.tolist()}"
    sources = ({name: _source(run, name) for name in run.problem.functions} for run in runs)
    return [{name: known.get(text, text) for name, text in own.items()} for own in sources]


def _source(run: Run, function: str) -> str:
    code = {key: digest for key, digest in run.record.code.items() if key in ("h", "noise")}
    return _as_text([run.problem.functions[function], code])


def _as_text(value: Any) -> str:
    # Through floats, so that 1 and 1.0 are one value.
    plain = json.loads(json.dumps(value, default=str), parse_int=float)
    return json.dumps(plain, sort_keys=True)
