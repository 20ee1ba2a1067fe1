"""Prepare a result for options that ask for a formula, a term on x, or single grid values."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from simlab.core.errors import InputError
from simlab.results.formulas import NAME, with_formula
from simlab.results.reindex import along_term, at_grid_values, for_dataset
from simlab.show.figures.aesthetics import AESTHETICS, numeric_keys
from simlab.show.figures.options import OPTIONS, FigureOptions
from simlab.show.figures.selection import grid_indices_in_sweep
from simlab.study.storage.run import Run, RunSet

Shown = tuple[Run | RunSet, FigureOptions]
# Without `at`, a long grid is shown by so many of its values.
_MOST_VALUES = 6


def as_shown(figure: str, result: Run | RunSet, options: FigureOptions) -> Shown:
    """Return the runs that a figure draws for these options, with the options that remain."""
    if OPTIONS["y"].applies_to(figure) and options.dataset is not None:
        result = _each(result, for_dataset, options.dataset)
        if not (options.y or options.term or options.terms):
            options = replace(options, terms=["train_error", "expected_loss"])
    for text in options.terms or []:
        if not NAME.fullmatch(text):
            result = _each(result, with_formula, "terms", text)
    result, options = _with_y(figure, result, options)
    if isinstance(result, RunSet) and OPTIONS["hue"].applies_to(figure):
        result, options = _with_grid_as_key(result, options)
    # These have no axis for the grid, whose place a term could take.
    if figure in ("best", "heatmap"):
        return result, options
    return _with_term_on_x(result, options)


def _with_y(figure: str, result: Run | RunSet, options: FigureOptions) -> Shown:
    """Make `y` the figure's one term, and give the runs that term if it is a formula."""
    if (y := options.y) is None:
        return result, options
    if options.term or options.terms:
        other = "term" if options.term else "terms"
        raise InputError(f"y and {other}: both say what to show. Keep one.")
    if not any(y in run.terms for run in result.runs):
        result = _each(result, with_formula, "y", y)
    takes_one = OPTIONS["term"].applies_to(figure)
    return result, replace(options, term=y) if takes_one else replace(options, terms=[y])


def _with_term_on_x(result: Run | RunSet, options: FigureOptions) -> Shown:
    """If `x` is a term that changes along the grid, put it in place of the grid."""
    runs = result.runs
    x = options.x
    is_term = x not in runs[0].point and any(x in run.terms for run in runs)
    if x is None or not is_term or (len(runs) > 1 and all(len(run.values) == 1 for run in runs)):
        return result, options
    return _each(result, along_term, x), options.without("x")


def _with_grid_as_key(sweep: RunSet, options: FigureOptions) -> Shown:
    """If an aesthetic names the grid, or `at` picks from it, make each grid value a run."""
    runs = sweep.runs
    params = {run.param for run in sweep.runs if len(run.values) > 1}
    names = {"grid", *params} - runs[0].point.keys()
    asked = [name for name in AESTHETICS if getattr(options, name) in names]
    if not params or not (asked or options.at):
        return sweep, options
    if len(params) > 1:
        option = asked[0] if asked else "at"
        raise InputError(f"{option}: these runs have different grids. Show them apart.")
    (key,) = params
    longest = max((run.values for run in runs), key=len)
    spread = np.linspace(0, len(longest) - 1, min(len(longest), _MOST_VALUES)).round().astype(int)
    wanted = options.at or longest[spread].tolist()

    def split(run: Run) -> list[Run]:
        places = [grid_indices_in_sweep(run, [value])[0] for value in wanted]
        # A line is named after the value that is shown, which is the nearest one.
        named = longest[places].tolist() if np.array_equal(run.values, longest) else wanted
        values = ["best" if np.isnan(v) else name for v, name in zip(wanted, named, strict=True)]
        return at_grid_values(run, key, list(dict.fromkeys(zip(places, values, strict=True))))

    options = replace(options, **dict.fromkeys(asked, key))  # type: ignore[arg-type]
    if options.x is None and options.by is None:
        options = replace(options, x=next(iter(numeric_keys(runs)), None))
    return replace(sweep, runs=[each for run in runs for each in split(run)]), options


def _each(result: Run | RunSet, change: Callable[..., Run], *arguments: object) -> Run | RunSet:
    runs = [change(run, *arguments) for run in result.runs]
    return replace(result, runs=runs) if isinstance(result, RunSet) else runs[0]
