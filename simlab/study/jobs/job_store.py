"""A job's folder: whether it is this job's, what of its work can be built on, and saving more."""

import itertools
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simlab.core.errors import InputError
from simlab.core.keys import differing, show, to_yaml
from simlab.core.notes import FAILED, Note, coded
from simlab.core.words import listed
from simlab.engines.accumulator import Accumulator
from simlab.engines.experiment import fingerprints_match
from simlab.study.config.job import Job, extent_of, portable
from simlab.study.config.provenance import base_versions
from simlab.study.jobs.verification import changes_by_running
from simlab.study.storage import checkpoint, files, folders, outputs, store
from simlab.study.storage.formats import FORMAT
from simlab.study.storage.records import JobRecord
from simlab.study.storage.run import Run

# Inside the staging folder: a copy of the run that will be replaced.
_OLD = ".old"


class OtherConfiguration(InputError):
    """The `folder` holds a job in which the `key` has another `value`."""

    def __init__(self, folder: Path, key: str, value: Any) -> None:
        self.setting = f"{key}={show(value)}"
        held = f"another configuration, with {self.setting}"
        super().__init__(f"out: {folder} holds {held}. Choose another folder.")


def new_record() -> dict[str, Any]:
    """Return the fields that run.json and sweep.json start with."""
    started = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    return {"format": FORMAT, "status": "running", "versions": base_versions(), "started": started}


def job_record(job: Job) -> JobRecord:
    """Return the record of a job that has not begun."""
    fields = new_record()
    fields |= {"versions": job.provenance.versions, "code": job.provenance.code}
    if job.provenance.files:
        fields["files"] = job.provenance.files
    if job.table:
        fields["table"] = job.table
    if job.device_learner:
        fields |= job.device_learner.device_record()
    return JobRecord(**fields, config=to_yaml(job.config), datasets=0, seconds=0, warnings=[])


