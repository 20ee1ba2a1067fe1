"""Rounds from a table, beside a fit to all of its training rows and the best constant."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from simlab.core import incidents, limits
from simlab.core.arrays import Array, ratio, squared_norm
from simlab.core.incidents import Incidents
from simlab.core.moments import Moments
from simlab.core.uncertainty import TABLE, TEST_ROWS, Allowance, Deviations
from simlab.engines.base import ENGINES, Dominance, Doubt
from simlab.engines.dominance import dominance
from simlab.engines.halves import HALVES, table_deviations
from simlab.engines.subsample_rounds import SubsampleRounds
from simlab.engines.tally import Observations, Tally

_HALVED_ROUNDS = 200
_MOST_ROWS_SCANNED = 20_000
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
    def _references(self) -> tuple[dict[str, Array], Incidents]:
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

    def further_deviations(self, tally: Tally) -> dict[str, Deviations]:
        found = super().further_deviations(tally)
        for name, losses in self._references[0].items():
            found[TEST_ROWS][name] = self.measure.deviations(losses).T
        in_halves = {n.removeprefix(HALVES): v for n, v in tally.first.items() if HALVES in n}
        if not in_halves:
            return found
        truth, table = self.measure.truth, self.source.table
        squares = squared_norm(truth - truth.mean(axis=0))
        relative = ratio(squares.std(), squares.mean()) / np.sqrt(table.sampling.count(table.pool))
        terms = self.read(tally.pooled())
        return found | {TABLE: table_deviations(terms, in_halves, float(relative))}

    def allowances(self, tally: Tally) -> dict[str, Allowance]:
        found, table = super().allowances(tally), self.source.table
        if self.source.loss.bounded:
            # No mistake in n independent cases still leaves room for a rate of 3/n.
            room = min(3 / table.sampling.count(table.test), 1)
            for name, value in self.read(tally.pooled()).items():
                if name != "train_error":
                    below, above = found.get(name, Allowance())
                    found[name] = Allowance(below, np.maximum(room - np.abs(value), above))
        return found

    def illustrations(self, tally: Tally, draws: range) -> dict[str, Array]:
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

    def doubts(self, terms: list[str]) -> Iterator[Doubt]:
        table, (references, seen) = self.source.table, self._references
        if (groups := table.record.get("test_groups", _FEWEST_GROUPS)) < _FEWEST_GROUPS:
            yield Doubt(
                terms,
                np.ones(len(self.values), dtype=bool),
                f"The test rows are only {groups} groups, too few to tell the errors, so the terms "
                f"are marked unreliable. {_FEWEST_GROUPS} are needed; a larger data.test_size "
                "gives more.",
            )
        for name, losses in references.items():
            if (failed := ~np.isfinite(self.known_terms[name])).any():
                cause = seen[incidents.RAISED].detail if incidents.RAISED in seen else "not finite"
                yield Doubt([name], failed, f"The fit for {name} failed ({cause.rstrip('.')}).")
            elif not self.source.loss.bounded:
                found = self._dominance(losses, table.test)
                # The mark is enough, as no result rests on these terms.
                yield Doubt([name], found.marked, None)

    def dominant_rows(self, tally: Tally) -> Dominance | None:
        if self.source.loss.bounded:
            return None
        table, T = self.source.table, self.points
        rows, losses = self._unseen_losses(
            np.concatenate([table.test, table.pool[: max(_MOST_ROWS_SCANNED - T, 0)]])
        )
        # Training rows count too, as they show what the test rows may have missed.
        found = [self._dominance(losses[:, :count], rows) for count in (len(rows), T)]
        marked = found[0].marked | found[1].marked
        return next((each._replace(marked=marked) for each in found if each.marked.any()), None)

    def _unseen_losses(self, rows: np.ndarray) -> tuple[np.ndarray, Array]:
        """The rows that some fit of the first round did not train on, and their losses (K, n)."""
        source, units = self.source, self.source.table.sampling.units
        sets = source.subsamples(0)
        # A lone set may hold all the training rows, so the halves score those.
        others = [half[0] for half in source.halves(0) if len(half[0])] if len(sets) == 1 else []
        total, fits = np.zeros((len(self.values), len(rows))), np.zeros(len(rows))
        for index, seen in enumerate([*sets, *others]):
            unseen = ~np.isin(units(rows), units(seen))
            unseen[: self.points] = index < len(sets)
            total += np.nan_to_num(self.losses(self.fit_rows(seen, rows, index)[0], rows)) * unseen
            fits += unseen
        return rows[fits > 0], ratio(total, fits)[:, fits > 0]

    def _dominance(self, losses: Array, rows: np.ndarray) -> Dominance:
        few, names = max(5, losses.shape[1] // self.points), self.source.table.row_names
        return dominance(losses, few, self.rounding_level, lambda places: names(rows[places]))
