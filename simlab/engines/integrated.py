"""The integrated engine: draw only the inputs, and average over the noise exactly."""

import numpy as np

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.engines.base import ENGINES
from simlab.engines.monte_carlo import mean_squared_error
from simlab.engines.simulation import Simulation
from simlab.engines.tally import KEPT_FITS, Observations, Tally, sample_of
from simlab.learners.base import Smoother


@ENGINES.add("integrated")
class Integrated(Simulation):
    """For y(x) = s(x)ᵀt: given the inputs X, the mean is s(x)ᵀh(X), the variance Σ sₙ(x)² sdₙ²."""

    learner: Smoother

    def check(self) -> None:
        if not isinstance(self.learner, Smoother):
            raise InputError(
                "engine: integrated needs a fit that is linear in t, as with ridge, least_squares, "
                "gradient_descent, bayes and knn. Use engine=monte_carlo."
            )
        super().check()

    @property
    def exact(self) -> bool:
        return self.source.inputs.fixed and (self.design is None or self.design.fixed)

    def observe(self, draws: range) -> Observations:
        (data,) = self.source.datasets(draws)
        fits = self.learner.expect(data, self.task)
        seen, (at_train,) = self.score(fits, fits.train)
        seen.measures["loss"] += seen.measures["variance_noise"]
        seen.measures["train_error"] += mean_squared_error(at_train, data.h)
        return seen

    def sample_fits(self, tally: Tally, draws: range) -> dict[str, Array]:
        # The tally holds means over the noise; a picture of the variance needs real fits.
        shown = range(draws.start, draws.start + KEPT_FITS) if self.exact else draws[:KEPT_FITS]
        curves = []
        for start in range(0, len(shown), self.workload.batch):
            (data,) = self.source.datasets(shown[start : start + self.workload.batch])
            curves += self.learner.fit(data, self.task).predict(self.shown)
        samples = [sample_of(curve, KEPT_FITS) for curve in curves]
        return {name: np.concatenate([each[name] for each in samples]) for name in samples[0]}
