"""Which estimates can be trusted."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from simlab.common.arrays import Array, Mask
from simlab.common.terms import CONTRAST, METRIC, TAILS, TERMS
from simlab.common.uncertainty import NODES
from simlab.engines.accumulator import Accumulator
from simlab.engines.base import Dominance, Doubt, Engine
from simlab.inference.estimate import Estimate
from simlab.inference.tails import pareto_shape, tail_size

FEWEST_DATASETS = 25
HEAVY_SHAPE = 0.7
_COARSE_SHARE = 0.1

_FIRST_LOOK, _SECOND_LOOK, _DOUBTFUL_SHAPE = 1_000, 4_000, 0.45


@dataclass(frozen=True)
class Reliability:
    """The tail's shape (K,) for each watched measure, and the grid values with failed fits.

    `coarse` marks the terms that have too few nodes, as all have where the test error `disagrees`
    with the expected loss. The `known` terms need no draws.
    """

    shapes: dict[str, Array]
    failed: Mask
    too_few: bool = False
    looked_at: int = 0
    coarse: dict[str, Mask] = field(default_factory=dict)
    disagrees: Mask = field(default_factory=lambda: np.zeros(1, dtype=bool))
    dominance: Dominance | None = None
    doubts: Collection[Doubt] = ()
    known: Collection[str] = ()

    def shape(self, term: str) -> Array:
        """The heaviest tail (K,) that bears on a term."""
        found = [self.shapes[name] for name in TERMS[term].tails if name in self.shapes]
        return np.fmax.reduce([np.full(len(self.failed), -np.inf), *found])

    def reliable(self, term: str) -> Mask:
        """Where a term and its error can be trusted."""
        doubted = self.coarse.get(term, np.zeros_like(self.failed))
        for doubt in self.doubts:
            doubted = doubted | (doubt.marked & (term in doubt.terms))
        if term not in self.known:
            doubted = doubted | (self.shape(term) > HEAVY_SHAPE) | self.failed | self.too_few
        return ~(doubted | self.dominance.marked if self.dominance else doubted)

    def widening(self, term: str) -> Array:
        """The factor on the upper arm of an interval.

        A sample from a long tail has usually not met its largest values yet. The curve is
        empirical, and benchmarks/calibration.py checks it.
        """
        if term in self.known:
            return np.ones(len(self.failed))
        # A bias comes from the mean of the fits, whose tail has half the shape of their squares'.
        shape = self.shape(term) / (2 if TERMS[term].squared_mean else 1)
        return 1 + 30 * (np.clip(shape, 0.3, HEAVY_SHAPE) - 0.3) ** 2


def assess(
    engine: Engine, tally: Accumulator, estimates: dict[str, Estimate], may_draw_more: bool
) -> Reliability:
    """Judge the draws, the nodes and the rows."""
    drawn, coarse = _judge_draws(engine, tally, may_draw_more), _coarse(engine, estimates)
    disagrees = np.zeros_like(drawn.failed)
    if "test_error" in estimates and tally.count >= 100:
        disagrees = _disagrees(engine, estimates) & drawn.reliable("test_error")
        for name in estimates.keys() - engine.known_terms.keys():
            if TERMS[name].over_nodes:
                coarse[name] = coarse.get(name, disagrees) | disagrees
    return replace(
        drawn,
        coarse=coarse,
        disagrees=disagrees,
        dominance=engine.dominant_rows(tally),
        doubts=list(engine.doubts({name: each.value for name, each in estimates.items()})),
        known=tuple(engine.known_terms),
    )


def _disagrees(engine: Engine, estimates: dict[str, Estimate]) -> Mask:
    """The test error is the expected loss without nodes, so it shows what all of them missed."""
    test, expected = estimates["test_error"], estimates["expected_loss"]
    gap = test.minus(expected, shared=expected.deviations)
    return np.abs(gap.value) > 6 * gap.se + 1e-3 * expected.value + engine.rounding_level


def _coarse(engine: Engine, estimates: dict[str, Estimate]) -> dict[str, Mask]:
    """A large error from the nodes means that a few hold the integral, and that it is skewed."""
    by_nodes = {name: each for name, each in estimates.items() if NODES in each.deviations}
    if not by_nodes or engine.source.loss.bounded:
        return {}

    def large(name: str) -> Mask:
        term = estimates[name]
        return (
            term.errors.get(NODES, 0) > _COARSE_SHARE * np.abs(term.value) + engine.rounding_level
        )

    loss = large(engine.loss_term)
    coarse = dict.fromkeys(by_nodes, loss)
    coarse |= {name: large(name) for name in ("noise", "structural_error") if name in by_nodes}
    coarse["expected_loss"] = large("expected_loss")
    if structural := estimates.get("structural_error"):
        hidden = structural.allowance.above > structural.value + engine.rounding_level
        coarse["structural_error"] = coarse.get("structural_error", False) | hidden
        coarse["estimation_error"] = loss | coarse["structural_error"]
    return coarse


def _judge_draws(engine: Engine, tally: Accumulator, may_draw_more: bool) -> Reliability:
    """Judge a run by its largest values, and by those of further datasets where they are cheap.

    A short run that missed the tail looks sound and is too low, which no check of that run alone
    can see. The further datasets enter no estimate.
    """
    failed = tally.measures["loss"].count.sum(axis=0) < tally.count
    if engine.exact:
        return Reliability({}, failed)
    if tally.count * engine.source.datasets_per_draw < engine.fewest_datasets:
        return Reliability({}, failed, too_few=True)
    largest, count, shapes = dict(tally.largest), tally.count, {}
    for look in (_FIRST_LOOK, _SECOND_LOOK):
        if may_draw_more and engine.workload.cheap and count < look:
            more = engine.tally(range(count, look), count).largest
            largest, count = {k: np.concatenate([v, more[k]]) for k, v in largest.items()}, look
        if count < FEWEST_DATASETS or engine.source.loss.bounded:
            datasets = count * engine.source.datasets_per_draw
            return Reliability({}, failed, too_few=datasets < FEWEST_DATASETS)
        watched = (name for name in largest if name in TAILS or name.startswith(METRIC))
        shapes = {name: _shape(name, largest[name], count, engine) for name in watched}
        if not ((shapes["loss"] > _DOUBTFUL_SHAPE) & (shapes["loss"] <= HEAVY_SHAPE)).any():
            break
    return Reliability(shapes, failed, looked_at=count)


def _shape(name: str, largest: Array, count: int, engine: Engine) -> Array:
    """A tail counts as heavy only if it reaches far, and not at all if it is made of rounding."""
    tail = np.sort(largest, axis=0)[-tail_size(count) - 1 :]
    shape = pareto_shape(largest, count)
    shape = np.where(tail[-1] > 2 * tail[0], shape, np.minimum(shape, HEAVY_SHAPE))
    is_loss = name == "loss" or TERMS[name.removeprefix(CONTRAST)].is_loss
    varies = tail[-1] > (1 + 1e-9) * tail[0]
    return np.where(varies & (tail[-1] > (engine.rounding_level if is_loss else 0)), shape, -np.inf)
