"""The jobs of a sweep. One that fails leaves the others to finish."""

from pathlib import Path

from simlab.errors import SimlabError
from simlab.experiment import Experiment, Resources, SweepPlan
from simlab.results import files, store
from simlab.results.result import Result, Sweep
from simlab.runner import folders, records
from simlab.runner.run import Progress, execute
from simlab.settings import to_yaml


def register_sweep(plan: SweepPlan, folder: Path) -> None:
    """Write every job's config before the first starts, so that any can be resumed."""
    jobs = [{"name": job.experiment.name, "point": job.point} for job in plan.jobs]
    if not (folder / store.SWEEP).exists():
        files.write_json(folder / store.SWEEP, records.new_record(jobs=jobs))
    if not (folder / store.CONFIG).exists():
        files.write_text(folder / store.CONFIG, to_yaml(plan.config))
    # All are checked before any is changed, so that a refusal leaves finished jobs finished.
    for step in (records.checked, records.register):
        for index, job in enumerate(plan.jobs):
            place = store.job_folder(folder, index)
            with folders.locked(place):
                folders.check_free(place, store.RUN, job.experiment.config, extending=True)
                step(job.experiment, place)
    # An extension changes it, and only once every job has accepted the new L.
    files.write_text(folder / store.CONFIG, to_yaml(plan.config))
    set_status(folder, "running")


def execute_job(
    experiment: Experiment, resources: Resources, folder: Path | None, progress: Progress
) -> Result | str:
    """The job's result, or the cause of its failure."""
    try:
        if folder is None:
            return execute(experiment, resources, None, progress)
        with folders.locked(folder):
            return execute(experiment, resources, folder, progress)
    except SimlabError as error:
        return f"failed ({str(error).rstrip('.')})"


def execute_sweep(
    plan: SweepPlan, resources: Resources, folder: Path | None, progress: Progress
) -> Sweep:
    """Run the jobs one after another, each on every core."""
    runs, points, failures = [], [], {}
    for index, job in enumerate(plan.jobs):
        place = store.job_folder(folder, index) if folder else None
        outcome = execute_job(job.experiment, resources, place, progress)
        job.experiment.engine.release()
        if isinstance(outcome, str):
            failures[job.experiment.name] = outcome
        else:
            runs.append(outcome)
            points.append(job.point)
    return Sweep(plan.name, runs, failures, points, folder, plan.config.get("question"))


def save_sweep(sweep: Sweep, folder: Path) -> None:
    """Write the joined table, and close the record."""
    files.write_csv(folder / "sweep.csv", sweep.decomposition)
    set_status(folder, "failed" if sweep.failures else "complete")


def set_status(folder: Path, status: str) -> None:
    """Update sweep.json."""
    record = folder / store.SWEEP
    files.write_json(record, store.read_record(record) | {"status": status})
