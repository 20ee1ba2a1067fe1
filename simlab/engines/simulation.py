"""What the engines of simulated problems share: where the fits are measured, and how."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simlab.common import limits
from simlab.common.arrays import EPSILON, Array, times_transpose
from simlab.common.moments import Moments
from simlab.common.terms import BY_NODES, POINTWISE
from simlab.common.uncertainty import NODES, BiasBound, Deviations
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.base import FittingEngine
from simlab.engines.samples import KEPT_FITS, dataset_arrays, samples_of
from simlab.engines.squared import read_deviations, read_terms, weight_terms
from simlab.engines.structural import Unlimited
from simlab.engines.weights import observe_weights, weight_arrays
from simlab.engines.workload import Workload, check_memory
from simlab.learners.fits import Curves, Fits
from simlab.problems.integration.nodes import Rules
from simlab.problems.integration.quadrature import power_of_two
from simlab.problems.linear import WeightSpace
from simlab.problems.points import Points, TestSet
from simlab.problems.simulated import SHOWN_POINTS, Simulated, WithOwnNoise


class _Rule(NamedTuple):
    measure: TestSet
    nodes: int
    noise: float
    noise_deviations: Array


class Simulation(FittingEngine):
    """Integrates over p(x), and follows the fits along x at the source's shown points."""

    source: Simulated

    loss_term = "excess_loss"

    def check(self) -> None:
        source, effort = self.source, self.rules.effort
        M, dim = self.design.size if self.design else 0, source.inputs.dim
        nodes = effort.most if self.compressed else effort.fewest
        given = source.most_nodes is not None
        check_memory(source.N, dim, M, len(self.task.grid), nodes, self.compressed, given)
        scratch = 8 * self.learner.scratch(source.N, len(self.task.grid))
        limits.check_memory(
            "N", scratch, f"a fit to {source.N:,} points", "N, or the length of the grid"
        )
        source.check()
        if self.design:
            self.design.checked(source.shown)

    def prepare(self) -> None:
        _ = self.nodes, self.shown, self.known_terms, self.workload

    @property
    def rules(self) -> Rules:
        """Which nodes it gets."""
        return Rules(self.source, self.design)

    @property
    def fixed_basis(self) -> bool:
        """Whether every dataset has the same basis, if there is one."""
        return self.design is None or self.design.fixed

    @property
    def measures_noise(self) -> bool:
        """Whether the noise is the user's own, and so has to be estimated."""
        return isinstance(self.source, WithOwnNoise)

    @property
    def compressed(self) -> bool:
        """Whether integrals can be taken in weight space."""
        return self.design is not None and self.design.fixed

    @property
    def rounding_level(self) -> float:
        h, sd = self.source.checked(self.source.shown).T
        return float(1e-16 * (h.var() + np.mean(sd**2)) + (1e3 * EPSILON * h.mean()) ** 2)

    @cached_property
    def workload(self) -> Workload:
        return self._workload(None if self.compressed else len(self.measure.x))

    @property
    def rough_workload(self) -> Workload:
        fewest = self.rules.effort.fewest
        return self._workload(None if self.compressed else fewest)

    def _workload(self, nodes: int | None) -> Workload:
        M, K = self.design.size if self.design else 0, len(self.task.grid)
        N, dim = self.source.N, self.source.inputs.dim
        batched = self.learner.batched and not self.task.metrics
        return Workload.simulated(N, dim, K, M, nodes, self.learner, batched)

    @cached_property
    def rule(self) -> _Rule:
        """What is kept of the source's nodes, of which a fixed basis may have very many."""
        measure = self.source.measure(self.design)
        count, (level, deviations) = len(measure.weights), self._noise(measure)
        if measure.parts is not None and self.design and self.compressed:
            measure = measure.folded(self.design.checked)
        return _Rule(measure, count, level, deviations)

    def _noise(self, measure: TestSet) -> tuple[float, Array]:
        """Its integral, and that integral's deviations."""
        if isinstance(measure, WeightSpace):
            if self.source.sd.function.is_constant:
                return float(self.source.least_loss(self.source.shown[:1])[0]), np.zeros(0)
            measure = self.source.measure(None)
        noise = self.source.least_loss(measure.x)
        level = float(measure.integrate(noise))
        return level, np.zeros(0) if measure.parts is None else measure.deviations(noise - level)

    @cached_property
    def measure(self) -> TestSet:
        return self.rule.measure

    @property
    def points(self) -> int:
        return self.rule.nodes

    @cached_property
    def nodes(self) -> TestSet:
        """The measure in the form that is quickest for the fits."""
        if self.compressed:
            return self.task.attach(self.measure, range(1)).compressed()
        return self.measure

    def landmarks(self) -> Array:
        weights = self.measure.weights
        nodes = np.array([self.points, weights @ np.cos(np.arange(len(weights)))])
        return np.append(super().landmarks(), nodes)

    @property
    def frame(self) -> dict[str, Array]:
        if not self.compressed or self.rules.is_linear:
            return {}
        nodes = self.nodes
        return {"R": nodes.features, "c": nodes.truth, "remainder": np.array(nodes.remainder)}

    def adopt(self, frame: Mapping[str, Array]) -> None:
        if frame:
            remainder = float(frame["remainder"])
            self.nodes = replace(
                self.nodes, features=frame["R"], truth=frame["c"], remainder=remainder
            )

    @cached_property
    def shown(self) -> Points:
        """Where the pointwise results are taken."""
        points = Points(self.source.shown)
        return self.task.attach(points, range(1)) if self.compressed else points

    @property
    def known_terms(self) -> Mapping[str, Array]:
        return self._known[0]

    @cached_property
    def _known(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """The terms that need no datasets: integrated (K,), and pointwise (K, P)."""
        K, shown = len(self.values), self.shown
        terms = {} if self.measures_noise else {"noise": np.full(K, self.rule.noise)}
        noise = self.source.shown_sd**2 if self.measures_noise else self.source.least_loss(shown.x)
        curves = {"noise": np.tile(noise, (K, 1))}
        if self.compressed and (weights := self._unlimited_weights(self.nodes)) is not None:
            integral, curve = self.unlimited.error(weights, self.nodes, shown)
            terms["structural_error"], curves["structural_error"] = integral[0], curve[0]
        return terms | self.learner.theory(self.task), curves

    @cached_property
    def unlimited(self) -> Unlimited:
        """The fit to unlimited data."""
        return Unlimited(self.learner, self.task, self.source)

    def _unlimited_weights(self, nodes: TestSet) -> Array | None:
        return self.unlimited.weights(nodes, self.task, range(1))

    @property
    def true_weights(self) -> Array | None:
        """Those of h, if the fit has the same form."""
        linear = self.source.linear
        return linear.w if linear and self.design and self.design.is_linear else None

    def score(self, fits: Fits, *others: Points) -> tuple[Observations, list[Array]]:
        """The fits' error and the learner's own measures; and the predictions at other points."""
        task, draws = fits.task, fits.data.indices
        nodes, shown = task.attach(self.nodes, draws), task.attach(self.shown, draws)
        y, curve, *elsewhere = fits.predict(nodes, shown, *others)
        error = nodes.error(y.values())
        measures = fits.measures(nodes) | fits.metrics()
        measures |= {"error": error, "loss": nodes.squared_loss(error)}
        curves = fits.curves(shown)
        limit = None if self.compressed else self.unlimited.weights(nodes, task, draws)
        if limit is not None:
            measures["structural_error"], along_x = self.unlimited.error(limit, nodes, shown)
            curves["structural_error"] = Curves(along_x)
        if nodes.parts is not None:
            variances = {name: each.values() for name, each in fits.curves(nodes).items()}
            deviations = {name: nodes.deviations(values) for name, values in variances.items()}
            deviations["error"] = nodes.error_deviations(error)
            if limit is not None:
                deviations["structural_error"] = _loss_deviations(limit, nodes)
            measures |= {name + BY_NODES: values for name, values in deviations.items()}
        seen = Observations(curve, measures, curves, fits.incidents)
        seen.samples = samples_of(fits, curve, curves)
        observe_weights(seen, fits, self.true_weights)
        return seen, [each.values() for each in elsewhere]

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        terms = read_terms(
            moments, self.known_terms, self.nodes.remainder, self.exact, self.fixed_basis
        )
        if self.design and (true := self.true_weights) is not None:
            terms |= weight_terms(
                moments, float((true[self.design.size - 1 :] ** 2).sum()), self.exact
            )
        return terms | self.learner.derive(terms, moments)

    def further_deviations(self, tally: Accumulator) -> dict[str, Deviations]:
        noise = np.tile(self.rule.noise_deviations[:, None], len(self.values))
        if self.measure.parts is None:
            return {NODES: dict.fromkeys(("noise", "expected_loss"), noise)} if noise.size else {}
        return {NODES: self.node_deviations(tally, {"noise": noise})}

    def node_deviations(self, tally: Accumulator, known: Deviations) -> Deviations:
        """Those of every term, given those of the noise."""
        moments = sample = tally.pooled()
        of_squares = self.measure.error_deviations
        if self.compressed:
            sample, of_squares = self._refitted(tally.count).pooled(), self._unfolded_deviations
            if (limit := self._unlimited_weights(self.nodes)) is not None:
                known = known | {"structural_error": _loss_deviations(limit, self.measure)[0].T}
        found = read_deviations(moments, sample, of_squares, known, self.exact, self.fixed_basis)
        return found | self.learner.derive_deviations(found, moments, self.measure)

    def _refitted(self, count: int) -> Accumulator:
        """The first few draws again, on the nodes with their parts. Every draw would cost much."""
        twin = copy(self)
        twin.nodes, twin.workload = self.measure, self._workload(len(self.measure.weights))
        # A power of two, so that a run with rtol has to do this only now and then.
        draws = 1 if self.exact else power_of_two(int(np.clip(count // 16, 4, 256)))
        if draws not in self._refits:
            self._refits[draws] = twin.tally(range(draws), 0)
        return self._refits[draws]

    @cached_property
    def _refits(self) -> dict[int, Accumulator]:
        return {}

    def _unfolded_deviations(self, error: Array) -> Array:
        """Those of ∫(y − h)², from coordinates in weight space or at the folded nodes."""
        from scipy.linalg import lstsq

        measure, R, c = self.measure, self.nodes.features, self.nodes.truth
        if error.shape[-1] != len(measure.weights):
            weights = lstsq(R, error.T + c, lapack_driver="gelsy")[0].T
            error = measure.error(times_transpose(weights, measure.features))
        return measure.error_deviations(error)

    def allowances(self, tally: Accumulator) -> dict[str, BiasBound]:
        if (error := self.read(tally.pooled()).get("structural_error")) is None:
            return {}
        is_sampled = self.measure.parts is not None and not self.rules.on_panels
        below, above = self.unlimited.allowance(error, self.nodes, self.points * is_sampled)
        return {
            "structural_error": BiasBound(below, above),
            "estimation_error": BiasBound(above, below),
        }

    def within_reach(self, error: Array) -> Array:
        R = self.nodes.features
        if not self.frame or (size := np.abs(R.diagonal())).min() > 1e-6 * size.max():
            return error
        # Where the basis is nearly dependent, R's directions are rounding, and vary by processor.
        left, singular, _ = np.linalg.svd(R, full_matrices=False)
        return error @ left[:, singular > 1e-6 * singular[0]]

    def pointwise(self, tally: Accumulator) -> dict[str, Array]:
        """The terms (K, P) at the shown points. The test error is measured elsewhere."""
        fit = tally.curves["fit"]
        error = replace(fit, mean=fit.mean - self.source.truth(self.shown.x))
        terms = read_terms(tally.curves | {"error": error}, self._known[1], 0.0, self.exact)
        return {name: values for name, values in terms.items() if name != "test_error"}

    def sample_fits(self, tally: Accumulator, draws: range) -> dict[str, Array]:
        """The samples of the fits to these datasets, which are the first few."""
        return {name: rows for name, rows in tally.first.items() if name != "losses"}

    def illustrations(self, tally: Accumulator, draws: range) -> dict[str, Array]:
        x = self.shown.x
        arrays = {"x": x, "h": self.source.h(x), "sd": self.source.shown_sd}
        arrays["mean_fit"] = tally.curves["fit"].average[..., 0]
        first = range(draws.start, draws.start + KEPT_FITS) if self.exact else draws[:KEPT_FITS]
        arrays |= self.sample_fits(tally, first) | dataset_arrays(self.source, first)
        arrays |= weight_arrays(tally, self.exact)
        arrays |= {POINTWISE + name: values for name, values in self.pointwise(tally).items()}
        if len(draws) == 1:  # a replay, where the whole dataset is what the user is after
            (data,) = self.source.datasets(draws)
            arrays |= {"train_x": data.x[0], "train_t": data.t[0]}
        if self.design:
            arrays["basis"] = self.design(x)[:, :SHOWN_POINTS]
        if "choice" in tally.measures:
            arrays["candidates"] = self.task.grid
            for name in ("choice", "fixed_loss"):
                arrays[name] = tally.measures[name].pooled().mean[0]
        return arrays


def _loss_deviations(weights: Array, rows: TestSet) -> Array:
    """Those (B, K, D) of ∫(wᵀφ − h)², from a measure with parts."""
    return rows.error_deviations(rows.error(times_transpose(weights, rows.features)))
