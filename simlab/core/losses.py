"""Losses, each with the split of its mean into a bias and a variance.

A prediction at a point is a code of length C, chosen so that the split needs only the mean code
over fits. The truth is a number (C = 1) or the probabilities of the C classes.
"""

from abc import ABC, abstractmethod
from functools import reduce
from typing import ClassVar, Literal

import numpy as np

from simlab.core.arrays import Array, Mask

# The least probability or mean count that a loss takes the logarithm of; 0 would cost infinity.
PROBABILITY_FLOOR = 1e-15


class Loss(ABC):
    """The cost of a prediction, and how its mean over fits splits into bias and variance.

    Two fits predict 1 and 3 where the truth is 0. Their mean is 2, and their mean loss is 5:

    >>> terms = Squared().split(np.array([2.0]), np.array(5.0), np.array([0.0]), fits=2)
    >>> float(terms["bias2"]), float(terms["variance"])
    (3.0, 2.0)
    """

    # The unit of the terms.
    label: ClassVar[str]
    # What a learner must give. A label is given as certainty of its class.
    predicts: ClassVar[Literal["number", "label", "probabilities"]]
    # Whether two fits give the variance without bias.
    quadratic: ClassVar[bool] = False
    # A bounded loss has no tail that could mislead its mean.
    bounded: ClassVar[bool] = False

    @property
    def classifies(self) -> bool:
        """Whether the targets are classes."""
        return self.predicts != "number"

    def largest(self, classes: int) -> float:
        """Return the most that a prediction can cost, with so many classes."""
        return 1.0 if self.bounded else np.inf

    def allows(self, truth: Array) -> Mask:
        """Return where (..., C) a truth is one that the loss can score."""
        return (truth >= 0) & (truth <= 1) if self.classifies else np.isfinite(truth)

    def encode(self, prediction: Array) -> Array:
        """Return the code of a prediction (..., C)."""
        return prediction

    @abstractmethod
    def of(self, code: Array, truth: Array) -> Array:
        """Return the loss (...) of a code (..., C)."""

    def central(self, mean_code: Array) -> Array:
        """Return the code that is nearest to all the fits, by this loss."""
        return mean_code

    def least(self, truth: Array) -> Array:
        """Return the loss (...) of predicting the truth itself."""
        return self.of(self.central(self.encode(truth)), truth)

    def split(
        self, mean_code: Array, mean_loss: Array, truth: Array, fits: Array | int
    ) -> dict[str, Array]:
        """Return terms that add up to the `mean_loss` of so many `fits`, at each point.

        The first term is the bias, which includes the loss of predicting the truth.
        """
        plugin = self.of(self.central(mean_code), truth)
        bias, variance = unbiased_split(plugin, mean_loss - plugin, fits)
        if not self.quadratic:
            return {"bias": bias, "variance": variance}
        plugins = {"bias2_plugin": plugin, "variance_plugin": mean_loss - plugin}
        return {"bias2": bias, "variance": variance} | plugins


def unbiased_split(plugin: Array, spread: Array, fits: Array | float) -> tuple[Array, Array]:
    """Return the bias and the variance, from their plug-in estimates (PRML eq. 3.46, 3.47).

    `plugin` is the loss of the central prediction, and `spread` is the rest of the mean loss. The
    central prediction comes from these very fits, which hides 1/fits of their variance.
    """
    hidden = spread / np.where(np.asarray(fits) > 1, fits - 1, np.nan)
    return plugin - hidden, spread + hidden


class Squared(Loss):
    """(y − t)²."""

    label = "squared error"
    predicts = "number"
    quadratic = True

    def of(self, code: Array, truth: Array) -> Array:
        error = code[..., 0] - truth[..., 0]
        error *= error
        return error


class Brier(Loss):
    """Σ (qᵢ − [t = i])², halved for two classes as is usual (Brier, 1950)."""

    label = "Brier score"
    predicts = "probabilities"
    quadratic = bounded = True

    def largest(self, classes: int) -> float:
        return 1.0 if classes == 2 else 2.0

    def of(self, code: Array, truth: Array) -> Array:
        # The mean over t, whose classes have the probabilities p, is ‖q − p‖² + 1 − ‖p‖².
        if truth.shape[-1] > 2:
            return _over_classes((code - truth) ** 2) + (1 - _over_classes(truth**2))
        # Two classes have errors of the same size.
        score = code[..., -1] - truth[..., -1]
        score *= score
        score += (1 - _over_classes(truth**2)) / 2
        return score


