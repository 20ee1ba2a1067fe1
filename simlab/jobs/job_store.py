"""A job's folder: whether it is this job's, what of its work can be built on, and saving more."""

import functools
import hashlib
import json
import platform
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import simlab
from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.common.keys import differing, show, to_yaml
from simlab.common.notes import FAILED
from simlab.config.job import Job, code_files, extent_of, portable
from simlab.config.sweeps import key_of
from simlab.learners.base import RunsOnDevice
from simlab.learners.tuned import untuned
from simlab.metrics.accumulator import Accumulator
from simlab.metrics.experiment import fingerprints_match
from simlab.results.records import JobRecord
from simlab.results.run import Run
from simlab.storage import checkpoint, files, folders, store
from simlab.storage.formats import FORMAT


def new_record() -> dict[str, Any]:
    """Return the fields that run.json and sweep.json start with."""
    started = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    return {"format": FORMAT, "status": "running", "versions": _versions(), "started": started}


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"simlab": simlab.__version__, "python": platform.python_version()}
    return versions | {name: metadata.version(name) for name in ("numpy", "scipy", "scikit-learn")}


def job_record(job: Job) -> JobRecord:
    """Return the record of a job that has not begun."""
    learner, fields = untuned(job.engine.experiment.learner), new_record()
    fields |= {"table": job.table} if job.table else {}
    fields |= learner.device_record() if isinstance(learner, RunsOnDevice) else {}
    return JobRecord(**fields, datasets=0, seconds=0, warnings=[])


def job_key(job: Job) -> str:
    """Return a hash of a job's table, its code's files, and the settings that are no defaults."""
    code = [file.read_bytes() for file in map(Path, code_files(job.config)) if file.is_file()]
    settings = {k: v for k, v in portable(job.config).items() if v != job.defaults.get(k, ...)}
    identity = repr([key_of(settings), job.table and job.table.sha256, code])
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def other_configuration(folder: Path, key: str, value: Any) -> InputError:
    """Return the error for a folder that holds a job with another value of this key."""
    held = f"another configuration, with {key}={show(value)}"
    return InputError(f"out: {folder} holds {held}. Choose another folder.")


