"""What the engines of simulated problems share: where the fits are measured, and how."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from simlab.core.arrays import EPSILON, Array, times_transpose
from simlab.core.moments import Moments
from simlab.core.terms import POINTWISE
from simlab.engines.base import FittingEngine
from simlab.engines.squared import read_terms
from simlab.engines.tally import Observations, Tally
from simlab.engines.workload import Workload, check_memory
from simlab.learners.fits import Curves, Fits
from simlab.sources.measure import Measure, Points
from simlab.sources.simulated import Simulated

_SHOWN_BASIS_FUNCTIONS = 64


class Simulation(FittingEngine):
    """Integrates over p(x), and follows the fits along x at the source's shown points."""

    source: Simulated

    loss_term = "excess_loss"

    def check(self) -> None:
        source, effort = self.source, self.source.effort(self.design)
        M, dim = self.design.size if self.design else 0, source.inputs.dim
        nodes = effort.most if self.compressed or dim > 1 else effort.fewest
        check_memory(source.N, dim, M, len(self.task.grid), nodes, self.compressed)
        source.check()
        if self.design:
            self.design.checked(source.shown)

    def prepare(self) -> None:
        _ = self.nodes, self.shown, self.known_terms, self.workload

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
        M, K = self.design.size if self.design else 0, len(self.task.grid)
        nodes = None if self.compressed else len(self.measure.x)
        N, dim = self.source.N, self.source.inputs.dim
        return Workload.simulated(N, dim, K, M, nodes, self.learner.batched)

    @cached_property
    def nodes(self) -> Measure:
        """The measure in the form that is quickest for the fits."""
        if self.compressed:
            return self.task.attach(self.measure, range(1)).compressed()
        return self.measure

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
        K, noise = len(self.values), self.source.least_loss
        terms = {"noise": np.full(K, self.measure.integrate(noise(self.measure.x)))}
        curves = {"noise": np.tile(noise(self.shown.x), (K, 1))}
        if self.compressed and (found := self._structural_error(self.nodes, self.shown)):
            terms["structural_error"], curves["structural_error"] = found[0][0], found[1][0]
        return terms, curves

    def _structural_error(self, nodes: Measure, shown: Points) -> tuple[Array, Array] | None:
        """(y∞ − h)², integrated (B, K) and pointwise (B, K, P)."""
        if (weights := self.learner.unlimited(nodes, self.task)) is None:
            return None
        y, curve = (times_transpose(weights, points.features) for points in (nodes, shown))
        return nodes.squared_loss(nodes.error(y)), (curve - self.source.h(shown.x)) ** 2

    def score(self, fits: Fits, *others: Points) -> tuple[Observations, list[Array]]:
        """The fits' error and the learner's own measures; and the predictions at other points."""
        nodes = self.task.attach(self.nodes, fits.data.indices)
        shown = self.task.attach(self.shown, fits.data.indices)
        y, curve, *elsewhere = fits.predict(nodes, shown, *others)
        error = nodes.error(y.values())
        measures = fits.measures(nodes) | {"error": error, "loss": nodes.squared_loss(error)}
        curves = fits.curves(shown)
        if nodes.parts is not None:
            parts = nodes.shares / nodes.weights[:, None] / nodes.shares.sum(axis=0)
            measures["loss_by_part"] = error**2 @ parts
        if not self.compressed and (found := self._structural_error(nodes, shown)):
            measures["structural_error"], curves["structural_error"] = found[0], Curves(found[1])
        seen = Observations(curve, measures, curves, fits.incidents)
        return seen, [each.values() for each in elsewhere]

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        terms = read_terms(moments, self.known_terms, self.nodes.remainder, self.exact)
        return terms | self.learner.derive(terms, moments)

    def pointwise(self, tally: Tally) -> dict[str, Array]:
        """The terms (K, P) at the shown points. The test error is measured elsewhere."""
        fit = tally.curves["fit"]
        error = replace(fit, mean=fit.mean - self.source.truth(self.shown.x))
        terms = read_terms(tally.curves | {"error": error}, self._known[1], 0.0, self.exact)
        return {name: values for name, values in terms.items() if name != "test_error"}

    def sample_fits(self, tally: Tally, draws: range) -> Array:
        """The fits (n, K, P) to the first few datasets."""
        return tally.first["fits"]

    def illustrations(self, tally: Tally, draws: range) -> dict[str, Array]:
        x = self.shown.x
        arrays = {"x": x, "h": self.source.h(x), "sd": self.source.sd(x)}
        arrays["mean_fit"] = tally.curves["fit"].average[..., 0]
        arrays["fits"] = self.sample_fits(tally, draws)
        arrays |= {POINTWISE + name: values for name, values in self.pointwise(tally).items()}
        if len(draws) == 1:  # a replay, where the dataset itself is what the user is after
            (data,) = self.source.datasets(draws)
            arrays |= {"train_x": data.x[0], "train_t": data.t[0]}
        if self.design:
            arrays["basis"] = self.design(x)[:, :_SHOWN_BASIS_FUNCTIONS]
        if "choice" in tally.measures:
            arrays["candidates"] = self.task.grid
            for name in ("choice", "fixed_loss"):
                arrays[name] = tally.measures[name].pooled().mean[0]
        return arrays
