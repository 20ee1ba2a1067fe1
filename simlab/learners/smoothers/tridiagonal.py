"""Solutions of (K + λI)c = t for many λ, from K = QTQᵀ with a tridiagonal T.

This form is the first step of an eigendecomposition, and takes a fifth of its time. Since
K + λI = Q(T + λI)Qᵀ, each λ then needs only a tridiagonal system.
"""

import numpy as np

from simlab.core.arrays import Array

# LAPACK works on blocks of reflections if it is given room for them. That pays for many columns.
_BLOCK = 16
_LEAST_FOR_BLOCKS = 64


class Tridiagonal:
    """A symmetric matrix K (N, N). It must be positive definite once any λ of the grid is added."""

    def __init__(self, matrix: Array, grid: Array) -> None:
        from scipy.linalg.lapack import dsytrd

        packed, self._diagonal, self._beside, self._scales, _ = dsytrd(
            matrix.T, lower=True, lwork=_BLOCK * len(matrix)
        )
        self._reflections = np.asfortranarray(packed[1:, :-1])
        self._grid = grid
        self._pivots, self._multipliers = _factors(self._diagonal, self._beside, grid)

    def solve(self, t: Array) -> Array:
        """Return c (K, N) for the targets t (N,)."""
        from scipy.linalg.lapack import dpttrs

        rotated = np.tile(self._times_q(t[:, None], transposed=True), (len(self._grid), 1))
        solved = dpttrs(self._pivots.ravel(), self._multipliers.ravel()[:-1], rotated)[0]
        return self._times_q(solved.reshape(len(self._grid), -1).T).T

    def traces(self) -> Array:
        """Return the trace (K,) of K(K + λI)⁻¹.

        Eliminate the rows of T + λI above and below row n. If the entry s + λ is left on the
        diagonal, then the inverse has 1/(s + λ) there, and T(T + λI)⁻¹ has s/(s + λ).
        """
        upward = _factors(self._diagonal[::-1], self._beside[::-1], self._grid)[1]
        left = np.tile(self._diagonal, (len(self._grid), 1))
        left[:, 1:] -= self._beside * self._multipliers[:, :-1]
        left[:, :-1] -= self._beside * upward[:, -2::-1]
        return (left / (left + self._grid[:, None])).sum(axis=1)

    def eigh(self) -> tuple[Array, Array]:
        """Return the eigenvalues (N,) of K, and its eigenvectors as columns (N, N)."""
        from scipy.linalg import eig_banded

        # Before scipy 1.16, `eigh_tridiagonal` can fail on eigenvalues that lie close together.
        bands = np.stack([self._diagonal, np.append(self._beside, 0)])
        eigenvalues, vectors = eig_banded(bands, lower=True)
        return eigenvalues, self._times_q(vectors)

    def _times_q(self, columns: Array, transposed: bool = False) -> Array:
        from scipy.linalg.lapack import dormqr

        # Q leaves the first row as it is.
        factors = self._reflections, self._scales
        count = columns.shape[1]
        room = count if count < _LEAST_FOR_BLOCKS else count * len(columns)
        rest = dormqr("L", "T" if transposed else "N", *factors, columns[1:], room)[0]
        return np.concatenate([columns[:1], rest])


def _factors(diagonal: Array, beside: Array, grid: Array) -> tuple[Array, Array]:
    """Return D and the band of L, both (K, N), of T + λI = LDLᵀ.

    The systems of all λ are the blocks of one long system, so each band ends with a 0.
    """
    from scipy.linalg.lapack import dpttrf

    shifted = diagonal + grid[:, None]
    band = np.tile(np.append(beside, 0), len(grid))
    pivots, multipliers, failed_row = dpttrf(shifted.ravel(), band[:-1])
    assert not failed_row, "K + λI is not positive definite"
    return pivots.reshape(shifted.shape), np.append(multipliers, 0).reshape(shifted.shape)
