"""Running other people's fits: their errors and warnings are counted, not let loose."""

import functools
import random
import re
import sys
import threading
import warnings
from contextlib import AbstractContextManager, ExitStack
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
        caught = self.enter_context(warnings.catch_warnings(record=True, action="always"))
        self._watch = _Watch(self.events, caught)
        self.callback(np.random.set_state, np.random.get_state())
        self.callback(random.setstate, random.getstate())
        if torch := sys.modules.get("torch"):
            self.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                self.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        return self

    def watching(self, dataset: int) -> AbstractContextManager[None]:
        """Watch one call for a dataset. If it fails, the block ends early and the run goes on."""
        self._watch.dataset = dataset
        return self._watch


class _Watch(AbstractContextManager[None]):
    """A class, as `contextmanager` would add a tenth to the time of a quick method."""

    def __init__(self, events: Events, caught: list[warnings.WarningMessage]) -> None:
        self.dataset = 0
        self._events = events
        self._caught = caught

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is not None and not isinstance(error, FAILURES):
            return False
        interruptions.raise_any(error)
        if error is not None or self._caught:
            self._events.update(merge_events([self._events, self._found(error)]))
            self._caught.clear()
        return True

    def _found(self, error: BaseException | None) -> Events:
        found = {} if error is None else {RAISED: Event(1, self.dataset, detail=describe(error))}
        for caught in self._caught:
            text = describe(Warning(caught.message)).replace("Warning", caught.category.__name__, 1)
            # Messages that differ only in their numbers are one warning.
            kind = "warned: " + re.sub(r"[-+]?\d[\d.e+-]*", "", text)[:80]
            found[kind] = Event(1, self.dataset, "fits-warned", _WARNED, text, per_fit=True)
        return found
