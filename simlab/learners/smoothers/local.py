"""Local polynomial regression, with a Gaussian weight."""

import itertools
import math
from collections.abc import Iterator
from functools import reduce
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from simlab.core.arrays import EPSILON, Array, Mask, squared_norm
from simlab.core.component import Whole
from simlab.core.errors import InputError
from simlab.core.notes import EventWarning
from simlab.core.points import Datasets
from simlab.learners.base import LEARNERS, Cost, HasLeverageFormula, Learner
from simlab.learners.fits import Task
from simlab.learners.smoothers.base import (
    CELLS,
    RowByRow,
    Smoother,
    SmootherMatrix,
    along_grid,
)

# The time grows with the square of the terms, and a table has many more points.
_MOST_TERMS = 66
_MOST_TERMS_ON_A_TABLE = 21
# A monomial of which less than this share is new cannot be told apart from rounding.
_LEAST_NEW = 1e-18
# Up to this sum of variance inflation factors, the normal equations keep about ten digits.
_MOST_INFLATION = 1e10
# The right rows reproduce each monomial, which shows whether a singular matrix has misled.
_MOST_MISSED = 1e-12


@LEARNERS.add("local")
class Local(HasLeverageFormula, Smoother):
    """The constant of a polynomial about x, fitted with the weights exp(−r²/2·bandwidth²).

    See ESL sections 6.1.2 and 6.3.
    """

    degree: Annotated[Whole, Field(ge=0, le=10)]

    objective = "y(x) comes from a polynomial fitted with Gaussian weights about x"
    parameter = "bandwidth"

    def bind(self, task: Task) -> Learner:
        task.require(task.grid > 0, "a bandwidth is above 0. Use a small one.")
        most = _MOST_TERMS_ON_A_TABLE if task.problem.is_observed else _MOST_TERMS
        if (terms := self._terms(task.problem.domain.dim)) > most:
            raise InputError(
                f"learner.degree: gives {terms:,} terms for these inputs; the limit is {most}. "
                "Lower it, or use learner=kernel_ridge."
            )
        return self

    def cost(self, task: Task, points: int) -> Cost:
        products = self._terms(task.problem.domain.dim) ** 2
        pairs = len(task.grid) * (points + task.N) * task.N
        return Cost(bytes=8 * task.N * products, flops=pairs * (600 + 60 * products))

    def matrix(self, data: Datasets, grid: Array) -> SmootherMatrix:
        return _LocalMatrix(data, grid, self.degree)

    def _terms(self, dim: int) -> int:
        return math.comb(dim + self.degree, dim)


class _LocalMatrix(RowByRow):
    """The normal equations give most rows. Where they lose digits, Gram–Schmidt takes over."""

    warning = EventWarning(
        "lower-degree",
        "On {share}, {first}, some x had too few distinct points near for the local polynomial, so "
        "a lower degree was fitted there. Raise the smallest bandwidth, or lower learner.degree.",
    )

    def __init__(self, data: Datasets, grid: Array, degree: int) -> None:
        super().__init__(data)
        self._grid = grid
        axes = range(self.x.shape[2])
        degrees = (itertools.combinations_with_replacement(axes, n + 1) for n in range(degree))
        self._monomials = list(itertools.chain(*degrees))
        self._design = np.stack(self._columns(self.x - self.distances.centre), axis=2)
        products = self._design[:, :, :, None] * self._design[:, :, None]
        self._products = products.reshape(*self.t.shape, -1)
        self.width += self._products.shape[2]

    def apply(self, x: Array, sd: Array | None) -> dict[str, Array]:
        return along_grid(self._outputs(rows, degraded, sd) for rows, degraded in self._at(x))

    def _at_some_inputs(self, part: slice) -> dict[str, Array]:
        return along_grid(
            self._outputs(rows, degraded, None) | {"leverage": rows.diagonal(part.start, 1, 2)}
            for rows, degraded in self._at(self.x[:, part])
        )

    def _outputs(self, rows: Array, degraded: Any, sd: Array | None) -> dict[str, Array]:
        return self.weighted_sums(rows, self.t, sd) | {"degraded": degraded}

    def _at(self, x: Array) -> Iterator[tuple[Array, Any]]:
        """For each bandwidth, yield the rows (B, P, N) and where (B, P) the degree was lowered."""
        squares = self.distances.squares(x)
        # The nearest point has the weight 1, so the weights cannot all underflow.
        squares -= squares.min(axis=2, keepdims=True)
        at_x = np.stack(self._columns(x - self.distances.centre), axis=2)
        for bandwidth in self._grid:
            weights = squares * (-0.5 / bandwidth**2)
            # Under this a weight is 0 for any purpose, and the exponential is slow.
            is_counted = weights > -300
            np.exp(np.maximum(weights, -300, out=weights), out=weights)
            weights *= is_counted
            weights *= self.row_scale[:, None] ** 2
            weights /= weights.sum(axis=2, keepdims=True)
            with np.errstate(all="ignore"):
                rows, is_sound = self._by_normal_equations(weights, at_x)
            degraded = np.zeros(is_sound.shape, dtype=bool)
            for part in _in_parts(weights, ~is_sound, self._design.shape[2]):
                rows[part], degraded[part] = self._from_nearest(part[0], x[part], weights[part])
            yield rows, degraded

    def _from_nearest(self, datasets: np.ndarray, x: Array, weights: Array) -> tuple[Array, Mask]:
        """Return the rows (P, N) at points (P, d), from the inputs whose weights can count."""
        count = _counted(weights).max()
        near = np.arange(len(x))[:, None], np.argpartition(-weights, count - 1)[:, :count]
        columns = self._columns(self.x[datasets[:, None], near[1]] - x[:, None])
        rows = np.zeros_like(weights)
        rows[near], degraded = _by_gram_schmidt(weights[near], columns)
        return rows, degraded

    def _columns(self, offsets: Array) -> list[Array]:
        """Return the constant and each monomial (...), at offsets (..., d)."""
        by_axis = np.ascontiguousarray(np.moveaxis(offsets, -1, 0))
        monomials = (reduce(np.multiply, by_axis[list(axes)]) for axes in self._monomials)
        return [np.ones(offsets.shape[:-1]), *monomials]

    def _by_normal_equations(self, weights: Array, at_x: Array) -> tuple[Array, Mask]:
        """Return the rows φ(x)ᵀ(ΦᵀWΦ)⁻¹ΦᵀW (ESL eq. 6.8), and where (B, P) they can be trusted."""
        design = self._design
        M = design.shape[2]
        gram = np.moveaxis(weights @ self._products, 2, 0).reshape(M, M, *at_x.shape[:2])
        root = _inverse_roots(gram)
        inflation = np.einsum("jj...,ij...,ij...->...", gram, root, root)

        def rows_for(moments: Array) -> Array:
            half = np.einsum("ijbp,jbp->ibp", root, np.moveaxis(moments, 2, 0).copy())
            coefficients = np.moveaxis(np.einsum("ijbp,ibp->jbp", root, half), 0, 2)
            rows = coefficients @ design.swapaxes(1, 2)
            rows *= weights
            return rows

        rows = rows_for(at_x)
        # One step of iterative refinement restores the digits that the products have lost.
        rows += rows_for(at_x - rows @ design)
        missed = np.abs(at_x - rows @ design) / np.abs(design).max(axis=1, keepdims=True)
        return rows, (inflation < _MOST_INFLATION) & (missed.max(axis=2) < _MOST_MISSED)


