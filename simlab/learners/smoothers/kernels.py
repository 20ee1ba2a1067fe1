"""Kernel ridge regression and the smoothing spline: one factorisation serves every λ."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from simlab.core.arrays import EPSILON, Array, ratio, squared_norm, times_transpose
from simlab.core.component import Positive
from simlab.core.errors import InputError
from simlab.core.notes import Note
from simlab.core.points import Datasets
from simlab.learners.base import LEARNERS, Cost, HasLeverageFormula, Learner
from simlab.learners.fits import Task
from simlab.learners.linear.shrinkage import LOST_RANK
from simlab.learners.smoothers import kernel_functions
from simlab.learners.smoothers.base import Smoother, SmootherMatrix, along_grid
from simlab.learners.smoothers.distances import Distances
from simlab.learners.smoothers.kernel_functions import Kernel
from simlab.learners.smoothers.tridiagonal import Tridiagonal

# An eigenvalue of so many times its rounding error keeps a few digits.
_SOUND = 1e3
# For fewer points, one eigendecomposition of the whole batch is quicker than a loop over datasets.
_LEAST_REDUCED = 64


class _Spectrum(NamedTuple):
    """The `modes` (B, N, N) of K, with their `eigenvalues` (B, 1, N) and 1/(eigenvalue + λ)."""

    modes: Array
    eigenvalues: Array
    gains: Array


class _KernelMatrix(SmootherMatrix):
    """y(x) = T(x)ᵀb + k(x)ᵀc, with (K + λI)c + Tb = t and Tᵀc = 0. The `trend` T may be absent."""

    warning = LOST_RANK

    def __init__(
        self,
        data: Datasets,
        grid: Array,
        kernel: Callable[[Distances, Array], Array],
        trend: Callable[[Array], Array] | None = None,
    ) -> None:
        super().__init__(data)
        self._grid = grid
        self._kernel = partial(kernel, self.distances)
        self._trend = trend
        x = self.x
        N = x.shape[1]
        # Weighted rows are plain ones, once t and both sides of the kernel are scaled.
        self._is_weighted = data.row_weights is not None
        self.t = self.t * self.row_scale
        gram = self._kernel(x)
        if self._is_weighted:
            gram *= self.row_scale[:, :, None] * self.row_scale[:, None]
        self._cutoff = EPSILON * np.abs(gram).sum(axis=2).max(axis=1)[:, None, None] * 10
        is_sound = np.isfinite(grid).all() and grid.min() > _SOUND * self._cutoff.max()
        self._reduced: list[Tridiagonal] = []
        if is_sound and not trend and N >= _LEAST_REDUCED:
            self._reduced = [Tridiagonal(each, grid) for each in gram]
            self._c = np.stack([*map(Tridiagonal.solve, self._reduced, self.t)])
        else:
            self._solve_by_modes(gram)

    def _solve_by_modes(self, gram: Array) -> None:
        """Find c from the eigenvectors, which can leave out what is lost in rounding."""
        free = np.zeros(len(gram))
        if self._trend:
            columns = self._trend(self.x) * self.row_scale[:, :, None]
            self._fitting = np.linalg.pinv(columns, rtol=1e-12)
            self._of_gram = self._fitting @ gram
            free = np.einsum("bjn,bnj->b", self._fitting, columns)
            gram -= columns @ self._of_gram
            gram -= gram @ columns @ self._fitting
        eigenvalues, modes = np.linalg.eigh(gram)
        if self._trend:
            modes -= columns @ (self._fitting @ modes)
        self._spectrum = spectrum = self._with_gains(eigenvalues, modes)
        sound = spectrum.eigenvalues + self._grid[0] > _SOUND * self._cutoff
        self.degraded = sound.sum(axis=(1, 2)) + free.round() < gram.shape[1]
        self._c = times_transpose(spectrum.gains * (self.t[:, None] @ modes), modes)

    @cached_property
    def _spectrum(self) -> _Spectrum:
        """Only the leverages and the variance from the noise need the modes of a reduced matrix."""
        eigenvalues, modes = zip(*(each.eigh() for each in self._reduced), strict=True)
        return self._with_gains(np.stack(eigenvalues), np.stack(modes))

    def _with_gains(self, eigenvalues: Array, modes: Array) -> _Spectrum:
        eigenvalues = np.maximum(eigenvalues, 0)[:, None]
        total = eigenvalues + self._grid[:, None]
        gains = ratio(np.ones(1), np.where(total > self._cutoff, total, 0))
        return _Spectrum(modes, eigenvalues, gains)

    def at_inputs(self) -> dict[str, Array] | None:
        if self._is_weighted or not self._reduced:
            return None
        # The residuals are λc.
        return {"y": self.t[:, None] - self._grid[:, None] * self._c}

    def apply(self, x: Array, sd: Array | None) -> dict[str, Array]:
        kernels = self._kernels(x)
        direct = self._direct(x)
        t = self.t
        if sd is not None and np.ptp(sd, axis=1).any():
            modes, _, gains = self._spectrum
            along = kernels @ modes
            rows = (direct + (along * g[:, None]) @ modes.mT for g in gains.swapaxes(0, 1))
            return along_grid(self.weighted_sums(each, t, sd) for each in rows)
        found = {"y": self._c @ kernels.swapaxes(1, 2)}
        if self._trend:
            found["y"] += (direct @ t[:, :, None]).swapaxes(1, 2)
        if sd is not None:
            # With one sd throughout, the modes and the trend are uncorrelated.
            modes, _, gains = self._spectrum
            squares = gains**2 @ ((kernels @ modes) ** 2).swapaxes(1, 2)
            squares += squared_norm(direct)[:, None]
            found["variance_noise"] = squares * sd[:, :1, None] ** 2
        return found

    def traces(self) -> Array:
        if self._reduced:
            return np.stack([each.traces() for each in self._reduced])
        return super().traces()

    @cached_property
    def leverages(self) -> Array:
        modes, eigenvalues, gains = self._spectrum
        own = times_transpose(gains * eigenvalues, modes**2)
        if self._trend:
            columns = self._trend(self.x) * self.row_scale[:, :, None]
            own += np.einsum("bnj,bjn->bn", columns, self._fitting)[:, None]
        return own

    def _kernels(self, x: Array) -> Array:
        """k(x), less what the trend takes of it."""
        kernels = self._kernel(x)
        if self._is_weighted:
            kernels *= self.row_scale[:, None]
        return kernels - self._trend(x) @ self._of_gram if self._trend else kernels

    def _direct(self, x: Array) -> Array:
        """The rows of the trend's own fit."""
        return self._trend(x) @ self._fitting if self._trend else np.zeros((1, 1, 1))


