"""What datasets gave, and all that is kept of it. That does not grow with their number."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import product

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array
from simlab.core.curves import Curves
from simlab.core.inference.constants import JACKKNIFE_GROUPS
from simlab.core.inference.tails import largest_of
from simlab.core.moments import Moments
from simlab.core.notes import FAILED, Events, events_where, join_events, merge_events
from simlab.core.terms import NEGATED, RECORD

KEPT_LOSSES = 10_000
KEPT_FITS = 20

_ByPart = dict[str, list[Array]]


@dataclass
class Observations:
    """What each of the B draws of a batch gave, at each of K grid values."""

    # Numbers (B, K) or vectors (B, K, J). A number that is not finite makes its fit a failed one,
    # unless its measure is `optional`.
    measures: dict[str, Array] = field(default_factory=dict)
    # The deviations (B, K, D) that the test set gives to the measure of the same name.
    deviations: dict[str, Array] = field(default_factory=dict)
    # Functions of x, of which the mean is kept; of the `spreads`, the scatter too.
    curves: dict[str, Curves] = field(default_factory=dict)
    spreads: dict[str, Curves] = field(default_factory=dict)
    # Functions of x that are kept as they are for the first KEPT_FITS datasets.
    samples: dict[str, Curves] = field(default_factory=dict)
    # Values (B, K, T, J) at the rows of a table, of which only the sum over the draws is kept.
    sums: dict[str, Array] = field(default_factory=dict)
    # Rows that are kept as they are. Only the first few draws of a run may have any.
    kept: dict[str, Array] = field(default_factory=dict)
    optional: set[str] = field(default_factory=set)
    # The columns (B, K) of the records, which hold the first KEPT_LOSSES draws.
    records: dict[str, Array] = field(default_factory=dict)
    events: Events = field(default_factory=dict)

    def add(self, other: "Observations") -> None:
        """Take in what another metric observed on the same draws."""
        for name, values in vars(other).items():
            getattr(self, name).update(values)

    @classmethod
    def mean(cls, parts: Sequence["Observations"]) -> "Observations":
        """Average the observations on the datasets that make up each draw."""
        first = parts[0]
        measures, optional, records = _aligned(parts)
        return cls(
            {n: (_mean_of_finite if n in optional else mean_of)(v) for n, v in measures.items()},
            {name: mean_of(p.deviations[name] for p in parts) for name in first.deviations},
            {n: Curves(mean_of(p.curves[n].values() for p in parts)) for n in first.curves},
            {n: Curves(mean_of(p.spreads[n].values() for p in parts)) for n in first.spreads},
            first.samples,
            optional=optional,
            records={name: _mean_of_finite(values) for name, values in records.items()},
            events=join_events([part.events for part in parts]),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Observations"]) -> "Observations":
        """Join the measures, deviations, sums and events of consecutive draws."""
        if len(parts) == 1:
            return parts[0]
        first = parts[0]
        measures, optional, records = _aligned(parts)
        return cls(
            {name: np.concatenate(values) for name, values in measures.items()},
            {n: np.concatenate([p.deviations[n] for p in parts]) for n in first.deviations},
            sums={n: np.concatenate([p.sums[n] for p in parts]) for n in first.sums},
            optional=optional,
            records={name: np.concatenate(values) for name, values in records.items()},
            events=merge_events(part.events for part in parts),
        )


def _aligned(parts: Sequence[Observations]) -> tuple[_ByPart, set[str], _ByPart]:
    """Return the values of each measure in every part, the `optional` measures, and the records.

    The user's code may give a number on some datasets only. Such a number is NaN elsewhere, or 0
    if it is a measure that is not optional.
    """
    optional = {name for part in parts for name in part.optional}

    def filled(given: list[dict[str, Array]], required: Collection[str] = ()) -> _ByPart:
        found: _ByPart = {name: [] for each in given for name in each}
        for name, (each, part) in product(found, zip(given, parts, strict=True)):
            if name in each:
                found[name].append(each[name])
            else:
                shape = next(iter(part.measures.values())).shape[:2]
                found[name].append(np.full(shape, 0.0 if name in required else np.nan))
        return found

    required = {name for part in parts for name in part.measures} - optional
    measures = filled([part.measures for part in parts], required)
    return measures, optional, filled([part.records for part in parts])


def mean_of(arrays: Iterable[Array]) -> Array:
    """Return the mean of arrays that broadcast against each other."""
    each = list(arrays)
    return reduce(np.add, each) / len(each)


def _mean_of_finite(arrays: Iterable[Array]) -> Array:
    return np.ma.masked_invalid(list(arrays)).mean(axis=0).filled(np.nan)


@dataclass
class Accumulator:
    """The moments of `count` consecutive draws, which are dealt in turn to the jackknife's groups.

    Two accumulators merge into that of all their draws, so work can be cut anywhere.
    """

    count: int = 0
    measures: dict[str, Moments] = field(default_factory=dict)  # (G, K, J)
    deviations: dict[str, Moments] = field(default_factory=dict)  # (K, D, 1)
    curves: dict[str, Moments] = field(default_factory=dict)  # (K, P, 1)
    sums: dict[str, Array] = field(default_factory=dict)  # (K, T, J)
    first: dict[str, Array] = field(default_factory=dict)  # (draws, K[, P])
    largest: dict[str, Array] = field(default_factory=dict)  # (draws, K), in no order
    smallest: dict[str, Array] = field(default_factory=dict)  # (K,)
    events: Events = field(default_factory=dict)

    @classmethod
    def of(
        cls, seen: Observations, draws: range, position: int, tails: Collection[str]
    ) -> "Accumulator":
        """Sum up one batch, which starts at `position` in its run.

        The batch is smaller than JACKKNIFE_GROUPS or a multiple of it. A measure among the
        `tails` keeps its largest values and its smallest one.
        """
        B, K = len(draws), seen.measures["loss"].shape[1]
        values = {name: _per_draw(np.atleast_3d(v), B, K) for name, v in seen.measures.items()}
        required = (v for n, v in values.items() if v.shape[2] == 1 and n not in seen.optional)
        valid = np.logical_and.reduce([np.abs(v[..., 0]) < limits.MAGNITUDE**2 for v in required])
        found, by_group = cls(B), (-1, min(B, JACKKNIFE_GROUPS), K)
        for name, v in values.items():
            own = valid & np.isfinite(v[..., 0]) if name in seen.optional else valid
            in_groups = v.reshape(*by_group, v.shape[2])
            found.measures[name] = Moments.of(in_groups, own.reshape(by_group))
            for tail, sign in ((name, 1), (NEGATED + name, -1)):
                if tail in tails:
                    found.largest[tail] = np.where(own, sign * v[..., 0], -np.inf)
                    found.smallest[tail] = np.where(own, sign * v[..., 0], np.inf).min(axis=0)
        found.deviations = {name: Curves(v).means(valid) for name, v in seen.deviations.items()}
        found.curves = {name: curves.means(valid) for name, curves in seen.curves.items()}
        found.curves |= {name: curves.moments(valid) for name, curves in seen.spreads.items()}
        found.sums = {
            name: v.sum(axis=0, dtype=v.dtype, where=valid[:, :, None, None])
            for name, v in seen.sums.items()
        }
        losses = np.where(valid, values["loss"][..., 0], np.nan)
        wanted = max(KEPT_FITS - position, 0)
        found.first = {"losses": losses[: max(KEPT_LOSSES - position, 0)]} | seen.kept
        for column, given in seen.records.items():
            kept = np.where(valid, given, np.nan)
            found.first[RECORD + column] = kept[: max(KEPT_LOSSES - position, 0)]
        found.first |= {name: each.values(wanted).copy() for name, each in seen.samples.items()}
        found.events = seen.events | events_where(~np.all(valid, axis=1), draws, kind=FAILED)
        return found

    @property
    def fitted(self) -> Array:
        """The number of draws (K,) whose fits did not fail."""
        # The decomposition's measures come first, and the first of those is never optional.
        return self.pooled(next(iter(self.measures))).count

    def pooled(self, name: str) -> Moments:
        """Return the moments (K, J) of a measure over all the groups."""
        return self.measures[name].pooled()

    def absorb(self, later: "Accumulator") -> None:
        """Add the draws that come straight after these."""
        if self.count == 0:
            vars(self).update(vars(later))
            return
        total = self.count + later.count
        # The user's code may give a number only on some datasets, so either side may lack it.
        self.measures |= {n: v[:0] for n, v in later.measures.items() if n not in self.measures}
        self.measures = {
            n: v.padded(min(total, JACKKNIFE_GROUPS)) for n, v in self.measures.items()
        }
        in_turn = (self.count + np.arange(JACKKNIFE_GROUPS)) % JACKKNIFE_GROUPS
        for name, moments in later.measures.items():
            mine = self.measures[name]
            groups = in_turn[: len(moments.count)]
            mine[groups] = mine[groups] + moments
        self.deviations = {name: self.deviations[name] + v for name, v in later.deviations.items()}
        self.curves = {name: self.curves[name] + v for name, v in later.curves.items()}
        self.sums = {name: self.sums[name] + v for name, v in later.sums.items()}
        for name, rows in later.first.items():
            if len(rows):
                earlier = self.first.get(name, rows[:0])
                gap = np.full((self.count - len(earlier), *rows.shape[1:]), np.nan)
                self.first[name] = np.concatenate([earlier, gap, rows])
        for name, rows in later.largest.items():
            both = np.concatenate([self.largest.get(name, rows[:0]), rows])
            self.largest[name] = largest_of(both)
        self.smallest |= {n: np.fmin(self.smallest.get(n, v), v) for n, v in later.smallest.items()}
        self.events = merge_events([self.events, later.events])
        self.count = total


def in_whole_groups(draws: int) -> int:
    """Return the largest size of a batch, up to so many draws, that `Accumulator.of` takes."""
    return draws if draws < JACKKNIFE_GROUPS else draws - draws % JACKKNIFE_GROUPS


def _per_draw(values: Array, B: int, K: int) -> Array:
    shape = (B, K, values.shape[2])
    return values if values.shape == shape else np.broadcast_to(values, shape)
