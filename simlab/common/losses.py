"""Losses, each with the split of its mean into a bias and a variance.

A prediction at a point is a code of length C, chosen so that the split needs only the mean code
over fits. The truth is a number (C = 1) or the probabilities of the C classes.
"""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from simlab.common.arrays import Array, Mask, squared_norm
from simlab.common.uncertainty import BiasBound

# The least probability that the log loss counts; a true class at 0 would cost infinity.
PROBABILITY_FLOOR = 1e-15


class Loss(ABC):
    """`label` is the unit of the terms, and `bias` the name of the bias term."""

    label: ClassVar[str]
    bias: ClassVar[str] = "bias"
    classifies: ClassVar[bool] = True
    needs_probabilities: ClassVar[bool] = True
    # Whether two fits give the variance without bias.
    quadratic: ClassVar[bool] = False
    # A bounded loss has no tail that could mislead its mean.
    bounded: ClassVar[bool] = False
    # Whether the central prediction is the winner of a vote.
    votes: ClassVar[bool] = False
    # The fewest fits that `split_few` can use.
    fewest_fits: ClassVar[int] = 2

    def encode(self, prediction: Array) -> Array:
        """The code of a prediction (..., C)."""
        return prediction

    def decode(self, code: Array) -> Array:
        """The inverse."""
        return code

    def floored(self, prediction: Array, truth: Array) -> Mask:
        """Which predictions (B, ...) cost an amount that depends on PROBABILITY_FLOOR."""
        return np.zeros(len(prediction), dtype=bool)

    @abstractmethod
    def of(self, code: Array, truth: Array) -> Array:
        """The expected loss (...) of a code (..., C)."""

    def central(self, mean_code: Array) -> Array:
        """The code that is nearest to all the fits, by this loss."""
        return mean_code

    def least(self, truth: Array) -> Array:
        """The Bayes error: the loss of predicting the truth."""
        return self.of(self.central(self.encode(truth)), truth)

    def split(
        self, mean_code: Array, mean_loss: Array, truth: Array, fits: Array | int
    ) -> dict[str, Array]:
        """Terms at each point that add up to `mean_loss`. The bias includes the Bayes error."""
        plugin = self.of(self.central(mean_code), truth)
        spread = mean_loss - plugin
        # The central prediction is fitted to these very fits, which hides 1/fits of their spread.
        variance = spread * fits / np.where(np.asarray(fits) > 1, fits - 1, np.nan)
        terms = {self.bias: mean_loss - variance, "variance": variance}
        return terms | (
            {"bias2_plugin": plugin, "variance_plugin": spread} if self.quadratic else {}
        )

    def split_few(self, codes: Array, truth: Array) -> dict[str, Array]:
        """The same for the codes (fits, ..., C) of only a few fits, as if there were many."""
        return self.split(codes.mean(axis=0), self.of(codes, truth).mean(axis=0), truth, len(codes))

    def signs_of_few(self, codes: Array, truth: Array) -> list[Array]:
        """Values at each point whose means show how far `split_few` may be off."""
        return []

    def allow_for_few(self, signs: Array) -> dict[str, BiasBound]:
        """That distance for each term, from those means (signs, K)."""
        return {}


class Squared(Loss):
    """(y − t)²."""

    label, bias = "squared error", "bias2"
    classifies = needs_probabilities = False
    quadratic = True

    def of(self, code: Array, truth: Array) -> Array:
        return squared_norm(code - truth)


class Brier(Loss):
    """Σ (qᵢ − [t = i])², halved for two classes as is usual."""

    label, bias = "Brier score", "bias2"
    quadratic = bounded = True

    def of(self, code: Array, truth: Array) -> Array:
        total = squared_norm(code - truth) + 1 - squared_norm(truth)
        return total / 2 if truth.shape[-1] == 2 else total


