"""Whether what a folder holds can be built on, here and with today's code."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.config.job import Job
from simlab.engines.accumulator import JACKKNIFE_GROUPS, Accumulator
from simlab.engines.base import agree
from simlab.jobs import records
from simlab.results.run import Run
from simlab.storage import checkpoint, store
from simlab.storage.checkpoint import Checkpoint


def finished_run(job: Job, folder: Path, lazy: bool = False) -> Run | None:
    """The stored run, if it is whole and nothing is to be added to it."""
    try:
        run = store.load_run(folder, lazy)
    except InputError:
        return None
    if not records.same_extent(run.config, job.config):
        return None
    if job.runs_users_code:
        first = checkpoint.load(folder).tally.first if run.info["format"] == 1 else {}
        _check_code(job, folder, first or run.arrays, format_1=run.info["format"] == 1)
    if run.config != job.config:
        records.register_job(job, folder)
    return replace(run, config=job.config)


def stored_tally(job: Job, folder: Path) -> tuple[Accumulator, list[str]]:
    """The tally to go on from, and a note if the stored one has to be computed again."""
    stored = checkpoint.load(folder)
    tally = stored.tally
    if not (tally.count and tally.measures["loss"].count.any()):
        # If every fit failed, the cause may have been mended since.
        checkpoint.discard(folder)
        return Accumulator(), []
    _check_code(job, folder, tally.first, format_1=stored.landmarks is None)
    if _fits_in(job, stored):
        job.engine.adopt(stored.frame)
        return tally, []
    checkpoint.discard(folder)
    note = (
        f"The {job.datasets(tally.count):,} stored datasets were computed again, as their "
        "checkpoint came from another processor or another release of simlab, numpy or scipy."
    )
    return Accumulator(), [note]


def _check_code(job: Job, folder: Path, first: Mapping[str, Array], format_1: bool) -> None:
    """A config names the user's code and does not hold it, so only its results can tell."""
    finite = np.isfinite(first["losses"])
    if not (job.runs_users_code and finite.any()):
        return
    draw = finite.any(axis=1).argmax()
    seen = job.engine.tally(job.draws[draw : draw + 1], 0)
    # Format 1 had other nodes, and so other losses, but the same fits.
    by_fits = format_1 and len(first.get("fits", ())) > draw
    new = seen.curves["fit"].mean[..., 0] if by_fits else seen.first["losses"][0]
    old, known = first["fits" if by_fits else "losses"][draw], finite[draw]
    scale = np.abs(old[known]).max() if by_fits else 0
    if new.shape != old.shape or not np.allclose(
        new[known], old[known], 1e-6, 1e-9 * scale + 1e-20
    ):
        raise InputError(
            f"out: a dataset no longer gives the loss stored in {folder}, so the table, function, "
            "basis or estimator has changed, or has randomness of its own. Choose another folder."
        )


def _fits_in(job: Job, stored: Checkpoint) -> bool:
    if stored.landmarks is not None:
        return agree(job.engine.landmarks(), stored.landmarks)
    # Format 1 does not say what its coordinates are, so one jackknife group is computed again.
    old, group = stored.tally, Accumulator()
    for draw in job.draws[: old.count : JACKKNIFE_GROUPS]:
        group.absorb(job.engine.tally(range(draw, draw + 1), group.count))
    if old.measures.keys() != group.measures.keys() or group.first.keys() - old.first.keys():
        return False
    pairs = [(old.measures[name].mean[0], new.mean) for name, new in group.pooled().items()]
    if "fits" in old.first:
        shown = job.engine.tally(job.draws[:1], 0).curves["fit"].mean[..., 0]
        pairs.append((old.first["fits"][0], shown))
    return all(_close(*pair) for pair in pairs)


def _close(old: Array, new: Array) -> bool:
    """Of arrays (K, J), each row on its own scale."""
    if old.shape != new.shape:
        return False
    return not (np.abs(old - new) > 1e-9 * np.abs(old).max(axis=1, keepdims=True)).any()
