"""Nodes in blocks, so that each fit is tested on a tenth of them.

With several inputs, the predictions at the nodes are most of a fit's cost, and the choice of the
nodes is most of the error. So every five groups of the jackknife get their own block of nodes. Fits
that share a block give its bias² and its variance, and a term is the mean over the blocks.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from simlab.core.arrays import Array, ratio, squared_norm
from simlab.core.inference.constants import JACKKNIFE_GROUPS, NODE_BLOCKS
from simlab.core.moments import Moments
from simlab.core.points import TestSet

# A block has so many independent sets of nodes, whose spread shows its error.
SETS_IN_A_BLOCK = 2
_GROUPS_IN_A_BLOCK = JACKKNIFE_GROUPS // NODE_BLOCKS


@dataclass(frozen=True, eq=False, kw_only=True)
class Blocks(TestSet):
    """The nodes of all the blocks, one block after the other."""

    @classmethod
    def of(cls, x: Array, truth: Array) -> Self:
        """Return the blocks of nodes that are listed set by set."""
        from scipy.linalg import helmert

        sets = NODE_BLOCKS * SETS_IN_A_BLOCK
        parts = np.arange(sets).repeat(len(x) // sets)
        # Sets are compared only within their block, as other blocks are tested on other fits.
        within = helmert(SETS_IN_A_BLOCK).T * np.sqrt(SETS_IN_A_BLOCK / (SETS_IN_A_BLOCK - 1))
        contrasts = np.kron(np.eye(NODE_BLOCKS), within)
        weights = np.full(len(x), 1 / len(x))
        return cls(x, weights=weights, truth=truth, parts=parts, contrasts=contrasts)

    @property
    def size(self) -> int:
        """The number of nodes in a block."""
        return len(self.weights) // NODE_BLOCKS

    def for_datasets(self, indices: range) -> TestSet:
        assert self.parts is not None
        block = np.array(indices) % JACKKNIFE_GROUPS // _GROUPS_IN_A_BLOCK

        def own(values: Array) -> Array:
            return values.reshape(NODE_BLOCKS, -1, values.shape[-1])[block]

        return _OwnBlocks(
            own(self.x),
            weights=self.weights[: self.size] * NODE_BLOCKS,
            truth=own(self.truth)[:, None],
            parts=self.parts[: self.size],
            contrasts=own(self.contrasts),
            noise=self.noise,
        )

    def by_block(self, groups: Moments) -> Moments:
        """Return the groups (G, K, J) of a vector over the nodes, as ones that pool by block."""
        return _GroupsInBlocks(*groups.parts, self.size)


@dataclass(frozen=True, eq=False, kw_only=True)
class _OwnBlocks(TestSet):
    """Each dataset's block: `x` (B, Q, d), `truth` (B, 1, Q, 1) and `contrasts` (B, sets, D)."""

    def deviations(self, values: Array) -> Array:
        return self._of_sets(values) * self.weights[0]

    def error_deviations(self, error: Array) -> Array:
        return self._of_sets(error**2)

    def _of_sets(self, values: Array) -> Array:
        sums = values.reshape(*values.shape[:-1], SETS_IN_A_BLOCK, -1).sum(axis=-1)
        return sums @ self.contrasts


@dataclass(frozen=True)
class _GroupsInBlocks(Moments):
    """Groups whose vectors have entries for the `nodes` of their own block.

    They pool as in an analysis of variance. With n fits in S blocks and the scatter W within the
    blocks, the variance is W/(n − S). So the pooled moments are those of n/S fits.
    """

    nodes: int

    def pooled(self) -> Moments:
        """Return moments whose mean has entries for the nodes of all the blocks."""
        blocks = self._groups.pooled()
        whole = _one_way(*(each.sum(axis=0) for each in _sums(blocks)))
        shares = ratio(blocks.count, blocks.count.sum(axis=0))
        mean = np.sqrt(shares)[..., None] * blocks.mean
        by_block = mean.reshape(*shares.shape, -1, self.nodes)
        return replace(whole, mean=np.moveaxis(by_block, 0, 2).reshape(shares.shape[1], -1))

    def without_each(self) -> Moments:
        """Return moments whose mean has only the right length, which saves its memory."""
        sums = _sums(self._groups.pooled())
        reduced = _sums(self._groups.without_each())
        without = (all_.sum(axis=0) - all_ + own for all_, own in zip(sums, reduced, strict=True))
        by_group = (each.swapaxes(0, 1).reshape(JACKKNIFE_GROUPS, -1) for each in without)
        return _one_way(*by_group)[: len(self.count)]

    @cached_property
    def _groups(self) -> Moments:
        """The moments (groups in a block, blocks, K, J)."""
        every = Moments(*self.parts).padded(JACKKNIFE_GROUPS).parts
        split = (each.reshape(NODE_BLOCKS, -1, *each.shape[1:]) for each in every)
        return Moments(*(each.swapaxes(0, 1) for each in split))


def _sums(blocks: Moments) -> tuple[Array, Array, Array, Array]:
    """Return what adds up over blocks: the fits, the blocks in use, Σ‖mean‖² and the scatter."""
    is_used = np.minimum(blocks.count, 1)
    return blocks.count, is_used, blocks.count * squared_norm(blocks.mean), is_used * blocks.scatter


def _one_way(fits: Array, blocks: Array, squares: Array, scatter: Array) -> Moments:
    length = np.sqrt(np.maximum(ratio(squares, fits), 0))
    return Moments(ratio(fits, blocks), length[..., None], ratio(scatter, blocks))
