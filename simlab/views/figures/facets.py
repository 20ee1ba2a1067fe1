"""A sweep's runs, sorted into axes, colours and panels by their swept keys."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from simlab.core.errors import InputError, suggest
from simlab.core.keys import show
from simlab.core.plugins import plainly
from simlab.results.run import Run, RunSet

_MOST_PANELS = 12


def swept_keys(sweep: RunSet) -> dict[str, list[Any]]:
    """The keys that take several values, with those values."""
    values = {key: distinct(run.point[key] for run in sweep.runs) for key in sweep.runs[0].point}
    return {key: found for key, found in values.items() if len(found) > 1}


def numeric_keys(sweep: RunSet) -> list[str]:
    """The swept keys that can be an axis, the one with the most values first."""
    counts = {
        key: len(numbers)
        for key, values in swept_keys(sweep).items()
        if len(numbers := [v for v in values if v is not None]) > 1
        and all(type(v) in (int, float) for v in numbers)
    }
    return sorted(counts, key=lambda key: (key == "seed", -counts[key]))


def with_grid(sweep: RunSet) -> list[Run]:
    """The runs that have a curve along the grid."""
    return [run for run in sweep.runs if len(run.values) > 1]


def shares_grid(sweep: RunSet) -> bool:
    """Whether all the runs have one and the same grid, of several values."""
    first = sweep.runs[0]
    return len(with_grid(sweep)) == len(sweep.runs) > 1 and all(
        run.param == first.param and np.array_equal(run.values, first.values) for run in sweep.runs
    )


def faceted(runs: list[Run], by: str, keys: Iterable[str]) -> dict[str, list[Run]]:
    """The runs by their values of the other keys; evenly thinned if there are too many panels."""
    others = [key for key in keys if key != by]
    facets = grouped(runs, lambda run: setting_label(run, *others))
    return dict(list(facets.items())[:: -(-len(facets) // _MOST_PANELS)])


def grouped(runs: list[Run], label: Callable[[Run], str]) -> dict[str, list[Run]]:
    """The runs under each label."""
    groups = defaultdict(list)
    for run in runs:
        groups[label(run)].append(run)
    return groups


def checked_key(by: str, keys: Iterable[str]) -> str:
    """The key, if it is swept."""
    if by not in keys:
        raise InputError(f"by: {by} is not swept. {suggest(by, keys)}")
    return by


def setting_label(run: Run, *keys: str) -> str:
    """`N=25`, for each of the keys that the run has."""
    return " ".join(f"{k}={value_label(run.point[k])}" for k in keys if run.point[k] is not None)


def value_label(value: Any) -> str:
    """A swept value, short enough for a tick."""
    return f"{value:.4g}" if isinstance(value, float) else plainly(show(value))


def distinct(values: Iterable[Any]) -> list[Any]:
    """In their first order; the values may be lists."""
    return list({show(value): value for value in values}.values())
