"""The distribution of the target t given x: noise that is added to h(x), a class or a count."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PrivateAttr

from simlab.core import limits
from simlab.core.arrays import EPSILON, Array
from simlab.core.component import Component, Count, Number, Positive, Registry, Trait
from simlab.core.errors import InputError
from simlab.core.losses import Loss, Squared, are_probabilities
from simlab.core.points import Datasets
from simlab.core.streams import Streams, standard_normal
from simlab.simulation.functions import Function
from simlab.simulation.inputs import Distribution, Inputs
from simlab.simulation.integration import quadrature
from simlab.simulation.linear import LinearModel

# Where the density of noise with the variance 1 is stored, for figures.
STANDARD_ERRORS = np.linspace(-6, 6, 1201)
# From this mean count on, a series in 1/h gives the expected deviance to six digits.
_LARGE_COUNT = 40
# From this mean count on, the corrected normal quantile misses only rarely, and by one count.
_HUGE_COUNT = 10**6


class Family(Component):
    """A distribution of t whose mean is h(x). The arguments are points x (P, d) and h (P,) there.

    >>> from simlab.core.losses import LOSSES
    >>> x, h = np.zeros((2, 1)), np.array([0.1, 0.5])
    >>> Bernoulli().bayes_loss(LOSSES["zero_one"], x, h).round(2)
    array([0.1, 0.5])
    """

    # False if the Bayes loss has to be estimated, and the targets may depend on each other.
    is_known: ClassVar[bool] = True
    # How a report says that the targets are drawn. It may use the {name} of the option.
    sentence: ClassVar[str] = "Each target is h(x) plus {name} noise"

    @property
    def classes(self) -> int:
        """The number of classes, if t is a class."""
        return 0

    @property
    def tail_shape(self) -> float:
        """The Pareto shape of the squared noise, where that is known to be over 0."""
        return 0.0

    def bind(self, h: Function, inputs: Distribution, N: int) -> Self:
        """Return the family, checked and ready for datasets of N points."""
        return self

    @abstractmethod
    def sample(self, data: Datasets, streams: Streams, purpose: str) -> Datasets:
        """Return the datasets with their targets `t` drawn, and with any known `sd`."""

    @abstractmethod
    def bayes_loss(self, loss: Loss, x: Array, h: Array) -> Array:
        """Return the expected loss (P,) of the best prediction. Its integral is `noise`."""

    def truth(self, h: Array) -> Array:
        """Return the best prediction (P, C)."""
        return h[..., None]

    def curve(self, h: Array) -> Array:
        """Return h as the one number at each point that figures draw."""
        return h

    def probe(self, h: Array) -> Array:
        """Return one number at each point that jumps or bends wherever h does."""
        return h

    def spread(self, x: Array, h: Array) -> Array:
        """Return the standard deviation (P,) of t about h, or 0 where that has no meaning."""
        return np.zeros(len(x))

    def checked(self, loss: Loss, x: Array, h: Array) -> Array:
        """Refuse points at which t is not defined. Return the noise (P,) for the quadrature."""
        return self.bayes_loss(loss, x, h)


# The options of the key `noise`.
FAMILIES = Registry[Family]()


class Bernoulli(Family):
    """t = 1 with the probability h(x), and else 0."""

    sentence = "Each label is 1 with the probability h(x)"

    @property
    def classes(self) -> int:
        return 2

    def sample(self, data: Datasets, streams: Streams, purpose: str) -> Datasets:
        uniform = streams.uniform(purpose, data.indices, data.x.shape[1], 3)[..., 0]
        return replace(data, t=(uniform < data.h).astype(int))

    def bayes_loss(self, loss: Loss, x: Array, h: Array) -> Array:
        return loss.least(self.truth(h))

    def truth(self, h: Array) -> Array:
        return np.stack([1 - h, h], axis=-1)

    def checked(self, loss: Loss, x: Array, h: Array) -> Array:
        if (outside := (h < 0) | (h > 1)).any():
            raise InputError(
                f"h: is {h[outside][0]:.3g} at x = {x[outside][0, 0]:.3g}, but with a "
                "classification loss it is the probability of class 1. Keep it within [0, 1], "
                "as in 'h=sigmoid(4*sin(2*pi*x))'."
            )
        return super().checked(loss, x, h)


class Categorical(Family):
    """t = k with the probability hₖ(x), where h (P, C) has a column for each of `count` classes."""

    count: Count

    sentence = "Each label is drawn with the probabilities h(x) of the classes"

    @property
    def classes(self) -> int:
        return self.count

    def sample(self, data: Datasets, streams: Streams, purpose: str) -> Datasets:
        uniform = streams.uniform(purpose, data.indices, data.x.shape[1], 3)[..., :1]
        # Summed from the last class, so that two classes get the labels that `Bernoulli` draws.
        at_least = np.cumsum(data.h[..., :0:-1], axis=-1)
        return replace(data, t=(uniform < at_least).sum(axis=-1))

    def bayes_loss(self, loss: Loss, x: Array, h: Array) -> Array:
        return loss.least(h)

    def truth(self, h: Array) -> Array:
        return h

    def curve(self, h: Array) -> Array:
        return h[..., 1]

    def probe(self, h: Array) -> Array:
        return h @ np.sqrt(np.arange(self.count))

    def checked(self, loss: Loss, x: Array, h: Array) -> Array:
        if self.count > limits.CATEGORIES:
            raise InputError(
                f"h: gives {self.count:,} classes; the limit is {limits.CATEGORIES:,}."
            )
        if not (is_valid := are_probabilities(h)).all():
            raise InputError(
                f"h: at x = {x[~is_valid][0, 0]:.3g}, its {self.count} columns are not "
                "probabilities that sum to 1. Apply scipy.special.softmax with axis=1."
            )
        return super().checked(loss, x, h)


@FAMILIES.add("poisson")
class Poisson(Family):
    """t is a count with the mean h(x), and so with the variance h(x)."""

    sentence = "Each target is a Poisson count with the mean h(x)"

    def sample(self, data: Datasets, streams: Streams, purpose: str) -> Datasets:
        uniform = streams.uniform(purpose, data.indices, data.x.shape[1])
        return replace(data, t=poisson_quantiles(uniform, data.h), sd=np.sqrt(data.h))

    def bayes_loss(self, loss: Loss, x: Array, h: Array) -> Array:
        from scipy.stats import poisson

        if isinstance(loss, Squared):
            return h
        t = np.arange(3.0 * _LARGE_COUNT)[:, None]
        small = np.minimum(h, _LARGE_COUNT)
        deviances = loss.of(loss.encode(small[:, None]), t[..., None])
        large = np.maximum(h, _LARGE_COUNT)
        # Taylor's series of the deviance about t = h, with the central moments of a Poisson count.
        series = 1 + 1 / (6 * large) + 1 / (6 * large**2) + 19 / (60 * large**3)
        return np.where(h < _LARGE_COUNT, (poisson.pmf(t, small) * deviances).sum(axis=0), series)

    def spread(self, x: Array, h: Array) -> Array:
        return np.sqrt(h)

    def checked(self, loss: Loss, x: Array, h: Array) -> Array:
        if (outside := (h < 0) | (h > 1e15)).any():
            raise InputError(
                f"h: is {h[outside][0]:.3g} at x = {x[outside][0, 0]:.3g}, but with noise=poisson "
                "it is a mean count. Keep it between 0 and 1e15, as in 'h=exp(1 + sin(2*pi*x))'."
            )
        return super().checked(loss, x, h)


def poisson_quantiles(levels: Array, means: Array) -> Array:
    """Return the least counts at which the distribution function reaches these levels.

    scipy's `ppf` takes ten times as long, and gives NaN for large means.
    """
    from scipy.special import ndtri, pdtr

    levels, means = np.broadcast_arrays(levels, means)
    levels = np.maximum(levels, EPSILON / 4)
    z = ndtri(levels)
    # The normal quantile, corrected for the skewness (Cornish and Fisher, 1938).
    guess = means + np.sqrt(means) * z + (z**2 - 1) / 6
    counts = np.maximum(np.round(guess), 0)
    unsure = np.nonzero(means < _HUGE_COUNT)
    while len(unsure[0]):
        count, level, mean = counts[unsure], levels[unsure], means[unsure]
        is_low = pdtr(count, mean) < level
        is_high = (count > 0) & (pdtr(count - 1, mean) >= level) & ~is_low
        counts[unsure] = count + is_low - is_high
        unsure = tuple(axis[is_low | is_high] for axis in unsure)
    return counts


@dataclass(frozen=True)
class NoiseLevel:
    """sd(x), given as itself or as the precision β(x) = 1/sd(x)²."""

    function: Function
    is_precision: bool

    def __call__(self, x: Array) -> Array:
        """Return the standard deviation at points (..., d)."""
        return self.function(x) ** -0.5 if self.is_precision else self.function(x)

    def checked(self, x: Array) -> Array:
        """Return the standard deviation at points (P, d), or say where there is none."""
        values = self.function.checked(x)
        allowed = values > 0 if self.is_precision else values >= 0
        rule = "must be above 0" if self.is_precision else "must not be negative"
        if not allowed.any():
            raise InputError(
                f"{self.function.key}: {rule}, but is {values[0]:g}. For no noise, set noise.sd=0."
            )
        self.function.require(allowed, x, f"{rule}, but is {values[allowed.argmin()]:g}")
        return self(x)


class AdditiveNoise(Family):
    """t = h(x) + sd(x)·z, where z has the mean 0 and the variance 1. One key gives the level."""

    sd: Annotated[Any, Trait.NOISE_LEVEL, Trait.CODE, Trait.FORMULA] = None
    beta: Annotated[Any, Trait.NOISE_LEVEL, Trait.CODE, Trait.FORMULA] = None
    snr: Annotated[Positive | None, Trait.NOISE_LEVEL] = None

    _level: NoiseLevel = PrivateAttr()

    @abstractmethod
    def standard(self, uniform: Array) -> Array:
        """Return draws of z, from three uniform numbers each (the last axis)."""

    @abstractmethod
    def density(self, z: Array) -> Array:
        """Return the density of z, up to a factor."""

    @property
    def level(self) -> NoiseLevel:
        """The standard deviation as a function of x."""
        return self._level

    def bind(self, h: Function, inputs: Distribution, N: int) -> Self:
        key, setting = ("sd", self.sd) if self.beta is None else ("beta", self.beta)
        if self.snr is not None:
            if (variance := _variance_of(h, inputs)) == 0:
                raise InputError("noise.snr: h is constant, so there is no signal. Set noise.sd.")
            # Rounded, so that every processor draws the same targets.
            key = "snr"
            setting = f"{np.sqrt(variance / self.snr):.13g}"
        if setting is None:
            raise InputError("noise.sd: has no value. Set noise.sd or noise.beta.")
        ready = self.model_copy()
        ready._level = NoiseLevel(Function.read(f"noise.{key}", setting, inputs.dim), key == "beta")
        return ready

    def sample(self, data: Datasets, streams: Streams, purpose: str) -> Datasets:
        z = self.standard(streams.uniform(purpose, data.indices, data.x.shape[1], 3))
        sd = self.level(data.x)
        return replace(data, t=data.h + sd * z, sd=sd)

    def bayes_loss(self, loss: Loss, x: Array, h: Array) -> Array:
        return self.level(x) ** 2

    def spread(self, x: Array, h: Array) -> Array:
        return self.level(x)

    def checked(self, loss: Loss, x: Array, h: Array) -> Array:
        return self.level.checked(x)


@FAMILIES.add("gaussian")
class GaussianNoise(AdditiveNoise):
    """Normal noise."""

    def standard(self, uniform: Array) -> Array:
        return standard_normal(uniform)

    def density(self, z: Array) -> Array:
        return np.exp(-(z**2) / 2)


@FAMILIES.add("laplace")
class LaplaceNoise(AdditiveNoise):
    """Double-exponential noise."""

    def standard(self, uniform: Array) -> Array:
        # An exponential variable with a random sign has the variance 2.
        sign = np.sign(np.cos(2 * np.pi * uniform[..., 1]))
        return sign * -np.log1p(-uniform[..., 0]) / np.sqrt(2)

    def density(self, z: Array) -> Array:
        return np.exp(-np.sqrt(2) * np.abs(z))


@FAMILIES.add("student_t")
class StudentNoise(AdditiveNoise):
    """Student's t with `df` degrees of freedom."""

    df: Annotated[Number, Field(gt=2)]

    @property
    def tail_shape(self) -> float:
        # P(z² > u) falls as u^(−df/2), and the shape is one over that power.
        return 2 / self.df

    def standard(self, uniform: Array) -> Array:
        # A coordinate of the spherical bivariate t, whose radius has a closed-form quantile
        # (Bailey, 1994). With df − 2 as the factor in place of df, its variance is 1.
        radius2 = (self.df - 2) * np.expm1(-2 / self.df * np.log1p(-uniform[..., 0]))
        return np.sqrt(radius2) * np.cos(2 * np.pi * uniform[..., 1])

    def density(self, z: Array) -> Array:
        return (1 + z**2 / (self.df - 2)) ** (-(self.df + 1) / 2)