class Log(Loss):
    """−ln q(t). The central prediction is the normalised geometric mean (Heskes, 1998)."""

    label = "log loss"

    def encode(self, prediction: Array) -> Array:
        return np.log(np.maximum(prediction, PROBABILITY_FLOOR))

    def decode(self, code: Array) -> Array:
        return np.exp(code)

    def floored(self, prediction: Array, truth: Array) -> Mask:
        ruled_out = (prediction < PROBABILITY_FLOOR) & (truth > 1e-6)
        return ruled_out.reshape(len(prediction), -1).max(axis=1)

    def of(self, code: Array, truth: Array) -> Array:
        return -(code * truth).sum(axis=-1)

    def central(self, mean_code: Array) -> Array:
        return mean_code - np.log(np.exp(mean_code).sum(axis=-1, keepdims=True))

    def signs_of_few(self, codes: Array, truth: Array) -> list[Array]:
        # The loss is quadratic only near the mean. A large variance v reads low by about v²/2n.
        variance = self.split_few(codes, truth)["variance"]
        return [variance * np.minimum(variance / 2, 1) / len(codes)]

    def allow_for_few(self, signs: Array) -> dict[str, BiasBound]:
        return {"bias": BiasBound(below=signs[0]), "variance": BiasBound(above=signs[0])}


class ZeroOne(Loss):
    """[y ≠ t]. The main prediction is the commonest one, or the first of those (Domingos, 2000).

    The variance is the share of fits that differ from it. The net variance is what they add to
    the loss, which is negative where the main prediction is wrong.
    """

    label = "0–1 loss"
    needs_probabilities = False
    bounded = votes = True
    fewest_fits = 3

    def of(self, code: Array, truth: Array) -> Array:
        return 1 - (code * truth).sum(axis=-1)

    def central(self, mean_code: Array) -> Array:
        # Rounded, so that the order in which votes were added cannot break a tie.
        return one_hot(mean_code.round(12).argmax(axis=-1), mean_code.shape[-1])

    def split(
        self, mean_code: Array, mean_loss: Array, truth: Array, fits: Array | int
    ) -> dict[str, Array]:
        bias = self.of(self.central(mean_code), truth)
        return {
            "bias": bias,
            "variance": 1 - mean_code.max(axis=-1),
            "net_variance": mean_loss - bias,
        }

    def split_few(self, codes: Array, truth: Array) -> dict[str, Array]:
        # A vote among n fits errs by a multiple of 1/n, which a jackknife removes. It leaves out
        # two fits at a time, as an even number of votes would tie.
        n, total = len(codes), codes.sum(axis=0)
        mean_loss = self.of(total / n, truth)
        votes = (total - codes - np.roll(codes, 1, axis=0)) / (n - 2)
        whole, fewer = (self.split(code, mean_loss, truth, n) for code in (total / n, votes))
        return {name: (n * whole[name] - (n - 2) * fewer[name].mean(axis=0)) / 2 for name in whole}

    def signs_of_few(self, codes: Array, truth: Array) -> list[Array]:
        n, mean = len(codes), codes.mean(axis=0)
        plain, corrected = (
            self.split(mean, self.of(mean, truth), truth, n),
            self.split_few(codes, truth),
        )
        # The jackknife fails where votes are like coin tosses. There, and nowhere else, the closest
        # outcome is commoner than the next closest.
        votes = np.sort(codes.sum(axis=0), axis=-1)
        lead = votes[..., -1] - votes[..., -2]
        excess_of_a_coin = (math.comb(n, n // 2) - math.comb(n, n // 2 - 1)) / 2 ** (n - 1)
        tossed = (2.0 * (lead <= 1) - (lead <= 3)) / excess_of_a_coin
        # With three votes, more is left than the correction removes.
        of_bias = (corrected["bias"] - plain["bias"]) * max(5 / n, 1)
        return [tossed, of_bias, corrected["variance"] - plain["variance"]]

    def allow_for_few(self, signs: Array) -> dict[str, BiasBound]:
        tossed, (of_bias, of_variance) = np.clip(signs[0], 0, 1), np.abs(signs[1:])
        bias = BiasBound(of_bias + tossed / 2, of_bias / 2 + tossed / 2)
        return {
            "bias": bias,
            "net_variance": BiasBound(bias.above, bias.below),
            "variance": BiasBound(of_variance / 4, of_variance * tossed),
        }


LOSSES: dict[str, Loss] = {
    "squared": Squared(),
    "zero_one": ZeroOne(),
    "log": Log(),
    "brier": Brier(),
}


def one_hot(indices: np.ndarray, classes: int) -> Array:
    """Probabilities (..., C) that are certain of each index."""
    return (indices[..., None] == np.arange(classes)).astype(float)


def indicators(labels: np.ndarray, classes: np.ndarray) -> Array:
    """Each label as certainty of its class, among the sorted `classes`."""
    places = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    if (unknown := classes[places] != labels).any():
        raise ValueError(f"{np.asarray(labels)[unknown][0]!r} is not one of the classes")
    return one_hot(places, len(classes))
