"""What is kept of a linear model's first datasets, for the figures `objective` and `spectrum`."""

import numpy as np

from simlab.core.arrays import Array, triangle_of
from simlab.learners.linear.shrinkage import Shrinkage
from simlab.learners.linear.spectrum import Spectrum
from simlab.simulation.experiment import Simulation

MOST_WEIGHTS = 32
# The numbers in all the design matrices that are factorised again.
_MOST_CELLS = 2_000_000


def geometry_arrays(experiment: Simulation, draws: range) -> dict[str, Array]:
    """Return the arrays that this learner and this basis have."""
    design, N = experiment.design, experiment.task.N
    if design is None or not experiment.is_squared or N * design.size > _MOST_CELLS:
        return {}
    found = _spectrum(experiment, draws[:1])
    if design.fixed and design.size <= MOST_WEIGHTS and design.free_weights < N:
        data = experiment.problem.datasets(draws[: _MOST_CELLS // (N * design.size)])
        features = np.broadcast_to(design(data.x), (*data.t.shape, design.size))
        # ‖Φw − t‖² = ‖R(w, −1)‖², for the triangle R of [Φ t].
        found["dataset_triangle"] = triangle_of(np.dstack([features, data.t]))
        nodes = experiment.nodes
        found["best_weights"] = np.linalg.lstsq(nodes.features, nodes.truth[:, 0])[0]
    return found


def _spectrum(experiment: Simulation, first: range) -> dict[str, Array]:
    """Return the falling eigenvalues (r,) of ΦᵀΦ, the share (K, r) that is kept, and λ (K,)."""
    learner, task = experiment.learner, experiment.task
    if not isinstance(learner, Shrinkage) or not task.design:
        return {}
    data = task.attach(experiment.problem.datasets(first), first)
    features = data.features * learner.row_scale(data)[:, :, None]
    spectrum = Spectrum.of(features, learner.free_intercept)
    free = spectrum.free_modes
    singular = spectrum.singular[0, free:]
    kept = learner.gains(spectrum, task.grid, task.N)[0, :, free:] * singular
    order, lacking = np.argsort(-singular), task.design.free_weights - free - len(singular)
    return {
        "eigenvalues": np.pad(singular[order] ** 2, (0, lacking)),
        "kept_share": np.pad(kept[:, order], [(0, 0), (0, lacking)]),
        "penalty": learner.penalty(task.grid, task.N),
    }
