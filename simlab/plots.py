"""Figures from Python. Each function takes a result and optional Axes, and returns the figure.

The options are those of `simlab plot`: style, size, font, font_size, title, xlabel, ylabel, xlim,
ylim, logx and logy. A figure of several panels takes as many Axes. On given Axes, the style, size
and font are the caller's.
"""

import warnings
from collections.abc import Callable
from typing import Any, Unpack

from matplotlib.figure import Figure

from simlab.api.results import Result, Sweep, unwrap
from simlab.core.errors import InputError, SimlabWarning, suggest
from simlab.results.comparison import compare
from simlab.results.run import Run, RunSet
from simlab.views.figures import along_grid, along_x, by_run, fonts, sweep
from simlab.views.figures.along_x import At
from simlab.views.figures.canvas import Canvas, Panels
from simlab.views.figures.look import Look, Options

__all__ = [
    "basis",
    "best",
    "choices",
    "curves",
    "differences",
    "fits",
    "heatmap",
    "losses",
    "pointwise",
    "tradeoff",
]


def tradeoff(
    result: Result, ax: Panels = None, *, terms: list[str] | None = None, **options: Unpack[Options]
) -> Figure:
    """Bias², variance, their sum, the noise and the test error along the grid."""
    return _figure(along_grid.tradeoff, _run(result), ax, options, terms)


def fits(result: Result, ax: Panels = None, *, at: At = None, **options: Unpack[Options]) -> Figure:
    """Sample fits and their mean against h, at the grid values nearest to `at`."""
    return _figure(along_x.fits, _run(result), ax, options, at)


def pointwise(
    result: Result, ax: Panels = None, *, at: At = None, **options: Unpack[Options]
) -> Figure:
    """The terms along x, at the grid values nearest to `at`."""
    return _figure(along_x.pointwise, _run(result), ax, options, at)


def losses(result: Result, ax: Panels = None, **options: Unpack[Options]) -> Figure:
    """The distribution of the loss over datasets."""
    return _figure(along_grid.losses, _run(result), ax, options)


def basis(result: Result, ax: Panels = None, **options: Unpack[Options]) -> Figure:
    """The basis functions."""
    return _figure(along_x.basis, _run(result), ax, options)


def choices(result: Result, ax: Panels = None, **options: Unpack[Options]) -> Figure:
    """The distribution of the λ that `learner=tuned` chose."""
    return _figure(along_grid.choices, _run(result), ax, options)


def curves(
    result: Sweep,
    ax: Panels = None,
    *,
    by: str | None = None,
    term: str | None = None,
    **options: Unpack[Options],
) -> Figure:
    """A term along each run's grid, coloured by the swept key `by`."""
    return _figure(sweep.curves, _sweep(result), ax, options, by, term)


def best(
    result: Sweep,
    ax: Panels = None,
    *,
    by: str | None = None,
    terms: list[str] | None = None,
    **options: Unpack[Options],
) -> Figure:
    """The best loss and its parts against the swept key `by`."""
    return _figure(sweep.best, _sweep(result), ax, options, by, terms)


def heatmap(
    result: Sweep,
    ax: Panels = None,
    *,
    by: str | None = None,
    term: str | None = None,
    **options: Unpack[Options],
) -> Figure:
    """A term over the grid and the swept key `by`."""
    return _figure(sweep.heatmap, _sweep(result), ax, options, by, term)


def differences(
    results: Sweep | list[Result], ax: Panels = None, **options: Unpack[Options]
) -> Figure:
    """Each run's difference from the best, with its interval."""
    runs = [run for item in results for run in (item if isinstance(item, Sweep) else [item])]
    return _figure(by_run.differences, compare(map(_run, runs)), ax, options)


def _figure(
    draw: Callable[..., None], result: Any, ax: Panels, options: Options, *content: Any
) -> Figure:
    for name in options.keys() - Options.__annotations__.keys():
        raise InputError(
            f"{name}: there is no such option. {suggest(name, Options.__annotations__)}"
        )
    with Canvas(Look(**options), ax, managed=True).drawing() as canvas:
        draw(canvas, result, *content)
    unused = [name for name in ("style", "size", "font", "font_size") if name in options]
    for note in [
        *(f"{name} has no effect on given Axes." for name in unused if ax is not None),
        *canvas.look.advice(),
        *fonts.advice(canvas.unwritable),
    ]:
        warnings.warn(note, SimlabWarning, stacklevel=3)
    return canvas.figure


def _run(result: Result) -> Run:
    if not isinstance(run := unwrap(result), Run):
        raise InputError("result: this figure is of one run. For a sweep, pass sweep.runs[i].")
    return run


def _sweep(result: Sweep) -> RunSet:
    if not isinstance(runs := unwrap(result), RunSet) or not runs.runs:
        raise InputError("result: this figure is of a sweep with finished runs. Run with '-m'.")
    return runs
