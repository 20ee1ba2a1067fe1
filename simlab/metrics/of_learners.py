"""The terms that only some learners have: statistics, variances, bands, members and tuning."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simlab.common.arrays import Array, ratio
from simlab.common.curves import Curves
from simlab.common.moments import Moments
from simlab.common.notes import Note
from simlab.common.terms import COVARIANCES, in_order
from simlab.inference import constants
from simlab.inference.constants import Z_95
from simlab.inference.estimate import Bounds, Deviations
from simlab.learners.tuned import Tuned, TunedFits
from simlab.metrics.accumulator import Accumulator, Observations
from simlab.metrics.base import METRICS, Batch, Estimates, Metric, Values
from simlab.metrics.squared import split_error
from simlab.problems.base import codes_of
from simlab.problems.families import GaussianNoise
from simlab.problems.points import Datasets, Points
from simlab.problems.simulated import has_known_noise


@METRICS.add("statistics")
class FitStatistics(Metric):
    """The numbers that fitting gives, and the degrees of freedom Σ cov(yₙ, tₙ)/sdₙ².

    A fit that is linear in t gives those as a trace. For any other, each dataset gives
    Σ (yₙ − hₙ)(tₙ − hₙ)/sdₙ², which has the same mean.
    """

    def measure(self, batch: Batch) -> Observations:
        statistics, data = dict(batch.fits.statistics), batch.train
        is_linear = "degrees_of_freedom" in statistics and not isinstance(batch.fits, TunedFits)
        if not is_linear and has_known_noise(self.experiment.problem):
            prediction = batch.at(data)
            found = _covariances(prediction.y, data)
            if isinstance(batch.fits, TunedFits) and "degrees_of_freedom" in statistics:
                # The candidates' traces are known, so they show most of this dataset's luck.
                traces = batch.fits.candidates.statistics["degrees_of_freedom"]
                assert prediction.candidates
                luck = _covariances(prediction.candidates, data) - traces
                found -= np.nan_to_num(luck).mean(axis=1, keepdims=True)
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


@METRICS.add("variances")
class FitVariances(Metric):
    """The variances that a single fit has at each x, such as that of a posterior."""

    def measure(self, batch: Batch) -> Observations:
        seen, nodes = Observations(), batch.test_set
        for name, variance in batch.at(nodes).variances.items():
            seen.measures[name] = variance().integral(nodes.weights)
            if nodes.parts is not None:
                seen.deviations[name] = nodes.deviations(variance().values())
            if batch.shown:
                seen.curves[name] = batch.at(batch.shown).variances[name]()
        return seen


@METRICS.add("coverage")
class Coverage(Metric):
    """The share of p(x) at which a fit's 95% credible band holds h."""

    def applies(self) -> bool:
        return self.experiment.is_squared_simulation

    def measure(self, batch: Batch) -> Observations:
        experiment = self.experiment
        if "posterior_variance" not in batch.at(batch.test_set).variances or not self._is_defined:
            return Observations()
        # Fresh points put all of the error into the draws, where nodes would miss the jumps.
        if experiment.exact:
            points, weights = Points(experiment.test_set.x), experiment.test_set.weights
            y, h = batch.at(points).y, experiment.simulated.h(points.x)
        else:
            points, weights = batch.fresh, batch.fresh.shares
            y, h = batch.at_fresh, batch.fresh.h
        prediction, error = batch.at(points), y.minus(h[..., None, :])
        band = prediction.variances["posterior_variance"]().values()
        if not experiment.averages_noise:
            error /= Z_95
            covered = np.less_equal(np.square(error, out=error), band, out=error)
            return Observations({"coverage": covered @ weights})
        from scipy.special import ndtr

        reach = Z_95 * np.sqrt(band)
        spread = np.sqrt(prediction.variances["variance_noise"]().values()) + 1e-300
        chance = ndtr((reach - error) / spread) - ndtr((-reach - error) / spread)
        return Observations({"coverage": chance @ weights})

    @property
    def _is_defined(self) -> bool:
        """Whether this engine can give the coverage.

        An average over the noise needs normal noise, and an exact run needs nodes without an error.
        """
        experiment, nodes = self.experiment, self.experiment.test_set
        has_points = not experiment.exact or (len(nodes.x) > 0 and nodes.parts is None)
        is_normal = isinstance(experiment.simulated.family, GaussianNoise)
        return not experiment.averages_noise or (is_normal and has_points)

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        if "posterior_variance" not in terms or self._is_defined:
            return []
        return [Note("For the term coverage of this problem, use engine=monte_carlo.", "remark")]


