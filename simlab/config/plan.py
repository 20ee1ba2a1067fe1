"""A request as a list of jobs, every one validated before any starts."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simlab import limits
from simlab.config import launcher
from simlab.config.build import Built, build, storable
from simlab.config.compose import Composed, compose
from simlab.config.layer import Layer
from simlab.config.study import find_study, read_study
from simlab.config.words import Request
from simlab.errors import InputError
from simlab.experiment import Experiment, Job, Resources, SweepPlan
from simlab.settings import INCIDENTAL, differing, flatten, nest, show, substance


@dataclass(frozen=True)
class Plan:
    """One experiment or a sweep, and how to carry it out. `launcher` holds Hydra's overrides."""

    work: Experiment | SweepPlan
    resources: Resources
    out: Path | None
    figures: bool
    launcher: list[str]
    notes: list[str]


@dataclass(frozen=True)
class _Candidate:
    point: dict[str, Any]
    composed: Composed
    built: Built

    @property
    def applied(self) -> dict[str, Any]:
        """The given settings that have an effect on this job."""
        return {k: v for k, v in self.composed.given.items() if k not in self.built.idle}


def make_plan(request: Request) -> Plan:
    """Expand the sweeps, and check every job."""
    path = find_study(request.study) if request.study else Path("default")
    study, line = read_study(path) if request.study else Layer(Path.cwd()), request.layer
    hydra = launcher.take_settings(study, line)
    if (size := study.size * line.size) > limits.SWEEP_JOBS:
        raise InputError(
            f"sweep: has {size:,} jobs; the limit is {limits.SWEEP_JOBS:,}. "
            "Split it, or move a parameter to the grid."
        )
    candidates = _candidates(study, line, request.flags.config_dir)
    first = candidates[0].built.settings
    notes = [*_idle_notes(candidates), *hydra.notes]
    name = path.resolve().parent.name if path.stem == "config" else path.stem
    if request.study is None and isinstance(table := line.settings.get("data.path"), str):
        name = Path(table).stem

    work: Experiment | SweepPlan
    if request.flags.multirun or study.sweeps or hydra.multirun:
        name = show((study.settings | line.settings).get("name") or name)
        work = _sweep(name, candidates)
    else:
        work = replace(_named(candidates[0], first.name or name), notes=notes)
    out = None if first.out is None else Path(first.out).expanduser()
    resources = Resources(first.n_jobs, first.cluster)
    return Plan(work, resources, out, first.figures, hydra.overrides, notes)


def _candidates(study: Layer, line: Layer, config_dir: Path | None) -> list[_Candidate]:
    points = list(itertools.product(study.points(), line.points()))
    for key in {key for a, b in points for key in a | b}.intersection(INCIDENTAL) - {"name"}:
        raise InputError(f"{key}: changes no result, so it cannot be swept. Give it one value.")
    jobs = [compose([study.settings, a, line.settings | b], config_dir) for a, b in points]
    # A key that only some of the swept options have is meant for those.
    for key, error in itertools.chain(*(job.unknown.items() for job in jobs)):
        if not any(key in job.given or key in job.replaced for job in jobs):
            raise error

    candidates: dict[str, _Candidate] = {}
    for (a, b), job in zip(points, jobs, strict=True):
        try:
            built = build(job.values)
        except InputError as error:
            where = f" (In the job {_label(a | b)}.)" if len(jobs) > 1 else ""
            raise InputError(f"{error}{where}") from error.__cause__
        identity = repr(sorted(substance(built.experiment.config).items()))
        point = {key: value for key, value in (a | b).items() if key not in line.settings}
        candidates.setdefault(identity, _Candidate(point, job, built))
    return list(candidates.values())


def _idle_notes(candidates: list[_Candidate]) -> list[str]:
    reasons: dict[str, str] = {}
    for job in candidates:
        idle = {key: why for key, why in job.built.idle.items() if key in job.composed.given}
        for key in job.composed.unknown:
            group = key.partition(".")[0]
            idle[key] = f"{group}={job.composed.values.get(group)} has no such key"
        reasons = idle | job.composed.replaced | reasons
    used = {key for job in candidates for key in job.applied}
    return [
        f"{key} has no effect{' on some jobs' * (key in used)}: {why}."
        for key, why in reasons.items()
    ]


def _sweep(name: str, candidates: list[_Candidate]) -> SweepPlan:
    points = [
        {
            key: storable(value)
            for key, value in job.point.items()
            if key in job.applied or key == "learner"
        }
        for job in candidates
    ]
    keys = [key for key in dict.fromkeys(itertools.chain(*points)) if key != "name"]
    own_names = [job.built.settings.name for job in candidates]
    distinct = len(set(own_names)) == len(own_names) > 1 and all(own_names)
    varying = differing(points) or keys
    jobs = []
    for job, point, own_name in zip(candidates, points, own_names, strict=True):
        label = _label({key: point[key] for key in varying if key in point and key != "name"})
        experiment = _named(job, str(own_name) if distinct else label[: limits.NAME_LENGTH] or name)
        jobs.append(Job(experiment, {key: point.get(key) for key in keys}))

    configs = [flatten(job.experiment.config) for job in jobs]
    unshared = differing(configs)
    shared = {key: value for key, value in configs[0].items() if key not in unshared}
    given = {
        key: storable(value)
        for job, point in zip(candidates, points, strict=True)
        for key, value in job.applied.items()
        if key not in point and key not in shared
    }
    # Lists of one, so that a value which is itself a list is not taken for a sweep.
    listed = [{key: [value] for key, value in point.items()} for point in points]
    return SweepPlan(nest(shared | given | {"name": name}) | {"sweep": listed}, jobs)


def _named(job: _Candidate, name: str) -> Experiment:
    return replace(job.built.experiment, config=job.built.experiment.config | {"name": name})


def _label(point: dict[str, Any]) -> str:
    return " ".join(f"{key}={show(value)}" for key, value in point.items())
