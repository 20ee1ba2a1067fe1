"""A tally on disk, from which a run goes on."""

import json
from dataclasses import astuple
from pathlib import Path

import numpy as np

from simlab.core.incidents import Incident
from simlab.core.moments import Moments
from simlab.engines.tally import Tally
from simlab.storage import files

FILE = "checkpoint.npz"
_PARTS = ("count", "mean", "scatter")


def save(tally: Tally, folder: Path) -> None:
    """Replace the folder's checkpoint."""
    incidents = {kind: astuple(incident) for kind, incident in tally.incidents.items()}
    arrays = {"count": np.array(tally.count), "incidents": np.array(json.dumps(incidents))}
    for section, moments in (("measures", tally.measures), ("curves", tally.curves)):
        for name, entry in moments.items():
            arrays |= {f"{section}.{name}.{part}": getattr(entry, part) for part in _PARTS}
    for section, rows in (("first", tally.first), ("largest", tally.largest)):
        arrays |= {f"{section}.{name}": values for name, values in rows.items()}
    files.write_arrays(folder / FILE, arrays)


def load(folder: Path) -> Tally:
    """The folder's checkpoint; an empty tally if it has none."""
    if not (folder / FILE).exists():
        return Tally()
    with files.reading(folder / FILE) as path:
        arrays = files.read_arrays(path)
        incidents = json.loads(str(arrays.pop("incidents")))
        tally = Tally(int(arrays.pop("count")))
        tally.incidents = {kind: Incident(*fields) for kind, fields in incidents.items()}
        for key, values in arrays.items():
            section, name, *part = key.split(".")
            if part:
                values = Moments(*(arrays[f"{section}.{name}.{each}"] for each in _PARTS))
            getattr(tally, section)[name] = values
    return tally
