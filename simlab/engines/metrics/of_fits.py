"""What single fits give: their training error, their statistics, variances and weights."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from simlab.core.arrays import Array, ratio, squared_norm
from simlab.core.curves import Curves
from simlab.core.inference.estimate import Bounds
from simlab.core.points import Datasets
from simlab.core.problem import Need, mean_loss
from simlab.core.terms import Error, Property, Term, Terms, in_order
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Estimates, Metric
from simlab.learners.fits import HasLeverages
from simlab.learners.tuned import TunedFits

# The measure behind the degrees of freedom of a learner that is not linear in t.
COVARIANCES = "covariances of degrees_of_freedom"


class FitStatistics(Metric):
    """The numbers that fitting gives, and the degrees of freedom Σ cov(yₙ, tₙ)/sdₙ².

    A fit that is linear in t gives those as a trace. For any other, each dataset gives
    Σ (yₙ − hₙ)(tₙ − hₙ)/sdₙ², which has the same mean.
    """

    terms: ClassVar[Terms] = {
        "degrees_of_freedom": Property(
            "degrees of freedom",
            ("brown", 0),
            "the effective number of parameters of the fit",
            tails=(COVARIANCES,),
        ),
        "nonzeros": Property(
            "weights in use",
            ("green", 1),
            "the number of weights that are not 0, without the constant's",
        ),
        "beta_ml": Property(
            "maximum-likelihood β",
            ("brown", 1),
            "the precision of the noise, as maximum likelihood estimates it",
            tails=("beta_ml",),
        ),
        "log_likelihood": Property(
            "log likelihood",
            ("brown", 2),
            "the log likelihood of the training data under the fit",
            least=None,
        ),
    }

    def measure(self, batch: Batch) -> Observations:
        statistics, data = dict(batch.fits.statistics), batch.train
        is_linear = "degrees_of_freedom" in statistics and not isinstance(batch.fits, TunedFits)
        if not is_linear and self.experiment.problem.offers(Need.KNOWN_NOISE):
            prediction = batch.at(data)
            found = _covariances(prediction.y, data)
            if isinstance(batch.fits, TunedFits) and "degrees_of_freedom" in statistics:
                # The candidates' traces are known, so they show most of this dataset's error.
                traces = batch.fits.candidates.statistics["degrees_of_freedom"]
                assert prediction.candidates
                by_chance = _covariances(prediction.candidates, data) - traces
                found -= np.nan_to_num(by_chance).mean(axis=1, keepdims=True)
            statistics |= {"degrees_of_freedom": found, COVARIANCES: found}
        return Observations({name: statistics[name] for name in in_order(statistics)})

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        design, N = self.experiment.design, self.experiment.task.N
        M = design.size if design else np.inf
        most = {"nonzeros": M - 1}
        # A search for the best fit can use more degrees of freedom than the fit has weights.
        if COVARIANCES not in run.measures:
            most["degrees_of_freedom"] = min(M, N)
        return {
            name: replace(estimates[name], bounds=Bounds(0, most[name]))
            for name in most.keys() & estimates.keys()
        }


def _covariances(y: Curves, data: Datasets) -> Array:
    return Curves(y.minus(data.h[:, None])).integral(ratio(data.t - data.h, data.sd**2))


class FitVariances(Metric):
    """The variances that a single fit has at each x, such as that of a posterior."""

    terms: ClassVar[Terms] = {
        "variance_noise": Term(
            "variance from noise",
            ("brown", 6),
            "the part of the variance that comes from the noise in the targets",
        ),
        "posterior_variance": Term(
            "posterior variance",
            ("brown", 5),
            "how uncertain a Bayesian fit says that it is",
            drawn_along_x=True,
        ),
        "diversity": Term(
            "diversity",
            ("green", 7),
            "how much the members differ from each other, which is what averaging gains",
        ),
    }

    def measure(self, batch: Batch) -> Observations:
        seen, nodes = Observations(), batch.test_set
        for name, variance in batch.at(nodes).variances.items():
            seen.measures[name] = variance().integral(nodes.weights)
            if nodes.parts is not None:
                seen.deviations[name] = nodes.deviations(variance().values())
            if batch.shown:
                seen.curves[name] = batch.at(batch.shown).variances[name]()
        return seen


class TrainingError(Metric):
    """The mean loss of a fit on its own training rows."""

    terms: ClassVar[Terms] = {
        "train_error": Error(
            "training error",
            ("pink", 5),
            "the loss of a fit on its own training data, which is too optimistic",
            "the loss on a fit's own rows",
            section="training",
            tails=("train_error",),
        ),
    }

    def applies(self) -> bool:
        return self.experiment.problem.N > 0

    def measure(self, batch: Batch) -> Observations:
        data, prediction = batch.train, batch.at(batch.train)
        error = mean_loss(self.experiment.problem, prediction.y, data.t, data.shares)
        if self.experiment.averages_noise:
            assert isinstance(batch.fits, HasLeverages)
            # Var(yₙ − tₙ) = Var yₙ + (1 − 2 sₙ(xₙ)) sdₙ²
            noise = data.sd**2 * data.shares
            level = noise.sum(axis=1, keepdims=True)
            spread = prediction.variances["variance_noise"]().integral(data.shares) + level
            spread = spread - 2 * batch.fits.leverages().integral(noise)
            error = error + np.where(spread < 1e-12 * level, 0, spread)
        return Observations({"train_error": error}, records={"train_error": error})


class WeightNorm(Metric):
    """The size ‖w‖² of a linear model's weights, without the constant's."""

    terms: ClassVar[Terms] = {
        "weight_norm2": Property(
            "‖w‖²",
            ("sky", 0),
            "the sum of the squared weights, without the constant's",
            tails=("weight_norm2",),
        ),
    }

    def measure(self, batch: Batch) -> Observations:
        if (weights := batch.fits.weights) is None:
            return Observations()
        norm2 = squared_norm(weights.values[..., 1:]) + weights.spread
        # Weights may be far larger than a sound fit's values, so they fail no fit.
        return Observations({"weight_norm2": norm2}, optional={"weight_norm2"})
