"""A sweep's jobs spread by a Hydra launcher."""

import functools
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import joblib

from simlab.config.launcher import run_hydra
from simlab.config.plan import Plan
from simlab.errors import InputError, describe
from simlab.experiment import Resources, SweepPlan
from simlab.results import store
from simlab.results.result import Sweep
from simlab.runner.run import Progress
from simlab.runner.sweep import execute_job


def launch(plan: Plan, work: SweepPlan, folder: Path, progress: Progress) -> Sweep:
    """Run the unfinished jobs, and gather results from disk, whatever became of the launcher."""
    places = [store.job_folder(folder.resolve(), index) for index in range(len(work.jobs))]
    jobs = {
        index: (cloudpickle.dumps(job.experiment), place)
        for index, (job, place) in enumerate(zip(work.jobs, places, strict=True))
        if store.read_record(place / store.RUN)["status"] != "complete"
    }
    arguments = [
        "--multirun",
        *plan.launcher,
        f"+job={','.join(map(str, jobs))}",
        f"hydra.sweep.dir={json.dumps(str(folder.resolve() / '.launcher'), ensure_ascii=False)}",
        "hydra.output_subdir=null",
        "hydra/hydra_logging=none",
        "hydra/job_logging=none",
    ]
    trouble = ""
    if jobs:
        with _following(places, progress):
            try:
                run_hydra(arguments, functools.partial(_job, jobs, plan.resources))
            except Exception as error:
                trouble = f"; the launcher reported {describe(error)}"
    result = store.load_sweep(folder)
    return replace(result, failures={name: why + trouble for name, why in result.failures.items()})


def _job(jobs: dict[int, tuple[bytes, Path]], resources: Resources, config: Any) -> None:
    """One job, in the launcher's process. Its outcome goes to its folder."""
    from hydra.core.hydra_config import HydraConfig

    experiment, place = jobs[config.job]
    if resources.n_jobs < 0:
        resources = replace(resources, n_jobs=_core_share(HydraConfig.get().launcher, len(jobs)))
    execute_job(cloudpickle.loads(experiment), resources, place, lambda _: None)


def _core_share(launcher: Any, jobs: int) -> int:
    """The cores that one job may take without crowding the others."""
    if granted := launcher.get("cpus_per_task") or os.environ.get("SLURM_CPUS_PER_TASK"):
        return int(granted)
    if "n_jobs" in launcher:
        cores = joblib.cpu_count()
        wanted = launcher.n_jobs if launcher.n_jobs > 0 else max(cores + 1 + launcher.n_jobs, 1)
        return max(cores // min(wanted, jobs), 1)
    return 1


@contextmanager
def _following(places: list[Path], progress: Progress) -> Iterator[None]:
    """Report the progress that other processes record in the jobs' folders."""
    finished = threading.Event()

    def follow() -> None:
        reported = 0
        while not finished.wait(2):
            with suppress(InputError):
                done = sum(store.read_record(place / store.RUN)["datasets"] for place in places)
                progress(done - reported)
                reported = done

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        finished.set()
        follower.join()
