"""Gradient descent with early stopping, in closed form."""

import numpy as np

from simlab.common import events
from simlab.common.arrays import Array, ratio
from simlab.common.component import Positive
from simlab.learners.base import LEARNERS, require_grid
from simlab.learners.fits import Task
from simlab.learners.linear.shrinkage import Shrinkage, ShrunkFits
from simlab.learners.linear.spectrum import Spectrum


@LEARNERS.add("gradient_descent")
class GradientDescent(Shrinkage):
    """k steps of w ← w − rate·(2/N)Φᵀ(Φw − t) from 0: the gain is (1 − (1 − 2·rate·s²/N)ᵏ)/s.

    Steps are stable for rates under N/s²ₘₐₓ. By default each dataset takes half of its own bound.
    """

    rate: Positive | None

    objective = "y(x) = wᵀφ(x), where w takes gradient steps from 0 on the mean of (t − wᵀφ)²"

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

    def annotate(self, fits: ShrunkFits) -> None:
        singular = fits.spectrum.singular[:, None]
        fits.weight_limit = fits.spectrum.weights(ratio(np.ones(1), singular), fits.data.t)
        if self.rate is not None:
            curvature = fits.spectrum.singular.max(axis=1) ** 2 / fits.task.source.N
            fits.terms["curvature"] = curvature[:, None]
            diverged = self.rate * curvature >= 1
            fits.incidents |= events.where(events.DIVERGED, diverged, fits.data.indices)
