"""A run's arrays. Deviations are packed, and arrays that follow from others are not stored."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from simlab.core.arrays import Array, ratio, times_transpose
from simlab.core.inference.estimate import Deviations
from simlab.core.terms import POINTWISE

_BLOCKS, _SIZES, _NORMS, _UNIT = (f"terms.{n}" for n in ("blocks", "sizes", "norms", "deviations"))


Rule = Callable[["Arrays"], Array]


@dataclass(frozen=True, eq=False)
class Arrays(Mapping[str, Array]):
    """The `stored` arrays and the `derived` ones, of a run with so many `datasets`."""

    stored: Mapping[str, Array]
    derived: list[str]
    datasets: int

    @classmethod
    def lean(cls, whole: Mapping[str, Array], datasets: int) -> "Arrays":
        """Leave out each array that its rule gives back, which failed fits may prevent."""
        everything = cls(whole, [], datasets)
        derived = ["fits"] if "weights" in whole and "fits" not in whole else []
        for name in whole:
            with suppress(KeyError):
                if (
                    name in _RULES
                    and name != "fits"
                    and _same(_RULES[name](everything), whole[name])
                ):
                    derived.append(name)
        return cls({k: v for k, v in whole.items() if k not in derived}, derived, datasets)

    def __getitem__(self, name: str) -> Array:
        return _RULES[name](self) if name in self.derived else self.stored[name]

    def __contains__(self, name: object) -> bool:
        return name in self.derived or name in self.stored

    def __iter__(self) -> Iterator[str]:
        return iter([*self.stored, *self.derived])

    def __len__(self) -> int:
        return len(self.stored) + len(self.derived)

    def along_x(self, term: str) -> Array:
        """A term (K, P) at the shown points."""
        return self[POINTWISE + term]


def _same(computed: Array, given: Array) -> bool:
    scale = np.abs(given).max(axis=-1, keepdims=True)
    return bool((np.abs(computed - given) <= 1e-14 * scale).all())


# Stored runs rest on these, so none may ever change.
_POINTWISE_RULES: dict[str, Rule] = {
    "noise": lambda a: np.tile(a["sd"] ** 2, (len(a["values"]), 1)),
    "bias2_plugin": lambda a: (a["mean_fit"] - a["h"]) ** 2,
    "variance_plugin": lambda a: a.along_x("variance") * (1 - 1 / a.datasets),
    "bias2": lambda a: a.along_x("bias2_plugin") - a.along_x("variance") / a.datasets,
    "excess_loss": lambda a: a.along_x("bias2") + a.along_x("variance"),
    "expected_loss": lambda a: a.along_x("excess_loss") + a.along_x("noise"),
    "estimation_error": lambda a: a.along_x("excess_loss") - a.along_x("structural_error"),
}
_RULES: dict[str, Rule] = {
    "fits": lambda a: times_transpose(a["weights"], a["basis"]),
    **{POINTWISE + term: rule for term, rule in _POINTWISE_RULES.items()},
}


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
