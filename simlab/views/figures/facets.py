"""A sweep's runs, sorted into axes, colours and panels by their swept keys."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from simlab.errors import InputError, suggest
from simlab.results.result import Result, Sweep
from simlab.settings import show

Jobs = list[tuple[Result, dict[str, Any]]]

_MOST_PANELS = 12


def swept_keys(sweep: Sweep) -> dict[str, list[Any]]:
    """The keys that take several values, with those values."""
    values = {key: distinct(point[key] for point in sweep._points) for key in sweep._points[0]}
    return {key: found for key, found in values.items() if len(found) > 1}


def numeric_keys(sweep: Sweep) -> list[str]:
    """The swept keys that can be an axis, the one with the most values first."""
    counts = {
        key: len(numbers)
        for key, values in swept_keys(sweep).items()
        if len(numbers := [v for v in values if v is not None]) > 1
        and all(type(v) in (int, float) for v in numbers)
    }
    return sorted(counts, key=lambda key: (key == "seed", -counts[key]))


def with_grid(sweep: Sweep) -> Jobs:
    """The runs that have a curve along the grid."""
    return [job for job in jobs_of(sweep) if len(job[0]._arrays["values"]) > 1]


def shares_grid(sweep: Sweep) -> bool:
    """Whether all the runs have one and the same grid, of several values."""
    first = sweep.runs[0]
    return len(with_grid(sweep)) == len(sweep) > 1 and all(
        run._param == first._param
        and np.array_equal(run._arrays["values"], first._arrays["values"])
        for run in sweep
    )


def jobs_of(sweep: Sweep) -> Jobs:
    """Each run with its values of the swept keys."""
    return list(zip(sweep.runs, sweep._points, strict=True))


def at_best(run: Result) -> pd.DataFrame:
    """The rows of the best grid value."""
    return run.decomposition[run.decomposition["value"] == run.best.value]


def faceted(jobs: Jobs, by: str, keys: Iterable[str]) -> dict[str, Jobs]:
    """The jobs by their values of the other keys; evenly thinned if there are too many panels."""
    facets = grouped(
        jobs,
        lambda _, point: " ".join(
            filter(None, (setting_label(k, point[k]) for k in keys if k != by))
        ),
    )
    return dict(list(facets.items())[:: -(-len(facets) // _MOST_PANELS)])


def grouped(jobs: Jobs, label: Callable[[Result, dict[str, Any]], str]) -> dict[str, Jobs]:
    """The jobs under each label."""
    groups = defaultdict(list)
    for job in jobs:
        groups[label(*job)].append(job)
    return groups


def checked_key(by: str, keys: Iterable[str]) -> str:
    """The key, if it is swept."""
    if by not in keys:
        raise InputError(f"by: {by} is not swept. {suggest(by, keys)}")
    return by


def setting_label(key: str, value: Any) -> str:
    """`N=25`, or nothing for a key that the job lacks."""
    return "" if value is None else f"{key}={value_label(value)}"


def value_label(value: Any) -> str:
    """A swept value, short enough for a tick."""
    return f"{value:.4g}" if isinstance(value, float) else show(value)


def distinct(values: Iterable[Any]) -> list[Any]:
    """In their first order; the values may be lists."""
    return list({show(value): value for value in values}.values())
