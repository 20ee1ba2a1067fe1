"""Things that went wrong on some datasets, counted so that each is reported once."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from simlab.core.arrays import Mask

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
class Incident:
    """How often it happened, the first dataset on which it did, and what was said there."""

    count: int
    first: int
    detail: str = ""


Incidents: TypeAlias = dict[str, Incident]


def where(kind: str, happened: Mask, datasets: range) -> Incidents:
    """The incident on the datasets that a mask (B,) marks, if it marks any."""
    marked = np.flatnonzero(np.broadcast_to(happened, len(datasets)))
    return {kind: Incident(len(marked), datasets[marked[0]])} if len(marked) else {}


def merged(earlier: Incidents, later: Incidents) -> Incidents:
    """The incidents of two stretches of work."""
    both = dict(earlier)
    for kind, incident in later.items():
        if kind.startswith(WARNED) and kind not in both and len(both) >= _MOST_KINDS:
            kind = WARNED
        known = both.get(kind, Incident(0, incident.first, incident.detail))
        both[kind] = Incident(known.count + incident.count, known.first, known.detail)
    return both
