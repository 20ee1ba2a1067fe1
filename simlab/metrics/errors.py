"""The loss on observed targets: a fit's own, and fresh ones."""

from collections.abc import Mapping

import numpy as np

from simlab.common.arrays import Array
from simlab.common.moments import Moments
from simlab.inference.estimate import Deviations
from simlab.learners.fits import HasLeverages
from simlab.metrics.accumulator import Accumulator, Observations
from simlab.metrics.base import METRICS, Batch, Metric, Values
from simlab.problems.base import mean_loss
from simlab.problems.simulated import Simulated


@METRICS.add("train_error")
class TrainingError(Metric):
    """The mean loss of a fit on its own training rows."""

    def applies(self) -> bool:
        return self.experiment.problem.N > 0

    def measure(self, batch: Batch) -> Observations:
        data, prediction = batch.train, batch.at(batch.train)
        error = mean_loss(self.experiment.problem, prediction.y, data.t, data.shares)
        if self.experiment.averages_noise:
            assert isinstance(batch.fits, HasLeverages)
            # Var(yₙ − tₙ) = Var yₙ + (1 − 2 sₙ(xₙ)) sdₙ²
            noise = data.sd**2 * data.shares
            level = noise.sum(axis=1, keepdims=True)
            spread = prediction.variances["variance_noise"]().integral(data.shares) + level
            spread = spread - 2 * batch.fits.leverages().integral(noise)
            error = error + np.where(spread < 1e-12 * level, 0, spread)
        return Observations({"train_error": error}, records={"train_error": "train_error"})


@METRICS.add("test_error")
class TestError(Metric):
    """The mean loss on fresh points with fresh targets. It checks the quadrature.

    Where the noise is averaged out, no targets are drawn, and the term is the expected loss.
    """

    def applies(self) -> bool:
        return isinstance(self.experiment.problem, Simulated)

    def measure(self, batch: Batch) -> Observations:
        if self.experiment.averages_noise:
            return Observations()
        problem, fresh = self.experiment.simulated, batch.fresh
        measures = {"test_error": mean_loss(problem, batch.at_fresh, fresh.t, fresh.shares)}
        if not problem.family.is_known:
            measures["noise"] = np.mean((fresh.t - fresh.h) ** 2, axis=1, keepdims=True)
        return Observations(measures)

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        return self._copied(values)

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        return self._copied(found)

    def _copied(self, values: Values) -> dict[str, Array]:
        is_copy = self.experiment.averages_noise and "expected_loss" in values
        return {"test_error": values["expected_loss"]} if is_copy else {}
