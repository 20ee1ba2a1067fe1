"""`simlab run`."""

import shlex
import sys
from pathlib import Path

from simlab import session
from simlab.cli.output import warn
from simlab.config.launcher import run_hydra
from simlab.config.plan import Plan, make_plan
from simlab.config.words import Request, read_request
from simlab.errors import InputError, RunError, suggest
from simlab.experiment import SweepPlan
from simlab.results import store
from simlab.results.result import Sweep
from simlab.runner.folders import new_folder
from simlab.settings import GROUPS, to_yaml
from simlab.views.summary import doubts, summary


def main(words: list[str]) -> int:
    """Run a study, or show what the flags ask for."""
    request = read_request(words)
    flag = request.shown_instead
    if flag in ("--help", "--hydra-help", "--info"):
        given = request.layer.settings
        choices = [
            f"{group}={given[group]}"
            for group in GROUPS
            if str(given.get(group)).isidentifier() and group in given
        ]
        _ask_hydra([*choices, flag, *filter(None, [request.flags.info])])
        return 0
    plan = make_plan(request)
    if flag is None:
        return finish(plan, plan.out or new_folder(plan.work.name))
    if flag == "--cfg":
        _show_config(request, plan)
    else:
        _list_jobs(plan)
    warn(plan.notes)
    return 0


def finish(plan: Plan, folder: Path, extending: bool = False) -> int:
    """Carry out the plan in the folder, and report on it."""
    resume = f"simlab resume {shlex.quote(str(folder))}"
    try:
        result, notes = session.carry_out(plan, folder, extending)
    except (KeyboardInterrupt, RunError):
        if any(folder.glob("checkpoint.npz")) or (folder / store.SWEEP).exists():
            print(f"simlab: finished work is saved. To go on: {resume}", file=sys.stderr)
        raise
    print(summary(result))
    warn([*doubts(result), *notes])
    if isinstance(result, Sweep) and result.failures:
        print(f"simlab: to try the failed jobs again: {resume}", file=sys.stderr)
        return 1
    return 0


def _list_jobs(plan: Plan) -> None:
    work = plan.work
    experiments = [job.experiment for job in work.jobs] if isinstance(work, SweepPlan) else [work]
    for index, experiment in enumerate(experiments):
        print(f"{index:4}  {experiment.name}")
    datasets = sum(experiment.datasets for experiment in experiments)
    jobs = "1 job" if len(experiments) == 1 else f"{len(experiments)} jobs"
    print(f"{jobs}, {datasets:,} datasets in all. Every setting is valid; nothing was run.")


def _show_config(request: Request, plan: Plan) -> None:
    flags = request.flags
    if flags.cfg != "job":
        shown = [
            *(["--package", flags.package] if flags.package else []),
            *["--resolve"] * flags.resolve,
        ]
        _ask_hydra([*plan.launcher, "--cfg", "hydra", *shown])
    if flags.cfg != "hydra":
        config = plan.work.config | {
            "out": plan.out and str(plan.out),
            "cluster": plan.resources.cluster,
        }
        if flags.package and flags.package not in config:
            raise InputError(
                f"--package: there is no {flags.package}. {suggest(flags.package, config)}"
            )
        print(to_yaml({flags.package: config[flags.package]} if flags.package else config), end="")


def _ask_hydra(arguments: list[str]) -> None:
    from hydra.errors import HydraException

    try:
        run_hydra(arguments, lambda _: None)
    except HydraException as error:
        raise InputError(str(error).splitlines()[0]) from None
    except SystemExit as stop:
        if stop.code:
            raise
