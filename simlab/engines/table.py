"""Rounds from a table, beside a fit to all of its training rows and the best constant."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from simlab.common import events, limits
from simlab.common.arrays import Array, ratio, squared_norm
from simlab.common.events import Events
from simlab.common.moments import Moments
from simlab.common.uncertainty import TABLE, TEST_ROWS, BiasBound, Deviations
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.base import ENGINES, Dominance, Doubt
from simlab.engines.subsample_rounds import SubsampleRounds
from simlab.inference import influential_rows
from simlab.inference.split_half import HALVES, table_deviations, train_deviations

_HALVED_ROUNDS = 200
# A linear fit is near interpolation if its weights are within this share of N.
_NEAR = 0.2
# With fewer test groups than this, intervals cover too seldom.
_FEWEST_GROUPS = 10
# The fit to all rows is left out if it costs so much, and has so many times the rows of the others.
_DEAR_FLOPS, _FAR_LARGER = 10**12, 6


@ENGINES.add("table")
class TableRounds(SubsampleRounds):
    """The first rounds are repeated in two halves of the training rows, for the table's error."""

    def observe(self, draws: range) -> Observations:
        seen = super().observe(draws)
        halved = [] if self.source.bootstrap else [draw for draw in draws if draw < _HALVED_ROUNDS]
        if not halved:
            return seen
        halves = zip(*map(self.source.halves, halved), strict=True)
        terms = [self._terms(chain(*rounds), draws.start) for rounds in halves]
        kept = {
            HALVES + name: np.stack([[each[name] for each in half] for half in terms], axis=2)
            for name in terms[0][0]
        }
        return replace(seen, kept=kept)

    def _terms(self, sets: Iterable[np.ndarray], first: int) -> list[dict[str, Array]]:
        """The terms (K,) of each round in a half."""
        return [
            {name: parts.sum(axis=1) for name, parts in (self.split(predictions) | own).items()}
            for predictions, own, _ in self.fit_sets(sets, self.source.half_N, first)
        ]

    @property
    def _can_fit_all_rows(self) -> bool:
        source, K = self.source, len(self.task.grid)
        rows = len(source.table.pool)
        flops = self.learner.flops(rows, K, self.points, source.domain.dim)
        is_dear = flops > _DEAR_FLOPS and rows > _FAR_LARGER * source.N
        return not is_dear and self.bytes_of_fit(rows) <= limits.MEMORY_BYTES

    @cached_property
    def _references(self) -> tuple[dict[str, Array], Events]:
        """The losses (K, T) on the test rows of the terms that need no draws."""
        source, table, loss = self.source, self.source.table, self.source.loss
        constant = loss.central(loss.encode(source.mean_truth(table.pool)))
        found = {
            "baseline_loss": np.tile(loss.of(constant, self.measure.truth), (len(self.values), 1))
        }
        if not self._can_fit_all_rows:
            return found, {}
        rows = source.streams.generator("all rows", 0).permutation(table.pool)
        y, seen = self.fit_rows(rows, table.test, 0)
        return found | {"all_rows_loss": self.losses(y, table.test)}, seen

    @property
    def known_terms(self) -> Mapping[str, Array]:
        return {name: self.measure.integrate(each) for name, each in self._references[0].items()}

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        return super().read(moments) | dict(self.known_terms)

    def further_deviations(self, tally: Accumulator) -> dict[str, Deviations]:
        found = super().further_deviations(tally)
        for name, losses in self._references[0].items():
            found[TEST_ROWS][name] = self.measure.deviations(losses).T
        in_halves = {n.removeprefix(HALVES): v for n, v in tally.first.items() if HALVES in n}
        if not in_halves:
            return found
        truth, terms = self.measure.truth, self.read(tally.pooled())
        # Few test rows understate the spread of the losses, so the larger of two is taken.
        by_rows = np.fmax.reduce([self._relative_error(x) for x in self._references[0].values()])
        train = train_deviations(terms, in_halves.pop("train_error"), by_rows)
        relative = float(self._relative_error(squared_norm(truth - truth.mean(axis=0))))
        return found | {
            TABLE: table_deviations(terms, in_halves, relative) | {"train_error": train}
        }

    def _relative_error(self, losses: Array) -> Array:
        """Of the mean over the training rows of losses like these (..., T)."""
        table = self.source.table
        spread = ratio(losses.std(axis=-1), losses.mean(axis=-1))
        return spread / np.sqrt(table.sampling.count(table.pool))

    def allowances(self, tally: Accumulator) -> dict[str, BiasBound]:
        found, table = super().allowances(tally), self.source.table
        if self.source.loss.bounded:
            # No mistake in n independent cases still leaves room for a rate of 3/n.
            room = min(3 / table.sampling.count(table.test), 1)
            for name, value in self.read(tally.pooled()).items():
                if name != "train_error":
                    below, above = found.get(name, BiasBound())
                    found[name] = BiasBound(below, np.maximum(room - np.abs(value), above))
        return found

    def illustrations(self, tally: Accumulator, draws: range) -> dict[str, Array]:
        return {name: rows for name, rows in tally.first.items() if HALVES in name}

    @property
    def cautions(self) -> list[str]:
        return [*self.source.table.warnings, *super().cautions]

    @property
    def remarks(self) -> list[str]:
        if self._can_fit_all_rows:
            return super().remarks
        return [
            *super().remarks,
            "all_rows_loss is left out, as a fit to all the training rows would take far more "
            "time or memory than this run.",
        ]

    def doubts(self, terms: Mapping[str, Array]) -> Iterator[Doubt]:
        table, (references, seen) = self.source.table, self._references
        if (groups := table.record.get("test_groups", _FEWEST_GROUPS)) < _FEWEST_GROUPS:
            yield Doubt(
                list(terms),
                np.ones(len(self.values), dtype=bool),
                f"The test rows are only {groups} groups, too few to tell the errors, so the terms "
                f"are marked unreliable. {_FEWEST_GROUPS} are needed; a larger data.test_size "
                "gives more.",
            )
        yield from self._near_interpolation(terms)
        for name, losses in references.items():
            if (failed := ~np.isfinite(self.known_terms[name])).any():
                cause = seen[events.RAISED].detail if events.RAISED in seen else "not finite"
                yield Doubt([name], failed, f"The fit for {name} failed ({cause.rstrip('.')}).")
            elif not self.source.loss.bounded:
                found = influential_rows.among(self, losses, table.test)
                # The mark is enough, as no result rests on these terms.
                yield Doubt([name], found.marked, None)

    def _near_interpolation(self, terms: Mapping[str, Array]) -> Iterator[Doubt]:
        """There a linear fit's loss varies wildly between tables, which no half of one shows."""
        N, weights = self.source.N, self.learner.linear_weights(self.task)
        if not weights or abs(N - weights) > _NEAR * N or self.source.loss.bounded:
            return
        # For least squares, this ratio is the square of the share of rows that are left free.
        if (marked := terms["train_error"] < _NEAR**2 * terms["expected_loss"]).any():
            yield Doubt(
                [name for name in terms if name not in (*self.known_terms, "train_error")],
                marked,
                f"N = {N:,} is near the model's {weights:,} weights. With little or no penalty, "
                "the loss then varies widely between tables, and is marked unreliable. Use a "
                "larger penalty, or fewer columns.",
            )

    def dominant_rows(self, tally: Accumulator) -> Dominance | None:
        return None if self.source.loss.bounded else influential_rows.scan(self)
