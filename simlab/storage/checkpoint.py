"""A tally on disk, from which a run goes on.

What it keeps of the first few datasets is a file of its own, which the results share.
"""

import json
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np

from simlab.common.arrays import Array
from simlab.common.events import Event
from simlab.common.moments import Moments
from simlab.engines.accumulator import Accumulator, largest_of
from simlab.engines.base import Engine
from simlab.storage import files

FILE, SAMPLES = "checkpoint.npz", "samples.npz"


@dataclass(frozen=True)
class Checkpoint:
    """A tally, with its engine's `frame` and `landmarks`. Format 1 has neither."""

    tally: Accumulator = field(default_factory=Accumulator)
    frame: dict[str, Array] = field(default_factory=dict)
    landmarks: Array | None = None


def save(tally: Accumulator, engine: Engine, folder: Path) -> None:
    """Replace the folder's checkpoint."""
    incidents = {kind: astuple(incident) for kind, incident in tally.incidents.items()}
    arrays = {"count": np.array(tally.count), "incidents": np.array(json.dumps(incidents))}
    arrays["landmarks"] = engine.landmarks()
    arrays |= {f"frame.{name}": values for name, values in engine.frame.items()}
    for section, moments in (("measures", tally.measures), ("curves", tally.curves)):
        for name, entry in moments.items():
            # A failed fit is left out of every measure, so they have the same counts.
            arrays[f"{section}.count"] = entry.count
            arrays |= {
                f"{section}.{name}.mean": entry.mean,
                f"{section}.{name}.scatter": entry.scatter,
            }
    arrays |= {f"largest.{name}": largest_of(rows) for name, rows in tally.largest.items()}
    if len(tally.first["losses"]) == tally.count:
        del arrays["largest.loss"]
    # The samples go first, as they only grow, and an older checkpoint can use their start.
    files.write_arrays(folder / SAMPLES, tally.first)
    files.write_arrays(folder / FILE, arrays)


def load(folder: Path) -> Checkpoint:
    """The folder's checkpoint; an empty one if it has none."""
    if not (folder / FILE).exists():
        return Checkpoint()
    with files.reading(folder / FILE) as path:
        arrays = files.read_arrays(path)
        incidents = json.loads(str(arrays["incidents"]))
        tally = Accumulator(
            int(arrays["count"]),
            _moments(arrays, "measures"),
            _moments(arrays, "curves"),
            _section(arrays, "first"),
            _section(arrays, "largest"),
            {kind: Event(*fields) for kind, fields in incidents.items()},
        )
    if not tally.first:
        with files.reading(folder / SAMPLES) as path:
            tally.first = {
                name: rows[: tally.count] for name, rows in files.read_arrays(path).items()
            }
            losses = tally.first["losses"]
        tally.largest.setdefault("loss", np.where(np.isnan(losses), -np.inf, losses))
    return Checkpoint(tally, _section(arrays, "frame"), arrays.get("landmarks"))


def discard(folder: Path) -> None:
    """Before a run starts again, so that no old checkpoint meets its new samples."""
    (folder / FILE).unlink(missing_ok=True)


def _section(arrays: dict[str, Array], name: str) -> dict[str, Array]:
    start = f"{name}."
    return {key.removeprefix(start): v for key, v in arrays.items() if key.startswith(start)}


def _moments(arrays: dict[str, Array], section: str) -> dict[str, Moments]:
    own = _section(arrays, section)
    moments = {}
    for name in (key.removesuffix(".mean") for key in own if key.endswith(".mean")):
        count = own["count"].copy() if "count" in own else own[f"{name}.count"]
        moments[name] = Moments(count, own[f"{name}.mean"], own[f"{name}.scatter"])
    return moments
