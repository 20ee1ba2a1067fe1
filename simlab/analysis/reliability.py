"""Which estimates can be trusted."""

from dataclasses import dataclass

import numpy as np

from simlab.analysis.tails import pareto_shape, tail_size
from simlab.core.arrays import Array, Mask
from simlab.core.terms import TAILS, TERMS
from simlab.engines.base import Engine
from simlab.engines.tally import Tally

FEWEST_DATASETS = 25
HEAVY_SHAPE = 0.7

_FIRST_LOOK, _SECOND_LOOK, _DOUBTFUL_SHAPE = 1_000, 4_000, 0.45


@dataclass(frozen=True)
class Reliability:
    """The tail's shape (K,) for each watched measure, and the grid values with failed fits."""

    shapes: dict[str, Array]
    failed: Mask
    too_few: bool = False
    looked_at: int = 0

    def shape(self, term: str) -> Array:
        """The heaviest tail (K,) that bears on a term."""
        found = [self.shapes[name] for name in TERMS[term].tails if name in self.shapes]
        return np.fmax.reduce([np.full(len(self.failed), -np.inf), *found])

    def reliable(self, term: str) -> Mask:
        """Where the mean of a term over datasets can be trusted."""
        return ~(self.shape(term) > HEAVY_SHAPE) & ~self.failed & (not self.too_few)

    def widening(self, term: str) -> Array:
        """The factor on the upper arm of an interval.

        A sample from a long tail has usually not met its largest values yet. The curve is
        empirical, and benchmarks/calibration.py checks it.
        """
        # A bias comes from the mean of the fits, whose tail has half the shape of their squares'.
        shape = self.shape(term) / (2 if TERMS[term].squared_mean else 1)
        return 1 + 30 * (np.clip(shape, 0.3, HEAVY_SHAPE) - 0.3) ** 2


def assess(engine: Engine, tally: Tally, may_draw_more: bool) -> Reliability:
    """Judge a run by its largest values, and by those of further datasets where they are cheap.

    A short run that missed the tail looks sound and is too low, which no check of that run alone
    can see. The further datasets enter no estimate.
    """
    failed = tally.measures["loss"].count.sum(axis=0) < tally.count
    if engine.exact:
        return Reliability({}, failed)
    largest, count, shapes = dict(tally.largest), tally.count, {}
    for look in (_FIRST_LOOK, _SECOND_LOOK):
        if may_draw_more and engine.workload.cheap and count < look:
            more = engine.tally(range(count, look), count).largest
            largest, count = {k: np.concatenate([v, more[k]]) for k, v in largest.items()}, look
        if count < FEWEST_DATASETS or engine.source.loss.bounded:
            datasets = count * engine.source.datasets_per_draw
            return Reliability({}, failed, too_few=datasets < FEWEST_DATASETS)
        shapes = {
            name: _shape(name, largest[name], count, engine) for name in TAILS if name in largest
        }
        if not ((shapes["loss"] > _DOUBTFUL_SHAPE) & (shapes["loss"] <= HEAVY_SHAPE)).any():
            break
    return Reliability(shapes, failed, looked_at=count)


def _shape(name: str, largest: Array, count: int, engine: Engine) -> Array:
    """A tail counts as heavy only if it reaches far, and not at all if it is made of rounding."""
    tail = np.sort(largest, axis=0)[-tail_size(count) - 1 :]
    shape = pareto_shape(largest, count)
    shape = np.where(tail[-1] > 2 * tail[0], shape, np.minimum(shape, HEAVY_SHAPE))
    return np.where(tail[-1] > (0 if name == "beta_ml" else engine.rounding_level), shape, -np.inf)