class KernelSmoother(HasLeverageFormula, Smoother):
    """A kernel method along λ, for which one factorisation serves the whole grid."""

    parameter = "lambda"

    def bind(self, task: Task) -> Learner:
        task.require(task.grid >= 0, "λ cannot be negative. For ln λ, use ln_lambda.")
        return self

    def cost(self, task: Task, points: int) -> Cost:
        N = task.N
        per_pair = 400 + 20 * task.problem.domain.dim + 4 * len(task.grid)
        return Cost(bytes=48 * N * N, flops=15 * N**3 + points * N * per_pair)


@LEARNERS.add("kernel_ridge")
class KernelRidge(KernelSmoother):
    """y(x) = k(x)ᵀ(K + λI)⁻¹t (PRML eq. 6.9)."""

    kernel: Kernel
    s: Positive

    objective = "y(x) = k(x)ᵀ(K + λI)⁻¹t"

    def matrix(self, data: Datasets, grid: Array) -> SmootherMatrix:
        def kernel(distances: Distances, points: Array) -> Array:
            return next(kernel_functions.kernels(self.kernel, distances, points, [self.s]))

        return _KernelMatrix(data, grid, kernel)

    def notes(self, task: Task) -> list[Note]:
        x = np.asarray(task.problem.datasets(range(1)).x, dtype=float)
        squares = Distances(x).squares(x[:, :200])[0]
        gap = np.sqrt(np.median(np.where(squares > 0, squares, np.inf).min(axis=1)))
        if not 3 * self.s < gap < np.inf:
            return []
        text = (
            f"learner.s={self.s:g} is far under the usual distance to the nearest point, "
            f"{gap:.2g}, so the fit is near 0 between the points. Raise it, or scale the inputs."
        )
        return [Note("narrow-kernel", text)]


@LEARNERS.add("smoothing_spline")
class SmoothingSpline(KernelSmoother):
    """The natural cubic spline is a line plus kernel ridge on |r|³/12 (Green and Silverman, 1994).

    That form takes repeated and close inputs, on which the banded one loses its digits.
    """

    objective = "y minimises Σ(t − y)² + λ∫y″²"

    def bind(self, task: Task) -> Learner:
        if (dim := task.problem.domain.dim) > 1:
            raise InputError(
                f"learner: smoothing_spline takes one input, and there are {dim}. "
                "Use learner=kernel_ridge or learner=local."
            )
        return super().bind(task)

    def matrix(self, data: Datasets, grid: Array) -> SmootherMatrix:
        centre = data.x.mean(axis=1, keepdims=True)
        spread = np.ptp(data.x, axis=1, keepdims=True)

        def line(x: Array) -> Array:
            return np.concatenate([np.ones_like(x), ratio(x - centre, spread)], axis=2)

        def cubic(distances: Distances, points: Array) -> Array:
            squares = distances.squares(points)
            return squares * np.sqrt(squares) / 12

        return _KernelMatrix(data, grid, cubic, line)