@FAMILIES.add("bimodal")
class BimodalNoise(AdditiveNoise):
    """An even mixture of two normals, at ± `separation` standard deviations."""

    separation: Annotated[Number, Field(ge=0, le=1)]

    def standard(self, uniform: Array) -> Array:
        mode = np.where(uniform[..., 2] < 0.5, -self.separation, self.separation)
        return mode + np.sqrt(1 - self.separation**2) * standard_normal(uniform)

    def density(self, z: Array) -> Array:
        # Two single values would be too thin to see.
        variance = max(1 - self.separation**2, 1e-3)
        offsets = z[..., None] + [-self.separation, self.separation]
        return np.exp(-(offsets**2) / (2 * variance)).sum(axis=-1)


def _variance_of(h: Function, inputs: Distribution) -> float:
    """Return Var h(x) over the training p(x). It is the same for any seed."""
    if isinstance(h.rule, LinearModel) and (moments := inputs.moments):
        return moments[1].of(h.rule.w)
    if isinstance(inputs, Inputs) and inputs.dim == 1:
        rule = quadrature.refine(inputs, lambda x: h.checked(x)[:, None], quadrature.Effort())
        values = h(rule.x)
        weights = rule.weights
    else:
        count = quadrature.power_of_two(min(2**16, 2**24 // inputs.dim))
        values = h.checked(inputs.nodes(Streams(0), count))
        weights = np.full(count, 1 / count)
    variance = float(weights @ (values - weights @ values) ** 2)
    return variance if variance > 1e-26 * np.abs(values).max() ** 2 else 0.0
