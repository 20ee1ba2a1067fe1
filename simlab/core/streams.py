"""Random numbers addressed by purpose and dataset, never by the order of calls."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from simlab.core.arrays import Array


@dataclass(frozen=True)
class Streams:
    """Independent streams from one seed.

    Dataset i owns a fixed stretch of each stream, so it is the same however the work is cut.
    Only uniform numbers are taken from numpy: each uses one step of the generator, which makes
    the jump to dataset i exact, and numpy's other samplers may change between its releases.
    """

    seed: int
    is_second: bool = False

    @property
    def second(self) -> "Streams":
        """Other streams from the same seed, for a second set of anything."""
        return Streams(self.seed, is_second=True)

    def uniform(self, purpose: str, datasets: range, *shape: int) -> Array:
        """Uniform numbers in [0, 1), of shape (B, *shape)."""
        # The shape is in the key, or runs with different N would reuse each other's numbers.
        bits = self._bits(purpose, *shape).advance(datasets.start * math.prod(shape))
        return np.random.Generator(bits).random((len(datasets), *shape))

    def generator(self, purpose: str, dataset: int) -> np.random.Generator:
        """A generator for one dataset alone."""
        return np.random.Generator(self._bits(purpose, dataset))

    def generators(self, purpose: str, datasets: range) -> Iterator[np.random.Generator]:
        """A generator for each dataset. Many are made far more quickly than by `generator`."""
        words = self._bits(purpose).advance(4 * datasets.start).random_raw((len(datasets), 4))
        return map(np.random.Generator, map(np.random.PCG64, map(_Seed, words)))  # type: ignore[arg-type]

    def _bits(self, purpose: str, *key: int) -> np.random.PCG64:
        name = f"{purpose} again" if self.is_second else purpose
        spawn_key = (zlib.crc32(name.encode()), *key)
        return np.random.PCG64(np.random.SeedSequence(self.seed, spawn_key=spawn_key))


class _Seed(ISpawnableSeedSequence):
    """Four random words, which need none of the mixing that takes SeedSequence its time."""

    def __init__(self, words: np.ndarray) -> None:
        self._words = words

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return self._words.view(dtype)[:n_words]

    def spawn(self, n_children: int) -> Any:
        return self._parent.spawn(n_children)

    @cached_property
    def _parent(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._words.tolist())


def standard_normal(uniform: Array) -> Array:
    """√(−2 ln u₁) cos 2πu₂ (Box–Muller), from the first two entries of the last axis."""
    return np.sqrt(-2 * np.log1p(-uniform[..., 0])) * np.cos(2 * np.pi * uniform[..., 1])
