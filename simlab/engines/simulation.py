"""What the engines of simulated problems share: where the fits are measured, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simlab.arrays import EPSILON, Array, squared_norm
from simlab.bases.design import Design
from simlab.engines import structure
from simlab.engines.base import Engine
from simlab.engines.moments import Moments
from simlab.engines.tally import Observations, Tally
from simlab.engines.terms import POINTWISE, mean_of, read_terms
from simlab.engines.workload import Workload, check_memory
from simlab.learners.base import Learner, Task
from simlab.learners.batch import Batch, Curves, Nodes, Predictions, Sites
from simlab.learners.ridge import Penalised
from simlab.losses import Loss
from simlab.problems import quadrature
from simlab.problems.problem import Datasets, Problem

# A Sobol rule is cut into this many smaller ones, whose spread shows its error on the fits.
SOBOL_PARTS = 8
_SHOWN_BASIS_FUNCTIONS = 64


class Known(NamedTuple):
    """Terms that are integrated (K,), and the same pointwise (K, P)."""

    terms: dict[str, Array]
    curves: dict[str, Array]


@dataclass(frozen=True)
class Simulation(Engine):
    """Fits datasets and measures the fits. `design` is None for a learner without a basis."""

    problem: Problem
    design: Design | None
    learner: Learner
    grid: Array
    loss: Loss
    most_nodes: int | None

    loss_term = "excess_loss"

    @property
    def parameter(self) -> str:
        return self.learner.parameter

    @property
    def values(self) -> Array:
        return self.learner.rows(self.grid)

    @property
    def known_terms(self) -> Mapping[str, Array]:
        return self.known.terms

    @property
    def rounding_level(self) -> float:
        h, sd = self.problem.truth(self.problem.shown).T
        return float(1e-16 * (h.var() + np.mean(sd**2)) + (1e3 * EPSILON * h.mean()) ** 2)

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        return read_terms(moments, self.known.terms, self.nodes.remainder, self.exact)

    def pointwise(self, tally: Tally) -> dict[str, Array]:
        """The terms (K, P) at the shown points. The test error is measured elsewhere."""
        fit, h = tally.curves["fit"], self.problem.h(self.problem.shown)
        moments = tally.curves | {"error": replace(fit, mean=fit.mean - h[:, None])}
        terms = read_terms(moments, self.known.curves, 0.0, self.exact)
        return {name: values for name, values in terms.items() if name != "test_error"}

    def sample_fits(self, tally: Tally, draws: range) -> Array:
        """The fits (n, K, P) to the first few datasets."""
        return tally.first["fits"]

    def illustrations(self, tally: Tally, draws: range) -> dict[str, Array]:
        x = self.problem.shown
        arrays = {"x": x, "h": self.problem.h(x), "sd": self.problem.sd(x)}
        arrays |= {
            "mean_fit": mean_of(tally.curves["fit"])[..., 0],
            "fits": self.sample_fits(tally, draws),
        }
        arrays |= {POINTWISE + name: values for name, values in self.pointwise(tally).items()}
        if len(draws) == 1:  # a replay, where the dataset itself is what the user is after
            data = self.problem.training(draws)
            arrays |= {"train_x": data.x[0], "train_t": data.t[0]}
        if self.design:
            arrays["basis"] = self.design(x)[:, :_SHOWN_BASIS_FUNCTIONS]
        if "choice" in tally.measures:
            arrays["candidates"] = self.grid
            arrays |= {
                name: tally.measures[name].pooled().mean[0] for name in ("choice", "fixed_loss")
            }
        return arrays

    def check(self) -> None:
        """Refuse, before any work, what cannot be run."""
        problem = self.problem
        problem.inputs.check(problem.N)
        M = self.design.size if self.design else 0
        nodes = (
            self.effort.most if self.compressed or problem.inputs.dim > 1 else self.effort.fewest
        )
        check_memory(problem.N, problem.inputs.dim, M, len(self.grid), nodes, self.compressed)
        problem.check()
        if self.design:
            self.design.checked(problem.shown)
        noisy = bool(problem.sd(problem.shown).all())
        self.learner.check(Task(self.grid, problem.N, self.loss, noise_known=noisy))

    def prepare(self) -> None:
        _ = self.nodes, self.shown, self.known, self.workload

    def release(self) -> None:
        for name in ("rule", "nodes", "shown", "known"):
            vars(self).pop(name, None)

    @property
    def compressed(self) -> bool:
        """Whether integrals can be taken in weight space."""
        return self.design is not None and self.design.fixed

    @cached_property
    def effort(self) -> quadrature.Effort:
        """Nodes are nearly free in weight space; elsewhere every fit pays for each."""
        if self.design and self.compressed:
            most = self.most_nodes or int(np.clip(2**23 // self.design.size, 4096, 32768))
            return quadrature.Effort(min(512, most), most)
        most = self.most_nodes or (32768 if self.exact else 4096)
        # A fit may jump between any two training points; with fixed inputs that never averages out.
        fewest = most if self.problem.inputs.fixed or self.most_nodes else 16 * self.problem.N
        return quadrature.Effort(min(max(fewest, 512), most), most, misfit=1e-8)

    @cached_property
    def rule(self) -> quadrature.Rule:
        """A rule that resolves h, the noise level and the basis, in that order of columns."""

        def probe(x: Array) -> Array:
            basis = [self.design.checked(x)[:, 1:]] if self.design else []
            return np.column_stack([self.problem.truth(x), *basis])

        return quadrature.refine(self.problem.inputs, probe, self.effort)

    @cached_property
    def workload(self) -> Workload:
        M, nodes = (
            self.design.size if self.design else 0,
            None if self.compressed else len(self.rule.x),
        )
        N, dim = self.problem.N, self.problem.inputs.dim
        return Workload.simulated(N, dim, len(self.grid), M, nodes, self.learner.batched)

    @cached_property
    def nodes(self) -> Nodes:
        """Where the integrals are taken."""
        x, scale = self.rule.x, np.sqrt(self.rule.weights)
        plain = Nodes(x, self._design_at(x, range(1)), scale, self.problem.h(x))
        return structure.compress(plain) if self.compressed else plain

    @cached_property
    def shown(self) -> Sites:
        """Where the pointwise results are taken."""
        return Sites(self.problem.shown, self._design_at(self.problem.shown, range(1)))

    @cached_property
    def known(self) -> Known:
        """The terms that need no datasets."""
        K, sd = len(self.values), self.problem.sd
        terms = {"noise": np.full(K, self.rule.weights @ sd(self.rule.x) ** 2)}
        curves = {"noise": np.tile(sd(self.problem.shown) ** 2, (K, 1))}
        if self.compressed and isinstance(self.learner, Penalised):
            integrated, pointwise = self._structural_error(self.nodes, self.shown)
            terms["structural_error"], curves["structural_error"] = integrated[0], pointwise[0]
        return Known(terms, curves)

    def _structural_error(self, nodes: Nodes, shown: Sites) -> tuple[Array, Array]:
        assert isinstance(self.learner, Penalised)
        return structure.structural_error(self.learner, self.problem, self.grid, nodes, shown)

    def _batch(self, data: Datasets, test: Datasets) -> Batch:
        nodes, shown = self.nodes, self.shown
        if self.design and not self.design.fixed:
            nodes = Nodes(
                nodes.x, self._design_at(nodes.x, data.indices), nodes.scale, nodes.target
            )
            shown = Sites(shown.x, self._design_at(shown.x, data.indices))
        train, fresh = (Sites(s.x, self._design_at(s.x, data.indices)) for s in (data, test))
        rank = self.design.rank if self.design else 0
        return Batch(
            data, train.design, self.grid, self.problem.streams, rank, nodes, shown, train, fresh
        )

    def _design_at(self, x: Array, datasets: range) -> Array:
        return self.design.batch(x, datasets) if self.design else np.empty((*x.shape[:-1], 0))

    def _measure(self, batch: Batch, fits: Predictions) -> Observations:
        """What both engines take from fits: their error, and the learner's own measures."""
        error = batch.nodes.error(fits.nodes)
        measures = fits.measures | {"error": error, "loss": batch.nodes.loss(error)}
        curves = dict(fits.curves)
        if not self.compressed:
            if self.problem.inputs.dim > 1:
                parts = error.reshape(*error.shape[:2], SOBOL_PARTS, -1)
                measures["loss_by_part"] = SOBOL_PARTS * squared_norm(parts)
            if isinstance(self.learner, Penalised):
                integrated, pointwise = self._structural_error(batch.nodes, batch.shown)
                measures["structural_error"] = integrated
                curves["structural_error"] = Curves(pointwise)
        return Observations(fits.shown, measures, curves, fits.incidents)
