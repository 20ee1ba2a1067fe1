"""A plan carried out: the folder claimed, the jobs run, the figures drawn."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tqdm import tqdm

from simlab.config.plan import Plan
from simlab.errors import InputError
from simlab.experiment import Experiment, SweepPlan
from simlab.launch import launch
from simlab.results import store
from simlab.results.result import Result, Sweep
from simlab.runner import folders, sweep
from simlab.runner.run import Progress, execute


def carry_out(
    plan: Plan, folder: Path | None, extending: bool = False
) -> tuple[Result | Sweep, list[str]]:
    """The results, and any notes that they do not hold themselves.

    With `extending`, the folder may hold the same plan with another L.
    """
    work = plan.work
    if folder is None and plan.launcher:
        raise InputError("out: a launcher's jobs need a folder that they all see. Give out=.")
    with ExitStack() as stack:
        if folder is not None:
            record = store.SWEEP if isinstance(work, SweepPlan) else store.RUN
            # Once before the lock, so that a stranger's folder does not even get a lock file.
            folders.check_free(folder, record, work.config, extending)
            stack.enter_context(folders.locked(folder))
            folders.check_free(folder, record, work.config, extending)
        result: Result | Sweep
        if isinstance(work, SweepPlan):
            result, notes = _sweep(plan, work, folder), list(plan.notes)
        else:
            with _progress_bar(work.name, [work]) as progress:
                result, notes = execute(work, plan.resources, folder, progress), []
        if folder is not None and plan.figures:
            from simlab.views.figures.saving import save_figures

            notes += save_figures(result, folder / "figures").notes
    return result, notes


def _sweep(plan: Plan, work: SweepPlan, folder: Path | None) -> Sweep:
    if folder is not None:
        sweep.register_sweep(work, folder)
    with _progress_bar(work.name, [job.experiment for job in work.jobs]) as progress:
        if folder is not None and plan.launcher:
            result = launch(plan, work, folder, progress)
        else:
            result = sweep.execute_sweep(work, plan.resources, folder, progress)
    if folder is not None:
        sweep.save_sweep(result, folder)
    return result


@contextmanager
def _progress_bar(name: str, experiments: list[Experiment]) -> Iterator[Progress]:
    """Appears only once the work has taken a while, and seldom redraws in a log file."""
    total = sum(experiment.datasets for experiment in experiments)
    interval = 0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 5
    look = {"unit": " datasets", "unit_scale": total > 9999, "smoothing": 0.05, "leave": False}
    with tqdm(total=total, desc=name, delay=1.5, mininterval=interval, **look) as bar:  # type: ignore[call-overload]
        yield bar.update
