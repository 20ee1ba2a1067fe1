"""What a folder says about its run, and whether an experiment may go on from it."""

import functools
import platform
import time
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import simlab
from simlab.arrays import Array
from simlab.errors import InputError
from simlab.experiment import Experiment
from simlab.results import files, store
from simlab.results.result import Result
from simlab.settings import to_yaml


def new_record(**fields: Any) -> dict[str, Any]:
    """What run.json and sweep.json start with."""
    started = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    record = {"format": store.FORMAT, "status": "running"} | fields
    return record | {"versions": _versions(), "started": started}


def fresh(experiment: Experiment) -> dict[str, Any]:
    """The record of a run that has not begun."""
    return new_record(datasets=0, warnings=[], seconds=0, **experiment.engine.record())


def checked(experiment: Experiment, folder: Path) -> dict[str, Any]:
    """The folder's record or a fresh one, unless the experiment cannot go on from it."""
    ours = fresh(experiment)
    info = store.read_record(folder / store.RUN) if (folder / store.RUN).exists() else ours
    if info.get("table", {}).get("sha256") != ours.get("table", {}).get("sha256"):
        raise InputError(
            f"data.path: the table has changed since {folder} was started. Restore it, or run into "
            "a new folder."
        )
    if info["datasets"] > experiment.datasets:
        raise InputError(
            f"L: {folder} has {info['datasets']:,} datasets already. Give at least that L, or run "
            "into a new folder."
        )
    return info


def register(experiment: Experiment, folder: Path) -> dict[str, Any]:
    """Make the folder this experiment's, so that it can be resumed, and return its record."""
    info = checked(experiment, folder)
    stored = store.read_config(folder) if (folder / store.CONFIG).exists() else {}
    if not stored or not _same_goal(stored, experiment):
        info["status"] = "running"
        files.write_json(folder / store.RUN, info)
    if stored != experiment.config:
        files.write_text(folder / store.CONFIG, to_yaml(experiment.config))
    return info


def finished(experiment: Experiment, folder: Path) -> Result | None:
    """The stored result, if it is whole and nothing is to be added to it."""
    try:
        result = store.load_run(folder)
    except InputError:
        return None
    return result if _same_goal(result.config, experiment) else None


def check_same_code(experiment: Experiment, losses: Array, folder: Path) -> None:
    """A config names the user's code and does not hold it, so compare what it computes."""
    for first in np.flatnonzero(np.isfinite(losses).any(axis=1))[:1]:
        (now,) = experiment.engine.tally(experiment.draws[first : first + 1], 0).first["losses"]
        known = np.isfinite(losses[first])
        if now.shape != known.shape or not np.allclose(
            now[known], losses[first, known], rtol=1e-6, atol=1e-20
        ):
            raise InputError(
                f"out: a dataset no longer gives the loss stored in {folder}, so the table, "
                "function, basis or estimator has changed, or has randomness of its own. "
                "Choose another folder."
            )


def _same_goal(stored: dict[str, Any], experiment: Experiment) -> bool:
    return all(stored.get(key) == experiment.config.get(key) for key in ("L", "rtol"))


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"simlab": simlab.__version__, "python": platform.python_version()}
    return versions | {name: metadata.version(name) for name in ("numpy", "scipy", "scikit-learn")}
