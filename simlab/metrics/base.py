"""What a metric is, and the batch of fits that it measures."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from simlab.common.arrays import Array
from simlab.common.component import Registry
from simlab.common.curves import Curves
from simlab.common.moments import Moments
from simlab.common.notes import Events, Note, join_events
from simlab.inference.estimate import BiasBound, Deviations, Estimate
from simlab.learners.fits import Fit, Fits, Prediction, TestPoints
from simlab.metrics.accumulator import Accumulator, Observations
from simlab.metrics.experiment import Experiment
from simlab.problems.base import codes_of
from simlab.problems.points import Datasets, Points, TestRows, TestSet
from simlab.problems.simulated import Simulated
from simlab.problems.table import Table

# Arrays under the names of measures and terms.
Values = Mapping[str, Array]
Estimates = Mapping[str, Estimate]
# How many new points a user's metric gets to test a simulated fit on.
_SCORED_POINTS = 1_000


class Batch:
    """The `fits` to B datasets, and the points at which metrics ask for their predictions.

    These are the `test_set`, the `train` rows, and for a simulation the `shown` points along x
    and `fresh` test points. Each set is predicted once, however many metrics ask.
    """

    def __init__(
        self,
        experiment: Experiment,
        fits: Fits,
        train: Datasets | None = None,
        test_set: TestSet | None = None,
    ) -> None:
        self._experiment, self.fits, self.train = experiment, fits, train or fits.data
        self.test_set = fits.task.attach(test_set or experiment.nodes, fits.data.indices)
        self.shown = experiment.shown and fits.task.attach(experiment.shown, fits.data.indices)
        self._predictions: dict[Points, Prediction] = {}
        self._scored: dict[int, Datasets] = {}

    @cached_property
    def fresh(self) -> Datasets:
        """New points from the tested p(x), with new targets, for each dataset."""
        return self._experiment.simulated.fresh(self.fits.data.indices)

    @cached_property
    def at_fresh(self) -> Curves:
        """The fits at the fresh points, multiplied out once for all the metrics."""
        return Curves(self.at(self.fresh).y.values())

    def single(self, row: int, k: int) -> Fit | None:
        """Return one fit as the user's metrics get it, or None if it failed."""
        if fit := self.fits.single(row, k):
            problem, data = self._experiment.problem, self.fits.data
            fit.dataset, fit.truth = data.indices[row], data.truth_of(row)
            fit._h = problem.h if isinstance(problem, Simulated) else fit.truth.get("h")
            fit._test = partial(self._test_points, row)
            fit._loss = lambda: float(self.losses[row, k])
            fit._rng = partial(problem.streams.generator, "metric", fit.dataset)
        return fit

    @cached_property
    def losses(self) -> Array:
        """The expected loss (B, K) of each fit. On a table, that is its loss on the test rows."""
        experiment, nodes, loss = self._experiment, self.test_set, self._experiment.problem.loss
        if not experiment.predicts:
            raise ValueError("a method that gives only estimates has no loss")
        if experiment.is_squared_simulation:
            family, sd = experiment.simulated.family, experiment.simulated.shown_sd
            noise = experiment.test_set.noise if family.is_known else np.mean(sd**2)
            return nodes.squared_loss(nodes.error(self.at(nodes).y)) + noise
        excess = loss.of(codes_of(loss, self.at(nodes).y), nodes.truth) - loss.least(nodes.truth)
        return nodes.integrate(excess) / nodes.weights.sum(axis=-1, keepdims=True) + nodes.noise

    def _test_points(self, row: int) -> TestPoints:
        """Return points with targets that the fit to one of the datasets has not seen."""
        problem, rows = self._experiment.problem, self.test_set
        if isinstance(problem, Table) and isinstance(rows, TestRows):
            places = rows.places[row, rows.weights[row] > 0]
            return TestPoints.of_rows(problem, problem.folds.tested[places])
        if row not in self._scored:
            dataset = self.fits.data.indices[row : row + 1]
            self._scored = {row: problem.new_points(dataset, _SCORED_POINTS)}
        return TestPoints(self._scored[row].x[0].copy(), self._scored[row].t[0].copy(), None)

    def predict(self, *sets: Points) -> None:
        """Predict at several sets in one call, which is quicker than asking for each in turn."""
        self._predictions.update(zip(sets, self.fits.predict(*sets), strict=True))

    def at(self, points: Points | None) -> Prediction:
        """Return the prediction at a set of points."""
        assert points is not None
        if points not in self._predictions:
            self.predict(points)
        return self._predictions[points]

    def curve(self, points: Points | None) -> Curves:
        """Return the fits at a set of points. For two classes, it is the probability of class 1."""
        y = self.at(points).y
        return Curves(y.values()[..., 1]) if self.fits.task.problem.loss.classifies else y

    @property
    def events(self) -> Events:
        """What went wrong in the fits and in the predictions so far."""
        return join_events([self.fits.events, *(p.events for p in self._predictions.values())])


class Metric:
    """Something that is measured on each dataset. Every engine runs every metric that applies.

    A measure that has the name of a term in `TERMS` needs only `measure`: its mean over datasets
    becomes that term, with its error and its place in every table and figure.

    >>> class LargestWeight(Metric):
    ...     def measure(self, batch):
    ...         weights = batch.fits.weights.values  # (B, K, M)
    ...         return Observations({"largest_weight": abs(weights).max(axis=2)})  # (B, K)
    """

    # False for a metric that also applies to a method that only estimates.
    needs_predictions: ClassVar[bool] = True
    # Whether all that `reduce` returns are terms, under names that come from the user.
    names_its_terms: ClassVar[bool] = False

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    def applies(self) -> bool:
        """Return whether the metric has a meaning in this experiment."""
        return True

    @cached_property
    def constants(self) -> dict[str, Array]:
        """The terms (K,) that need no datasets."""
        return {}

    def measure(self, batch: Batch) -> Observations:
        """Measure each fit of a batch. Return nothing if the fits lack what the metric needs."""
        return Observations()

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        """Return the terms that are no plain means. The moments may have any leading shape.

        `values` has the constants, the means of the measures, and the terms of the decomposition.
        """
        return {}

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        """Return the deviations (D, K) that the test set gives to the terms of `reduce`.

        `found` has the deviations of the means and of the decomposition. They were measured on the
        datasets in `sample`, which are the whole `run` or its first few.
        """
        return {}

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        """Return the estimates of which more is known: bounds, or a bias that no spread shows."""
        return {}

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        """Return arrays to store for figures. `found` has the arrays of the decomposition."""
        return {}

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        """Say what a reader should know about the metric's terms."""
        return []


class Decomposition(Metric):
    """The metric that splits the loss. An engine has one, which runs before the other metrics.

    It has the measure `loss`, whose mean is the term `loss_term`.
    """

    loss_term: str = "excess_loss"


def with_bias_bounds(estimates: Estimates, bounds: Mapping[str, BiasBound]) -> dict[str, Estimate]:
    """Return the estimates that have one of these bounds, each with its own."""
    return {name: replace(estimates[name], bias_bound=bound) for name, bound in bounds.items()}


def at_least_noise(decomposition: Decomposition, estimates: Estimates) -> dict[str, Estimate]:
    """Bound the expected loss from below by the noise, where that is known without error."""
    if "noise" not in decomposition.constants or estimates["noise"].se.any():
        return {}
    loss = estimates["expected_loss"]
    bounds = loss.bounds._replace(low=estimates["noise"].value)
    return {"expected_loss": replace(loss, bounds=bounds)}


# The metrics that every engine tries.
METRICS = Registry[Metric]("simlab.metrics")
