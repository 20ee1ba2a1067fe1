"""The integrated engine: draw only the inputs, and average over the noise exactly."""

import numpy as np

from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.common.uncertainty import Deviations
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.base import ENGINES
from simlab.engines.coverage import chance_covered
from simlab.engines.monte_carlo import mean_squared_error
from simlab.engines.samples import samples_of
from simlab.engines.simulation import Simulation
from simlab.engines.workload import TEST_POINTS
from simlab.learners.base import Smoother
from simlab.learners.fits import Fits
from simlab.problems.families import GaussianNoise
from simlab.problems.points import Points


@ENGINES.add("integrated")
class Integrated(Simulation):
    """For y(x) = s(x)ᵀt: given the inputs X, the mean is s(x)ᵀh(X), the variance Σ sₙ(x)² sdₙ²."""

    learner: Smoother

    def check(self) -> None:
        if not isinstance(self.learner, Smoother):
            raise InputError(
                "engine: integrated needs a fit that is linear in t, as with ridge, bayes, knn or "
                "kernel_ridge. Use engine=monte_carlo."
            )
        if self.task.metrics:
            raise InputError(
                "metrics: need single fits, and engine=integrated has only their means over the "
                "noise. Use engine=monte_carlo."
            )
        super().check()

    @property
    def exact(self) -> bool:
        return self.source.inputs.fixed and self.fixed_basis

    def further_deviations(self, tally: Accumulator) -> dict[str, Deviations]:
        found = super().further_deviations(tally)
        return {
            source: each | {"test_error": each["expected_loss"]} for source, each in found.items()
        }

    def observe(self, draws: range) -> Observations:
        (data,) = self.source.datasets(draws)
        fits = self.learner.expect(data, self.task)
        seen, (at_train,) = self.score(fits, fits.train)
        seen.measures["loss"] += seen.measures["variance_noise"]
        seen.measures["train_error"] += mean_squared_error(at_train, data.h)
        seen.samples = {}
        if self.learner.has_posterior and self._has_coverage:
            seen.measures["coverage"] = self._coverage(fits)
        return seen

    @property
    def _has_coverage(self) -> bool:
        """Only normal noise gives a normal fit, and a single fit needs nodes without an error."""
        measure = self.measure
        has_points = not self.exact or (len(measure.x) > 0 and measure.parts is None)
        return isinstance(self.source.noise, GaussianNoise) and has_points

    @property
    def remarks(self) -> list[str]:
        if not self.learner.has_posterior or self._has_coverage:
            return super().remarks
        return [*super().remarks, "For the term coverage of this problem, use engine=monte_carlo."]

    def _coverage(self, fits: Fits) -> Array:
        """On fresh points for each dataset; for a single fit, on the nodes."""
        draws = fits.data.indices
        x = self.measure.x if self.exact else self.source.test(draws, TEST_POINTS).x
        points = self.task.attach(Points(x), draws)
        (y,), variances = fits.predict(points), fits.curves(points)
        band, noise = (
            variances[name].values() for name in ("posterior_variance", "variance_noise")
        )
        chance = chance_covered(y.values() - self.source.h(x)[..., None, :], band, noise)
        return self.measure.integrate(chance) if self.exact else chance.mean(axis=2)

    def sample_fits(self, tally: Accumulator, draws: range) -> dict[str, Array]:
        # The tally holds means over the noise; a picture of the variance needs real fits.
        samples = []
        for start in range(0, len(draws), self.workload.batch):
            (data,) = self.source.datasets(draws[start : start + self.workload.batch])
            fits = self.learner.fit(data, self.task)
            (curve,) = fits.predict(self.shown)
            found = samples_of(fits, curve, fits.curves(self.shown))
            samples.append({name: each.values() for name, each in found.items()})
        return {name: np.concatenate([each[name] for each in samples]) for name in samples[0]}
