"""Squared distances to the inputs of a batch. With several inputs, one product gives them all."""

from functools import cached_property

import numpy as np

from simlab.core.arrays import Array, squared_norm

# With more inputs, a matrix product gives the distances sooner than the differences do.
_MOST_SUBTRACTED = 3
# A squared distance of this share of the squared lengths keeps about twelve digits.
_LEAST_SHARE = 1e-3


class Distances:
    """The squared distances (B, P, N) between any points (B, P, d) and the inputs x (B, N, d).

    >>> Distances(np.array([[[0.0, 0.0], [3.0, 4.0]]])).squares(np.array([[[3.0, 0.0]]]))
    array([[[ 9., 16.]]])
    """

    def __init__(self, x: Array) -> None:
        self._x = x
        self.centre = x.mean(axis=1, keepdims=True)

    @cached_property
    def longest(self) -> Array:
        """The largest squared distance (B,) of an input from the centre of its dataset."""
        return squared_norm(self._x - self.centre).max(axis=1)

    @cached_property
    def _extended(self) -> Array:
        centred = self._x - self.centre
        lengths = squared_norm(centred)[..., None]
        return np.concatenate([-2 * centred, lengths, np.ones_like(lengths)], axis=2)

    def squares(self, points: Array, first: int | None = None) -> Array:
        """Return the squared distances, each to about twelve digits or more.

        If the points are the inputs from the `first` one on, saying so saves time.
        """
        x = self._x
        if x.shape[2] == 1:
            gaps = points - x.mT
            return np.square(gaps, out=gaps)
        from scipy.spatial.distance import cdist

        if x.shape[2] <= _MOST_SUBTRACTED:
            squares = np.empty((*points.shape[:2], x.shape[1]))
            for row, own in enumerate(squares):
                cdist(points[row], x[row], "sqeuclidean", out=own)
            return squares
        squares = self.by_product(points)
        # An input's distance to itself needs no digits.
        own = np.zeros(0, int) if first is None else first + np.arange(points.shape[1])
        to_itself = np.s_[:, np.arange(len(own)), own]
        squares[to_itself] = np.inf
        is_near = ~(squares.min(axis=2) > _LEAST_SHARE * squared_norm(points - self.centre))
        squares[to_itself] = 0
        for row in np.flatnonzero(is_near.any(axis=1)).tolist():
            squares[row, is_near[row]] = cdist(points[row, is_near[row]], x[row], "sqeuclidean")
        return squares

    def by_product(self, points: Array, factor: float = 1.0) -> Array:
        """Return `factor` times −2pᵀx + ‖x‖² + ‖p‖², with p and x taken from the inputs' centre.

        This is rounded in proportion to the terms, and so loses the digits of a small distance.
        """
        centred = points - self.centre
        lengths = squared_norm(centred)[..., None]
        extended = np.concatenate([centred, np.ones_like(lengths), lengths], axis=2)
        return (factor * extended) @ self._extended.mT
