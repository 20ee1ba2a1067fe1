"""The Monte Carlo engine: draw inputs and noise, fit, and average."""

import numpy as np

from simlab.common.arrays import Array, squared_norm
from simlab.engines.accumulator import Observations
from simlab.engines.base import ENGINES
from simlab.engines.coverage import share_covered
from simlab.engines.simulation import Simulation
from simlab.engines.workload import TEST_POINTS
from simlab.learners.base import Smoother
from simlab.learners.fits import Fits
from simlab.problems.base import Datasets
from simlab.problems.points import Points


@ENGINES.add("monte_carlo")
class MonteCarlo(Simulation):
    """Works for any learner."""

    @property
    def could_integrate(self) -> bool:
        return isinstance(self.learner, Smoother) and not (self.measures_noise or self.task.metrics)

    def observe(self, draws: range) -> Observations:
        (data,), test = self.source.datasets(draws), self.source.test(draws, TEST_POINTS)
        return self.observe_fits(self.fit(data), test)

    def observe_fits(self, fits: Fits, test: Datasets) -> Observations:
        """What fits give, with their errors on their own targets and on fresh ones."""
        data, fresh = fits.data, fits.task.attach(Points(test.x), test.indices)
        seen, (at_train, at_test) = self.score(fits, fits.train, fresh)
        if band := fits.variances.get("posterior_variance"):
            # Fresh points put all of its error into the draws, where nodes would miss the jumps.
            error = at_test - test.h[:, None]
            seen.measures["coverage"] = share_covered(error, band.at(fresh).values())
        seen.measures["train_error"] = mean_squared_error(at_train, data.t)
        seen.measures["test_error"] = mean_squared_error(at_test, test.t)
        if self.measures_noise:
            seen.measures["noise"] = np.mean((test.t - test.h) ** 2, axis=1, keepdims=True)
        return seen


def mean_squared_error(fits: Array, targets: Array) -> Array:
    """Of fits (B, K, n), which it overwrites, on targets (B, n)."""
    fits -= targets[:, None]
    return squared_norm(fits) / targets.shape[1]
