"""A tally read as terms, each with its error, its interval and a verdict."""

from dataclasses import dataclass, replace

import numpy as np

from simlab.common.arrays import Array, Mask, ratio, squared_norm
from simlab.common.moments import Moments
from simlab.common.terms import EFFECTS, TERMS, in_order
from simlab.common.uncertainty import DRAWS, TABLE, TEST_ROWS, BiasBound, Deviations
from simlab.engines.accumulator import Accumulator
from simlab.engines.base import Engine
from simlab.inference.estimate import Estimate
from simlab.inference.jackknife import jackknife
from simlab.inference.reliability import Reliability


@dataclass(frozen=True)
class Reported:
    """One term along the grid: the columns of decomposition.csv."""

    estimate: Array
    se: Array
    ci_low: Array
    ci_high: Array
    reliable: Mask


def estimates(engine: Engine, tally: Accumulator) -> dict[str, Estimate]:
    """The integrated terms, in the order of the tables."""
    found = jackknife(engine.read, tally.measures, engine.exact)
    further, allowances = engine.further_deviations(tally), engine.allowances(tally)
    return {
        name: replace(
            _with_further(found[name], name, further), allowance=allowances.get(name, BiasBound())
        )
        for name in in_order(found, engine.metrics)
    }


def _with_further(estimate: Estimate, name: str, further: dict[str, Deviations]) -> Estimate:
    deviations = dict(estimate.deviations)
    for source, terms in further.items():
        if name in terms:
            # What is this small is rounding, as in the integral of a constant.
            real = np.linalg.norm(terms[name], axis=0) > 1e-10 * np.abs(estimate.value)
            deviations[source] = np.where(real, terms[name], 0)
    return Estimate(estimate.value, deviations)


def judged(
    engine: Engine, tally: Accumulator, found: dict[str, Estimate], reliability: Reliability
) -> dict[str, Reported]:
    """The estimates with their intervals and verdicts."""
    terms = {}
    for name, estimate in found.items():
        value, se = estimate.value, estimate.se
        below, above = estimate.half_widths()
        above = above * _widening(estimate, reliability.widening(name))
        if (measure := TERMS[name].squared_mean) in tally.measures:
            above = above + _curvature(engine, tally, estimate, str(measure))
        low, high = value - below, value + above
        if not TERMS[name].signed:
            # An estimate without bias may be under 0, where the truth is not.
            low, high = np.maximum(low, 0), np.maximum(high, above)
        if TERMS[name].share:
            high = np.minimum(high, 1)
        reliable = reliability.reliable(name) & np.isfinite(se)
        if TERMS[name].squared_mean or name in EFFECTS:
            # What is this far under the variance is rounding, as for a fit that has no bias.
            variance = found["weight_variance" if name == "weight_bias2" else "variance"].value
            is_real = ~(np.abs(value) + se < 1e-24 * variance)
            value, se, low, high = (np.where(is_real, each, 0) for each in (value, se, low, high))
        terms[name] = Reported(value, se, low, high, reliable)
    return terms


def _widening(estimate: Estimate, of_draws: Array) -> Array:
    """A long tail of the draws says nothing about a table's rows, which have their own check."""
    if not {TEST_ROWS, TABLE} & estimate.deviations.keys():
        return of_draws
    share = ratio(estimate.errors[DRAWS], estimate.spread) ** 2
    return np.sqrt(1 + (of_draws**2 - 1) * share)


def _curvature(engine: Engine, tally: Accumulator, bias2: Estimate, measure: str) -> Array:
    """The δ² of (‖ȳ − h‖ + δ)², which a standard error leaves out and which counts near 0."""
    error = tally.measures[measure].pooled()
    drawn = Estimate(bias2.value, {DRAWS: bias2.deviations[DRAWS]})
    reach = engine.within_reach(error.mean) if measure == "error" else error.mean
    along_bias = ratio(drawn.se**2, 4 * squared_norm(reach))
    found = drawn.t(0.975) ** 2 * np.minimum(along_bias, ratio(error.scatter, error.count**2))
    if engine.frame or engine.exact:
        return found
    # Without a basis, nothing tells which part of the bias the fits cannot reach.
    return np.maximum(found, drawn.t(0.975) * _error_of_square(tally.measures[measure]))


def _error_of_square(groups: Moments) -> Array:
    """The error of ‖ȳ − E ȳ‖², which is √(2 tr C²)/L for fits with the covariance C."""
    whole, G = groups.pooled(), len(groups.count)
    products = []
    for k in range(len(whole.count)):
        scaled = np.sqrt(groups.count[:, k, None]) * (groups.mean[:, k] - whole.mean[k])
        products.append(np.triu(scaled @ scaled.T, 1))
    return ratio(
        np.sqrt(4 * np.square(products).sum(axis=(1, 2)) / max(G * (G - 1), 1)), whole.count
    )


def is_precise(engine: Engine, tally: Accumulator, rtol: float) -> bool:
    """Whether the loss has this relative error. It is asked after every chunk, so it is lazy."""
    groups = {"loss": tally.measures["loss"]}
    loss = jackknife(lambda found: {"loss": found["loss"].mean[..., 0]}, groups, False)["loss"]
    if not Precision.of(loss).error < rtol:
        return False
    loss = _with_further(loss, engine.loss_term, engine.further_deviations(tally))
    return Precision.of(loss).error < rtol


@dataclass(frozen=True)
class Precision:
    """The loss's standard error (K,) as a share of it: from the draws, and from elsewhere."""

    from_draws: Array
    floor: Array

    @classmethod
    def of(cls, loss: Estimate) -> "Precision":
        """Of an estimate of the loss."""
        return cls(ratio(loss.errors[DRAWS], loss.value), ratio(loss.floor, loss.value))

    @property
    def error(self) -> float:
        """The largest along the grid."""
        return float(np.hypot(self.from_draws, self.floor).max())

    def more_draws(self, rtol: float) -> float | None:
        """The factor on the number of draws that would reach `rtol`, if any would."""
        if self.floor.max() >= rtol:
            return None
        return float((self.from_draws**2 / (rtol**2 - self.floor**2)).max())
