"""Which figures a result gets, and their files."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simlab.core.errors import InputError, suggest
from simlab.results.comparison import compare
from simlab.results.run import Run, RunSet
from simlab.results.standing import problem_numbers
from simlab.storage import files
from simlab.views.figures import along_grid, along_x, by_run, facets, fonts, sweep
from simlab.views.figures.canvas import Canvas
from simlab.views.figures.look import Look


@dataclass(frozen=True)
class Kind:
    """A kind of figure: how it is drawn, what it shows, and whether it suits a result."""

    draw: Callable[..., None]
    caption: str
    suits: Callable[[Any], bool] = lambda _: True


@dataclass(frozen=True)
class Saved:
    """The files written, and what the user should know about them."""

    paths: list[Path]
    notes: list[str]


def _differences(canvas: Canvas, result: RunSet) -> None:
    by_run.differences(canvas, compare(result.runs))


def _has_curves(result: Run) -> bool:
    return "fits" in result.arrays


RUN_FIGURES = {
    "tradeoff": Kind(along_grid.tradeoff, "The loss and its parts, with 95% intervals."),
    "fits": Kind(
        along_x.fits, "Fits to single datasets, their mean, and the true function.", _has_curves
    ),
    "pointwise": Kind(along_x.pointwise, "The terms at each x.", _has_curves),
    "losses": Kind(
        along_grid.losses,
        "The spread of the loss over datasets.",
        lambda r: len(r.arrays["losses"]) > 1,
    ),
    "basis": Kind(along_x.basis, "The basis functions.", along_x.has_basis),
    "choices": Kind(
        along_grid.choices, "How often each λ was chosen.", lambda r: "choice" in r.arrays
    ),
}
SWEEP_FIGURES = {
    "curves": Kind(
        sweep.curves,
        "Each run's loss along its grid, with 95% intervals.",
        lambda s: bool(facets.with_grid(s)),
    ),
    "best": Kind(sweep.best, "The loss and its parts at each run's best grid value."),
    "heatmap": Kind(
        sweep.heatmap,
        "The loss over the grid and a swept key.",
        lambda s: facets.shares_grid(s) and bool(facets.numeric_keys(s)),
    ),
    "differences": Kind(
        _differences,
        "Differences from the best run, with 95% intervals that hold for all runs at once.",
        lambda s: len(s.runs) > 1 and not problem_numbers(s),
    ),
}


def drawn(
    result: Run | RunSet, look: Look, only: Sequence[str] = (), **content: Any
) -> Iterator[tuple[str, Kind, Canvas]]:
    """The figures named in `only`, or else all that suit. Each gets the `content` that it takes."""
    kinds = SWEEP_FIGURES if isinstance(result, RunSet) else RUN_FIGURES
    for name in only:
        if name not in kinds:
            raise InputError(f"only: this folder has no figure {name}. {suggest(name, kinds)}")
    if not result.runs:
        return
    for name in only or [name for name, kind in kinds.items() if kind.suits(result)]:
        takes = inspect.signature(kinds[name].draw).parameters
        with Canvas(look).drawing() as canvas:
            kinds[name].draw(canvas, result, **{k: v for k, v in content.items() if k in takes})
        yield name, kinds[name], canvas


def save_figures(
    result: Run | RunSet,
    folder: Path,
    formats: Sequence[str] = ("png",),
    look: Look | None = None,
    only: Sequence[str] = (),
    **content: Any,
) -> Saved:
    """Write each figure in each format. All are drawn first, so bad options write nothing."""
    look = look or Look()
    figures = list(drawn(result, look, only, **content))
    paths = [save(each, folder / f"{name}.{kind}") for name, _, each in figures for kind in formats]
    taken = {key for _, kind, _ in figures for key in inspect.signature(kind.draw).parameters}
    left = sorted(content.keys() - taken)
    unused = [f"--{key} has no effect: none of these figures takes it." for key in left]
    unwritable = set().union(*(canvas.unwritable for *_, canvas in figures))
    return Saved(paths, unused + look.advice() + fonts.advice(unwritable))


def save(canvas: Canvas, path: Path) -> Path:
    """Write one figure in the format that the path's ending names."""
    with files.replacing(path) as file:
        canvas.figure.savefig(file, format=path.suffix[1:])
    return path
