"""What the runs of a paper file will be, as far as that is known before they are computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from simlab.config.job import Plan
from simlab.config.places import Part
from simlab.core.arrays import Array
from simlab.core.errors import InputError, suggest
from simlab.results.run import Run, RunSet
from simlab.results.together import points_of, together

Known = Mapping[str, Plan | Run | RunSet]
Results = Mapping[str, Run | RunSet]


@dataclass(frozen=True)
class Planned:
    """A job or a stored run."""

    name: str
    config: dict[str, Any]
    point: dict[str, Any]
    param: str
    values: Array


@dataclass(frozen=True)
class Source:
    """The `names` of the runs that a panel or a table is of, and their `jobs`."""

    names: list[str]
    jobs: list[Planned]
    is_sweep: bool

    @classmethod
    def read(cls, key: str, part: Part, known: Known) -> "Source":
        """From one name, or a list."""
        names = list(dict.fromkeys(str(item.value()) for item in part.items()))
        for name in names or [""]:
            if name not in known:
                fix = suggest(name, known) if known else "Add it under runs."
                raise InputError(f"{key}: there is no run {name}. {fix}")
        jobs = [job for name in names for job in _planned(known[name])]
        if len(names) > 1:
            jobs = [
                replace(job, point=point) for job, point in zip(jobs, points_of(jobs), strict=True)
            ]
        first = known[names[0]]
        is_sweep = first.is_sweep if isinstance(first, Plan) else isinstance(first, RunSet)
        return cls(names, jobs, is_sweep or len(names) > 1)

    def result(self, results: Results, as_run: bool = False) -> Run | RunSet:
        """What they have become; `as_run`, the only job of a sweep."""
        found: Sequence[Run | RunSet] = [results[name] for name in self.names]
        whole = together(found) if self.is_sweep else found[0]
        return whole.runs[0] if as_run else whole


def _planned(source: Plan | Run | RunSet) -> list[Planned]:
    if not isinstance(source, Plan):
        return [Planned(r.name, r.config, r.point, r.param, r.values) for r in source.runs]
    return [
        Planned(entry.name, job.config, entry.point, job.engine.parameter, job.engine.values)
        for entry, job in zip(source.entries, source.jobs, strict=True)
    ]
