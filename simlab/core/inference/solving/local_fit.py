"""Where a curve through the probes reaches the target, with a 95% interval.

The curve is a parabola, fitted by weighted least squares on scales that make most terms nearly
straight. The interval holds the values at which the curve's own 95% interval holds the target
(Fieller, 1954).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from simlab.core.arrays import Array
from simlab.core.inference.constants import Z_95
from simlab.core.inference.solving.probes import Goal, Probe, Span

_FEWEST_FOR_A_PARABOLA = 4
_POSITIONS = 2001
# The test of the fit is repeated in every round, so its level is strict.
_MISFIT_LEVEL = 0.01
# A scale, which gives the values and the slopes at some estimates.
Scale = Callable[[Array], tuple[Array, Array]]


class Root(NamedTuple):
    """The positions of the answer and of the ends of its interval.

    The interval is open if it reaches the last of the probes. `reducible` is the share of the
    answer's variance that more datasets shrink. So many `datasets`, run at the answer itself, would
    give the same variance.
    """

    position: float
    low: float
    high: float
    is_open: bool
    reducible: float
    datasets: float

    @property
    def half_width(self) -> float:
        """Half of the length of the interval."""
        return (self.high - self.low) / 2


def scale_for(goal: Goal, probes: Sequence[Probe]) -> Scale:
    """Return the probit for a rate, the logarithm for a positive term, and else the term itself."""
    from scipy.special import ndtri

    def probit(p: Array) -> tuple[Array, Array]:
        return ndtri(p), np.sqrt(2 * np.pi) * np.exp(ndtri(p) ** 2 / 2)

    if goal.is_rate and 0 < goal.target < 1:
        return probit
    # Near its own error, the logarithm of an estimate is far from normal.
    if goal.target > 0 and all(each.estimate > 3 * each.se for each in probes):
        return lambda y: (np.log(y), 1 / y)
    return lambda y: (y, np.ones_like(y))


def root_near(centre: float, probes: Sequence[Probe], goal: Goal, span: Span) -> Root | None:
    """Fit to the probes around a position, and leave out the farthest until a χ² test passes.

    The choice must not look at the interval. The narrowest of many intervals covers too seldom.
    """
    scale = scale_for(goal, probes)
    with np.errstate(all="ignore"):
        usable = [each for each in probes if np.isfinite(scale(np.array(each.estimate))[0])]
    usable.sort(key=lambda each: abs(span.position(each.x) - centre))
    counts = range(len(usable), _FEWEST_FOR_A_PARABOLA - 1, -1)
    fits = (_root(centre, usable[:count], goal, span, scale) for count in counts)
    return next(filter(None, fits), None)


def _root(centre: float, probes: list[Probe], goal: Goal, span: Span, scale: Scale) -> Root | None:
    from scipy.special import chdtri

    u = np.array([span.position(each.x) for each in probes]) - centre
    y, slopes = scale(np.array([each.estimate for each in probes]))
    errors = slopes * [each.se for each in probes]
    distinct = len(np.unique(u))
    if distinct < 2 or not errors.all():
        return None
    columns = 3 if distinct >= _FEWEST_FOR_A_PARABOLA else 2
    design = np.vander(u, columns)
    # An estimate's own error varies with the estimate, so as a weight it would bias the fit.
    roots = np.sqrt([each.datasets for each in probes])
    solver = np.linalg.pinv(design * roots[:, None]) * roots
    if np.sum(((y - design @ solver @ y) / errors) ** 2) > chdtri(len(u) - columns, _MISFIT_LEVEL):
        return None
    if distinct > _FEWEST_FOR_A_PARABOLA:
        # A bend that the parabola lacks falsifies its slope, well before the χ² test fails.
        cubic = np.linalg.pinv(np.vander(u, 4) * roots[:, None])[0] * roots
        if abs(cubic @ y) > Z_95 * np.linalg.norm(cubic * errors):
            return None
    positions = np.linspace(u.min(), u.max(), _POSITIONS)
    weights = np.vander(positions, columns) @ solver
    gaps = weights @ y - scale(np.array(goal.target))[0]
    crossings = np.flatnonzero(np.diff(np.sign(gaps)))
    if not len(crossings):
        return None
    at = crossings[np.abs(positions[crossings]).argmin()]
    variance = np.einsum("pi,ij,pj->p", weights * slopes, _covariance(probes), weights * slopes)
    outside = np.flatnonzero(gaps**2 > Z_95**2 * variance)
    below, above = outside[outside <= at], outside[outside > at]
    low = positions[below.max(initial=0)]
    high = positions[above.min(initial=_POSITIONS - 1)]
    reducible = np.sum((weights[at] * slopes * [each.reducible for each in probes]) ** 2)
    middle = positions[at : at + 2].mean()
    is_open = not (len(below) and len(above))
    datasets = 1 / np.sum((weights[at] / roots) ** 2)
    share = reducible / variance[at]
    return Root(centre + middle, centre + low, centre + high, is_open, share, datasets)


def _covariance(probes: Sequence[Probe]) -> Array:
    """Return the covariance of the estimates, which comes from the deviations that they share."""
    found = np.zeros((len(probes), len(probes)))
    for name in dict.fromkeys(name for each in probes for name in each.deviations):
        own = [each.deviations.get(name, np.zeros(0)) for each in probes]
        groups = max(map(len, own))
        deviations = np.array([np.pad(each, (0, groups - len(each))) for each in own])
        found += deviations @ deviations.T
    return found
