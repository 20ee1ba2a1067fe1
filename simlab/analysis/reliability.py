"""Which estimates can be trusted."""

from dataclasses import dataclass

import numpy as np

from simlab.analysis.tails import pareto_shape
from simlab.arrays import EPSILON, Array, Mask
from simlab.engines import Engine
from simlab.engines.tally import Tally

FEWEST_DATASETS = 25
HEAVY_SHAPE = 0.7

_FIRST_LOOK, _SECOND_LOOK, _DOUBTFUL_SHAPE = 1_000, 4_000, 0.55
_OWN_TAIL = ("test_error", "train_error", "beta_ml")
# A wild prediction away from the training points does not move these.
_APART_FROM_LOSS = (
    *("train_error", "beta_ml", "log_likelihood", "degrees_of_freedom"),
    *("edge_share", "best_fixed_loss"),
)


@dataclass(frozen=True)
class Reliability:
    """The tail's shape (K,) for each watched measure, and the grid values with failed fits."""

    shapes: dict[str, Array]
    failed: Mask
    too_few: bool = False

    def shape(self, term: str) -> Array:
        """The heaviest tail (K,) that bears on a term."""
        sources = [term] * (term in _OWN_TAIL) + ["excess_loss"] * (term not in _APART_FROM_LOSS)
        found = [self.shapes[name] for name in sources if name in self.shapes]
        return np.fmax.reduce([np.full(len(self.failed), -np.inf), *found])

    def reliable(self, term: str) -> Mask:
        """Where the mean of a term over datasets can be trusted."""
        return ~(self.shape(term) > HEAVY_SHAPE) & ~self.failed & (not self.too_few)

    def widening(self, term: str) -> Array:
        """The factor on the upper arm of an interval.

        A sample from a long tail has usually not met its largest values yet. The slope is set by
        benchmarks/calibration.py, to restore 95% coverage for shapes up to HEAVY_SHAPE.
        """
        return 1 + 4 * (np.clip(self.shape(term), 0.3, HEAVY_SHAPE) - 0.3)


def assess(engine: Engine, tally: Tally, may_draw_more: bool) -> Reliability:
    """Judge a run by its largest values, and by those of further datasets where they are cheap.

    A short run that missed the tail looks sound and is too low, which no check of that run alone
    can see. The further datasets enter no estimate.
    """
    failed = tally.measures["excess_loss"].count.sum(axis=0) < tally.count
    if engine.exact:
        return Reliability({}, failed)
    largest, count = dict(tally.largest), tally.count
    cheap = may_draw_more and engine.learner.batched and engine.workload.largest_chunk >= 250
    shapes: dict[str, Array] = {}
    for look in (_FIRST_LOOK, _SECOND_LOOK):
        if cheap and count < look:
            more = engine.tally(range(count, look), count).largest
            largest, count = {k: np.concatenate([v, more[k]]) for k, v in largest.items()}, look
        if count < FEWEST_DATASETS:
            return Reliability({}, failed, too_few=True)
        shapes = _shapes(largest, count, _rounding_level(engine))
        loss = shapes["excess_loss"]
        if not ((loss > _DOUBTFUL_SHAPE) & (loss <= HEAVY_SHAPE)).any():
            break
    return Reliability(shapes, failed)


def _shapes(largest: dict[str, Array], count: int, floor: float) -> dict[str, Array]:
    return {
        name: np.where(
            values.max(axis=0) > floor * (name != "beta_ml"), pareto_shape(values, count), -np.inf
        )
        for name, values in largest.items()
        if name in ("excess_loss", *_OWN_TAIL)
    }


def _rounding_level(engine: Engine) -> float:
    """Squared errors under this come from rounding, whose tail is of no interest."""
    h, sd = engine.problem.truth(engine.problem.shown).T
    return float(1e-16 * (h.var() + np.mean(sd**2)) + (1e3 * EPSILON * h.mean()) ** 2)
