"""The fits of a simulation with two inputs, on a grid over the plane."""

from functools import cached_property
from typing import Any

import numpy as np

from simlab.common.arrays import Array
from simlab.common.curves import Curves
from simlab.metrics.accumulator import KEPT_FITS, Accumulator, Observations
from simlab.metrics.base import METRICS, Batch, Metric, Values
from simlab.metrics.experiment import Experiment
from simlab.problems.points import Points
from simlab.problems.simulated import Simulated

# The grid is coarser for a long grid of the learner's, so that the stored fits stay small.
_VALUES_OF_A_DATASET, _SIDES = 24_000, (12, 40)


def plane_axis(experiment: Experiment) -> Array:
    """Return the values (G,) that each input takes on the plane, or none if there is no plane."""
    problem = experiment.problem
    if not (isinstance(problem, Simulated) and problem.domain.dim == 2):
        return np.zeros(0)
    side = np.clip(np.sqrt(_VALUES_OF_A_DATASET / len(experiment.task.grid)), *_SIDES)
    return np.linspace(problem.domain.low, problem.domain.high, int(side))


@METRICS.add("plane")
class Plane(Metric):
    """The mean and the variance of the fits. A classifier gives the probability of class 1."""

    def applies(self) -> bool:
        return len(plane_axis(self.experiment)) > 0

    @cached_property
    def _points(self) -> Points:
        axis = plane_axis(self.experiment)
        return Points(np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2))

    def samples(self, batch: Batch) -> dict[str, Curves]:
        """Return the first fits of a batch."""
        first = batch.curve(self._points).values(KEPT_FITS)
        return {"plane_fits": Curves(first.astype(np.float32))}

    def measure(self, batch: Batch) -> Observations:
        seen = Observations(spreads={"plane": batch.curve(self._points)})
        if self.experiment.averages_noise:
            seen.curves["plane within"] = batch.at(self._points).variances["variance_noise"]()
        else:
            seen.samples = self.samples(batch)
        return seen

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        fits, h = run.curves["plane"], self.experiment.simulated.h(self._points.x)
        between = 0 * fits.scatter if self.experiment.exact else fits.variance
        within = run.curves["plane within"].average[..., 0] if "plane within" in run.curves else 0
        mean = fits.average[..., 0]
        arrays = {"h": h, "mean": mean, "variance": between + within}
        arrays["bias2"] = (mean - h) ** 2 - between / fits.count
        whole: dict[str, Any] = {
            f"plane_{name}": values.astype(np.float32) for name, values in arrays.items()
        }
        return whole | {"plane_axis": plane_axis(self.experiment)}
