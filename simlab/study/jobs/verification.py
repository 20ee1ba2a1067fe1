"""Whether the user's code still gives the stored numbers, which no reading of it can show.

Code may depend on a data file, an environment variable or an installed package. So the files that
it opened are checked, and a spread of the stored datasets is computed again.
"""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simlab.core import interruptions
from simlab.core.arrays import Array
from simlab.core.errors import FAILURES, InputError
from simlab.core.notes import RAISED
from simlab.core.terms import RECORD
from simlab.core.threads import one_thread
from simlab.core.user_code import opened_files
from simlab.engines.base import release
from simlab.study.config.job import Job
from simlab.study.storage import checkpoint, files
from simlab.study.storage.records import JobRecord

# So many datasets show a change that touches 1 in 100 of them, with a chance of 1 − 0.99³⁰⁰ = 95%.
MOST_DRAWS = 300
# The check stops early at this share of the job's own time, or after so many seconds.
_SHARE_OF_TIME = 0.03
_LEAST_SECONDS = 0.5
# Draws are repeated in blocks of up to this size, as each call has a cost of its own.
_LARGEST_BLOCK = 30
_RELATIVE_TOLERANCE = 1e-6


class _Stored(NamedTuple):
    """The losses, estimates, metrics and fits of a job's `first` draws, and whether any raised."""

    first: Mapping[str, Array]
    has_raised: bool

    def differing_row(self, again: Mapping[str, Array], position: int) -> int | None:
        """Compare some draws that start at a position. Return the place of one that differs."""
        for name, new in again.items():
            # The user's code may give a number on some datasets only.
            old = np.full(new.shape, np.nan)
            rows = self.first.get(name, old[:0])[position : position + len(new)]
            if rows.shape[1:] != new.shape[1:]:
                return 0
            old[: len(rows)] = rows
            is_known = np.isfinite(old)
            rounding = 1e-20 + 1e-12 * np.abs(old[is_known]).max(initial=0)
            differs = is_known & ~np.isclose(new, old, _RELATIVE_TOLERANCE, rounding)
            # A fit that raised an error may work now, which is what --retry is for.
            if not self.has_raised:
                differs |= np.isfinite(new) & ~is_known
            if differs.any():
                return int(np.argwhere(differs)[0, 0])
        # Or the code no longer gives a number that it gave.
        draws = slice(position, position + len(again["losses"]))
        names = [name for name in self.first if name.startswith(RECORD) and name not in again]
        return 0 if any(np.isfinite(self.first[name][draws]).any() for name in names) else None


def changes_by_running(job: Job, folder: Path, record: JobRecord) -> list[str]:
    """Say in a few words each how the job now differs from its stored work."""
    paths = {name: job.provenance.path_of(name) for name in record.files}
    now = {name: opened_files.checksum(path) for name, path in paths.items()}
    if edited := [name for name in now if now[name] != record.files[name]]:
        return [f"the file {Path(edited[0]).name} has changed"]
    if not ((folder / checkpoint.FILE).exists() or record.status == "complete"):
        return []
    try:
        if job.device_learner:
            job.device_learner.check_device()
    except InputError:
        return []
    with files.reading(folder / checkpoint.SAMPLES) as path:
        stored = _Stored(files.read_arrays(path), checkpoint.has_failures(folder, RAISED))
        count = len(stored.first["losses"])
    with one_thread(), opened_files.watching() as opened:
        differing = _first_that_differs(job, stored, count, record.seconds)
    if differing is not None:
        return [f"your code now gives other numbers for {job.engine.draw} {differing}"]
    read = job.provenance.files | job.provenance.named(opened)
    others = [name for name, checksum in read.items() if checksum not in record.files.values()]
    return [f"your code now reads {Path(name).name}" for name in others[:1]]


def _first_that_differs(job: Job, stored: _Stored, count: int, seconds: float) -> int | None:
    """Compute some of the first `count` draws again, while there is time. Name one that differs."""
    start = time.monotonic()
    done = 0
    block = range(1)
    deadline = start + max(_SHARE_OF_TIME * seconds, _LEAST_SECONDS)
    try:
        for block in _blocks(count):
            now = time.monotonic()
            affordable = int(done * (deadline - now) / (now - start + 1e-9)) if done else 1
            if not (block := block[: max(affordable, 0)]):
                break
            again = job.engine.repeat(job.draws[block.start : block.stop], block.start)
            if (row := stored.differing_row(again.first, block.start)) is not None:
                return job.draws[block.start + row]
            done += len(block)
    except FAILURES as error:
        interruptions.raise_any(error)
        return job.draws[block.start]
    finally:
        release(job.engine)
    return None


def _blocks(count: int) -> Iterator[range]:
    """Yield blocks of draws. They start small, and any first few are spread over the whole run."""
    sizes = [1, 1, 2, 4, 8, 14]
    sizes += [_LARGEST_BLOCK] * ((MOST_DRAWS - sum(sizes)) // _LARGEST_BLOCK)
    # Multiples of the golden ratio fill an interval evenly, however many are taken.
    order = np.argsort(np.arange(len(sizes)) * (np.sqrt(5) - 1) / 2 % 1)
    gap = max(count - MOST_DRAWS, 0) // (len(sizes) - 1)
    starts = {}
    start = 0
    for index in order:
        starts[index] = start
        start += sizes[index] + gap
    blocks = (range(count)[starts[index] :][:size] for index, size in enumerate(sizes))
    yield from filter(None, blocks)
