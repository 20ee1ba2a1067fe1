"""Thin singular value decompositions of a batch of matrices (B, N, M)."""

import numpy as np

from simlab.common.arrays import EPSILON, Array, ratio

Factors = tuple[Array, Array, Array]

# AᵀA is rounded by ε‖A‖², which moves a fit with this share of ‖A‖² as its penalty by under 1e-12.
_AMPLE_PENALTY = 3e-4

# The same bound for any penalty: the least s² is this share of the largest.
_WELL_CONDITIONED = 3e-4
# Smaller matrices gain too little from trying.
_FEWEST_ROWS = 64


def thin_svd(matrices: Array, least_penalty: float, centred: bool = False) -> Factors:
    """U, s and Vᵀ in any order of s, good for fits that add at least this penalty to each s².

    The eigenvectors of AᵀA take a third less time, but lose the small singular values. They
    serve only where the penalty drowns those anyway, or where a wide matrix has none. If its
    columns are `centred`, it has one that is known to be 0.
    """
    _, N, M = matrices.shape
    size = np.einsum("bnm,bnm->b", matrices, matrices)
    drowned = (_AMPLE_PENALTY * size < least_penalty) & (0 < M <= N)
    finite = np.isfinite(size)
    if finite.all() and N >= _FEWEST_ROWS and M > 1.1 * N:
        each = (_wide(matrix, int(centred)) for matrix in matrices)
        left, singular, right = map(np.stack, zip(*each, strict=True))
        return left, singular, right
    if drowned.all():
        return _from_products(matrices)
    if finite.all() and not drowned.any():
        return _direct(matrices)
    # A matrix that is not finite keeps a NaN factor, and spares the rest.
    B, r = len(matrices), min(N, M)
    factors = np.full((B, N, r), np.nan), np.zeros((B, r)), np.zeros((B, r, M))
    for rows, method in ((drowned, _from_products), (finite & ~drowned, _direct)):
        if rows.any():
            for whole, part in zip(factors, method(matrices[rows]), strict=True):
                whole[rows] = part
    return factors


def _from_products(matrices: Array) -> Factors:
    squares, vectors = np.linalg.eigh(matrices.swapaxes(1, 2) @ matrices)
    # No mode is dropped: its s cancels between U and the gain, whatever rounding made of it.
    singular = np.sqrt(np.maximum(squares, EPSILON * squares[:, -1:]))
    return ratio(matrices @ vectors, singular[:, None]), singular, vectors.swapaxes(1, 2)


def _wide(matrix: Array, zeros: int) -> tuple[Array, ...]:
    """From the eigenvectors of AAᵀ, at a third of the cost, if that loses no digits."""
    squares, left = np.linalg.eigh(matrix @ matrix.T)
    if squares[zeros] <= _WELL_CONDITIONED * squares[-1]:
        return tuple(factor[0] for factor in _direct(matrix[None]))
    squares[:zeros] = 0
    singular = np.sqrt(squares)
    return left, singular, ratio(left, singular).T @ matrix


def _direct(matrices: Array) -> Factors:
    try:
        return np.linalg.svd(matrices, full_matrices=False)
    except np.linalg.LinAlgError:
        # Divide and conquer fails to converge on rare, nearly singular matrices.
        from scipy.linalg import svd

        factors = [svd(matrix, full_matrices=False, lapack_driver="gesvd") for matrix in matrices]
        left, singular, right = map(np.stack, zip(*factors, strict=True))
        return left, singular, right
