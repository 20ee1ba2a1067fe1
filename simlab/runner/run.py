"""One experiment from start to finish, or from its checkpoint."""

import functools
import platform
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

import simlab
from simlab.analysis.decomposition import relative_error
from simlab.engines.tally import Tally
from simlab.errors import InputError, RunError, SimlabError, describe
from simlab.experiment import Experiment, Resources
from simlab.results import files, store
from simlab.results.result import Result
from simlab.runner import checkpoint
from simlab.runner.cluster import cluster_tallies
from simlab.runner.conclude import conclude
from simlab.runner.workers import local_tallies
from simlab.settings import to_yaml

CHECKPOINT_SECONDS = 2.0
# With fewer, a standard error can be small by chance and stop the run too soon.
_FEWEST_FOR_RTOL = 100

Progress = Callable[[int], Any]


def new_record(**fields: Any) -> dict[str, Any]:
    """What run.json and sweep.json start with."""
    started = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    record = {"format": store.FORMAT, "status": "running"} | fields
    return record | {"versions": _versions(), "started": started}


def register(experiment: Experiment, folder: Path) -> dict[str, Any]:
    """Make the folder this experiment's, so that it can be resumed, and return its record."""
    record = folder / store.RUN
    info = store.read_record(record) if record.exists() else _fresh_info(experiment)
    if info.get("table", {}).get("sha256") != _fresh_info(experiment).get("table", {}).get(
        "sha256"
    ):
        raise InputError(
            f"data.path: the table has changed since {folder} was started. Restore it, or run into "
            "a new folder."
        )
    stored = store.read_config(folder) if (folder / store.CONFIG).exists() else {}
    if not stored or any(stored.get(key) != experiment.config.get(key) for key in ("L", "rtol")):
        if info["datasets"] > experiment.datasets:
            raise InputError(
                f"L: {folder} has {info['datasets']:,} datasets already. Give a larger L, or run "
                "into a new folder."
            )
        info["status"] = "running"
        files.write_json(record, info)
    if stored != experiment.config:
        files.write_text(folder / store.CONFIG, to_yaml(experiment.config))
    return info


def execute(
    experiment: Experiment, resources: Resources, folder: Path | None, progress: Progress
) -> Result:
    """Compute what is missing. The caller holds the folder's lock."""
    # The last bits of a result vary with the number of BLAS threads.
    with ThreadpoolController().limit(limits=1):
        if folder is None:
            return _Run(experiment, None, _fresh_info(experiment), Tally()).finish(
                resources, progress
            )
        tally = checkpoint.load(folder)
        if tally.count and experiment.runs_users_code:
            _check_same_code(experiment, tally, folder)
        info = register(experiment, folder)
        if info["status"] == "complete":
            # Damaged results are made again from the checkpoint.
            with suppress(InputError):
                result = store.load_run(folder)
                progress(experiment.datasets)
                return result
        return _Run(experiment, folder, info, tally).finish(resources, progress)


class _Run:
    """The one writer: it merges tallies in order, and saves them as it goes."""

    def __init__(
        self, experiment: Experiment, folder: Path | None, info: dict[str, Any], tally: Tally
    ) -> None:
        self._experiment, self._folder, self._tally = experiment, folder, tally
        self._info = {key: info[key] for key in _fresh_info(experiment) if key in info} | {
            "status": "running"
        }
        self._zero = time.monotonic() - info.get("seconds", 0)
        self._next_save = time.monotonic() + CHECKPOINT_SECONDS
        self._saved_count, self._merging = tally.count, False

    def finish(self, resources: Resources, progress: Progress) -> Result:
        try:
            self._simulate(resources, progress)
            self._save()
            result = conclude(self._experiment, self._tally, self._record())
            result.info["seconds"] = self._record()["seconds"]
            return store.save_run(result, self._folder) if self._folder else result
        except KeyboardInterrupt:
            self._save()
            raise
        except Exception as error:
            self._info |= {"status": "failed", "error": describe(error)}
            with suppress(RunError):
                self._save()
            if isinstance(error, SimlabError):
                raise
            raise RunError(f"the run failed: {describe(error)}") from error

    def _simulate(self, resources: Resources, progress: Progress) -> None:
        tally, total = self._tally, len(self._experiment.draws)
        each = self._experiment.engine.datasets_per_draw
        progress(each * tally.count)
        if tally.count < total and not self._precise_enough():
            with closing(self._tallies(resources)) as tallies:
                for chunk in tallies:
                    self._merging = True
                    tally.absorb(chunk)
                    self._merging = False
                    progress(each * chunk.count)
                    if self._precise_enough():
                        break
                    if time.monotonic() > self._next_save:
                        self._save()
        progress(each * (total - tally.count))

    def _tallies(self, resources: Resources) -> Generator[Tally, None, None]:
        engine, datasets = self._experiment.engine, self._experiment.draws
        engine.prepare()
        chunks = engine.workload.chunks(self._tally.count, len(datasets))
        if resources.cluster:
            return cluster_tallies(engine, datasets, chunks, resources.cluster)
        return local_tallies(engine, datasets, chunks, resources.n_jobs)

    def _precise_enough(self) -> bool:
        rtol = self._experiment.rtol
        if rtol is None or self._tally.count < _FEWEST_FOR_RTOL:
            return False
        return relative_error(self._tally) < rtol

    def _record(self) -> dict[str, Any]:
        seconds = round(time.monotonic() - self._zero, 3)
        datasets = self._saved_count * self._experiment.engine.datasets_per_draw
        return self._info | {"datasets": datasets, "seconds": seconds}

    def _save(self) -> None:
        if self._folder is None:
            return
        start = time.monotonic()
        try:
            # Half a merge is no state to go on from; the last checkpoint stands then.
            if self._tally.count > self._saved_count and not self._merging:
                checkpoint.save(self._tally, self._folder)
                self._saved_count = self._tally.count
        finally:
            files.write_json(self._folder / store.RUN, self._record())
        now = time.monotonic()
        self._next_save = now + max(CHECKPOINT_SECONDS, 5 * (now - start))


def _check_same_code(experiment: Experiment, tally: Tally, folder: Path) -> None:
    """A config names the user's code and does not hold it, so compare what it computes."""
    before = tally.first["losses"][:1]
    now = experiment.engine.tally(experiment.draws[:1], 0).first["losses"]
    both = np.isfinite(before) & np.isfinite(now) if before.shape == now.shape else None
    if both is None or not np.allclose(now[both], before[both], rtol=1e-6, atol=1e-20):
        raise InputError(
            f"out: the first dataset no longer gives the loss stored in {folder}, so the table, "
            "function, basis or estimator has changed, or has randomness of its own. "
            "Choose another folder."
        )


def _fresh_info(experiment: Experiment) -> dict[str, Any]:
    return new_record(datasets=0, warnings=[], seconds=0, **experiment.engine.record())


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"simlab": simlab.__version__, "python": platform.python_version()}
    return versions | {name: metadata.version(name) for name in ("numpy", "scipy", "scikit-learn")}