@dataclass(frozen=True)
class JobStore:
    """The work of one `job` in one `folder`. Whoever writes must hold the folder's lock.

    `run`, sweeps, `resume` and `make` all use it in the same way:

        store.check()                     # refuse a folder that holds another job
        store.finished()                  # the stored run, if nothing is missing
        run, notes = store.resumed()      # else the accumulator to go on from
        store.save_progress(record, run)  # as the work goes on
    """

    job: Job
    folder: Path

    def _record(self) -> JobRecord | None:
        return store.read_job(self.folder) if (self.folder / store.CONFIG).exists() else None

    @property
    def earlier_format(self) -> int | None:
        """The folder's format, if an earlier release wrote it. Such work is not built on."""
        record = self._record()
        return record.format if record and record.format < FORMAT else None

    def check(self) -> None:
        """Refuse a folder that holds another job, or more datasets than this one."""
        job, folder = self.job, self.folder
        if not folders.holds(folder, store.RUN):
            return
        wanted = portable(job.config)
        # A key that is newer than the stored run had its default there.
        stored = {key: job.defaults.get(key) for key in wanted}
        stored |= portable(store.read_config(folder))
        if keys := differing([stored, wanted]):
            raise other_configuration(folder, keys[0], stored.get(keys[0]))
        record = store.read_job(folder)
        if (record.table and record.table.sha256) != (job.table and job.table.sha256):
            raise InputError(
                f"data.path: the table has changed since {folder} was started. Restore it, or run "
                "into a new folder."
            )
        if record.datasets > job.datasets():
            raise InputError(
                f"L: {folder} has {record.datasets:,} datasets already. Give at least that L, or "
                "run into a new folder."
            )

    def register(self) -> JobRecord:
        """Make the folder this job's, so that it can be resumed. Return its record."""
        known, config = self._record(), self.job.config
        stored = store.read_config(self.folder) if known else {}
        record = known or job_record(self.job)
        if not known or extent_of(stored) != extent_of(config):
            record = record.model_copy(update={"status": "running"})
            store.write_record(record, self.folder)
        if stored != config:
            files.write_text(self.folder / store.CONFIG, to_yaml(config))
        return record

    def finished(self, lazy: bool = False) -> Run | None:
        """Return the stored run, if it is whole and nothing is to be added to it."""
        try:
            run = store.load_run(self.folder, lazy)
        except InputError:
            return None
        if run.record.format < FORMAT or extent_of(run.config) != extent_of(self.job.config):
            return None
        self._check_code(run.arrays)
        if run.config != self.job.config:
            self.register()
        return replace(run, config=self.job.config)

    def resumed(self) -> tuple[Accumulator, list[str]]:
        """Return the accumulator to go on from, and a note if stored work has to be repeated."""
        stored, experiment = checkpoint.load(self.folder), self.job.engine.experiment
        run, notes = stored.accumulator, []
        # If every fit failed, the cause may have been mended since.
        if run.count and run.measures["loss"].count.any():
            self._check_code(run.first)
            if fingerprints_match(experiment.fingerprint(), stored.fingerprint):
                experiment.adopt(stored.coordinates)
                return run, []
            notes.append(
                f"The {self.job.datasets(run.count):,} stored datasets were computed again, as "
                "their checkpoint came from another processor or another release of numpy or scipy."
            )
        checkpoint.discard(self.folder)
        return Accumulator(), notes

    def _check_code(self, first: Mapping[str, Array]) -> None:
        """A config names the user's code and does not hold it, so only its results can tell."""
        if not (self.job.runs_users_code and (finite := np.isfinite(first["losses"])).any()):
            return
        draw = finite.any(axis=1).argmax()
        new = self.job.engine.accumulate(self.job.draws[draw : draw + 1]).first["losses"][0]
        old, known = first["losses"][draw], finite[draw]
        if new.shape != old.shape or not np.allclose(new[known], old[known], 1e-6, 1e-20):
            raise InputError(
                f"out: a dataset no longer gives the loss stored in {self.folder}, so the table, "
                "function, basis or estimator has changed, or has randomness of its own. Choose "
                "another folder."
            )

    def save_checkpoint(self, run: Accumulator) -> None:
        """Save the work so far."""
        experiment = self.job.engine.experiment
        saved = checkpoint.Checkpoint(run, experiment.fingerprint(), experiment.coordinates)
        checkpoint.save(saved, self.folder)

    def reopen_if_failed(self) -> None:
        """Make the job start again if any datasets failed. Moments cannot replace just those."""
        if not self.earlier_format and FAILED in checkpoint.load(self.folder).accumulator.events:
            record = store.read_job(self.folder)
            restarted = record.model_copy(update={"status": "running", "datasets": 0})
            store.write_record(restarted, self.folder)
            checkpoint.discard(self.folder)

    def install(self, written: Mapping[str, bytes]) -> None:
        """Write the files of the job, which was computed elsewhere.

        A run of an earlier format is kept under replaced/.
        """
        if earlier := self.earlier_format:
            kept = self.folder / "replaced" / f"format{earlier}"
            for name, content in contents_of(self.folder).items():
                with files.replacing(kept / name) as file:
                    file.write(content)
        # As in any run, run.json comes first to claim the folder, and says "complete" last.
        checkpoint.discard(self.folder)
        claim = json.loads(written[store.RUN]) | {"status": "running", "datasets": 0}
        files.write_json(self.folder / store.RUN, claim)
        for name in sorted(written, key=lambda name: (name == store.RUN, name == checkpoint.FILE)):
            with files.replacing(self.folder / name) as file:
                file.write(written[name])
        shutil.rmtree(self.staging, ignore_errors=True)

    @property
    def staging(self) -> Path:
        """Where the job is computed again, while the stored run stays readable."""
        return self.folder / ".new"


def contents_of(folder: Path) -> dict[str, bytes]:
    """Return the files that make up the run in a folder."""
    paths = (folder / name for name in store.RUN_FILES)
    return {path.name: path.read_bytes() for path in paths if path.exists()}
