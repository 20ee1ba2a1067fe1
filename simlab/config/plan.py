"""What the user asked for, as a plan whose jobs are all checked before any starts."""

import itertools
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from simlab.config import hydra_settings
from simlab.config.build import build_job
from simlab.config.compose import compose
from simlab.config.job import Job, Plan
from simlab.config.layer import Layer
from simlab.config.study import find_study, read_study
from simlab.core import limits
from simlab.core.errors import InputError
from simlab.core.keys import LABELS_AND_RESOURCES, differing, flatten, nest, show
from simlab.core.plugins import storable
from simlab.core.settings import Settings


def make_plan(line: Layer, flags: Namespace) -> Plan:
    """Lay the command line over its study, expand the sweeps, and check every job."""
    path = find_study(flags.study) if flags.study else Path("default")
    study = read_study(path) if flags.study else Layer(Path.cwd())
    launcher, multirun, hydra_notes = hydra_settings.take(study, line)
    if (size := study.size * line.size) > limits.SWEEP_JOBS:
        raise InputError(
            f"sweep: has {size:,} jobs; the limit is {limits.SWEEP_JOBS:,}. "
            "Split it, or move a parameter to the grid."
        )
    jobs, settings = _distinct_jobs(study, line, flags.config_dir)
    first, notes = settings[0], [*_unused_notes(settings), *hydra_notes]
    name = path.resolve().parent.name if path.stem == "config" else path.stem
    if flags.study is None and isinstance(table := line.settings.get("data.path"), str):
        name = Path(table).stem

    if flags.multirun or study.sweeps or multirun:
        name = show((study.settings | line.settings).get("name") or name)
        config = _sweep_config(name, jobs, settings)
        jobs = _labelled(name, jobs)
    else:
        config = jobs[0].config | {"name": first["name"] or name}
        jobs = [replace(jobs[0], config=config, notes=notes)]
    out = None if first["out"] is None else Path(first["out"]).expanduser()
    resources = first["n_jobs"], first["cluster"], launcher
    return Plan(config, jobs, out, first["figures"], *resources, notes)


def _distinct_jobs(
    study: Layer, line: Layer, config_dir: Path | None
) -> tuple[list[Job], list[Settings]]:
    points = list(itertools.product(study.points(), line.points()))
    swept = {key for a, b in points for key in a | b}
    for key in swept.intersection(LABELS_AND_RESOURCES) - {"name"}:
        raise InputError(f"{key}: changes no result, so it cannot be swept. Give it one value.")
    composed = [compose([study.settings, a, line.settings | b], config_dir) for a, b in points]
    # A key that only some of the swept options have is meant for those.
    for key, error in itertools.chain(*(settings.unknown.items() for settings in composed)):
        if not any(key in settings.given for settings in composed):
            raise error

    jobs, kept, seen = [], [], set()
    for (a, b), settings in zip(points, composed, strict=True):
        try:
            job = build_job(settings)
        except InputError as error:
            where = f" (In the job {_label(a | b)}.)" if len(points) > 1 else ""
            raise InputError(f"{error}{where}") from error.__cause__
        if (identity := repr([sorted(job.fingerprint.items()), job.draws, job.rtol])) not in seen:
            seen.add(identity)
            keys = [key for key in a | b if key in settings.applied and key not in line.settings]
            jobs.append(replace(job, point={key: storable((a | b)[key]) for key in keys}))
            kept.append(settings)
    return jobs, kept


def _unused_notes(jobs: list[Settings]) -> list[str]:
    reasons: dict[str, str] = {}
    for job in jobs:
        unused = {key: why for key, why in job.unused.items() if key in job.given}
        for key in job.unknown:
            group = key.partition(".")[0]
            unused[key] = f"{group}={job.values.get(group)} has no such key"
        reasons = unused | reasons
    used = {key for job in jobs for key in job.applied}
    return [
        f"{key} has no effect{' on some jobs' if key in used else ''}: {why}."
        for key, why in reasons.items()
    ]


def _sweep_config(name: str, jobs: list[Job], settings: list[Settings]) -> dict[str, Any]:
    configs = [flatten(job.config) for job in jobs]
    unshared = ["name", *differing(configs)]
    shared = {key: value for key, value in configs[0].items() if key not in unshared}
    given = {
        key: storable(value)
        for job, own in zip(jobs, settings, strict=True)
        for key, value in own.applied.items()
        if key not in job.point and key not in shared
    }
    # Lists of one, so that a value which is itself a list is not taken for a sweep.
    listed = [{key: [value] for key, value in job.point.items()} for job in jobs]
    return nest(shared | given | {"name": name}) | {"sweep": listed}


def _labelled(name: str, jobs: list[Job]) -> list[Job]:
    """The jobs under their own names if those tell them apart, and else under their points."""
    points, own_names = [job.point for job in jobs], [job.config["name"] for job in jobs]
    keys = [key for key in dict.fromkeys(itertools.chain(*points)) if key != "name"]
    distinct = len(set(own_names)) == len(own_names) > 1 and all(own_names)
    varying = [key for key in differing(points) or keys if key != "name"]
    labelled = []
    for job, own_name in zip(jobs, own_names, strict=True):
        label = _label({key: job.point[key] for key in varying if key in job.point})
        config = job.config | {
            "name": own_name if distinct else label[: limits.NAME_LENGTH] or name
        }
        labelled.append(replace(job, config=config, point={k: job.point.get(k) for k in keys}))
    return labelled


def _label(point: dict[str, Any]) -> str:
    return " ".join(f"{key}={show(value)}" for key, value in point.items())
