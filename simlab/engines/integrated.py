"""The integrated engine: draw only the inputs, and average over the noise exactly."""

from typing import cast

import numpy as np

from simlab.arrays import Array
from simlab.engines.monte_carlo import mean_squared_error
from simlab.engines.simulation import Simulation
from simlab.engines.tally import KEPT_FITS, Observations, Tally
from simlab.learners.base import Smoother


class Integrated(Simulation):
    """For y(x) = s(x)ᵀt: given the inputs X, the mean is s(x)ᵀh(X), the variance Σ sₙ(x)² sdₙ²."""

    @property
    def exact(self) -> bool:
        return self.problem.inputs.fixed and (self.design is None or self.design.fixed)

    def observe(self, draws: range) -> Observations:
        data = self.problem.training(draws)
        batch = self._batch(data, self.problem.test(draws, 0))
        expected = cast(Smoother, self.learner).expect(batch)
        seen = self._measure(batch, expected.mean)
        seen.curves["variance_noise"] = expected.shown
        seen.measures["variance_noise"] = expected.integrated
        seen.measures["loss"] += expected.integrated
        misfit = mean_squared_error(expected.mean.train, data.h)
        seen.measures["train_error"] = misfit + expected.residual
        return seen

    def sample_fits(self, tally: Tally, draws: range) -> Array:
        # The tally holds means over the noise; a picture of the variance needs real fits.
        shown = range(draws.start, draws.start + KEPT_FITS) if self.exact else draws
        fits = []
        with np.errstate(all="ignore"):
            for start in range(0, min(len(shown), KEPT_FITS), self.workload.batch):
                some = shown[:KEPT_FITS][start : start + self.workload.batch]
                batch = self._batch(self.problem.training(some), self.problem.test(some, 0))
                fits.append(self.learner.predict(batch).shown.values())
        return np.concatenate(fits)
