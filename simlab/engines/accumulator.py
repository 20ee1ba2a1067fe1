"""All that is kept of a stretch of datasets. Its size does not grow with their number."""

from dataclasses import dataclass, field

import numpy as np

from simlab.common import events, limits
from simlab.common.arrays import Array
from simlab.common.events import Events
from simlab.common.moments import Moments
from simlab.common.terms import METRIC, TAILS
from simlab.engines.curves import curve_means, curve_moments
from simlab.engines.samples import KEPT_FITS
from simlab.learners.fits import Curves

JACKKNIFE_GROUPS = 50
KEPT_LOSSES = 10_000
KEPT_LARGEST = 301

# The measures whose largest values are kept: for the tail check, and for the stable rate.
_WATCHED = (*TAILS, "curvature")


@dataclass
class Observations:
    """What each dataset of a batch gave.

    `measures` are (B, K) or (B, K, J), and hold at least `loss`. What is `kept` has a row for each
    of a run's first few draws, and is stored as it is. Of the `samples`, only the rows of the first
    few datasets are. The spread is tallied too for the `fit` and the `weights`.
    """

    fit: Curves | None
    measures: dict[str, Array]
    curves: dict[str, Curves]
    incidents: Events
    kept: dict[str, Array] = field(default_factory=dict)
    samples: dict[str, Curves] = field(default_factory=dict)
    weights: Array | None = None


@dataclass
class Accumulator:
    """The first `count` datasets of a stretch, dealt in turn to the jackknife's groups."""

    count: int = 0
    measures: dict[str, Moments] = field(default_factory=dict)  # (G, K, J)
    curves: dict[str, Moments] = field(default_factory=dict)  # (K, P, 1)
    first: dict[str, Array] = field(default_factory=dict)  # (datasets, K[, P])
    largest: dict[str, Array] = field(default_factory=dict)  # (datasets, K), in no order
    incidents: Events = field(default_factory=dict)

    @classmethod
    def of(cls, seen: Observations, datasets: range, position: int) -> "Accumulator":
        """Accumulator one batch, which starts at `position` in its run.

        The batch is smaller than JACKKNIFE_GROUPS or a multiple of it.
        """
        B, K = len(datasets), seen.measures["loss"].shape[1]
        values = {name: _per_dataset(np.atleast_3d(v), B, K) for name, v in seen.measures.items()}
        # Weights may be far larger than a sound fit's values.
        sizes = (v for name, v in values.items() if v.shape[2] == 1 and name != "weight_norm2")
        valid = np.logical_and.reduce([np.abs(v[..., 0]) < limits.MAGNITUDE**2 for v in sizes])
        by_group = (-1, min(B, JACKKNIFE_GROUPS), K)
        in_groups = valid.reshape(by_group)
        losses = np.where(valid, values["loss"][..., 0], np.nan)
        curves = {name: curve_means(curves, valid) for name, curves in seen.curves.items()}
        first = {"losses": losses[: max(KEPT_LOSSES - position, 0)]} | seen.kept
        if seen.fit is not None:
            curves["fit"] = curve_moments(seen.fit, valid)
        if seen.weights is not None:
            curves["weights"] = curve_moments(Curves(seen.weights), valid)
        wanted = max(KEPT_FITS - position, 0)
        first |= {name: each.values(first=wanted).copy() for name, each in seen.samples.items()}
        return cls(
            count=B,
            measures={
                name: Moments.of(v.reshape(*by_group, v.shape[2]), in_groups)
                for name, v in values.items()
            },
            curves=curves,
            first=first,
            largest={
                # The curvature is wanted most where the fit has failed.
                name: np.where(valid | (name == "curvature"), _size(name, v[..., 0]), -np.inf)
                for name, v in values.items()
                if name in _WATCHED or name.startswith(METRIC)
            },
            incidents=seen.incidents | events.where(events.FAILED, ~valid.all(1), datasets),
        )

    def pooled(self) -> dict[str, Moments]:
        """The measures of all the groups together."""
        return {name: groups.pooled() for name, groups in self.measures.items()}

    def absorb(self, later: "Accumulator") -> None:
        """Add the datasets that come straight after these."""
        if self.count == 0:
            vars(self).update(vars(later))
            return
        total = self.count + later.count
        for name, moments in later.measures.items():
            mine = self.measures[name].padded(min(total, JACKKNIFE_GROUPS))
            groups = (self.count + np.arange(len(moments.count))) % JACKKNIFE_GROUPS
            mine[groups] = mine[groups] + moments
            self.measures[name] = mine
        for name, moments in later.curves.items():
            self.curves[name] = self.curves[name] + moments
        for name, rows in later.first.items():
            if len(rows):
                self.first[name] = np.concatenate([self.first[name], rows])
        for name, rows in later.largest.items():
            both = np.concatenate([self.largest[name], rows])
            self.largest[name] = largest_of(both) if len(both) > 2 * KEPT_LARGEST else both
        self.incidents = events.merged(self.incidents, later.incidents)
        self.count = total


def largest_of(rows: Array) -> Array:
    """As many of the largest values in each column as the tail check can use."""
    if len(rows) <= KEPT_LARGEST:
        return rows
    return np.partition(rows, -KEPT_LARGEST, axis=0)[-KEPT_LARGEST:]


def _size(name: str, values: Array) -> Array:
    """A metric may have its long tail on either side."""
    return np.abs(values) if name.startswith(METRIC) else values


def _per_dataset(values: Array, B: int, K: int) -> Array:
    shape = (B, K, values.shape[2])
    return values if values.shape == shape else np.broadcast_to(values, shape)
