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
    overrides: list[str], jobs: dict[str, Job], folder: Path, workers: Workers, progress: Progress
) -> dict[str, Outcome]:
    """Run jobs through the launcher that Hydra's `overrides` set up, each in `folder` / its key.

    Their outcomes are gathered from disk, whatever became of the launcher.
    """
    # A launcher copies its task for every job, so the task holds only the folder of these.
    pickles = folder.resolve() / ".launcher" / "jobs"
    for name, job in jobs.items():
        place = folder.resolve() / name
        # So that a job which the launcher never starts does not pass for finished at an old L.
        with folders.locked(place):
            JobStore(job, place).workplace()
        files.write_bytes(pickles / f"{name}.pkl", cloudpickle.dumps((job, place)))
    arguments = [
        "--multirun",
        *overrides,
        f"+job={','.join(jobs)}",
        f"hydra.sweep.dir={for_hydra(str(pickles.parent))}",
        "hydra.output_subdir=null",
        "hydra/hydra_logging=none",
        "hydra/job_logging=none",
    ]
    reported = 0

    def report_progress() -> None:
        nonlocal reported
        with suppress(InputError):
            done = sum(store.read_job(folder / name).datasets for name in jobs)
            progress(done - reported)
            reported = done

    task = functools.partial(_job, pickles, len(jobs), replace(workers))
    trouble = ""
    try:
        run_hydra(arguments, task, report_progress)
        # After trouble or an interruption they stay, as jobs may still be in a queue.
        shutil.rmtree(pickles, ignore_errors=True)
    except RunError as error:
        trouble = f"the launcher reported {error}"
    return {name: _outcome(folder / name, trouble) for name in jobs}


def _outcome(folder: Path, trouble: str) -> Outcome:
    staging = folder / store.STAGING
    found = store.load_job(staging if staging.exists() else folder)
    if isinstance(found, Run):
        return found
    return found._replace(cause="; ".join(filter(None, [found.cause.rstrip("."), trouble])))


def _job(pickles: Path, jobs: int, workers: Workers, config: Any) -> None:
    """One job, in the launcher's process. Its outcome goes to its folder."""
    from hydra.core.hydra_config import HydraConfig

    job, place = cloudpickle.loads((pickles / f"{config.job}.pkl").read_bytes())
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