@METRICS.add("members")
class Members(Metric):
    """The bias² and the variance of an ensemble's members, beside its `diversity`.

    Members that are alike share the ensemble's mean, so all of their diversity is variance.
    """

    def applies(self) -> bool:
        return self.experiment.is_squared_simulation

    def measure(self, batch: Batch) -> Observations:
        if (offsets := batch.at(batch.test_set).offsets) is None:
            return Observations()
        scaled = offsets.swapaxes(2, 3) * batch.test_set.scale
        return Observations({"member offsets": scaled.reshape(*scaled.shape[:2], -1)})

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        offsets = moments.get("member offsets")
        return _members(values, split_error(offsets, 0, exact=False)["bias2"] if offsets else 0)

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        nodes = self.experiment.nodes
        if "member offsets" not in run.measures or nodes.parts is None:
            return _members(found, 0)
        mean = run.pooled("member offsets").mean
        by_member = mean.reshape(len(mean), -1, len(nodes.weights))
        return _members(found, nodes.error_deviations(by_member).sum(axis=1).T)


def _members(terms: Values, apart: Array | float) -> dict[str, Array]:
    """Split the members' loss. `apart` is the squared distance of their means from ȳ."""
    if "diversity" not in terms:
        return {}
    variance = terms["variance"] + terms["diversity"] - apart
    return {"member_bias2": terms["bias2"] + apart, "member_variance": variance}


@METRICS.add("tuning")
class Tuning(Metric):
    """Which grid value a tuned learner chose, and the loss that each value would have had."""

    def applies(self) -> bool:
        return isinstance(self.experiment.learner, Tuned)

    def measure(self, batch: Batch) -> Observations:
        fits, nodes, loss = batch.fits, batch.test_set, self.experiment.problem.loss
        candidates = batch.at(nodes).candidates
        assert isinstance(fits, TunedFits) and candidates
        if self.experiment.in_weight_space:
            error = nodes.error(candidates)
            losses = nodes.squared_loss(error)
            deviations = None if nodes.parts is None else nodes.error_deviations(error)
        else:
            excess = loss.of(codes_of(loss, candidates), nodes.truth) - loss.least(nodes.truth)
            losses = nodes.integrate(excess)
            deviations = None if nodes.parts is None else nodes.deviations(excess)
        chosen = fits.choice[:, None] == np.arange(losses.shape[1])
        seen = Observations({"choice": chosen[:, None] * 1.0, "fixed loss": losses[:, None]})
        seen.measures["edge_share"] = 1.0 * (chosen[:, :1] | chosen[:, -1:])
        if deviations is not None:
            costs = deviations[chosen][:, None] - deviations
            seen.deviations["tuning costs"] = costs.reshape(len(costs), 1, -1)
        return seen

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        best_fixed = np.fmin.reduce(moments["fixed loss"].average, axis=-1)
        return {"best_fixed_loss": best_fixed, "tuning_cost": values["loss"] - best_fixed}

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        if "tuning costs" not in sample.deviations:
            return {}
        losses = np.nan_to_num(run.pooled("fixed loss").mean[0], nan=np.inf)
        cost = sample.deviations["tuning costs"].mean.reshape(len(losses), -1, 1)[losses.argmin()]
        loss = found.get("excess_loss", found["expected_loss"])
        return {"tuning_cost": cost, "best_fixed_loss": loss - cost}

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        choice, losses = (run.pooled(name).mean[0] for name in ("choice", "fixed loss"))
        return {"candidates": self.experiment.task.grid, "choice": choice, "fixed_loss": losses}

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        share, chosen = terms["edge_share"][0], run.pooled("choice").mean[0]
        side = "lower" if chosen[0] >= chosen[-1] else "upper"
        text = (
            f"The chosen value is on the grid's edge for {share:.0%} of datasets, mostly the "
            f"{side} one. Extend the grid there, if it can be."
        )
        notes = [Note(text)] if share > constants.EDGE_SHARE else []
        if (failed := ~np.isfinite(run.pooled("fixed loss").mean[0])).any():
            text = (
                f"The fit at the grid value {self.experiment.task.grid[failed][0]:g} failed on "
                "some datasets, so the best fixed value is not known. Run the learner without "
                "tuning to see why."
            )
            notes.append(Note(text, unreliable=["best_fixed_loss", "tuning_cost"]))
        return notes