@dataclass(frozen=True)
class JobStore:
    """The work of one `job` in one `folder`. Whoever writes must hold the folder's lock.

    A finished run is never written over. More work is done in a staging folder inside it, whose
    files take the run's place once they are complete. `run`, sweeps, `resume` and `make` all do:

        job = JobStore(job, folder).examined()  # refuse another job, and find what has changed
        store = JobStore(job, folder)
        store.finished()                        # the stored run, if nothing is missing
        work = store.workplace()                # else this store, or that of the staging folder
        work.resumed()                          # the accumulator to go on from
        store.settle()                          # once the work is complete
    """

    job: Job
    folder: Path

    @property
    def _staged(self) -> "JobStore":
        return JobStore(replace(self.job, changes=()), self.folder / store.STAGING)

    def _record(self) -> JobRecord | None:
        home = store.current(self.folder)
        return store.read_job(home) if (home / store.CONFIG).exists() else None

    def examined(self) -> Job:
        """Refuse a folder that holds another job. Return the job with its `changes` since then."""
        job = self.job
        folder = self.folder
        record = self._record() if folders.holds(folder, store.RUN) else None
        if record is None:
            return replace(job, changes=())
        wanted = portable(job.config)
        # A key that is newer than the stored run had its default there.
        stored = {key: job.defaults.get(key) for key in wanted}
        stored |= portable(store.true_config(store.current(folder), record))
        # So has a key that the user's code has no more use for, such as level.
        wanted = {key: job.defaults.get(key) for key in stored} | wanted
        if keys := differing([stored, wanted]):
            raise OtherConfiguration(folder, keys[0], stored.get(keys[0]))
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
        return replace(job, changes=tuple(self._changes(record)))

    def _changes(self, record: JobRecord) -> list[str]:
        if record.format < FORMAT:
            return [f"an earlier simlab stored it in format {record.format}"]
        if found := self.job.provenance.changes_since(record.code, record.versions):
            return found
        if self.job.provenance.outside_code:
            return changes_by_running(self.job, store.current(self.folder), record)
        return []

    def finished(self, lazy: bool = False) -> Run | None:
        """Return the stored run, if it is whole and nothing is to be computed."""
        job = self.job
        try:
            run = store.load_run(self.folder, lazy)
        except InputError:
            return None
        if job.changes:
            return run if job.keep else None
        if extent_of(run.config) != extent_of(job.config) or self._is_retried():
            return None
        return replace(run, config=job.config)

    def _is_retried(self) -> bool:
        """Return whether `--retry` starts the job again. Moments cannot replace single datasets."""
        return self.job.retry and checkpoint.has_failures(store.current(self.folder), FAILED)

    def workplace(self) -> "JobStore":
        """Return the store in which the job is computed, with only the work that is still valid."""
        self.settle()
        record = self._record()
        starts_again = bool(self.job.changes) or self._is_retried()
        if record and (record.status == "complete" or record.format < FORMAT):
            if not self._can_go_on_in_staging(starts_again):
                self._stage(record, starts_again)
            return self._staged._registered(self._staged._record())
        if starts_again:
            checkpoint.discard(self.folder)
            (self.folder / checkpoint.SAMPLES).unlink(missing_ok=True)
        return self._registered(None if starts_again else record)

    def _can_go_on_in_staging(self, starts_again: bool) -> bool:
        staged = self._staged
        is_of_this_kind = staged.folder.exists() and (staged.folder / _OLD).exists() == starts_again
        with suppress(InputError):
            return is_of_this_kind and not staged.examined().changes
        return False

    def _stage(self, record: JobRecord, starts_again: bool) -> None:
        """Make the staging folder, with the checkpoint or else with a copy of the whole run."""
        staging = self._staged.folder
        files.remove_folder(staging)
        with files.new_folder(staging) as new:
            if starts_again:
                store.copy_run(self.folder, new / _OLD)
            else:
                store.copy_run(self.folder, new, [checkpoint.SAMPLES, checkpoint.FILE])
            JobStore(self.job, new)._registered(None if starts_again else record)

    def _registered(self, record: JobRecord | None) -> "JobStore":
        """Make the folder this job's, so that it can be resumed."""
        running = {"status": "running", "config": to_yaml(self.job.config)}
        store.write_record((record or job_record(self.job)).model_copy(update=running), self.folder)
        files.write_text(self.folder / store.CONFIG, running["config"])
        return self

    def update_config(self) -> None:
        """Store the config of a finished job, which may have a new name or new paths."""
        text = to_yaml(self.job.config)
        if store.read_job(self.folder).config != text:
            store.replace_config(self.folder, text)

    def back_up_config(self) -> list[str]:
        """Keep a config.yaml that was edited by hand under another name, and return a note."""
        path = self.folder / store.CONFIG
        record = self._record()
        if record is None or not record.config or store.current(self.folder) != self.folder:
            return []
        if path.read_text("utf-8", "replace") in (record.config, to_yaml(self.job.config)):
            return []
        return [outputs.write_with_backup(path, record.config.encode())]

    def resumed(self) -> tuple[Accumulator, list[Note]]:
        """Return the accumulator to go on from, and a note if stored work has to be repeated."""
        stored = checkpoint.load(self.folder)
        experiment = self.job.engine.experiment
        run = stored.accumulator
        notes = []
        # If every fit failed, the cause may have been mended since.
        if run.count and run.measures["loss"].count.any():
            if fingerprints_match(experiment.fingerprint(), stored.fingerprint):
                experiment.adopt(stored.coordinates)
                return run, []
            text = (
                f"The {self.job.datasets(run.count):,} stored datasets were computed again, as "
                "their checkpoint came from another processor."
            )
            notes.append(Note("computed-again", text))
        checkpoint.discard(self.folder)
        return Accumulator(), notes

    def save_checkpoint(self, run: Accumulator) -> None:
        """Save the work so far."""
        experiment = self.job.engine.experiment
        saved = checkpoint.Checkpoint(run, experiment.fingerprint(), experiment.coordinates)
        checkpoint.save(saved, self.folder)

    def install(self, written: Mapping[str, bytes]) -> None:
        """Take the files of a job that was computed elsewhere, into a folder that has no run."""
        self._registered(None)
        for name in sorted(written, key=lambda name: (name == store.RUN, name == checkpoint.FILE)):
            files.write_bytes(self.folder / name, written[name])
        # The record names the folder on the other machine.
        store.replace_config(self.folder, to_yaml(self.job.config))

    def settle(self) -> None:
        """Put a complete run from the staging folder in place. Any run it replaces is kept.

        Until the staging folder is gone, readers take the run from there. So a stop at any
        moment leaves a whole run.
        """
        if (staging := store.current(self.folder)) == self.folder:
            return
        if (staging / _OLD).exists():
            places = (self.folder / "replaced" / str(number) for number in itertools.count(1))
            files.move_folder(staging / _OLD, next(place for place in places if not place.exists()))
        store.copy_run(staging, self.folder)
        files.remove_folder(staging)


def change_notes(jobs: Mapping[Path, Job]) -> list[str]:
    """Say which of the examined jobs in these folders are out of date, and what becomes of them."""
    names: dict[tuple[tuple[str, ...], bool], list[str]] = {}
    for folder, job in jobs.items():
        if job.changes:
            is_kept = job.keep and store.read_job(store.current(folder)).status == "complete"
            names.setdefault((job.changes, is_kept), []).append(job.name)
    notes = []
    for (changes, is_kept), each in names.items():
        which = listed(each, 3)
        outcome = "It was computed again. Any earlier result is kept in the job's replaced/ folder."
        if is_kept:
            outcome = "It is left as it was. To compute it again, leave out --keep."
        text = f"The stored work of {which} is out of date: {'; '.join(changes)}. {outcome}"
        notes.append(coded("out-of-date", text))
    return notes
