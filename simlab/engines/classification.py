"""Two classes whose probability is known: h(x) = P(t = 1 | x)."""

from collections.abc import Mapping

import numpy as np

from simlab.common import events
from simlab.common.arrays import Array
from simlab.common.losses import one_hot
from simlab.common.moments import Moments
from simlab.common.terms import BY_NODES
from simlab.common.uncertainty import BiasBound, Deviations
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.base import ENGINES
from simlab.engines.predicted import split_at_points, split_terms
from simlab.engines.simulation import Simulation
from simlab.engines.squared import means
from simlab.engines.votes import undecided_votes
from simlab.engines.workload import TEST_POINTS
from simlab.learners.fits import Curves
from simlab.problems.points import Points


@ENGINES.add("classification")
class Classification(Simulation):
    """The Monte Carlo engine for a classifier. The Bayes error is the term `noise`."""

    def observe(self, draws: range) -> Observations:
        (data,), test = self.source.datasets(draws), self.source.test(draws, TEST_POINTS)
        fits, loss, truth = self.fit(data), self.source.loss, self.nodes.truth
        made = [
            y.values() for y in fits.predict(self.nodes, self.shown, fits.train, Points(test.x))
        ]
        nodes, shown, train, fresh = map(loss.encode, made)
        losses = loss.of(nodes, truth)
        measures = {
            "code": nodes.reshape(*nodes.shape[:2], -1),
            "loss": self.nodes.integrate(losses) - self.known_terms["noise"],
            "train_error": loss.of(train, one_hot(data.t, 2)[:, None]).mean(axis=2),
            "test_error": loss.of(fresh, one_hot(test.t, 2)[:, None]).mean(axis=2),
        }
        if self.nodes.parts is not None:
            measures[f"loss{BY_NODES}"] = self.nodes.deviations(losses)
        curves = {
            "code0": Curves(shown[..., 0]),
            "code1": Curves(shown[..., 1]),
            "loss": Curves(loss.of(shown, self.source.truth(self.shown.x))),
        }
        floored = events.where(events.FLOORED, loss.floored(made[0], truth), draws)
        fit = Curves(loss.decode(shown)[..., 1])
        noted = fits.incidents | floored
        return Observations(
            fit, fits.terms | fits.metrics() | measures, curves, noted, samples={"fits": fit}
        )

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        noise = self.known_terms["noise"]
        loss = moments["loss"].average[..., 0] + noise
        parts = split_terms(self.source.loss, self.nodes, moments["code"], loss)
        return _with_noise(parts, loss, noise) | means(moments)

    def node_deviations(self, tally: Accumulator, known: Deviations) -> Deviations:
        moments, nodes = tally.pooled(), self.nodes
        code, loss = moments["code"], moments[f"loss{BY_NODES}"].mean.T
        # Each part is a function of the mean code, plus a multiple of the mean loss.
        at_0, at_1 = (
            split_at_points(self.source.loss, nodes, code, np.full(len(self.values), level))
            for level in (0.0, 1.0)
        )
        parts = {
            name: nodes.deviations(part).T + nodes.integrate(at_1[name] - part) * loss
            for name, part in at_0.items()
        }
        return _with_noise(parts, loss, known["noise"])

    def allowances(self, tally: Accumulator) -> dict[str, BiasBound]:
        code, in_line = tally.measures["code"].pooled(), self.rules.on_panels
        return undecided_votes(self.source.loss, self.nodes, code, in_line)

    def pointwise(self, tally: Accumulator) -> dict[str, Array]:
        code = np.concatenate([tally.curves[name].average for name in ("code0", "code1")], axis=-1)
        losses, x = tally.curves["loss"], self.shown.x
        loss = losses.average[..., 0]
        parts = self.source.loss.split(code, loss, self.source.truth(x), losses.count)
        return _with_noise(parts, loss, self.source.least_loss(x))


def _with_noise(parts: dict[str, Array], loss: Array, noise: Array) -> dict[str, Array]:
    """A loss's own split counts the Bayes error as bias."""
    terms = {
        name: part - noise if name.startswith("bias") else part for name, part in parts.items()
    }
    return terms | {"noise": noise + 0 * loss, "excess_loss": loss - noise, "expected_loss": loss}