class Log(Loss):
    """−ln q(t). The central prediction is the normalised geometric mean (Heskes, 1998)."""

    label = "log loss"
    predicts = "probabilities"

    def encode(self, prediction: Array) -> Array:
        return np.log(np.maximum(prediction, PROBABILITY_FLOOR))

    def of(self, code: Array, truth: Array) -> Array:
        return -_over_classes(code * truth)

    def central(self, mean_code: Array) -> Array:
        return mean_code - np.log(_over_classes(np.exp(mean_code)))[..., None]


class Deviance(Loss):
    """2(t ln(t/y) − t + y), for counts (McCullagh and Nelder, 1989, section 2.3).

    The central prediction is the fits' geometric mean (Hansen and Heskes, 2000).
    """

    label = "Poisson deviance"
    predicts = "number"

    def allows(self, truth: Array) -> Mask:
        return np.isfinite(truth) & (truth >= 0)

    def encode(self, prediction: Array) -> Array:
        return np.log(np.maximum(prediction, PROBABILITY_FLOOR))

    def of(self, code: Array, truth: Array) -> Array:
        return 2 * (truth * (self.encode(truth) - code) - truth + np.exp(code))[..., 0]


class ZeroOne(Loss):
    """[y ≠ t]. The main prediction is the commonest one, or the first of those (Domingos, 2000).

    The variance is the share of fits that differ from the main prediction. The net variance is
    what these fits add to the loss, which is negative where the main prediction is wrong.
    """

    label = "0–1 loss"
    predicts = "label"
    bounded = True

    def of(self, code: Array, truth: Array) -> Array:
        return 1 - _over_classes(code * truth)

    def central(self, mean_code: Array) -> Array:
        # Rounded, so that the order in which votes were added cannot break a tie.
        return one_hot(likeliest_index(mean_code.round(12)), mean_code.shape[-1])

    def split(
        self, mean_code: Array, mean_loss: Array, truth: Array, fits: Array | int
    ) -> dict[str, Array]:
        bias = self.of(self.central(mean_code), truth)
        variance = 1 - reduce(np.maximum, np.moveaxis(mean_code, -1, 0))
        return {"bias": bias, "variance": variance, "net_variance": mean_loss - bias}


LOSSES: dict[str, Loss] = {
    "squared": Squared(),
    "zero_one": ZeroOne(),
    "log": Log(),
    "brier": Brier(),
    "poisson": Deviance(),
}


def _over_classes(values: Array) -> Array:
    """Sum over the last axis. If that is short, numpy's own sum takes ten times as long."""
    if values.shape[-1] == 2:
        return values[..., 0] + values[..., 1]
    return values @ np.ones(values.shape[-1])


def likeliest_index(probabilities: Array) -> np.ndarray:
    """Return the index (...) of the likeliest of the classes (..., C), or the first of those."""
    if probabilities.shape[-1] == 2:
        # numpy's argmax takes ten times as long over so short an axis.
        return (probabilities[..., 1] > probabilities[..., 0]).astype(np.intp)
    return probabilities.argmax(axis=-1)


def one_hot(indices: np.ndarray, classes: int) -> Array:
    """Return probabilities (..., C) that are certain of each index."""
    return np.eye(classes).take(indices.astype(np.intp, copy=False), axis=0)


def likeliest(probabilities: Array) -> Array:
    """Return certainty (..., C) of the likeliest class. The NaN of a failed fit stays NaN."""
    certain = one_hot(likeliest_index(probabilities), probabilities.shape[-1])
    return certain if np.isfinite(probabilities).all() else certain + 0 * probabilities


def indicators(labels: np.ndarray, classes: np.ndarray) -> Array:
    """Return each label as certainty of its class, among the sorted `classes`."""
    places = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    if (unknown := classes[places] != labels).any():
        raise ValueError(f"{np.asarray(labels)[unknown][0]!r} is not one of the classes")
    return one_hot(places, len(classes))


def as_truth(t: np.ndarray, classes: np.ndarray) -> Array:
    """Return observed targets (...) as a loss takes them (..., C)."""
    return indicators(t, classes) if len(classes) else t[..., None]


def are_probabilities(values: Array) -> Mask:
    """Return where (...) values (..., C) are the probabilities of C classes."""
    return (values >= 0).all(axis=-1) & (np.abs(values.sum(axis=-1) - 1) < 1e-6)
