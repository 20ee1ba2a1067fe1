"""What the engines share: the sites of a run, and the way from datasets to a tally."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simlab.arrays import Array, squared_norm
from simlab.bases.design import Design
from simlab.engines import structure
from simlab.engines.tally import GROUPS, Observations, Tally
from simlab.engines.workload import Workload, check_memory
from simlab.learners.base import Learner
from simlab.learners.batch import Batch, Curves, Nodes, Predictions, Sites
from simlab.learners.ridge import Penalised
from simlab.problems import quadrature
from simlab.problems.problem import Datasets, Problem

# A Sobol rule is cut into this many smaller ones, whose spread shows its error on the fits.
SOBOL_PARTS = 8


class Known(NamedTuple):
    """Terms that are integrated (K,), and the same pointwise (K, P)."""

    terms: dict[str, Array]
    curves: dict[str, Array]


@dataclass(frozen=True)
class Engine(ABC):
    """Fits datasets and measures the fits. `design` is None for a learner without a basis."""

    problem: Problem
    design: Design | None
    learner: Learner
    grid: Array
    most_nodes: int | None = None

    @abstractmethod
    def observe(self, datasets: range) -> Observations:
        """What each of these datasets gives."""

    @property
    def exact(self) -> bool:
        """Whether one dataset gives the answer without error."""
        return False

    def sample_fits(self, tally: Tally, datasets: range) -> Array:
        """The fits (n, K, P) to the first few datasets."""
        return tally.first["fits"]

    def tally(self, datasets: range, position: int) -> Tally:
        """Fit a stretch of datasets that starts at `position` in its run, a batch at a time."""
        tally = Tally()
        # Freeing one large block tells glibc to keep such blocks for reuse. Without it, each batch
        # pays for fresh pages from the kernel: a sixth of the time on the default problem.
        np.empty(30 * 2**20, dtype=np.uint8)
        with np.errstate(all="ignore"):
            while rest := datasets[tally.count :]:
                size = min(len(rest), self.workload.batch)
                batch = rest[: size if size < GROUPS else size - size % GROUPS]
                tally.absorb(Tally.of(self.observe(batch), batch, position + tally.count))
        return tally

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
        self.learner.check(problem, self.grid)

    def release(self) -> None:
        """Drop the large cached arrays, which a long sweep would pile up."""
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
        """The cost of a dataset, from the configuration alone."""
        M = self.design.size if self.design else 0
        return Workload.of(
            self.problem,
            self.learner,
            len(self.grid),
            M,
            None if self.compressed else len(self.rule.x),
        )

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
        K, sd = len(self.learner.rows(self.grid)), self.problem.sd
        terms = {"noise": np.full(K, self.rule.weights @ sd(self.rule.x) ** 2)}
        curves = {"noise": np.tile(sd(self.problem.shown) ** 2, (K, 1))}
        if self.compressed and isinstance(self.learner, Penalised):
            found = structure.structural_error(
                self.learner, self.problem, self.grid, self.nodes, self.shown
            )
            terms["structural_error"], curves["structural_error"] = found[0][0], found[1][0]
        return Known(terms, curves)

    def _batch(self, data: Datasets, test: Datasets) -> Batch:
        nodes, shown = self.nodes, self.shown
        if self.design and not self.design.fixed:
            nodes = Nodes(
                nodes.x, self._design_at(nodes.x, data.indices), nodes.scale, nodes.target
            )
            shown = Sites(shown.x, self._design_at(shown.x, data.indices))
        train, fresh = (Sites(s.x, self._design_at(s.x, data.indices)) for s in (data, test))
        rank = self.design.rank if self.design else 0
        return Batch(data, self.grid, self.problem.streams, rank, nodes, shown, train, fresh)

    def _design_at(self, x: Array, datasets: range) -> Array:
        return self.design.batch(x, datasets) if self.design else np.empty((*x.shape[:-1], 0))

    def _measure(self, batch: Batch, fits: Predictions) -> Observations:
        """What both engines take from fits: their error, and the learner's own measures."""
        error = batch.nodes.error(fits.nodes)
        measures = fits.measures | {"error": error, "excess_loss": batch.nodes.loss(error)}
        curves = dict(fits.curves)
        if not self.compressed:
            if self.problem.inputs.dim > 1:
                parts = error.reshape(*error.shape[:2], SOBOL_PARTS, -1)
                measures["loss_by_part"] = SOBOL_PARTS * squared_norm(parts)
            if isinstance(self.learner, Penalised):
                found = structure.structural_error(
                    self.learner, self.problem, self.grid, batch.nodes, batch.shown
                )
                measures["structural_error"], curves["structural_error"] = (
                    found[0],
                    Curves(found[1]),
                )
        return Observations(fits.shown, measures, curves, fits.incidents)
