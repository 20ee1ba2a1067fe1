"""Training sets that come in rounds, such as the subsamples of a table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simlab.common import events, limits
from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.common.events import Events
from simlab.common.moments import Moments
from simlab.common.terms import INGREDIENTS
from simlab.common.uncertainty import TEST_ROWS, BiasBound, Deviations
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.base import ENGINES, FittingEngine
from simlab.engines.workload import FLOPS, Workload
from simlab.problems.base import Datasets, DataSource
from simlab.problems.points import Points


class Fitted(NamedTuple):
    """A round's `predictions` (fits, K, T, C) on the measure, and any other `terms` (K, 1)."""

    predictions: Array
    terms: dict[str, Array]
    incidents: Events


@ENGINES.add("rounds")
class Rounds(FittingEngine):
    """Each round splits its own loss, so a variance compares only fits that share no rows.

    Fits that shared rows would be alike, and their spread would understate the variance.
    """

    source: DataSource

    draw = "round"

    @cached_property
    def workload(self) -> Workload:
        N, K, sets = self.source.N, len(self.task.grid), self.source.datasets_per_draw
        if asked := self.learner.batching(N, K):
            seconds = sets * self.learner.flops(N, K, self.points, self.source.domain.dim) / FLOPS
            rounds = asked._replace(size=asked.size // sets)
            # The sets are fitted together, and each has its own copies of where it predicts.
            each = self.bytes_of_fit(N) + 8 * 4 * (self.points + N) * self.source.domain.dim
            return Workload.as_asked(rounds, self._bytes_of_round + sets * each, seconds)
        largest = 1 if N > 2000 else max(64 // (sets * K), 1)
        return Workload(self._bytes_of_round, 1, largest, self.learner.batched)

    @property
    def _bytes_of_round(self) -> int:
        fits = self.source.datasets_per_draw * len(self.task.grid)
        return self.bytes_of_fit(self.source.N) + 8 * 4 * fits * self.measure.truth.size

    def bytes_of_fit(self, N: int) -> int:
        """The memory that a fit to so many rows needs."""
        width = self.design.size if self.design else self.source.domain.dim
        return 8 * (6 * N * width + self.learner.scratch(N, len(self.task.grid)))

    def check(self) -> None:
        if self.task.metrics:
            raise InputError(
                "metrics: are for simulated problems, and not for a table. Remove them."
            )
        what = f"a round with N = {self.source.N:,}"
        limits.check_memory(
            "N", self._bytes_of_round, what, "N, data.test_size or the length of the grid"
        )
        if self.design:
            self.design.checked(self.measure.x)

    def observe(self, draws: range) -> Observations:
        rounds, seen = [], Events()
        for draw, (predictions, own, found) in zip(draws, self.fit_rounds(draws), strict=True):
            rounds.append(self.split(predictions) | self._signs_of_few(predictions) | own)
            seen = events.merged(seen, self._by_rounds(found, predictions, draw))
        measures = {name: np.stack([terms[name] for terms in rounds]) for name in rounds[0]}
        measures["loss"] = measures["expected_loss"].sum(axis=2)
        return Observations(None, measures, {}, seen)

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        return {
            name: parts.average.sum(axis=-1)
            for name, parts in moments.items()
            if name not in INGREDIENTS
        }

    def further_deviations(self, tally: Accumulator) -> dict[str, Deviations]:
        apart = (*INGREDIENTS, "train_error")
        shares = {name: each.average for name, each in tally.pooled().items() if name not in apart}
        return {TEST_ROWS: {name: (s @ self.measure.contrasts).T for name, s in shares.items()}}

    def allowances(self, tally: Accumulator) -> dict[str, BiasBound]:
        """The central prediction comes from only the few fits of a round."""
        if (signs := tally.measures.get("signs_of_few")) is None:
            return {}
        found = self.source.loss.allow_for_few(signs.pooled().mean.T)
        return found | {"bias_plus_noise": found["bias"]}

    def _signs_of_few(self, predictions: Array) -> dict[str, Array]:
        loss = self.source.loss
        if len(predictions) < loss.fewest_fits:
            return {}
        signs = loss.signs_of_few(loss.encode(predictions), self.measure.truth)
        return {"signs_of_few": self.measure.integrate(np.stack(signs, axis=1))} if signs else {}

    def fit_rounds(self, draws: range) -> Iterator[Fitted]:
        """What each round's fits give."""
        for draw in draws:
            batches = self.source.datasets(range(draw, draw + 1))
            predictions, seen = self.predict(batches, self.measure)
            yield Fitted(predictions, {}, seen)

    def predict(
        self, batches: Iterable[Datasets], at: Points, batch: int = 1
    ) -> tuple[Array, Events]:
        """The predictions (fits, K, P, C) of the fits to these datasets, and their incidents.

        A full `batch` has so many.
        """
        made, seen = [], Events()
        for data in batches:
            fits = self.fit(data, batch=batch)
            (y,) = fits.predict(at)
            shape = np.shape(at.x)[-2], self.measure.truth.shape[1]
            made.append(y.values().reshape(len(data.t), -1, *shape))
            seen = events.merged(seen, fits.incidents)
            # The factors of a large table must be gone before the next are made.
            del fits
        return np.concatenate(made), seen

    def _by_rounds(self, seen: Events, predictions: Array, draw: int) -> Events:
        """Warnings are counted by fits, and all else by rounds."""
        seen = {
            kind: replace(found, first=draw, count=found.count if events.WARNED in kind else 1)
            for kind, found in seen.items()
        }
        floored = self.source.loss.floored(predictions, self.measure.truth)
        if not floored.any():
            return seen
        this = range(draw, draw + 1)
        labels = (t for data in self.source.datasets(this) for t in data.t)
        lacks = np.array([len(np.unique(t)) < len(self.source.classes) for t in labels])
        seen |= events.where(events.LACKED, (floored & lacks).any(), this)
        return seen | events.where(events.FLOORED, (floored & ~lacks).any(), this)

    def split(self, predictions: Array) -> dict[str, Array]:
        """From a round's predictions, each term's share (K, parts) in each part of the measure."""
        loss, measure = self.source.loss, self.measure
        codes = loss.encode(predictions)
        terms = {"expected_loss": loss.of(codes, measure.truth).mean(axis=0)}
        if len(codes) >= loss.fewest_fits:
            parts = loss.split_few(codes, measure.truth)
            terms[f"{loss.bias}_plus_noise"] = parts[loss.bias]
            terms |= {name: parts[name] for name in ("variance", "net_variance") if name in parts}
        return {name: by_row @ measure.shares for name, by_row in terms.items()}
