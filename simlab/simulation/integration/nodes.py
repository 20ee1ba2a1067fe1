"""Which nodes a simulated problem gets, and how many."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.core.inference.constants import NODE_BLOCKS
from simlab.core.losses import Brier, Squared
from simlab.core.points import TestSet, contrasts_of
from simlab.core.problem import Features
from simlab.simulation.inputs import Inputs
from simlab.simulation.integration import quadrature, sobol
from simlab.simulation.integration.blocks import SETS_IN_A_BLOCK, Blocks
from simlab.simulation.integration.quadrature import Effort, power_of_two
from simlab.simulation.shift import AtPoints

if TYPE_CHECKING:
    from simlab.simulation.problem import Simulated

USUAL_NODES = 4096
_NODES_IN_A_BLOCK = 1024
# For a fixed basis: how many values of the inputs and of the basis the nodes may take.
_BUDGET = 2**23


@dataclass(frozen=True)
class NodeRule:
    """Chooses the nodes. A fixed basis gets many, as they add nothing to the cost of a fit."""

    problem: "Simulated"
    basis: Features | None
    # Whether the run has a single fit.
    exact: bool = False

    @property
    def is_linear(self) -> bool:
        """Whether the integrals follow from the mean and the covariance, with no nodes."""
        is_known = isinstance(self.problem.tested, Inputs)
        return bool(self.problem.linear and self.basis and self.basis.is_linear and is_known)

    @property
    def on_panels(self) -> bool:
        """Whether the nodes are Gauss panels along one input."""
        return isinstance(self.problem.tested, Inputs) and self.problem.tested.dim == 1

    @property
    def in_blocks(self) -> bool:
        """Whether each fit is tested on one block of the nodes.

        A basis has a quicker way, and a loss that is not quadratic needs many fits at each point.
        """
        is_sampled = not (self.on_panels or isinstance(self.problem.tested, AtPoints))
        is_quadratic = isinstance(self.problem.loss, Squared | Brier)
        return is_sampled and is_quadratic and self.basis is None and not self.exact

    @property
    def effort(self) -> Effort:
        """The bounds on the number of nodes."""
        problem = self.problem
        basis = self.basis
        given = self.problem.most_nodes
        dim = problem.inputs.dim
        if self.is_linear or isinstance(problem.tested, AtPoints):
            count = dim + 1 if self.is_linear else len(problem.tested.nodes(problem.streams, 0))
            return Effort(count, count)
        if basis and basis.fixed:
            cheap = _BUDGET // (basis.size + dim)
            if self.on_panels:
                cheap = min(_BUDGET // basis.size, 32768)
            most = given or max(cheap, USUAL_NODES)
            return Effort(min(512, most), most)
        usual = _NODES_IN_A_BLOCK if self.in_blocks else USUAL_NODES
        most = given or (32768 if self.exact else usual)
        # A fit may jump between any two training points; with fixed inputs that never averages out.
        fewest = most if problem.inputs.fixed or given or not self.on_panels else 16 * problem.N
        return Effort(min(max(fewest, 512), most), most, misfit=1e-8)

    def nodes(self) -> TestSet:
        """Return the nodes, with parts if their error can show in a result."""
        problem = self.problem
        tested = self.problem.tested
        if self.is_linear:
            moments = tested.moments
            assert problem.linear and self.basis and moments
            return problem.linear.test_set(*moments, self.basis.size, self.basis.intercept)
        if isinstance(tested, AtPoints):
            x = tested.x
            return TestSet(x, weights=np.full(len(x), 1 / len(x)), truth=problem.truth(x))
        if self.in_blocks:
            return self._blocks(self._enough())
        return self._panels() if self.on_panels else self._sobol(self._enough())

    def _probe(self, x: Array) -> Array:
        """The functions that the nodes must resolve: h, the noise and the basis."""
        basis = [self.basis.checked(x)[:, 1:]] if self.basis else []
        return np.column_stack([self.problem.checked(x), *basis])

    def _panels(self) -> TestSet:
        assert isinstance(self.problem.tested, Inputs)
        rule = quadrature.refine(self.problem.tested, self._probe, self.effort)
        nodes = TestSet(rule.x, weights=rule.weights, truth=self.problem.truth(rule.x))
        coarse = {"h": rule.too_coarse[0], "the noise": rule.too_coarse[1]}
        coarse["the basis"] = rule.too_coarse[2:].any()
        if names := [name for name, marked in coarse.items() if marked]:
            warning = (
                f"The quadrature is too coarse for {' and '.join(names)}: integrals may be off by "
                f"{rule.error.max():.1g} of their size. Raise nodes above {len(rule.x):,}."
            )
            nodes = replace(nodes, warning=warning)
        same_jumps = self.basis is None and self.problem.inputs.fixed
        if same_jumps or rule.error.max() > 1e-6:
            parts, contrasts = rule.null_rule()
            return replace(nodes, parts=parts, contrasts=contrasts)
        return nodes

    def _sobol(self, count: int) -> TestSet:
        x = self.problem.tested.nodes(self.problem.streams, count)
        self.problem.checked(x)
        weights = np.full(count, 1 / count)
        truth = self.problem.truth(x)
        parts = np.arange(count) % sobol.SETS
        contrasts = contrasts_of(parts, weights)
        return TestSet(x, weights=weights, truth=truth, parts=parts, contrasts=contrasts)

    def _blocks(self, count: int) -> TestSet:
        problem, sets = self.problem, NODE_BLOCKS * SETS_IN_A_BLOCK
        dealt = problem.tested.nodes(problem.streams, NODE_BLOCKS * count, sets)
        x = dealt.reshape(-1, sets, dealt.shape[1]).swapaxes(0, 1).reshape(dealt.shape)
        problem.checked(x)
        return Blocks.of(x, problem.truth(x))

    def _enough(self) -> int:
        """So many nodes that their error is small beside that of a thousand datasets."""
        most = power_of_two(self.effort.most)
        if most <= USUAL_NODES or self.problem.most_nodes or not (self.basis and self.basis.fixed):
            return most
        trial = self._sobol(USUAL_NODES)
        values = self._probe(trial.x)
        values -= values.mean(axis=0)
        h = values[:, 0]
        basis = values[:, 2:]
        missed = h - basis @ np.linalg.lstsq(basis, h, rcond=1e-8)[0]
        # The loss is taken to vary between datasets as that of least squares does. That is
        # unexplained·χ²/N with M degrees of freedom, and such a χ² has the variance 2M.
        unexplained = np.mean(missed**2 + self.problem.bayes_loss(trial.x)) + 1e-6 * h.var()
        drawn = np.sqrt(2 * self.basis.size / 1000) / self.problem.N * unexplained
        squares = np.column_stack([missed, values]).T ** 2
        errors = np.linalg.norm(trial.deviations(squares), axis=1)
        allowed = np.array([drawn / 2, *(3e-3 * values.var(axis=0) + 1e-12 * unexplained)])
        # The error of a Sobol set falls about as Q^(−2/3) in practice.
        wanted = USUAL_NODES * max(ratio(errors, allowed).max(), 1) ** 1.5
        return min(power_of_two(int(1.5 * wanted)), most)
