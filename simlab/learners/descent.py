"""Gradient descent with early stopping, in closed form."""

import numpy as np

from simlab import incidents
from simlab.arrays import Array, ratio
from simlab.component import Positive
from simlab.learners.base import Task, require_grid
from simlab.learners.batch import Batch, Predictions
from simlab.learners.spectral import Spectral
from simlab.learners.spectrum import Spectrum


class GradientDescent(Spectral):
    """k steps of w ← w − rate·(2/N)Φᵀ(Φw − t) from 0: the gain is (1 − (1 − 2·rate·s²/N)ᵏ)/s.

    Steps are stable for rates under N/s²ₘₐₓ. By default each dataset takes half of its own bound.
    """

    rate: Positive | None

    @property
    def parameter(self) -> str:
        return "steps"

    def check(self, task: Task) -> None:
        whole = (task.grid >= 0) & (task.grid == np.round(task.grid))
        require_grid(whole, task.grid, "steps are whole numbers. Write 'grid=unique(round(...))'.")

    def gains(self, spectrum: Spectrum, grid: Array, N: int) -> Array:
        singular, steps = spectrum.singular[:, None], grid[:, None]
        largest = singular.max(axis=2, keepdims=True)
        rate = N / (2 * largest**2) if self.rate is None else self.rate
        step = 2 * rate * singular**2 / N
        # log1p and expm1 keep the digits of slow modes, where 1 − step rounds to 1.
        log_decay = np.maximum(np.log1p(np.where(step < 1, -step, step - 2)), -700)
        learned = -np.expm1(steps * log_decay)
        if self.rate is not None:
            learned = np.where((step > 1) & (steps % 2 == 1), 2 - learned, learned)
        return ratio(learned, singular)

    def annotate(self, fits: Predictions, batch: Batch, spectrum: Spectrum) -> None:
        if self.rate is not None:
            curvature = spectrum.singular.max(axis=1) ** 2 / spectrum.left.shape[1]
            fits.measures["curvature"] = curvature[:, None]
            diverged = self.rate * curvature >= 1
            fits.incidents.update(incidents.where(incidents.DIVERGED, diverged, batch.data.indices))
