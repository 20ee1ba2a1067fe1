"""Things that went wrong on some datasets, counted so that each is reported once."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from simlab.common.arrays import Mask

FEW_NEAR = "few points near"
TIED = "tied components"
LOST_RANK = "lost rank"
DIVERGED = "diverged"
FAILED = "failed"
FLOORED = "floored"
LACKED = "lacked a class"
RAISED = "raised"
WARNED = "warned: "

_MOST_KINDS = 50


@dataclass(frozen=True)
class Event:
    """How often it happened, the first dataset on which it did, and what was said there."""

    count: int
    first: int
    detail: str = ""


Events: TypeAlias = dict[str, Event]


def where(kind: str, happened: Mask, datasets: range) -> Events:
    """The incident on the datasets that a mask (B,) marks, if it marks any."""
    marked = np.flatnonzero(np.broadcast_to(happened, len(datasets)))
    return {kind: Event(len(marked), datasets[marked[0]])} if len(marked) else {}


def merged(earlier: Events, later: Events) -> Events:
    """The incidents of two stretches of work."""
    both = dict(earlier)
    for kind, incident in later.items():
        if kind.startswith(WARNED) and kind not in both and len(both) >= _MOST_KINDS:
            kind = WARNED
        known = both.get(kind, Event(0, incident.first, incident.detail))
        both[kind] = Event(known.count + incident.count, known.first, known.detail)
    return both
