"""What is kept of a simulation for figures along x: its first few datasets and their fits."""

import math
from dataclasses import replace

import numpy as np

from simlab.core.arrays import Array
from simlab.core.curves import Curves
from simlab.core.points import SHOWN_POINTS
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Values
from simlab.simulation.experiment import Simulation, SimulationMetric
from simlab.simulation.families import STANDARD_ERRORS, AdditiveNoise

_KEPT_WEIGHTS = 256
_KEPT_NUMBERS = 200_000
_FEWEST_POINTS = 4


class Samples(SimulationMetric):
    """Keeps the first few fits. An engine that averages the noise out makes these afterwards."""

    def measure(self, batch: Batch) -> Observations:
        return Observations(samples={} if self.experiment.averages_noise else samples_of(batch))

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        problem, design = self.experiment.problem, self.experiment.design
        arrays = {
            "x": problem.shown,
            "h": problem.family.curve(problem.h(problem.shown)),
            "sd": problem.shown_sd,
        }
        arrays["mean_fit"] = run.curves["fit"].average[..., 0]
        if problem.family.classes > 2:
            arrays["classes"] = problem.classes
        if isinstance(problem.family, AdditiveNoise):
            arrays["noise_density"] = problem.family.density(STANDARD_ERRORS)
        if design:
            arrays["basis"] = design(problem.shown)[:, :SHOWN_POINTS]
        return arrays


def samples_of(batch: Batch) -> dict[str, Curves]:
    """Return the fits at the shown points, or their weights if these are fewer, and any bands."""
    curve, weights, samples = batch.curve(batch.shown), batch.fits.weights, {}
    if curve.shapes is not None and curve.shapes.ndim == 2 and len(curve.shapes) < SHOWN_POINTS:
        samples["weights"] = Curves(curve.coefficients)
    else:
        samples["fits"] = curve
        if weights:
            samples["weights"] = Curves(weights.values[..., :_KEPT_WEIGHTS])
    if weights and weights.limit is not None:
        samples["limits"] = Curves(weights.limit[..., :_KEPT_WEIGHTS])
    if variance := batch.at(batch.shown).variances.get("posterior_variance"):
        # With fixed inputs the datasets share one band.
        band, B = variance(), len(batch.fits.data.t)
        each = np.broadcast_to(band.coefficients, (B, *band.coefficients.shape[1:]))
        samples["bands"] = Curves(each, band.shapes)
    return samples


def dataset_arrays(experiment: Simulation, draws: range) -> dict[str, Array]:
    """Return the inputs (n, N, d), the targets and h (n, N). A large N keeps every k-th point."""
    problem = experiment.problem
    N, dim = problem.N, problem.domain.dim
    step = math.ceil(N / max(_KEPT_NUMBERS // (len(draws) * (dim + 2)), _FEWEST_POINTS))
    batches = [draws] if step == 1 else [range(draw, draw + 1) for draw in draws]
    parts: dict[str, list[Array]] = {"x": [], "t": [], "h": []}
    for batch in batches:
        data = problem.datasets(batch)
        data = replace(data, h=problem.family.curve(data.h))
        for name, kept in parts.items():
            values = getattr(data, name)[:, ::step]
            kept.append(np.broadcast_to(values, (len(batch), *values.shape[1:])).copy())
    return {f"dataset_{name}": np.concatenate(kept) for name, kept in parts.items()}
