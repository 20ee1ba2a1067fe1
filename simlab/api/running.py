"""Running a plan, with its figures."""

from pathlib import Path

from simlab.study.config.job import Plan
from simlab.study.jobs.run_plan import run_plan
from simlab.study.storage.run import Run, RunSet


def run_and_draw(plan: Plan, folder: Path | None) -> tuple[Run | RunSet, list[str]]:
    """Run the plan's jobs. Return the results, and any warnings that these do not hold."""
    return run_plan(plan, folder, _draw)


def _draw(result: Run | RunSet, folder: Path) -> list[str]:
    # matplotlib is slow to import, and many runs draw nothing.
    from simlab.show.figures.saving import save_figures

    return save_figures(result, folder).notes
