"""The calibration of predicted probabilities (Cox, 1958; Van Calster et al., 2016).

Both numbers come from a logistic regression of the outcome on the logit of the prediction.
"""

import numpy as np

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.terms import Property
from simlab.learners.fits import Fit, Task

_MOST_STEPS, _SETTLED = 50, 1e-8
# A probability of exactly 0 or 1, as a tree gives, has no logit.
_FLOOR = 1e-6


class Calibration:
    """The metric `calibration_slope`, or else `calibration_intercept`, of a classifier."""

    def __init__(self, is_slope: bool, positive: object = None) -> None:
        self._is_slope, self._positive = is_slope, positive
        self.term = _SLOPE if is_slope else _INTERCEPT

    def bind(self, name: str, task: Task) -> "Calibration":
        """Return the metric for the problem's positive class, if the problem has two classes."""
        if len(task.problem.classes) != 2:
            raise InputError(
                f"metrics: {name} is for a classifier of two classes. Set loss=log or loss=brier, "
                "on a problem with two classes."
            )
        return Calibration(self._is_slope, task.problem.positive_class)

    def __call__(self, fit: Fit) -> float:
        x, t, weights = fit.test
        column = fit.classes.tolist().index(self._positive)
        p = np.clip(fit.predict_proba(x)[:, column], _FLOOR, 1 - _FLOOR)
        logit, ones = np.log(p / (1 - p)), np.ones(len(p))
        outcome = t == self._positive
        weights = ones if weights is None else weights
        if not self._is_slope:
            # The slope is held at 1, so this is calibration in the large.
            return _logistic(ones[:, None], logit, outcome, weights)[0]
        if np.ptp(logit) == 0:
            raise ValueError("the fit predicts one probability everywhere, so it has no slope")
        return _logistic(np.column_stack([ones, logit - logit.mean()]), 0, outcome, weights)[1]


def _logistic(design: Array, offset: Array | float, outcome: np.ndarray, weights: Array) -> Array:
    """Return the maximum-likelihood weights, by Newton's method (PRML, eq. 4.99)."""
    from scipy.special import expit

    w = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        y = expit(design @ w + offset)
        curvature = (design.T * (weights * y * (1 - y))) @ design
        step = np.linalg.solve(curvature, design.T @ (weights * (outcome - y)))
        # Far from the maximum a whole step may overshoot, so no logit moves by much more than 3.
        w += step / max(np.abs(design @ step).mean() / 3, 1)
        if np.abs(step).max() < _SETTLED:
            return w
    raise ValueError("the predictions separate the test points, so the regression has no solution")


_SLOPE = Property(
    "calibration slope",
    ("orange", 1),
    "the slope of the outcome's logit on that of the prediction; under 1, the predicted "
    "probabilities are too extreme",
    "1 if the probabilities are neither too extreme nor too cautious",
    least=None,
    best=1,
)
_INTERCEPT = Property(
    "calibration intercept",
    ("sky", 2),
    "what must be added to each predicted logit to make the mean prediction right",
    "0 if the probabilities are right on average",
    least=None,
    best=0,
)
CALIBRATION = {"calibration_slope": Calibration(True), "calibration_intercept": Calibration(False)}
