"""The errors of means over folds, in which every row is a test row and a training row too."""

import numpy as np

from simlab.common.arrays import Array
from simlab.inference import constants
from simlab.inference.estimate import DRAWS, TEST_ROWS, Estimate


def instability_deviations(by_repeat: Array, tested: int, unseen: int) -> Array:
    """Return the deviations (D, K) that the training rows give to a loss over rotating folds.

    `by_repeat` (repeats, parts, K) has the deviations from the test rows of single fits' losses.
    If a row's loss changes with the training rows, then rows matter as training rows too. Fits
    that leave only `unseen` rows out are alike, and show only that share of the change.
    """
    repeats, mean = len(by_repeat), by_repeat.mean(axis=0)
    if repeats == 1:
        return mean * np.sqrt(min(tested / unseen, 1))
    changes = (by_repeat - mean).reshape(-1, by_repeat.shape[2])
    return changes * np.sqrt(tested / unseen / (repeats - 1))


def paired_difference(one: Estimate, other: Estimate) -> Estimate:
    """Return the difference of two losses on the same test rows, with its error from those."""
    rows = one.minus(other, shared=[TEST_ROWS]).deviations[TEST_ROWS]
    # The chance in the draws is a part of each row's mean, and so of the rows' error.
    deviations = {DRAWS: 0 * rows[:1], TEST_ROWS: constants.BOTH_ROLES * rows}
    return Estimate(one.value - other.value, deviations)
