"""Ridge's bias² and variance in the limit of many points and many normal inputs."""

import numpy as np

from simlab.common.arrays import Array
from simlab.learners.fits import Task
from simlab.problems.families import Noise
from simlab.problems.inputs import Normal
from simlab.problems.simulated import Simulated


def ridge_limit(task: Task, penalty: Array, free_intercept: bool) -> dict[str, Array]:
    """The terms (K,), or none if the problem is not the one that the theory is about."""
    source, design = task.source, task.design
    if not (isinstance(source, Simulated) and source.linear and design and design.is_linear):
        return {}
    inputs, N = source.inputs, source.N
    is_plain = isinstance(source.noise, Noise) and source.sd.function.is_constant
    if not (isinstance(inputs, Normal) and is_plain and design.size == inputs.dim + 1):
        return {}
    if source.is_shifted or (inputs.mean != 0 and not (free_intercept and design.intercept)):
        return {}
    if (spectrum := inputs.moments[1].spectrum(source.linear.w)) is None:
        return {}
    eigenvalues, w = spectrum
    eigenvalues, w = eigenvalues[eigenvalues > 0], w[eigenvalues > 0]
    kappa = _effective_penalty(eigenvalues, penalty, N)[:, None]
    bias2 = (eigenvalues * (w * kappa / (eigenvalues + kappa)) ** 2).sum(axis=1)
    freedom = ((eigenvalues / (eigenvalues + kappa)) ** 2).sum(axis=1)
    noise = source.least_loss(source.shown[:1])
    # With as many inputs as points and no penalty, it is infinite.
    variance = np.full(len(penalty), np.inf)
    np.divide((bias2 + noise) * freedom, N - freedom, out=variance, where=N - freedom > 1e-9)
    return {"bias2_theory": bias2, "variance_theory": variance}


def _effective_penalty(eigenvalues: Array, penalty: Array, N: int) -> Array:
    """The largest root κ of κ(N − Σ e/(e + κ)) = λ, by halving its logarithm's interval."""
    high = (penalty + eigenvalues.sum()) / N
    low = 1e-100 * high
    for _ in range(64):
        kappa = np.sqrt(low) * np.sqrt(high)
        used = (eigenvalues / (eigenvalues + kappa[:, None])).sum(axis=1)
        is_above = kappa * (N - used) >= penalty
        low, high = np.where(is_above, low, kappa), np.where(is_above, kappa, high)
    return np.where((penalty == 0) & (len(eigenvalues) <= N), 0, high)
