"""Figures from Python. Each function takes a result and optional Axes, and returns the figure.

The options are those of `simlab plot`: style, size, font, font_size, title, xlabel, ylabel, xlim,
ylim, logx, logy, labels, legend, math and curves. A figure of several panels takes as many Axes. On
given Axes, the style, size and font are the caller's. A figure of a sweep also takes a list of
results, and the swept key for each of `hue`, `dash`, `col` and `row`.
"""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Unpack

from matplotlib import pyplot
from matplotlib.figure import Figure

from simlab.api.results import Result, Sweep, unwrap
from simlab.common.errors import InputError, SimlabWarning
from simlab.figures.canvas import Canvas, Panels
from simlab.figures.kinds import RUN_FIGURES, SWEEP_FIGURES
from simlab.figures.look import Options
from simlab.figures.options import read_options
from simlab.figures.saving import figure_notes
from simlab.results.merging import merge_results
from simlab.results.run import Run, RunSet

__all__ = [
    "anova",
    "basis",
    "best",
    "choices",
    "curves",
    "dataset",
    "differences",
    "fits",
    "heatmap",
    "losses",
    "pointwise",
    "tradeoff",
    "weights",
]

_At = float | str | Sequence[float] | None
_Several = Sweep | Sequence[Result | Sweep]


class _AlongGrid(Options, total=False):
    x: Literal["degrees_of_freedom"]


class _InPanels(Options, total=False):
    col: str
    row: str


class _InLines(_InPanels, total=False):
    x: str
    hue: str
    dash: str


def tradeoff(
    result: Result,
    ax: Panels = None,
    *,
    terms: list[str] | None = None,
    **options: Unpack[_AlongGrid],
) -> Figure:
    """Bias², variance, their sum, the noise and the test error along the grid."""
    return _figure("tradeoff", result, ax, terms=terms, **options)


def fits(
    result: Result | _Several, ax: Panels = None, *, at: _At = None, **options: Unpack[_InPanels]
) -> Figure:
    """Sample fits and their mean against h, at the grid values nearest to `at`."""
    return _figure("fits", result, ax, at=at, **options)


def dataset(
    result: Result | _Several,
    ax: Panels = None,
    *,
    at: _At = None,
    dataset: int | None = None,
    residuals: bool = False,
    **options: Unpack[_InPanels],
) -> Figure:
    """The points of one `dataset`, h, and its fit at the grid values nearest to `at`."""
    return _figure("dataset", result, ax, at=at, dataset=dataset, residuals=residuals, **options)


def weights(
    result: Result, ax: Panels = None, *, dataset: int | None = None, **options: Unpack[_AlongGrid]
) -> Figure:
    """Each weight's mean and spread along the grid, or its value for one `dataset`."""
    return _figure("weights", result, ax, dataset=dataset, **options)


def pointwise(
    result: Result,
    ax: Panels = None,
    *,
    at: _At = None,
    terms: list[str] | None = None,
    **options: Unpack[Options],
) -> Figure:
    """The terms along x, at the grid values nearest to `at`."""
    return _figure("pointwise", result, ax, at=at, terms=terms, **options)


def losses(result: Result, ax: Panels = None, **options: Unpack[_AlongGrid]) -> Figure:
    """The distribution of the loss over datasets."""
    return _figure("losses", result, ax, **options)


def anova(
    result: Result | _Several,
    ax: Panels = None,
    *,
    x: str | None = None,
    **options: Unpack[_InPanels],
) -> Figure:
    """The variance of `engine=crossed` by its sources, stacked along the grid or along `x`."""
    return _figure("anova", result, ax, x=x, **options)


def basis(result: Result, ax: Panels = None, **options: Unpack[Options]) -> Figure:
    """The basis functions."""
    return _figure("basis", result, ax, **options)


def choices(result: Result, ax: Panels = None, **options: Unpack[Options]) -> Figure:
    """The distribution of the λ that `learner=tuned` chose."""
    return _figure("choices", result, ax, **options)


def curves(
    result: _Several,
    ax: Panels = None,
    *,
    by: str | None = None,
    term: str | None = None,
    terms: list[str] | None = None,
    **options: Unpack[_InLines],
) -> Figure:
    """A term along each run's grid, or at its best value along `x`. `by` is the same as `hue`."""
    return _figure("curves", result, ax, by=by, term=term, terms=terms, **options)


def best(
    result: _Several,
    ax: Panels = None,
    *,
    by: str | None = None,
    terms: list[str] | None = None,
    **options: Unpack[_InLines],
) -> Figure:
    """The best loss and its parts against `x`, a swept key or a formula. `by` is the same."""
    return _figure("best", result, ax, by=by, terms=terms, **options)


def heatmap(
    result: _Several,
    ax: Panels = None,
    *,
    by: str | None = None,
    term: str | None = None,
    **options: Unpack[_InPanels],
) -> Figure:
    """A term over the grid and the swept key `by`."""
    return _figure("heatmap", result, ax, by=by, term=term, **options)


def differences(results: _Several, ax: Panels = None, **options: Unpack[Options]) -> Figure:
    """Each run's difference from the best, with its interval."""
    return _figure("differences", results, ax, **options)


def _figure(name: str, given: Any, ax: Panels, /, **options: Any) -> Figure:
    result = _unwrapped(given)
    kind = (SWEEP_FIGURES if isinstance(result, RunSet) else RUN_FIGURES).get(name)
    if kind is None and isinstance(result, RunSet):
        raise InputError("result: this figure is of one run. For a sweep, pass sweep.runs[i].")
    if kind is None or not result.runs:
        raise InputError("result: this figure is of a sweep with finished runs, or of a list.")
    look, content = read_options(options)
    for key in content.keys() - kind.options:
        raise InputError(f"{key}: is no option of this figure. Remove it.")
    # A backend that first starts under simlab's style loses its own settings, as Jupyter's does.
    if ax is None:
        pyplot.close(pyplot.figure())
    canvas = kind.on(Canvas(look, ax, managed=True), result, content)
    unused = [key for key in ("style", "size", "font", "font_size") if key in options]
    ignored = [f"{key} has no effect on given Axes." for key in unused if ax is not None]
    for note in ignored + figure_notes([canvas], look):
        warnings.warn(note, SimlabWarning, stacklevel=3)
    return canvas.figure


def _unwrapped(given: Any) -> Run | RunSet:
    if (one := unwrap(given)) is not None:
        return one
    several = [unwrap(each) for each in given] if isinstance(given, Iterable) else []
    if not several or None in several:
        raise InputError("result: must come from simlab.run or simlab.load, or be a list of such.")
    return merge_results([each for each in several if each is not None])
