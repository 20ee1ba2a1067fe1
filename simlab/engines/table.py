"""Rounds from a table, which is itself only one sample."""

from dataclasses import replace

import numpy as np

from simlab.core.arrays import Array, ratio, squared_norm
from simlab.core.uncertainty import TABLE, Allowance, Deviations
from simlab.engines.base import ENGINES, Dominance
from simlab.engines.rounds import Rounds
from simlab.engines.tally import Observations, Tally
from simlab.sources.subsamples import SPLITS, Subsamples

_HALVED_ROUNDS = 200
_HALVES = "halves_of_"
_MOST_ROWS_SCANNED = 20_000
# Rows dominate if they hold this share of the loss, and each has so many times the others' mean.
_DOMINANT_SHARE, _DOMINANT_FACTOR = 0.3, 20


@ENGINES.add("table")
class TableRounds(Rounds):
    """The first rounds are repeated in two disjoint halves of the training rows.

    The halves are independent tables, so their difference shows how much the terms owe to this
    one (Nadeau and Bengio, 2003).
    """

    source: Subsamples

    def observe(self, draws: range) -> Observations:
        seen = super().observe(draws)
        halves = [self._halves(draw) for draw in draws if draw < _HALVED_ROUNDS]
        if not halves or self.source.bootstrap:
            return seen
        kept = {_HALVES + name: np.stack([each[name] for each in halves]) for name in halves[0]}
        return replace(seen, kept=kept)

    def _halves(self, draw: int) -> dict[str, Array]:
        """Each term (K, 2) in the two halves."""
        splits = [
            self.split(self.predict(sets, self.measure)[0]) for sets in self.source.halves(draw)
        ]
        return {
            name: np.column_stack([split[name].sum(axis=1) for split in splits])
            for name in splits[0]
        }

    def further_deviations(self, tally: Tally) -> dict[str, Deviations]:
        found, terms = super().further_deviations(tally), self.read(tally.pooled())
        if f"{_HALVES}variance" not in tally.first:
            return found
        variance, in_halves = terms["variance"], _mean(tally.first[f"{_HALVES}variance"], (0, 2))
        # Half the rows give smaller training sets, whose fits vary more.
        shrinking = ratio(variance, in_halves)
        for_losses = np.minimum(np.sqrt(np.clip(shrinking, 0, 1)), 2 * shrinking)
        table = {}
        for name in terms:
            deviations = _between_halves(tally.first[_HALVES + name])
            deviations *= shrinking if name == "variance" else for_losses
            table[name] = np.where(np.isfinite(deviations), deviations, self._guess(variance))
        return found | {TABLE: table}

    def _guess(self, variance: Array) -> Array:
        """Where a half is too small for the fit: the error of the variance of a plain mean."""
        truth = self.measure.truth
        squares = squared_norm(truth - truth.mean(axis=0))
        return (
            variance
            * ratio(squares.std(), squares.mean())
            / np.sqrt(len(self.source.pool) * SPLITS)
        )

    def allowances(self, tally: Tally) -> dict[str, Allowance]:
        found = super().allowances(tally)
        if self.source.loss.bounded:
            for name, value in self.read(tally.pooled()).items():
                below, above = found.get(name, Allowance())
                # No mistake on T rows still leaves room for a rate of 3/T.
                found[name] = Allowance(below, np.maximum(3 / self.points - np.abs(value), above))
        return found

    def dominant_rows(self, tally: Tally) -> Dominance | None:
        if self.source.loss.bounded:
            return None
        source, T = self.source, len(self.source.test)
        rows = np.concatenate([source.test, source.pool[: max(_MOST_ROWS_SCANNED - T, 0)]])
        losses = self._unseen_losses(rows)
        # Training rows count too, as they show what the test rows may have missed.
        found = [
            self._dominance(losses[:, :count], rows, max(5, count // T)) for count in (len(rows), T)
        ]
        marked = found[0].marked | found[1].marked
        return next((each._replace(marked=marked) for each in found if each.marked.any()), None)

    def _unseen_losses(self, rows: np.ndarray) -> Array:
        """Each row's loss (K, rows) under the first round's fits that did not train on it."""
        source, at = self.source, self.source.measure_at(rows)
        total, fits = np.zeros((len(self.values), len(rows))), np.zeros(len(rows))
        for data, seen in zip(source.datasets(range(1)), source.subsamples(0), strict=True):
            (made,), unseen = self.predict([data], at)[0], ~np.isin(rows, seen)
            total += np.nan_to_num(source.loss.of(source.loss.encode(made), at.truth)) * unseen
            fits += unseen
        return ratio(total, fits)

    def _dominance(self, losses: Array, rows: np.ndarray, few: int) -> Dominance:
        """Whether `few` of the first rows dominate the losses (K, n) of those rows."""
        order = np.argsort(-losses, axis=1)[:, :few]
        top, total = np.take_along_axis(losses, order, axis=1), losses.sum(axis=1)
        shares = ratio(top.cumsum(axis=1), total[:, None])
        counts, n = np.arange(1, top.shape[1] + 1), losses.shape[1]
        stand_out = shares * (n - counts) > _DOMINANT_FACTOR * (1 - shares) * counts
        dominant = (
            stand_out & (shares > _DOMINANT_SHARE) & (total / n > self.rounding_level)[:, None]
        )
        marked = dominant.any(axis=1)
        best = int(np.where(marked, total, np.inf).argmin())
        count = int(dominant[best].argmax()) + 1
        names = self.source.row_names(rows[order[best, :count]])
        return Dominance(marked, names, float(shares[best, count - 1]))


def _between_halves(halves: Array) -> Array:
    """Deviations (SPLITS, K) from a term (rounds, K, 2) in the two halves."""
    gaps = (halves[..., 0] - halves[..., 1]) / 2
    gaps = np.pad(gaps, [(0, -len(gaps) % SPLITS), (0, 0)], constant_values=np.nan)
    by_split = gaps.reshape(-1, SPLITS, gaps.shape[1])
    counts, means = np.isfinite(by_split).sum(axis=0), _mean(by_split, 0)
    total = _mean(means**2, 0)
    # A split's few rounds differ by chance too. That part is taken out, but not beyond doubt.
    # The 2 added to its degrees of freedom keeps it small while it is poorly known.
    freedom = np.maximum(counts - 1, 0).sum(axis=0)
    within = np.nansum((by_split - means) ** 2, axis=(0, 1)) / (freedom + 2)
    chance = within * _mean(np.where(counts > 0, 1 / counts, np.nan), 0)
    real = np.fmax(1 - ratio(chance, total), 0.25)
    return np.nan_to_num(means) * np.sqrt(real / (counts > 0).sum(axis=0))


def _mean(values: Array, axis: int | tuple[int, ...]) -> Array:
    """Of the finite values, and NaN where there is none."""
    finite = np.isfinite(values)
    return np.where(finite, values, 0).sum(axis=axis) / finite.sum(axis=axis)
