"""A tally read as terms, each with its error, its interval and a verdict."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from simlab.analysis.jackknife import Estimate, jackknife, t_quantile
from simlab.analysis.reliability import Reliability
from simlab.analysis.terms import read_terms
from simlab.arrays import Array, Mask, ratio, squared_norm
from simlab.engines import Engine
from simlab.engines.tally import Tally


@dataclass(frozen=True)
class Term:
    """One term along the grid: the columns of decomposition.csv."""

    estimate: Array
    se: Array
    ci_low: Array
    ci_high: Array
    reliable: Mask


def estimates(engine: Engine, tally: Tally) -> dict[str, Estimate]:
    """The integrated terms."""
    known, remainder = engine.known.terms, engine.nodes.remainder
    read = functools.partial(read_terms, known=known, remainder=remainder, exact=engine.exact)
    return jackknife(read, tally.measures, engine.exact)


def pointwise(engine: Engine, tally: Tally) -> dict[str, Array]:
    """The terms (K, P) at the shown points. A test error is measured elsewhere, so there is none."""
    fit, h = tally.curves["fit"], engine.problem.h(engine.problem.shown)
    moments = tally.curves | {"error": replace(fit, mean=fit.mean - h[:, None])}
    terms = read_terms(moments, engine.known.curves, 0.0, engine.exact)
    return {name: values for name, values in terms.items() if name != "test_error"}


def judged(
    engine: Engine, tally: Tally, found: dict[str, Estimate], reliability: Reliability
) -> dict[str, Term]:
    """The estimates with their intervals and verdicts."""
    terms = {}
    for name, estimate in found.items():
        value, se = estimate.value, estimate.se
        low, high = estimate.interval()
        high = value + (high - value) * reliability.widening(name)
        if name in ("bias2", "bias2_plugin"):
            high = high + _curvature(tally, estimate)
        reliable = reliability.reliable(name) & np.isfinite(se) | (name in engine.known.terms)
        terms[name] = Term(value, se, low, high, reliable)
    return terms


def _curvature(tally: Tally, bias2: Estimate) -> Array:
    """The δ² of (‖ȳ − h‖ + δ)², which a standard error leaves out and which counts near 0."""
    error = tally.measures["error"].pooled()
    t = t_quantile(len(bias2.deviations), 0.975)
    along_bias = ratio(bias2.se**2, 4 * squared_norm(error.mean))
    return t**2 * np.minimum(along_bias, ratio(error.scatter, error.count**2))


def relative_error(tally: Tally) -> float:
    """The largest standard error of `excess_loss` along the grid, as a share of it."""
    groups = {"loss": tally.measures["excess_loss"]}
    loss = jackknife(lambda moments: {"loss": moments["loss"].mean[..., 0]}, groups, False)["loss"]
    return float(ratio(loss.se, loss.value).max())
