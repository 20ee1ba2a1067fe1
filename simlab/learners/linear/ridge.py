"""Ridge regression, and least squares as its limit."""

from typing import Literal

import numpy as np

from simlab.common.arrays import Array, squared_norm
from simlab.learners.base import LEARNERS, require_grid
from simlab.learners.fits import Fits, Task
from simlab.learners.linear.shrinkage import Shrinkage
from simlab.learners.linear.spectrum import Spectrum
from simlab.learners.theory import ridge_limit
from simlab.problems.base import Datasets
from simlab.problems.points import TestSet


class Penalised(Shrinkage):
    """Minimises Σ(t − wᵀφ)² + penalty·‖w‖² (eq. 3.27): the gain is s/(s² + penalty)."""

    penalize_intercept: bool

    @property
    def parameter(self) -> str:
        return "lambda"

    @property
    def free_intercept(self) -> bool:
        return not self.penalize_intercept

    def penalty(self, grid: Array, N: int) -> Array:
        return grid

    def check(self, task: Task) -> None:
        require_grid(
            task.grid >= 0, task.grid, "λ cannot be negative. For ln λ, write 'grid=exp(...)'."
        )

    def gains(self, spectrum: Spectrum, grid: Array, N: int) -> Array:
        return shrinking_gains(spectrum, self.penalty(grid, N))

    def remarks(self, task: Task) -> list[str]:
        assert task.design is not None
        M, N = task.design.free_weights, task.source.N
        if task.grid[0] > 0 or min(N, task.design.rank) >= M:
            return []
        cause = (
            "there are more weights than points"
            if N < M
            else "the basis functions depend on each other"
        )
        where = " at λ = 0" if self.uses_grid else ""
        return [
            f"Least squares has no unique solution{where}, as {cause}. simlab takes the solution "
            "with the smallest weights."
        ]

    def theory(self, task: Task) -> dict[str, Array]:
        return ridge_limit(task, self.penalty(task.grid, task.source.N), self.free_intercept)

    def unlimited(self, measure: TestSet, task: Task) -> Array:
        R, c, N = measure.features[None], measure.truth.T, task.source.N
        if measure.features.ndim == 3:
            R, c, _ = measure.triangle()
        spectrum = Spectrum.of(R, self.free_intercept)
        return spectrum.weights(shrinking_gains(spectrum, self.penalty(task.grid, N) / N), c)


@LEARNERS.add("ridge")
class Ridge(Penalised):
    """Ridge along a grid of λ, beside the sum or the mean of the squared errors."""

    scaling: Literal["sum", "mean"]

    objective = "y(x) = wᵀφ(x), where w minimises the squared errors plus λ‖w‖²"
    grid_is_lambda = True

    def penalty(self, grid: Array, N: int) -> Array:
        return grid * N if self.scaling == "mean" else grid


@LEARNERS.add("least_squares")
class LeastSquares(Penalised):
    """Maximum likelihood (eq. 3.11, 3.12); of minimum norm where that is not unique."""

    objective = "y(x) = wᵀφ(x), where w minimises Σ(t − wᵀφ)²"

    @property
    def uses_grid(self) -> bool:
        return False

    def fit(self, data: Datasets, task: Task) -> Fits:
        fits, N = super().fit(data, task), task.source.N
        # A fit that can pass through every point has no finite likelihood.
        if task.design and task.design.rank < N and task.source.noise_known:
            (y,) = fits.predict(fits.train)
            beta = fits.terms["beta_ml"] = N / squared_norm(y.values() - data.t[:, None])
            fits.terms["log_likelihood"] = N / 2 * (np.log(beta / (2 * np.pi)) - 1)
        return fits


def shrinking_gains(spectrum: Spectrum, penalty: Array) -> Array:
    """s/(s² + penalty), and 0 on a mode that Φ lacks."""
    singular = spectrum.singular[:, None]
    # Any denominator will do where s = 0, and this one needs no second pass to guard it.
    denominator = np.where(singular > 0, singular**2, 1) + spectrum.penalties(penalty)
    return np.divide(singular, denominator, out=denominator)
