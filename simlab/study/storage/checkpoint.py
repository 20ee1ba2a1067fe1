"""An accumulator on disk, from which a run goes on.

What it keeps of the first few datasets is a file of its own, which the results share.
"""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np

from simlab.core.arrays import Array
from simlab.core.inference.tails import largest_of
from simlab.core.moments import Moments
from simlab.core.notes import Event, Events
from simlab.core.terms import OWN, RECORD
from simlab.engines.accumulator import Accumulator
from simlab.study.storage import files

FILE, SAMPLES = "checkpoint.npz", "samples.npz"
_SECTIONS = ("measures", "deviations", "curves")
_PARTS = ("count", "mean", "scatter")
# The measures whose largest values need no copy while the samples hold every draw.
_IN_THE_SAMPLES = {"loss": "losses", "train_error": f"{RECORD}train_error"}


@dataclass(frozen=True)
class Checkpoint:
    """An accumulator, with the `fingerprint` and the `coordinates` of its experiment."""

    accumulator: Accumulator = field(default_factory=Accumulator)
    fingerprint: Array = field(default_factory=lambda: np.zeros(0))
    coordinates: dict[str, Array] = field(default_factory=dict)


def save(checkpoint: Checkpoint, folder: Path) -> None:
    """Replace the folder's checkpoint."""
    run = checkpoint.accumulator
    events = json.dumps({kind: astuple(event) for kind, event in run.events.items()})
    arrays = {"count": run.count, "events": events, "fingerprint": checkpoint.fingerprint}
    arrays |= {f"coordinates.{name}": values for name, values in checkpoint.coordinates.items()}
    for section in _SECTIONS:
        for name, moments in getattr(run, section).items():
            count, mean, scatter = moments.parts
            # Where no fit failed, every grid value has the same count.
            count = count[..., :1] if (count == count[..., :1]).all() else count
            parts = zip(_PARTS, (count, mean, scatter), strict=True)
            arrays |= {f"{section}.{name}.{part}": values for part, values in parts}
    arrays |= {f"largest.{name}": largest_of(rows) for name, rows in run.largest.items()}
    arrays |= {f"smallest.{name}": values for name, values in run.smallest.items()}
    arrays |= {f"sums.{name}": values for name, values in run.sums.items()}
    for name, kept in _IN_THE_SAMPLES.items():
        if len(run.first.get(kept, ())) == run.count:
            arrays.pop(f"largest.{name}", None)
    # The samples go first, as they only grow, and an older checkpoint can use their start.
    files.write_arrays(folder / SAMPLES, run.first)
    files.write_arrays(folder / FILE, arrays)


def load(folder: Path) -> Checkpoint:
    """Return the folder's checkpoint, or an empty one if it has none."""
    if not (folder / FILE).exists():
        return Checkpoint()
    with files.reading(folder / FILE) as path:
        arrays = files.read_arrays(path)
        run = Accumulator(int(arrays["count"]), largest=_section(arrays, "largest"))
        run.smallest = _section(arrays, "smallest")
        run.sums = _section(arrays, "sums")
        for section in _SECTIONS:
            setattr(run, section, _moments(_section(arrays, section)))
        run.events = _events(arrays)
        checkpoint = Checkpoint(run, arrays["fingerprint"], _section(arrays, "coordinates"))
    with files.reading(folder / SAMPLES) as path:
        run.first = {name: rows[: run.count] for name, rows in files.read_arrays(path).items()}
        kept = {"loss": run.first["losses"]}
    kept |= {name: run.first[each] for name, each in _IN_THE_SAMPLES.items() if each in run.first}
    for name, values in kept.items():
        run.largest.setdefault(name, np.where(np.isnan(values), -np.inf, values))
    return checkpoint


def has_failures(folder: Path, kind: str) -> bool:
    """Return whether a checkpoint has fits that failed in this way, or a metric that failed."""
    if not (folder / FILE).exists():
        return False
    with files.reading(folder / FILE) as path:
        events = _events(files.LazyArrays([path], 0))
    return any(each == kind or each.startswith(OWN) for each in events)


def _events(arrays: Mapping[str, Array]) -> Events:
    return {kind: Event(*fields) for kind, fields in json.loads(str(arrays["events"])).items()}


def discard(folder: Path) -> None:
    """Remove the checkpoint before a run starts again, so that it never meets the new samples."""
    (folder / FILE).unlink(missing_ok=True)


def _section(arrays: dict[str, Array], name: str) -> dict[str, Array]:
    start = f"{name}."
    return {key.removeprefix(start): v for key, v in arrays.items() if key.startswith(start)}


def _moments(arrays: dict[str, Array]) -> dict[str, Moments]:
    moments = {}
    for name in (key.removesuffix(".mean") for key in arrays if key.endswith(".mean")):
        count, mean, scatter = (arrays[f"{name}.{part}"] for part in _PARTS)
        moments[name] = Moments(np.broadcast_to(count, scatter.shape).copy(), mean, scatter)
    return moments
