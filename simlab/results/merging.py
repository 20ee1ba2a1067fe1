"""Runs from several places, taken as one sweep."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

from simlab.core.keys import differing, flatten, show
from simlab.study.config.schema import defining_keys
from simlab.study.storage.run import Run, RunSet

# The key whose values are the names of the runs.
RUN = "run"


class Member(Protocol):
    """What tells a run from the others of a sweep, whether it is finished or only planned."""

    @property
    def name(self) -> str: ...

    @property
    def config(self) -> dict[str, Any]: ...

    @property
    def point(self) -> dict[str, Any]: ...


def settings_of(run: Member) -> dict[str, Any]:
    """Return a run's dotted settings, with its swept keys as they were written."""
    return flatten(run.config) | {key: v for key, v in run.point.items() if v is not None}


def value_of(run: Member, key: str) -> Any:
    """Return a run's value of a key, whether or not the key is swept."""
    if key == RUN:
        return run.name
    value = run.point.get(key)
    return flatten(run.config).get(key) if value is None else value


def combinations(runs: Sequence[Member], keys: Sequence[str]) -> set[tuple[str, ...]]:
    """Return the distinct combinations of values that these keys take in the runs."""
    return {tuple(show(value_of(run, key)) for key in keys) for run in runs}


def levels_of(runs: Sequence[Member], key: str) -> list[Any]:
    """Return a key's distinct values: numbers in rising order, others in order of appearance."""
    values = list({show(value := value_of(run, key)): value for run in runs}.values())
    return sorted(values) if all(type(value) in (int, float) for value in values) else values


def level_indices(runs: Sequence[Member], key: str) -> list[int]:
    """Return the index of each run's value of a key, among the `levels_of` that key."""
    levels = [*map(show, levels_of(runs, key))]
    return [levels.index(show(value_of(run, key))) for run in runs]


def merge_results(results: Sequence[Run | RunSet]) -> RunSet:
    """A sweep over whatever the runs differ in."""
    if len(results) == 1 and isinstance(results[0], RunSet):
        return results[0]
    runs = [run for item in results for run in item.runs]
    jobs = zip(runs, distinct_names(runs), points_of(runs), strict=True)
    failures = {name: cause for item in results for name, cause in item.failures.items()}
    return RunSet("comparison", [run.as_job(name, point) for run, name, point in jobs], failures)


def points_of(runs: Sequence[Member]) -> list[dict[str, Any]]:
    """Return each run's value of every key that is swept, or on which the runs differ."""
    swept = list(dict.fromkeys(key for run in runs for key in run.point))
    apart = _main_keys(differing([defining_keys(run.config) for run in runs]))
    # How far a run goes tells runs apart only if nothing else does.
    keys = dict.fromkeys([*swept, *(key for key in apart if key not in ("L", "rtol"))] or apart)
    return [{key: own.get(key) for key in keys} for own in map(settings_of, runs)]


def distinct_names(runs: Sequence[Member]) -> list[str]:
    """Each run's name. Namesakes add the settings that tell them apart, or else a number."""
    names = [run.name for run in runs]
    settings = [defining_keys(run.config) for run in runs]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        namesakes = [index for index, run in enumerate(runs) if run.name == name]
        apart = _main_keys(differing([settings[index] for index in namesakes]))[:3]
        for index in namesakes:
            own = [f"{key}={show(settings[index][key])}" for key in apart if key in settings[index]]
            names[index] = " ".join([name, *own])
    repeated = {name for name, count in Counter(names).items() if count > 1}
    return [f"{name} ({i + 1})" if name in repeated else name for i, name in enumerate(names)]


def _main_keys(keys: list[str]) -> list[str]:
    """Leave out the keys of a group whose option differs, as they would only lengthen a label."""
    owners = {key: "learner" if key == "grid" else key.rpartition(".")[0] for key in keys}
    return [key for key in keys if owners[key].partition(".")[0] not in keys]
