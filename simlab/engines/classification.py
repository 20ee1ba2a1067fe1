"""Two classes whose probability is known: h(x) = P(t = 1 | x)."""

from collections.abc import Mapping
from functools import cached_property
from typing import cast

import numpy as np

from simlab.arrays import Array
from simlab.engines.moments import Moments
from simlab.engines.simulation import Known, Simulation
from simlab.engines.tally import Observations, Tally
from simlab.engines.terms import mean_of
from simlab.engines.workload import TEST_POINTS
from simlab.learners.batch import Curves, joined
from simlab.learners.estimator import Estimator
from simlab.learners.guard import Guard
from simlab.learners.outputs import fit_and_predict, floored
from simlab.losses import one_hot

_CLASSES = np.array([0, 1])


class Classification(Simulation):
    """The Monte Carlo engine for a classifier. The Bayes error is the term `noise`."""

    def observe(self, draws: range) -> Observations:
        data, test = self.problem.training(draws), self.problem.test(draws, TEST_POINTS)
        x, ends = joined((self.rule.x, self.problem.shown, data.x, test.x), len(draws))
        predictions = np.full((len(draws), len(self.grid), x.shape[1], 2), np.nan)
        with Guard() as guard:
            for row, k, model in cast(Estimator, self.learner).fresh_models(
                self.problem.streams, draws
            ):
                with guard.fitting(draws[row]):
                    inputs, labels = x[row, ends[1] : ends[2]].copy(), data.t[row].astype(int)
                    predictions[row, k] = fit_and_predict(
                        model, inputs, labels, x[row].copy(), self.loss, _CLASSES
                    )
        nodes, shown, train, fresh = np.split(self.loss.encode(predictions), ends, axis=2)
        measures = {
            "code": nodes.reshape(*nodes.shape[:2], -1),
            "loss": self.loss.of(nodes, self._at_nodes) @ self.rule.weights
            - self.known_terms["noise"],
            "train_error": self.loss.of(train, one_hot(data.t, 2)[:, None]).mean(axis=2),
            "test_error": self.loss.of(fresh, one_hot(test.t, 2)[:, None]).mean(axis=2),
        }
        curves = {
            "code0": shown[..., 0],
            "code1": shown[..., 1],
            "loss": self.loss.of(shown, self._at_shown),
        }
        incidents = guard.incidents | floored(
            self.loss, predictions[:, :, : ends[0]], self._at_nodes, draws
        )
        fit = Curves(self.loss.decode(shown)[..., 1])
        return Observations(fit, measures, {k: Curves(v) for k, v in curves.items()}, incidents)

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        code, noise = moments["code"], self.known_terms["noise"]
        excess = mean_of(moments["loss"])
        # The split is linear in the mean loss, so its integral may stand in for it at each node.
        mean_code = mean_of(code).reshape(*code.count.shape, -1, 2)
        parts = self.loss.split(
            mean_code, excess + noise[:, None], self._at_nodes, code.count[..., None]
        )
        terms = self._terms(
            {name: part @ self.rule.weights for name, part in parts.items()}, excess[..., 0], noise
        )
        return terms | {
            name: mean_of(moments[name])[..., 0] for name in ("test_error", "train_error")
        }

    def pointwise(self, tally: Tally) -> dict[str, Array]:
        code = np.concatenate([mean_of(tally.curves[name]) for name in ("code0", "code1")], axis=-1)
        loss, noise = mean_of(tally.curves["loss"])[..., 0], self.known.curves["noise"]
        parts = self.loss.split(code, loss, self._at_shown, tally.curves["loss"].count)
        return self._terms(parts, loss - noise, noise)

    @cached_property
    def known(self) -> Known:
        K = len(self.grid)
        integrated = self.loss.least(self._at_nodes) @ self.rule.weights
        return Known(
            {"noise": np.full(K, integrated)},
            {"noise": np.tile(self.loss.least(self._at_shown), (K, 1))},
        )

    def _terms(self, parts: dict[str, Array], excess: Array, noise: Array) -> dict[str, Array]:
        terms = {
            name: part - noise if name.startswith("bias") else part for name, part in parts.items()
        }
        return terms | {
            "noise": noise + 0 * excess,
            "excess_loss": excess,
            "expected_loss": excess + noise,
        }

    @cached_property
    def _at_nodes(self) -> Array:
        return _both_classes(self.problem.h(self.rule.x))

    @cached_property
    def _at_shown(self) -> Array:
        return _both_classes(self.problem.h(self.problem.shown))


def _both_classes(probability: Array) -> Array:
    return np.stack([1 - probability, probability], axis=-1)
