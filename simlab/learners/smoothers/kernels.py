"""Kernel ridge regression and the smoothing spline: one eigendecomposition serves every λ."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np

from simlab.common import events
from simlab.common.arrays import EPSILON, Array, ratio, squared_norm, times_transpose
from simlab.common.component import Positive
from simlab.common.errors import InputError
from simlab.learners.base import LEARNERS, require_grid
from simlab.learners.fits import Task
from simlab.learners.smoothers.base import DenseRows, Rows, RowSmoother, squared_distances
from simlab.problems.base import Datasets

Kernel = Literal["rbf", "matern12", "matern32", "matern52"]


def kernel_of(name: Kernel, squares: Array, s: float) -> Array:
    """The kernel with the length scale s, at these squared distances."""
    if name == "rbf":
        exponent = squares * (-0.5 / s**2)
        # Under this it is 0 for any purpose, and the exponential is slow.
        return np.exp(np.maximum(exponent, -200, out=exponent), out=exponent)
    z = np.sqrt(squares * {"matern12": 1, "matern32": 3, "matern52": 5}[name]) / s
    factor = 1 if name == "matern12" else 1 + z if name == "matern32" else 1 + z + z**2 / 3
    return factor * np.exp(-np.minimum(z, 200))


class _Penalised(DenseRows):
    """y(x) = T(x)ᵀb + k(x)ᵀc, with (K + λI)c + Tb = t and Tᵀc = 0. The `trend` T may be absent."""

    def __init__(
        self,
        x: Array,
        grid: Array,
        kernel: Callable[[Array], Array],
        trend: Callable[[Array], Array] | None = None,
    ) -> None:
        super().__init__(x)
        self._kernel, self._trend = kernel, trend
        # The targets and their c, which every part of the points needs.
        self._solved: tuple[Array, Array] | None = None
        gram, N = kernel(squared_distances(x, x)), x.shape[1]
        cutoff = EPSILON * np.abs(gram).sum(axis=2).max(axis=1)[:, None, None] * 10
        free = np.zeros(len(x))
        if trend:
            self._fitting = np.linalg.pinv(columns := trend(x), rtol=1e-12)
            self._of_gram, free = (
                self._fitting @ gram,
                np.einsum("bjn,bnj->b", self._fitting, columns),
            )
            gram -= columns @ self._of_gram
            gram -= gram @ columns @ self._fitting
        eigenvalues, self._modes = np.linalg.eigh(gram)
        if trend:
            self._modes -= columns @ (self._fitting @ self._modes)
        self._eigenvalues = np.maximum(eigenvalues, 0)[:, None]
        total = self._eigenvalues + grid[:, None]
        self._gains = ratio(np.ones(1), np.where(total > cutoff, total, 0))
        sound = np.count_nonzero(total[:, 0] > 1e3 * cutoff[:, 0], axis=1)
        self.mark(events.LOST_RANK, sound + free.round() < N)

    def at(self, x: Array) -> Iterator[Array]:
        along, direct = self._kernels(x) @ self._modes, self._direct(x)
        for gains in self._gains.swapaxes(0, 1):
            yield direct + (along * gains[:, None]) @ self._modes.swapaxes(1, 2)

    def apply(self, x: Array, t: Array, sd: Array | None) -> dict[str, Array]:
        if sd is not None and np.ptp(sd, axis=1).any():
            return super().apply(x, t, sd)
        kernels, direct = self._kernels(x), self._direct(x)
        if self._solved is None or self._solved[0] is not t:
            self._solved = t, times_transpose(self._gains * (t[:, None] @ self._modes), self._modes)
        found = {"y": self._solved[1] @ kernels.swapaxes(1, 2)}
        if self._trend:
            found["y"] += (direct @ t[:, :, None]).swapaxes(1, 2)
        if sd is not None:
            # With one sd throughout, the modes and the trend are uncorrelated.
            squares = self._gains**2 @ ((kernels @ self._modes) ** 2).swapaxes(1, 2)
            found["variance_noise"] = (squares + squared_norm(direct)[:, None]) * sd[
                :, :1, None
            ] ** 2
        return found

    def leverages(self) -> Array:
        own = times_transpose(self._gains * self._eigenvalues, self._modes**2)
        if self._trend:
            own += np.einsum("bnj,bjn->bn", self._trend(self.x), self._fitting)[:, None]
        return own

    def _kernels(self, x: Array) -> Array:
        """k(x), less what the trend takes of it."""
        kernels = self._kernel(squared_distances(x, self.x))
        return kernels - self._trend(x) @ self._of_gram if self._trend else kernels

    def _direct(self, x: Array) -> Array:
        """The rows of the trend's own fit."""
        return self._trend(x) @ self._fitting if self._trend else np.zeros((1, 1, 1))


class _AlongLambda(RowSmoother):
    grid_is_lambda = True

    @property
    def parameter(self) -> str:
        return "lambda"

    def check(self, task: Task) -> None:
        require_grid(task.grid >= 0, task.grid, "λ cannot be negative. For ln λ, use ln_lambda.")

    def scratch(self, N: int, K: int) -> int:
        return 6 * N * N

    def flops(self, N: int, K: int, points: int, dim: int) -> int:
        return 15 * N**3 + points * N * (400 + 20 * dim + 4 * K)


@LEARNERS.add("kernel_ridge")
class KernelRidge(_AlongLambda):
    """y(x) = k(x)ᵀ(K + λI)⁻¹t."""

    kernel: Kernel
    s: Positive

    objective = "y(x) = k(x)ᵀ(K + λI)⁻¹t"

    def rows_of(self, data: Datasets, grid: Array) -> Rows:
        return _Penalised(data.x, grid, lambda squares: kernel_of(self.kernel, squares, self.s))

    def cautions(self, task: Task) -> list[str]:
        x = np.asarray(next(task.source.datasets(range(1))).x[:1], dtype=float)
        squares = squared_distances(x[:, :200], x)[0]
        gap = np.sqrt(np.median(np.where(squares > 0, squares, np.inf).min(axis=1)))
        if not 3 * self.s < gap < np.inf:
            return []
        return [
            f"learner.s={self.s:g} is far under the usual distance to the nearest point, "
            f"{gap:.2g}, so the fit is near 0 between the points. Raise it, or scale the inputs."
        ]


@LEARNERS.add("smoothing_spline")
class SmoothingSpline(_AlongLambda):
    """The natural cubic spline is a line plus kernel ridge on |r|³/12.

    That form takes repeated and close inputs, on which the banded one loses its digits.
    """

    objective = "y minimises Σ(t − y)² + λ∫y″²"

    def check(self, task: Task) -> None:
        super().check(task)
        if (dim := task.source.domain.dim) > 1:
            raise InputError(
                f"learner: smoothing_spline takes one input, and there are {dim}. "
                "Use learner=kernel_ridge or learner=local."
            )

    def rows_of(self, data: Datasets, grid: Array) -> Rows:
        centre, spread = data.x.mean(axis=1, keepdims=True), np.ptp(data.x, axis=1, keepdims=True)

        def line(x: Array) -> Array:
            return np.concatenate([np.ones_like(x), ratio(x - centre, spread)], axis=2)

        return _Penalised(data.x, grid, lambda squares: squares * np.sqrt(squares) / 12, line)
