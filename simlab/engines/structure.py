"""What a basis can express, apart from any data."""

import numpy as np

from simlab.arrays import Array, triangle_of
from simlab.learners.batch import Nodes, Sites
from simlab.learners.ridge import Penalised
from simlab.problems.problem import Problem


def compress(nodes: Nodes) -> Nodes:
    """The same integrals from M rows: ∫(wᵀφ − h)² = ‖Rw − c‖² + remainder."""
    factor, target, remainder = _triangular(nodes)
    return Nodes(nodes.x[:0], factor, np.ones(len(target)), target, float(remainder))


def structural_error(
    learner: Penalised, problem: Problem, grid: Array, nodes: Nodes, shown: Sites
) -> tuple[Array, Array]:
    """(y∞ − h)², integrated (B, K) and pointwise (B, K, P), for the fit to unlimited data."""
    factor, target = (nodes.design[None], nodes.target[None])
    if nodes.design.ndim == 3:
        factor, target, _ = _triangular(nodes)
    weights = learner.unlimited(factor, target, grid, problem.N)
    integrated = nodes.loss(nodes.error(nodes.values(weights)))
    return integrated, (shown.values(weights) - problem.h(shown.x)) ** 2


def _triangular(nodes: Nodes) -> tuple[Array, Array, Array]:
    """R, c and the remainder, from a QR of the weighted basis with h as a last column."""
    M = nodes.design.shape[-1]
    # h's level goes round the factorisation, through φ₀, so that it costs no digits.
    level = nodes.integrate(nodes.target)
    column = np.broadcast_to((nodes.target - level)[:, None], (*nodes.design.shape[:-1], 1))
    both = np.concatenate([nodes.design, column], axis=-1) * nodes.scale[:, None]
    triangle = triangle_of(both)
    factor = np.ascontiguousarray(triangle[..., :M, :M])
    target = triangle[..., :M, M] + level * factor[..., 0]
    return factor, target, (triangle[..., M:, M] ** 2).sum(axis=-1)
