"""The kinds of figures, and which of them a result gets by default.

Each kind is drawn by a function in this package, which takes a canvas and a result and finds its
options in `canvas.options`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from simlab.core.errors import InputError, suggest
from simlab.results.comparison import compare
from simlab.results.rows import has_rows
from simlab.show.figures import views
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw import (
    along_grid,
    along_x,
    anova,
    by_run,
    geometry,
    heatmap,
    methods,
    plane,
    segments,
    solution,
    sweeps,
)
from simlab.show.figures.options import FigureOptions
from simlab.study.storage.run import Run, RunSet


@dataclass(frozen=True)
class FigureKind:
    """One kind of figure, named after the `function` that draws it.

    A figure that shows any terms writes its own caption. `is_default` tells whether a result gets
    the figure when the user names none.
    """

    function: Callable[[Canvas, Any], None]
    caption: str = ""
    is_default: Callable[[Any], bool] = lambda _: True

    @property
    def name(self) -> str:
        """The name by which users ask for the figure."""
        return self.function.__name__

    def draw(self, result: Run | RunSet, options: FigureOptions, **placement: Any) -> Canvas:
        """Draw the figure with the options that it takes. `placement` is passed to `Canvas`."""
        options = options.without(*options.unused_by(self.name))
        result, options = views.as_shown(self.name, result, options)
        if options.x is not None and self.name not in SWEEP_FIGURES:
            fix = f"For a key, sweep it. {suggest(options.x, result.runs[0].terms)}"
            raise InputError(f"x: a figure of one run takes only one of its terms. {fix}")
        if options.slope:
            options = replace(options, logx=True, logy=True)
        canvas = Canvas(options, **placement)
        canvas.draw(self.function, result)
        canvas.caption[:0] = filter(None, [self.caption])
        return canvas


def _has(array: str) -> Callable[[Run], bool]:
    return lambda run: array in run.arrays


def _never(_: Run | RunSet) -> bool:
    return False


def _by_name(*kinds: FigureKind) -> dict[str, FigureKind]:
    return {kind.name: kind for kind in kinds}


_FITS = "Fits to single datasets, their mean, and the true function."
_DATASET = "One dataset and its fit."
_ANOVA = FigureKind(anova.anova, "The variance, stacked by its sources.", anova.is_crossed)

_ZIP = FigureKind(methods.zip, is_default=methods.suits_zip)

RUN_FIGURES = _by_name(
    FigureKind(along_grid.tradeoff),
    FigureKind(along_x.fits, _FITS, _has("fits")),
    FigureKind(along_x.dataset, _DATASET, _has("dataset_x")),
    FigureKind(along_x.pointwise, "The terms at each x.", _has("fits")),
    FigureKind(
        along_grid.losses,
        "How the loss varies from one dataset to another.",
        lambda run: len(run.arrays["losses"]) > 1 and bool(run.arrays["losses"].any()),
    ),
    FigureKind(along_grid.paths, "Each dataset's losses along the grid, and their means.", _never),
    FigureKind(along_grid.weights, "The weights, and their spread.", _has("weight_mean")),
    _ANOVA,
    FigureKind(plane.map, "The fits over the plane of the two inputs.", plane.has_plane),
    FigureKind(geometry.objective, "One dataset's squared errors over two weights.", _never),
    FigureKind(geometry.spectrum, "The eigenvalues of ΦᵀΦ, and the share that is kept.", _never),
    FigureKind(along_x.basis, "The basis functions.", along_x.has_basis),
    FigureKind(along_grid.choices, "How often each value was chosen.", _has("choice")),
    FigureKind(
        segments.segments, "The loss and its parts by segment, with 95% intervals.", has_rows
    ),
    _ZIP,
)
SWEEP_FIGURES = _by_name(
    FigureKind(sweeps.curves, is_default=lambda sweep: bool(sweeps.runs_with_grid(sweep))),
    FigureKind(sweeps.best),
    FigureKind(heatmap.heatmap, is_default=heatmap.suits),
    FigureKind(by_run.differences, is_default=lambda sweep: compare([sweep]).is_one_contest),
    _ZIP,
    FigureKind(solution.solution, is_default=_never),
    FigureKind(methods.nested_loop, is_default=methods.suits_nested_loop),
    _ANOVA,
    FigureKind(along_x.fits, _FITS, _never),
    FigureKind(along_x.dataset, _DATASET, _never),
)


def kind_of(key: str, name: str, of_sweep: bool) -> FigureKind:
    """Return the figure called `name`. If there is none, the error blames the option `key`."""
    kinds = SWEEP_FIGURES if of_sweep else RUN_FIGURES
    if name not in kinds:
        what = "a sweep" if of_sweep else "a single run"
        fix = "Name one of its jobs, as in DIR/0." if name in RUN_FIGURES else suggest(name, kinds)
        raise InputError(f"{key}: {what} has no figure {name}. {fix}")
    return kinds[name]
