"""A tally on disk, from which a run goes on."""

import json
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np

from simlab.core.arrays import Array
from simlab.core.incidents import Incident
from simlab.core.moments import Moments
from simlab.engines.base import Engine
from simlab.engines.tally import Tally
from simlab.storage import files

FILE = "checkpoint.npz"
_PARTS = ("count", "mean", "scatter")


@dataclass(frozen=True)
class Checkpoint:
    """A tally, with its engine's `frame` and `landmarks`. Format 1 has neither."""

    tally: Tally = field(default_factory=Tally)
    frame: dict[str, Array] = field(default_factory=dict)
    landmarks: Array | None = None


def save(tally: Tally, engine: Engine, folder: Path) -> None:
    """Replace the folder's checkpoint."""
    incidents = {kind: astuple(incident) for kind, incident in tally.incidents.items()}
    arrays = {"count": np.array(tally.count), "incidents": np.array(json.dumps(incidents))}
    for section, moments in (("measures", tally.measures), ("curves", tally.curves)):
        for name, entry in moments.items():
            arrays |= {f"{section}.{name}.{part}": getattr(entry, part) for part in _PARTS}
    plain = {"first": tally.first, "largest": tally.largest, "frame": engine.frame}
    arrays["landmarks"] = engine.landmarks()
    for section, rows in plain.items():
        arrays |= {f"{section}.{name}": values for name, values in rows.items()}
    files.write_arrays(folder / FILE, arrays)


def load(folder: Path) -> Checkpoint:
    """The folder's checkpoint; an empty tally if it has none."""
    if not (folder / FILE).exists():
        return Checkpoint()
    with files.reading(folder / FILE) as path:
        arrays = files.read_arrays(path)
        incidents = json.loads(str(arrays.pop("incidents")))
        tally = Tally(int(arrays.pop("count")))
        tally.incidents = {kind: Incident(*fields) for kind, fields in incidents.items()}
        landmarks = arrays.pop("landmarks", None)
        stored = [key for key in arrays if key.startswith("frame.")]
        frame = {key.removeprefix("frame."): arrays.pop(key) for key in stored}
        for key, values in arrays.items():
            section, name, *part = key.split(".")
            if part:
                values = Moments(*(arrays[f"{section}.{name}.{each}"] for each in _PARTS))
            getattr(tally, section)[name] = values
    return Checkpoint(tally, frame, landmarks)