def _by_gram_schmidt(weights: Array, columns: list[Array]) -> tuple[Array, Mask]:
    """Return rows (P, n) from polynomials about x that are orthonormal under the weights.

    Also return where (P,) a monomial had to be left out.
    """
    roots = np.sqrt(weights)
    # Each polynomial's weighted values at the inputs, and its value at x.
    values = np.stack(columns, axis=1) * roots[:, None]
    at_x = np.zeros(values.shape[:2])
    at_x[:, 0] = 1
    whole = squared_norm(values)
    degraded = np.zeros(len(weights), dtype=bool)
    for j in range(1, len(columns)):
        new, earlier = values[:, j], values[:, :j]
        # The second pass removes what rounding left in the first.
        for _ in range(2):
            shares = np.einsum("pjn,pn->pj", earlier, new)
            new -= np.einsum("pj,pjn->pn", shares, earlier)
            at_x[:, j] -= np.einsum("pj,pj->p", shares, at_x[:, :j])
        size = squared_norm(new)
        is_new = size > _LEAST_NEW * whole[:, j]
        degraded |= ~is_new & (at_x[:, j] != 0)
        length = np.sqrt(np.where(is_new, size, np.inf))
        new /= length[:, None]
        at_x[:, j] /= length
    return np.einsum("pj,pjn->pn", at_x, values) * roots, degraded


def _inverse_roots(matrices: Array) -> Array:
    """Return L⁻¹ for positive definite matrices LLᵀ (M, M, ...), by Gaussian elimination.

    For many small matrices it is quicker than numpy's Cholesky, which also stops at a singular one.
    """
    left = matrices.copy()
    roots = np.zeros_like(left)
    for j in range(len(left)):
        scale = 1 / np.sqrt(left[j, j])
        column = left[j + 1 :, j] * scale
        left[j + 1 :, j + 1 :] -= column[:, None] * column
        roots[j, j] = 1
        roots[j, : j + 1] *= scale
        roots[j + 1 :, : j + 1] -= column[:, None] * roots[j, : j + 1]
    return roots


def _counted(weights: Array) -> np.ndarray:
    """Return how many (P,) of the weights (P, N) are large enough to change a row."""
    return np.count_nonzero(weights > _LEAST_NEW * EPSILON, axis=1)


def _in_parts(weights: Array, chosen: Mask, terms: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Cut the chosen places (B, P) into parts that stay in the processor's cache."""
    places = np.nonzero(chosen)
    if len(places[0]):
        size = max(2 * CELLS // (terms * _counted(weights[places]).max()), 1)
        for start in range(0, len(places[0]), size):
            yield tuple(each[start : start + size] for each in places)
