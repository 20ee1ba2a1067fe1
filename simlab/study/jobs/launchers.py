"""A sweep's jobs spread by a Hydra launcher."""

import functools
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import joblib

from simlab.core.errors import InputError, RunError
from simlab.study.config.catalog import for_hydra
from simlab.study.config.hydra_app import run_hydra
from simlab.study.config.job import Job
from simlab.study.jobs.execute import Outcome, Progress, attempt
from simlab.study.jobs.job_store import JobStore
from simlab.study.jobs.workers import Workers
from simlab.study.storage import files, folders, store
from simlab.study.storage.run import Run


def launch(
    left: dict[int, Job], launcher: list[str], workers: Workers, folder: Path, progress: Progress
) -> dict[int, Outcome]:
    """Run the jobs, and gather their outcomes from disk, whatever became of the launcher."""
    if not left:
        return {}
    places = {index: store.job_folder(folder.resolve(), index) for index in left}
    for index, job in left.items():
        # So that a job which the launcher never starts does not pass for finished at an old L.
        with folders.locked(places[index]):
            JobStore(job, places[index]).workplace()
    # A launcher copies its task for every job, so the task holds only the folder of these files.
    parcels = folder.resolve() / ".launcher" / "jobs"
    for index, job in left.items():
        with files.replacing(parcels / f"{index}.pkl") as file:
            cloudpickle.dump((job, places[index]), file)
    arguments = [
        "--multirun",
        *launcher,
        f"+job={','.join(map(str, left))}",
        f"hydra.sweep.dir={for_hydra(str(parcels.parent))}",
        "hydra.output_subdir=null",
        "hydra/hydra_logging=none",
        "hydra/job_logging=none",
    ]
    reported, trouble = 0, ""

    def follow() -> None:
        nonlocal reported
        with suppress(InputError):
            done = sum(store.read_job(place).datasets for place in places.values())
            progress(done - reported)
            reported = done

    task = functools.partial(_job, parcels, len(left), replace(workers))
    try:
        run_hydra(arguments, task, follow)
        # After trouble or an interruption they stay, as jobs may still be in a queue.
        shutil.rmtree(parcels, ignore_errors=True)
    except RunError as error:
        trouble = f"the launcher reported {error}"
    return {index: _outcome(store.job_folder(folder, index), trouble) for index in left}


def _outcome(folder: Path, trouble: str) -> Outcome:
    is_staged = (folder / store.STAGING).exists()
    if isinstance(found := store.load_job(folder / store.STAGING if is_staged else folder), Run):
        return found
    return found._replace(cause="; ".join(filter(None, [found.cause.rstrip("."), trouble])))


def _job(parcels: Path, jobs: int, workers: Workers, config: Any) -> None:
    """One job, in the launcher's process. Its outcome goes to its folder."""
    from hydra.core.hydra_config import HydraConfig

    job, place = cloudpickle.loads((parcels / f"{config.job}.pkl").read_bytes())
    if workers.n_jobs < 0:
        workers = replace(workers, n_jobs=_core_share(HydraConfig.get().launcher, jobs))
    with workers:
        attempt(job, workers, place, lambda _: None)


def _core_share(launcher: Any, jobs: int) -> int:
    """The cores that one job may take without crowding the others."""
    if granted := launcher.get("cpus_per_task") or os.environ.get("SLURM_CPUS_PER_TASK"):
        return int(granted)
    if "n_jobs" in launcher:
        cores = joblib.cpu_count()
        wanted = launcher.n_jobs if launcher.n_jobs > 0 else max(cores + 1 + launcher.n_jobs, 1)
        return max(cores // min(wanted, jobs), 1)
    return 1
