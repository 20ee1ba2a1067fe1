"""A plan carried out: the folder claimed, the jobs run, the figures drawn."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from simlab.config.job import Plan
from simlab.core.errors import InputError
from simlab.results.run import Run, RunSet
from simlab.runner import records
from simlab.runner.execute import Progress, attempt, execute
from simlab.runner.launchers import launch
from simlab.runner.workers import Workers
from simlab.storage import files, folders, store


def carry_out(
    plan: Plan, folder: Path | None, extending: bool = False
) -> tuple[Run | RunSet, list[str]]:
    """The results, and any notes that they do not hold themselves.

    With `extending`, the folder may hold the same plan with another L.
    """
    if folder is None and plan.launcher:
        raise InputError("out: a launcher's jobs need a folder that they all see. Give out=.")
    workers = Workers(plan.n_jobs, plan.cluster)
    with ExitStack() as stack:
        if folder is not None:
            # Once before the lock, so that a stranger's folder does not even get a lock file.
            records.check_plan(plan, folder, extending)
            stack.enter_context(folders.locked(folder))
            records.check_plan(plan, folder, extending)
            if plan.retry and not plan.is_sweep:
                records.reopen_if_failed(folder)
        result: Run | RunSet
        with _progress_bar(plan) as bar:
            if plan.is_sweep:
                result, notes = _sweep(plan, workers, folder, bar.update), list(plan.notes)
            else:
                result, notes = execute(plan.jobs[0], workers, folder, bar.update), []
        if folder is not None and plan.figures:
            from simlab.views.figures.saving import save_figures

            notes += save_figures(result, folder / "figures").notes
    return result, notes


def _sweep(plan: Plan, workers: Workers, folder: Path | None, progress: Progress) -> RunSet:
    if folder is not None:
        records.register_sweep(plan, folder)
    if folder is not None and plan.launcher:
        sweep = launch(plan, workers, folder, progress)
    else:
        sweep = RunSet(plan.name, [], {}, folder, plan.config.get("question"))
        for index, job in enumerate(plan.jobs):
            outcome = attempt(job, workers, folder and store.job_folder(folder, index), progress)
            if isinstance(outcome, Run):
                sweep.runs.append(replace(outcome, point=job.point))
            else:
                sweep.failures[job.name] = outcome
    if folder is not None:
        files.write_csv(folder / "sweep.csv", sweep.decomposition)
        records.set_status(folder, "failed" if sweep.failures else "complete")
    return sweep


def _progress_bar(plan: Plan) -> tqdm:  # type: ignore[type-arg]
    """Appears only once the work has taken a while, and seldom redraws in a log file."""
    total = sum(job.datasets() for job in plan.jobs)
    interval = 0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 5
    look = {"unit": " datasets", "unit_scale": total > 9999, "smoothing": 0.05, "leave": False}
    return tqdm(total=total, desc=plan.name, delay=1.5, mininterval=interval, **look)  # type: ignore[call-overload]
