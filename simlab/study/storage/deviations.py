"""The deviations of all of a run's terms, packed into a few arrays."""

from collections.abc import Mapping

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.core.inference.estimate import Deviations

_BLOCKS, _SIZES, _NORMS, _UNIT = (f"terms.{n}" for n in ("blocks", "sizes", "norms", "deviations"))


def pack(deviations: Mapping[str, Mapping[str, Array]]) -> dict[str, np.ndarray]:
    """Pack each term's deviations (G, K) from each source. Their directions need few digits."""
    blocks = {f"{t} {s}": d for t, own in deviations.items() for s, d in own.items() if d.any()}
    if not blocks:
        return {}
    norms = [np.linalg.norm(each, axis=0) for each in blocks.values()]
    unit = np.concatenate([*map(ratio, blocks.values(), norms)], dtype=np.float32)
    sizes = np.array([len(each) for each in blocks.values()])
    return {_BLOCKS: np.array(list(blocks)), _SIZES: sizes, _NORMS: np.array(norms), _UNIT: unit}


def unpack(arrays: Mapping[str, Array], term: str) -> Deviations:
    """Return a term's deviations from each source that has any."""
    found = {}
    for place, block in enumerate(arrays.get(_BLOCKS, [])):
        name, _, source = str(block).rpartition(" ")
        if name == term:
            start, stop = np.append(0, np.cumsum(arrays[_SIZES]))[place : place + 2]
            unit = arrays[_UNIT][start:stop].astype(float)
            found[source] = unit * ratio(arrays[_NORMS][place], np.linalg.norm(unit, axis=0))
    return found
