"""Kernel ridge regression and the smoothing spline: one factorisation serves every λ."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple, Self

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

# An eigenvalue is lost in rounding if it is under this share of the largest sum of a row.
_LOST = 10 * EPSILON
# An eigenvalue of so many times that size keeps a few digits.
_SOUND = 1e3
# For fewer points, one eigendecomposition of the whole batch is quicker than a loop over datasets.
_LEAST_REDUCED = 64

# The kernel (B, P, N) between points (B, P, d) and the inputs of the distances.
_KernelFunction = Callable[[Distances, Array], Array]


class _Spectrum(NamedTuple):
    """The `modes` (B, N, N) of K, their `eigenvalues` (B, 1, N), and 1/(eigenvalue + λ)."""

    modes: Array
    eigenvalues: Array
    gains: Array

    @classmethod
    def of(cls, eigenvalues: Array, modes: Array, grid: Array, cutoff: Array | float) -> Self:
        """A mode gets no gain where its eigenvalue plus λ is not above the cutoff."""
        eigenvalues = np.maximum(eigenvalues, 0)[:, None]
        total = eigenvalues + grid[:, None]
        return cls(modes, eigenvalues, ratio(np.ones(1), np.where(total > cutoff, total, 0)))

    @property
    def leverages(self) -> Array:
        """The diagonal (B, K, N) of K(K + λI)⁻¹."""
        return times_transpose(self.gains * self.eigenvalues, self.modes**2)


class _KernelMatrix(SmootherMatrix):
    """y(x) = k(x)ᵀc, with (K + λI)c = t. A subclass solves that, and may add a trend."""

    _c: Array
    _spectrum: _Spectrum

    def __init__(self, data: Datasets, kernel: _KernelFunction) -> None:
        super().__init__(data)
        self._kernel = partial(kernel, self.distances)

    def apply(self, x: Array, sd: Array | None) -> dict[str, Array]:
        kernels, direct = self._rows(x)
        if sd is not None and np.ptp(sd, axis=1).any():
            modes, _, gains = self._spectrum
            along = kernels @ modes
            rows = (direct + (along * g[:, None]) @ modes.mT for g in gains.swapaxes(0, 1))
            return along_grid(self.weighted_sums(each, self.t, sd) for each in rows)
        found = {"y": self._c @ kernels.mT}
        if direct.any():
            found["y"] += (direct @ self.t[:, :, None]).mT
        if sd is not None:
            # With one sd throughout, the modes and the trend are uncorrelated.
            modes, _, gains = self._spectrum
            squares = gains**2 @ ((kernels @ modes) ** 2).mT
            squares += squared_norm(direct)[:, None]
            found["variance_noise"] = squares * sd[:, :1, None] ** 2
        return found

    def _rows(self, x: Array) -> tuple[Array, Array]:
        """Return k(x), less what any trend takes of it, and the rows of the trend's own fit."""
        return self._kernel(x), np.zeros((1, 1, 1))


class _ByModes(_KernelMatrix):
    """Solves by the eigenvectors, and so can leave out what is lost in rounding.

    With a `trend` T, y(x) = T(x)ᵀb + k(x)ᵀc, with (K + λI)c + Tb = t and Tᵀc = 0.
    """

    warning = LOST_RANK

    def __init__(
        self,
        data: Datasets,
        grid: Array,
        kernel: _KernelFunction,
        trend: Callable[[Array], Array] | None = None,
    ) -> None:
        super().__init__(data, kernel)
        self._trend = trend
        # Weighted rows are plain ones, once t and both sides of the kernel are scaled.
        scale = self.row_scale[:, :, None]
        self.t = self.t * self.row_scale
        gram = self._kernel(self.x)
        gram *= scale * scale.mT
        cutoff = _LOST * np.abs(gram).sum(axis=2).max(axis=1)[:, None, None]
        self._of_trend = np.zeros((1, 1))
        if trend:
            columns = trend(self.x) * scale
            self._fitting = np.linalg.pinv(columns, rtol=1e-12)
            self._of_gram = self._fitting @ gram
            self._of_trend = np.einsum("bnj,bjn->bn", columns, self._fitting)
            gram -= columns @ self._of_gram
            gram -= gram @ columns @ self._fitting
        eigenvalues, modes = np.linalg.eigh(gram)
        if trend:
            modes -= columns @ (self._fitting @ modes)
        self._spectrum = spectrum = _Spectrum.of(eigenvalues, modes, grid, cutoff)
        sound = (spectrum.eigenvalues + grid[0] > _SOUND * cutoff).sum(axis=(1, 2))
        self.degraded = sound + self._of_trend.sum(axis=1).round() < self.x.shape[1]
        self._c = times_transpose(spectrum.gains * (self.t[:, None] @ modes), modes)

    @cached_property
    def leverages(self) -> Array:
        return self._spectrum.leverages + self._of_trend[:, None]

    def _rows(self, x: Array) -> tuple[Array, Array]:
        kernels, none = super()._rows(x)
        kernels *= self.row_scale[:, None]
        if self._trend is None:
            return kernels, none
        trend = self._trend(x)
        return kernels - trend @ self._of_gram, trend @ self._fitting


class _ByTridiagonals(_KernelMatrix):
    """Solves without the eigenvectors, for rows without weights and a λ well above rounding."""

    def __init__(self, data: Datasets, grid: Array, kernel: _KernelFunction) -> None:
        super().__init__(data, kernel)
        self._grid = grid
        self._reduced = [Tridiagonal(gram, grid) for gram in self._kernel(self.x)]
        self._c = np.stack([*map(Tridiagonal.solve, self._reduced, self.t)])

    def at_inputs(self) -> dict[str, Array]:
        # The residuals are λc.
        return {"y": self.t[:, None] - self._grid[:, None] * self._c}

    def traces(self) -> Array:
        return np.stack([each.traces() for each in self._reduced])

    @cached_property
    def leverages(self) -> Array:
        return self._spectrum.leverages

    @cached_property
    def _spectrum(self) -> _Spectrum:  # type: ignore[override]
        """Only the leverages and the variance from the noise need this."""
        eigenvalues, modes = zip(*(each.eigh() for each in self._reduced), strict=True)
        return _Spectrum.of(np.stack(eigenvalues), np.stack(modes), self._grid, cutoff=0)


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

        N = data.t.shape[1]
        # The kernel is at most 1, so no row sums to more than N, whatever the dataset.
        is_sound = grid.min() > _SOUND * _LOST * N and np.isfinite(grid).all()
        is_reduced = is_sound and data.row_weights is None and N >= _LEAST_REDUCED
        return (_ByTridiagonals if is_reduced else _ByModes)(data, grid, kernel)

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

        return _ByModes(data, grid, cubic, line)
