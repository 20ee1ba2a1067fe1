"""The fits of a simulation with two inputs, on a grid over the plane."""

from functools import cached_property
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.curves import Curves
from simlab.core.losses import likeliest_index
from simlab.core.points import Points
from simlab.engines.accumulator import KEPT_FITS, Accumulator, Observations
from simlab.engines.metrics.base import Batch, Values
from simlab.engines.metrics.decomposition import flat_codes
from simlab.simulation.experiment import SimulationMetric


class Plane(SimulationMetric):
    """The mean and the variance of the fits. A classifier gives the probability of class 1.

    With more than two classes, the arrays `plane_class_…` have all of them.
    """

    def applies(self) -> bool:
        return len(self.experiment.plane_axis) > 0

    @cached_property
    def _points(self) -> Points:
        axis = self.experiment.plane_axis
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
        if len(self.experiment.problem.classes) > 2:
            y = batch.at(self._points).y.values()
            seen.curves["plane classes"] = Curves(flat_codes(y))
            labels = np.where(np.isfinite(y[..., 0]), likeliest_index(y), np.nan)[:KEPT_FITS]
            seen.samples["plane_class_fits"] = Curves(labels.astype(np.float16))
        return seen

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        problem = self.experiment.problem
        fits = run.curves["plane"]
        h = problem.family.curve(problem.h(self._points.x))
        between = 0 * fits.scatter if self.experiment.exact else fits.variance
        within = run.curves["plane within"].average[..., 0] if "plane within" in run.curves else 0
        mean = fits.average[..., 0]
        arrays = {"h": h, "mean": mean, "variance": between + within}
        arrays["bias2"] = (mean - h) ** 2 - between / fits.count
        if classes := run.curves.get("plane classes"):
            truth = problem.truth(self._points.x)
            arrays |= {"class_h": truth, "class_mean": classes.average.reshape(-1, *truth.shape)}
        whole: dict[str, Any] = {
            f"plane_{name}": values.astype(np.float32) for name, values in arrays.items()
        }
        return whole | {"plane_axis": self.experiment.plane_axis}
