"""Ridge regression, and least squares as its limit."""

from typing import Literal

import numpy as np
from pydantic import PrivateAttr

from simlab.arrays import Array, squared_norm
from simlab.learners.base import Task, require_grid
from simlab.learners.batch import Batch, Predictions
from simlab.learners.spectral import Spectral
from simlab.learners.spectrum import Spectrum


class Penalised(Spectral):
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

    def unlimited(self, design: Array, target: Array, grid: Array, N: int) -> Array:
        """The weights (B, K, M) of y∞, where ∫(wᵀφ − h)² = ‖design·w − target‖² + constant."""
        spectrum = Spectrum.of(design, self.free_intercept)
        return spectrum.weights(shrinking_gains(spectrum, self.penalty(grid, N) / N), target)


class Ridge(Penalised):
    """Ridge along a grid of λ, beside the sum or the mean of the squared errors."""

    scaling: Literal["sum", "mean"]

    def penalty(self, grid: Array, N: int) -> Array:
        return grid * N if self.scaling == "mean" else grid


class LeastSquares(Penalised):
    """Maximum likelihood (eq. 3.11, 3.12); of minimum norm where that is not unique."""

    _noisy: bool = PrivateAttr(default=False)

    @property
    def uses_grid(self) -> bool:
        return False

    def check(self, task: Task) -> None:
        self._noisy = task.noise_known

    def predict(self, batch: Batch) -> Predictions:
        fits = super().predict(batch)
        N = batch.data.t.shape[1]
        # A fit that can pass through every point has no finite likelihood.
        if batch.basis_rank < N and self._noisy:
            beta = N / squared_norm(fits.train - batch.data.t[:, None])
            fits.measures["beta_ml"] = beta
            fits.measures["log_likelihood"] = N / 2 * (np.log(beta / (2 * np.pi)) - 1)
        return fits


def shrinking_gains(spectrum: Spectrum, penalty: Array) -> Array:
    """s/(s² + penalty), and 0 on a mode that Φ lacks."""
    singular = spectrum.singular[:, None]
    # Any denominator will do where s = 0, and this one needs no second pass to guard it.
    denominator = np.where(singular > 0, singular**2, 1) + spectrum.penalties(penalty)
    return np.divide(singular, denominator, out=denominator)
