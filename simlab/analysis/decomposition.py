"""A tally read as terms, each with its error, its interval and a verdict."""

from dataclasses import dataclass

import numpy as np

from simlab.analysis.jackknife import Estimate, jackknife, t_quantile
from simlab.analysis.reliability import Reliability
from simlab.core.arrays import Array, Mask, ratio, squared_norm
from simlab.core.terms import TERMS, in_order
from simlab.engines.base import Engine
from simlab.engines.tally import Tally


@dataclass(frozen=True)
class Reported:
    """One term along the grid: the columns of decomposition.csv."""

    estimate: Array
    se: Array
    ci_low: Array
    ci_high: Array
    reliable: Mask


def estimates(engine: Engine, tally: Tally) -> dict[str, Estimate]:
    """The integrated terms, in the order of the tables."""
    found = jackknife(engine.read, tally.measures, engine.exact)
    # These go first, where they line up between runs with different numbers of draws.
    for name, further in engine.further_deviations(tally).items():
        found[name] = Estimate(found[name].value, np.concatenate([further, found[name].deviations]))
    return {name: found[name] for name in in_order(found)}


def judged(
    engine: Engine, tally: Tally, found: dict[str, Estimate], reliability: Reliability
) -> dict[str, Reported]:
    """The estimates with their intervals and verdicts."""
    terms = {}
    for name, estimate in found.items():
        value, se = estimate.value, estimate.se
        low, high = estimate.interval()
        high = value + (high - value) * reliability.widening(name)
        if TERMS[name].squared_mean and "error" in tally.measures:
            high = high + _curvature(tally, estimate)
        reliable = reliability.reliable(name) & np.isfinite(se) | (name in engine.known_terms)
        terms[name] = Reported(value, se, low, high, reliable)
    return terms


def _curvature(tally: Tally, bias2: Estimate) -> Array:
    """The δ² of (‖ȳ − h‖ + δ)², which a standard error leaves out and which counts near 0."""
    error = tally.measures["error"].pooled()
    t = t_quantile(len(bias2.deviations), 0.975)
    along_bias = ratio(bias2.se**2, 4 * squared_norm(error.mean))
    return t**2 * np.minimum(along_bias, ratio(error.scatter, error.count**2))


@dataclass(frozen=True)
class Precision:
    """The loss's standard error (K,) as a share of it: from the draws, and from elsewhere."""

    from_draws: Array
    floor: Array

    @classmethod
    def of(cls, engine: Engine, tally: Tally) -> "Precision":
        """Read it without the other terms, as it is asked for after every chunk."""
        groups = {"loss": tally.measures["loss"]}
        loss = jackknife(lambda found: {"loss": found["loss"].mean[..., 0]}, groups, False)["loss"]
        further = engine.further_deviations(tally).get(engine.loss_term, 0 * loss.deviations)
        return cls(ratio(loss.se, loss.value), ratio(np.linalg.norm(further, axis=0), loss.value))

    @property
    def error(self) -> float:
        """The largest along the grid."""
        return float(np.hypot(self.from_draws, self.floor).max())

    def more_draws(self, rtol: float) -> float | None:
        """The factor on the number of draws that would reach `rtol`, if any would."""
        if self.floor.max() >= rtol:
            return None
        return float((self.from_draws**2 / (rtol**2 - self.floor**2)).max())
