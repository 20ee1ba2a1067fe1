"""Running other people's fits: their errors and warnings are counted, not let loose."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

import numpy as np

from simlab.common import events, interruptions
from simlab.common.errors import FAILURES, describe
from simlab.common.events import Event

# The warning filters and numpy's random state belong to the whole process, and a cluster's worker
# may have several threads.
_ONE_THREAD = threading.RLock()


class Guard(ExitStack):
    """Collects the incidents of many fits, and puts numpy's global random state back after."""

    def __enter__(self) -> Self:
        self.enter_context(_ONE_THREAD)
        self.incidents: events.Events = {}
        self._warnings = self.enter_context(warnings.catch_warnings(record=True, action="always"))
        self.callback(np.random.set_state, np.random.get_state())
        return self

    @contextmanager
    def fitting(self, dataset: int) -> Iterator[None]:
        """One fit. If it fails, the block ends early and the run goes on."""
        found: events.Events = {}
        try:
            yield
        except FAILURES as error:
            interruptions.raise_any(error)
            found[events.RAISED] = Event(1, dataset, describe(error))
        interruptions.raise_any()
        for caught in self._warnings or []:
            text = describe(Warning(caught.message)).replace("Warning", caught.category.__name__, 1)
            # Messages that differ only in their numbers are one warning.
            kind = events.WARNED + re.sub(r"[-+]?\d[\d.e+-]*", "", text)[:80]
            found[kind] = Event(1, dataset, text)
        if self._warnings:
            self._warnings.clear()
        if found:
            self.incidents = events.merged(self.incidents, found)
