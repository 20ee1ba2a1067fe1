"""Local polynomial regression, with a Gaussian weight."""

import itertools
import math
from collections.abc import Iterator
from functools import reduce
from typing import Annotated

import numpy as np
from pydantic import Field

from simlab.common import events
from simlab.common.arrays import Array
from simlab.common.component import Whole
from simlab.common.errors import InputError
from simlab.learners.base import LEARNERS, require_grid
from simlab.learners.fits import Task
from simlab.learners.smoothers.base import DenseRows, Rows, RowSmoother, squared_distances
from simlab.problems.base import Datasets

_MOST_TERMS = 66
# A monomial of which less than this share is new cannot be told apart from rounding.
_LEAST_NEW = 1e-18


@LEARNERS.add("local")
class Local(RowSmoother):
    """The constant of a polynomial about x, fitted with the weights exp(−r²/2·bandwidth²)."""

    degree: Annotated[Whole, Field(ge=0, le=10)]

    objective = "y(x) comes from a polynomial fitted with Gaussian weights about x"

    @property
    def parameter(self) -> str:
        return "bandwidth"

    def check(self, task: Task) -> None:
        require_grid(task.grid > 0, task.grid, "a bandwidth is above 0. Use a small one.")
        if (terms := self._terms(task.source.domain.dim)) > _MOST_TERMS:
            raise InputError(
                f"learner.degree: gives {terms:,} terms for these inputs; the limit is "
                f"{_MOST_TERMS}. Lower it, or use learner=kernel_ridge."
            )

    def flops(self, N: int, K: int, points: int, dim: int) -> int:
        return K * (points + N) * N * 200 * self._terms(dim) ** 2

    def rows_of(self, data: Datasets, grid: Array) -> Rows:
        return _LocalRows(data.x, grid, self.degree)

    def _terms(self, dim: int) -> int:
        return math.comb(dim + self.degree, dim)


class _LocalRows(DenseRows):
    """By polynomials that are orthogonal under each point's weights, which may differ hugely."""

    def __init__(self, x: Array, grid: Array, degree: int) -> None:
        super().__init__(x)
        self._grid, axes = grid, range(x.shape[2])
        degrees = (itertools.combinations_with_replacement(axes, n + 1) for n in range(degree))
        self._monomials = list(itertools.chain(*degrees))
        self.width *= 1 + len(self._monomials)

    def at(self, x: Array) -> Iterator[Array]:
        squares = squared_distances(x, self.x)
        # The nearest point has the weight 1, so the weights cannot all underflow.
        squares -= squares.min(axis=2, keepdims=True)
        columns = [
            reduce(np.multiply, (self.x[:, None, :, axis] - x[:, :, None, axis] for axis in axes))
            for axes in self._monomials
        ]
        for bandwidth in self._grid:
            exponent = squares * (-0.5 / bandwidth**2)
            weights = np.exp(np.maximum(exponent, -300)) * (exponent > -300)
            yield self._rows(weights / weights.sum(axis=2, keepdims=True), columns)

    def _rows(self, weights: Array, columns: list[Array]) -> Array:
        """Gram–Schmidt. Each polynomial is kept with its weighted values and its value at x."""
        rows, done = weights, [(np.ones(1), weights, np.ones(1))]
        for column in columns:
            new, at_x, whole = column, np.zeros(1), _inner(weights * column, column)
            # The second pass removes what rounding left in the first.
            for values, dual, own_at_x in 2 * done:
                share = _inner(dual, new)
                new, at_x = new - share * values, at_x - share * own_at_x
            weighted = weights * new
            size = _inner(weighted, new)
            is_new = size > _LEAST_NEW * whole
            self.mark(events.FEW_NEAR, (~is_new & (at_x != 0)).any(axis=(1, 2)))
            done.append((new, weighted / np.where(is_new, size, np.inf), at_x))
            rows = rows + at_x * done[-1][1]
        return rows


def _inner(one: Array, other: Array) -> Array:
    return np.einsum("bpn,bpn->bp", one, other)[..., None]
