"""Subsamples of a table, fitted in rounds and scored on its test rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab import incidents
from simlab.arrays import Array
from simlab.bases.design import Design
from simlab.engines.base import Engine
from simlab.engines.moments import Moments
from simlab.engines.tally import GROUPS, Observations, Tally
from simlab.engines.terms import mean_of
from simlab.engines.workload import Workload, check_size
from simlab.incidents import Incidents
from simlab.learners.base import Learner, Task
from simlab.learners.batch import Batch, Nodes, Sites
from simlab.learners.estimator import Estimator
from simlab.learners.guard import Guard
from simlab.learners.outputs import fit_and_predict, floored, indicators
from simlab.losses import Loss
from simlab.problems.problem import Datasets
from simlab.problems.table import Table
from simlab.streams import Streams

_LARGEST_ROUND = 15


@dataclass(frozen=True)
class Resampling(Engine):
    """Each round splits its own loss, so a variance compares only fits that share no rows.

    Fits that shared rows would be alike, and their spread would understate the variance.
    """

    table: Table
    design: Design | None
    learner: Learner
    grid: Array
    loss: Loss
    N: int
    bootstrap: bool
    streams: Streams

    draw = "round"

    @property
    def parameter(self) -> str:
        return self.learner.parameter

    @property
    def values(self) -> Array:
        return self.learner.rows(self.grid)

    @property
    def datasets_per_draw(self) -> int:
        if self.loss.quadratic:
            return 2
        room = (
            _LARGEST_ROUND
            if self.bootstrap
            else min(len(self.table.pool) // self.N, _LARGEST_ROUND)
        )
        # An odd number of votes cannot tie between two classes.
        return max(room - 1 + room % 2, 2)

    @cached_property
    def workload(self) -> Workload:
        fits, (T, C) = self.datasets_per_draw * len(self.grid), self._truth.shape
        width = self.design.size if self.design else self.table.inputs.shape[1]
        size = 8 * (
            6 * self.N * width + 4 * fits * T * C + self.learner.scratch(self.N, len(self.grid))
        )
        return Workload(size, 1, 1 if self.N > 2000 else max(64 // fits, 1), self.learner.batched)

    def check(self) -> None:
        """Refuse, before any work, what cannot be run."""
        check_size(
            "N", self.workload.dataset_bytes, f"a round with N = {self.N:,}", "N, data.test_size"
        )
        if self.design:
            self.design.checked(self.table.rows(self.table.test))
        self.learner.check(Task(self.grid, self.N, self.loss, noise_known=False))

    def record(self) -> dict[str, Any]:
        sizes = {"pool_rows": len(self.table.pool), "test_rows": len(self.table.test)}
        return {"table": self.table.record | sizes | {"N": self.N, "round": self.datasets_per_draw}}

    def observe(self, draws: range) -> Observations:
        rounds, seen = [], Incidents()
        for draw in draws:
            subsamples = self.table.subsamples(
                self.streams, draw, self.datasets_per_draw, self.N, self.bootstrap
            )
            predictions, found = (self._weight_fits if self.design else self._estimator_fits)(
                subsamples, draw
            )
            found |= floored(self.loss, predictions, self._truth, range(draw, draw + 1))
            seen = incidents.merged(seen, found)
            rounds.append(self._split(self.loss.encode(predictions)))
        measures = {name: np.stack([terms[name] for terms in rounds]) for name in rounds[0]}
        return Observations(
            None, measures | {"loss": measures["expected_loss"].sum(axis=2)}, {}, seen
        )

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        return {
            name: mean_of(shares).sum(axis=-1) for name, shares in moments.items() if name != "loss"
        }

    def further_deviations(self, tally: Tally) -> dict[str, Array]:
        """From which rows happen to be the test rows."""
        sizes = self._row_groups.sum(axis=0)
        shares = {
            name: mean_of(groups.pooled())
            for name, groups in tally.measures.items()
            if name != "loss"
        }
        return {
            name: ((share - sizes * share.sum(axis=1, keepdims=True)) / np.sqrt(1 - sizes)).T
            for name, share in shares.items()
        }

    def _split(self, codes: Array) -> dict[str, Array]:
        """From a round's codes (fits, K, T, C), each term's share (K, G) in each group of rows."""
        mean_loss = self.loss.of(codes, self._truth).mean(axis=0)
        parts = self.loss.split_few(codes, self._truth)
        terms = {f"{self.loss.bias}_plus_noise": parts[self.loss.bias], "expected_loss": mean_loss}
        terms |= {name: parts[name] for name in ("variance", "net_variance") if name in parts}
        return {name: by_row @ self._row_groups for name, by_row in terms.items()}

    def _estimator_fits(self, subsamples: np.ndarray, draw: int) -> tuple[Array, Incidents]:
        assert isinstance(self.learner, Estimator)
        table, count = self.table, len(subsamples)
        predictions = np.full((count, len(self.grid), *self._truth.shape), np.nan)
        with Guard() as guard:
            for fit, k, model in self.learner.fresh_models(
                self.streams, range(draw * count, (draw + 1) * count)
            ):
                with guard.fitting(draw):
                    x, t = table.rows(subsamples[fit]), table.targets[subsamples[fit]]
                    predictions[fit, k] = fit_and_predict(
                        model, x, t, table.rows(table.test), self.loss, table.classes
                    )
        return predictions, guard.incidents

    def _weight_fits(self, subsamples: np.ndarray, draw: int) -> tuple[Array, Incidents]:
        assert self.design is not None
        predictions, test, seen = [], self.table.rows(self.table.test), Incidents()
        for index, rows in enumerate(subsamples, start=draw * len(subsamples)):
            x, t = self.table.rows(rows)[None], self.table.targets[rows][None]
            nodes = Nodes(
                test,
                self.design(test, index),
                np.full(len(test), len(test) ** -0.5),
                self._truth[:, 0],
            )
            nowhere = Sites(test[:0], nodes.design[:0])
            data = Datasets(range(draw, draw + 1), x, h=t, sd=np.zeros((1, 1)), t=t)
            batch = Batch(
                data,
                self.design(x, index),
                self.grid,
                self.streams,
                self.design.rank,
                nodes,
                nowhere,
                nowhere,
                nowhere,
            )
            fits = self.learner.predict(batch)
            predictions.append(fits.nodes[0, :, :, None])
            seen |= fits.incidents
        return np.stack(predictions), seen

    @cached_property
    def _truth(self) -> Array:
        targets = self.table.targets[self.table.test]
        return indicators(targets, self.table.classes) if self.loss.classifies else targets[:, None]

    @property
    def _row_groups(self) -> Array:
        """Each test row's weight (T, groups) in the mean, in the column of its group."""
        T = len(self.table.test)
        return (np.arange(T)[:, None] % GROUPS == np.arange(min(T, GROUPS))) / T
