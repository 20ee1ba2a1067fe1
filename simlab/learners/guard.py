"""Running other people's fits: their errors and warnings are counted, not let loose."""

import functools
import random
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import numpy as np

from simlab.core import interruptions
from simlab.core.errors import FAILURES, describe
from simlab.core.notes import RAISED, Event, Events, merge_events

# The warning filters and the random states belong to the whole process, and a cluster's worker
# may have several threads.
_ONE_THREAD = threading.RLock()
_WARNED = "{count:,} fits warned, {first}: {detail}"


def seed_generators(seed: int | tuple[int, ...], only_numpy: bool = False) -> None:
    """Seed the global generators of numpy, of Python, and of PyTorch on every device."""
    np.random.seed(seed)
    if not only_numpy:
        random.seed(hash(seed))
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(hash(seed))
            has_cuda, has_mps = _gpus(torch)
            # PyTorch keeps the seed for a GPU that has not started yet.
            if has_cuda or torch.cuda.is_initialized():
                torch.cuda.manual_seed_all(hash(seed))
            if has_mps:
                torch.mps.manual_seed(hash(seed))


def generator_states() -> list[Any]:
    """Return the states of the global generators, in a form that can be compared."""
    _, key, *position = np.random.get_state()
    states = [np.asarray(key).tobytes(), *position, random.getstate()]
    if torch := sys.modules.get("torch"):
        of_gpus = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
        states += [state.numpy().tobytes() for state in (torch.get_rng_state(), *of_gpus)]
    return states


@functools.cache
def _gpus(torch: Any) -> tuple[bool, bool]:
    return torch.cuda.is_available(), torch.backends.mps.is_available()


class Guard(ExitStack):
    """Collects the events of many fits, and puts the global random states back after."""

    def __enter__(self) -> Self:
        self.enter_context(_ONE_THREAD)
        self.events: Events = {}
        self._warnings = self.enter_context(warnings.catch_warnings(record=True, action="always"))
        self.callback(np.random.set_state, np.random.get_state())
        self.callback(random.setstate, random.getstate())
        if torch := sys.modules.get("torch"):
            self.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                self.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        return self

    @contextmanager
    def watching(self, dataset: int) -> Iterator[None]:
        """Watch one call for a dataset. If it fails, the block ends early and the run goes on."""
        found: Events = {}
        try:
            yield
        except FAILURES as error:
            interruptions.raise_any(error)
            found[RAISED] = Event(1, dataset, detail=describe(error))
        interruptions.raise_any()
        for caught in self._warnings or []:
            text = describe(Warning(caught.message)).replace("Warning", caught.category.__name__, 1)
            # Messages that differ only in their numbers are one warning.
            kind = "warned: " + re.sub(r"[-+]?\d[\d.e+-]*", "", text)[:80]
            found[kind] = Event(1, dataset, "fits-warned", _WARNED, text, per_fit=True)
        if self._warnings:
            self._warnings.clear()
        if found:
            self.events = merge_events([self.events, found])
