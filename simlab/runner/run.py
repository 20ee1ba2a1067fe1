"""One experiment from start to finish, or from its checkpoint."""

import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from simlab.analysis.decomposition import Precision
from simlab.engines.tally import Tally
from simlab.errors import RunError, SimlabError, describe
from simlab.experiment import Experiment, Resources
from simlab.results import files, store
from simlab.results.result import Result
from simlab.runner import checkpoint, records
from simlab.runner.cluster import cluster_tallies
from simlab.runner.conclude import conclude
from simlab.runner.workers import local_tallies

CHECKPOINT_SECONDS = 2.0
# With fewer, a standard error can be small by chance and stop the run too soon.
_FEWEST_FOR_RTOL = 100

Progress = Callable[[int], Any]


def execute(
    experiment: Experiment, resources: Resources, folder: Path | None, progress: Progress
) -> Result:
    """Compute what is missing. The caller holds the folder's lock."""
    # The last bits of a result vary with the number of BLAS threads.
    with ThreadpoolController().limit(limits=1):
        info, tally = records.fresh(experiment), Tally()
        if folder is not None:
            finished = records.finished(experiment, folder)
            tally = tally if finished else checkpoint.load(folder)
            losses = finished._arrays["losses"] if finished else tally.first.get("losses")
            if losses is not None and experiment.runs_users_code:
                records.check_same_code(experiment, losses, folder)
            info = records.register(experiment, folder)
            if finished:
                progress(experiment.datasets)
                return replace(finished, config=experiment.config)
            if tally.count and not tally.measures["loss"].count.any():
                # Every fit failed, and the cause may have been mended since.
                tally = Tally()
        return _Run(experiment, folder, info, tally).finish(resources, progress)


class _Run:
    """The one writer: it merges tallies in order, and saves them as it goes."""

    def __init__(
        self, experiment: Experiment, folder: Path | None, info: dict[str, Any], tally: Tally
    ) -> None:
        self._experiment, self._folder, self._tally = experiment, folder, tally
        self._info = {key: info[key] for key in records.fresh(experiment) if key in info} | {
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
        return Precision.of(self._experiment.engine, self._tally).error < rtol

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
