"""Ridge that picks its own λ on each dataset."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from simlab.common.arrays import Array, ratio, squared_norm, times_transpose
from simlab.common.component import Whole
from simlab.common.errors import InputError
from simlab.common.losses import Loss
from simlab.common.settings import Settings
from simlab.learners.base import LEARNERS, Learner, check_regression, require_grid
from simlab.learners.fits import Fits, Task, WeightFits
from simlab.learners.linear.ridge import Ridge
from simlab.learners.linear.spectrum import Spectrum
from simlab.learners.tuning import TunedSmoother, Tuning, indicators_of
from simlab.problems.base import Datasets
from simlab.problems.points import TestSet


@LEARNERS.add("tuned")
class Tuned(Tuning):
    """Ridge at the λ of the grid with the lowest score on the training set."""

    by: Literal["loo", "gcv", "kfold", "evidence"]
    folds: Annotated[Whole, Field(ge=2)]
    penalize_intercept: bool
    scaling: Literal["sum", "mean"]

    objective = "y(x) = wᵀφ(x), where w is ridge's, with λ picked on each dataset"
    grid_is_lambda = True

    @classmethod
    def read(cls, settings: Settings, loss: Loss) -> Learner:
        if settings.values.get("learner.of") in (None, "ridge"):
            check_regression(settings, loss)
            return settings.read(cls, "learner", ["of"])
        return TunedSmoother.read(settings, loss)

    @property
    def tuned_parameter(self) -> str:
        return "lambda"

    def scratch(self, N: int, K: int) -> int:
        return 4 * N * K

    def unused_keys(self) -> dict[str, str]:
        return {} if self.by == "kfold" else {"folds": f"learner.by is {self.by}, not kfold"}

    def check(self, task: Task) -> None:
        require_grid(
            task.grid > 0, task.grid, "learner=tuned scores only λ above 0. Use a small one."
        )
        N = task.source.N
        if N < 2:
            raise InputError("N: one point leaves nothing to tune λ on. Set N=2 or more.")
        if self.by == "kfold" and self.folds > N:
            raise InputError(f"learner.folds: {self.folds} is over N = {N}. Use fewer.")

    def fit(self, data: Datasets, task: Task) -> Fits:
        ridge = Ridge(penalize_intercept=self.penalize_intercept, scaling=self.scaling)
        fits, t, grid = _TunedFits(data, task), data.t, task.grid
        spectrum = Spectrum.of(fits.features, ridge.free_intercept)
        fits.candidates = spectrum.weights(ridge.gains(spectrum, grid, t.shape[1]), t)
        if self.by == "kfold":
            scores = _held_out_error(ridge, fits.features, t, grid, self.folds)
        else:
            scores = getattr(_Residuals(spectrum, ridge.penalty(grid, t.shape[1]), t), self.by)()
        choice = scores.argmin(axis=1)
        fits.weights = fits.candidates[np.arange(len(t)), choice, None]
        fits.terms["choice"], fits.chosen = indicators_of(choice, grid), grid[choice, None]
        fits.incidents = ridge.lost_rank(fits, spectrum)
        return fits


class _TunedFits(WeightFits):
    """Also measures the weights (B, K, M) of all the `candidates`."""

    candidates: Array
    chosen: Array

    @property
    def grid_values(self) -> Array:
        return self.chosen

    def measures(self, measure: TestSet) -> dict[str, Array]:
        y = times_transpose(self.candidates, self.task.attach(measure, self.data.indices).features)
        return self.terms | {"fixed_loss": measure.squared_loss(measure.error(y))[:, None]}


def _held_out_error(ridge: Ridge, design: Array, t: Array, grid: Array, folds: int) -> Array:
    """The summed squared error (B, K) on each fold, of a fit to the others."""
    total = np.zeros((len(t), len(grid)))
    for fold in range(folds):
        # Interleaved, so that a fold of evenly spaced inputs is not one gap.
        held = np.arange(t.shape[1]) % folds == fold
        spectrum = Spectrum.of(design[:, ~held], ridge.free_intercept)
        gains = ridge.gains(spectrum, grid, int((~held).sum()))
        fits = spectrum.weights(gains, t[:, ~held]) @ design[:, held].swapaxes(1, 2)
        total += squared_norm(fits - t[:, None, held])
    return total


class _Residuals:
    """Scores (B, K) from I − H, where H is ridge's hat matrix.

    I − H is built from the share of each mode that the fit leaves, not by subtraction, so that
    the scores hold their digits where a small λ nearly interpolates.
    """

    def __init__(self, spectrum: Spectrum, penalty: Array, t: Array) -> None:
        present = spectrum.singular[:, None] > 0
        penalties = spectrum.penalties(penalty)
        self._N = t.shape[1]
        self._free = spectrum.constant is not None
        self._modes = (spectrum.left * present).swapaxes(1, 2)
        self._coefficients = spectrum.project(t) * present
        self._left_over = ratio(penalties, spectrum.singular[:, None] ** 2 + penalties) * present
        self._unreached = self._N - spectrum.rank[:, None]
        self._outside = (t[:, None] - self._coefficients @ self._modes) * self._any_unreached

    @property
    def _any_unreached(self) -> Array:
        return self._unreached[:, :, None] > 0

    def loo(self) -> Array:
        """Σ (residualₙ/(1 − Hₙₙ))²."""
        squares = self._modes**2
        outside = (1 - squares.sum(axis=1, keepdims=True)) * self._any_unreached
        residuals = self._outside + (self._left_over * self._coefficients) @ self._modes
        return squared_norm(residuals / (outside + self._left_over @ squares))

    def gcv(self) -> Array:
        """Σ residual²/tr(I − H)²."""
        squares = squared_norm(self._outside) + squared_norm(self._left_over * self._coefficients)
        return squares / (self._unreached + self._left_over.sum(axis=2)) ** 2

    def evidence(self) -> Array:
        """−2 ln p(t | α = λβ, β) at its best β (eq. 3.86), up to a constant."""
        energy = squared_norm(self._outside) + (self._left_over * self._coefficients**2).sum(axis=2)
        log_determinant = np.log(np.where(self._left_over > 0, self._left_over, 1)).sum(axis=2)
        return (self._N - self._free) * np.log(energy) - log_determinant
