"""The Monte Carlo engine: draw inputs and noise, fit, and average."""

from simlab.arrays import Array, squared_norm
from simlab.engines.simulation import Simulation
from simlab.engines.tally import Observations
from simlab.engines.workload import TEST_POINTS


class MonteCarlo(Simulation):
    """Works for any learner."""

    def observe(self, draws: range) -> Observations:
        data, test = self.problem.training(draws), self.problem.test(draws, TEST_POINTS)
        batch = self._batch(data, test)
        fits = self.learner.predict(batch)
        seen = self._measure(batch, fits)
        seen.measures["train_error"] = mean_squared_error(fits.train, data.t)
        seen.measures["test_error"] = mean_squared_error(fits.test, test.t)
        return seen


def mean_squared_error(fits: Array, targets: Array) -> Array:
    """Of fits (B, K, n), which it overwrites, on targets (B, n)."""
    fits -= targets[:, None]
    return squared_norm(fits) / targets.shape[1]
