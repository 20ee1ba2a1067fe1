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


def with_y(figure: str, result: Run | RunSet, options: FigureOptions) -> Shown:
    """Make `y` the figure's one term, and give the runs that term if it is a formula."""
    if (y := options.y) is None:
        return result, options
    if options.term or options.terms:
        raise InputError(
            f"y and {'term' if options.term else 'terms'}: both say what to show. Keep one."
        )
    if not any(y in run.terms for run in result.runs):
        result = _each(result, lambda run: [with_formula(run, "y", y)])
    takes_one = OPTIONS["term"].applies_to(figure)
    return result, replace(options, term=y) if takes_one else replace(options, terms=[y])


def with_formulas(result: Run | RunSet, options: FigureOptions) -> Run | RunSet:
    """Give the runs each of the `terms` that is a formula."""
    for text in (text for text in options.terms or [] if not NAME.fullmatch(text)):
        result = _each(result, lambda run, text=text: [with_formula(run, "terms", text)])  # type: ignore[misc]
    return result


def of_one_dataset(result: Run | RunSet, options: FigureOptions) -> Shown:
    """If `dataset` is set, put its records in place of the means, and drop the other terms."""
    if (dataset := options.dataset) is None:
        return result, options
    usual = None if options.y or options.term else ["train_error", "expected_loss"]
    changed = _each(result, lambda run: [for_dataset(run, dataset)])
    return changed, replace(options, terms=options.terms or usual)


def with_term_on_x(result: Run | RunSet, options: FigureOptions) -> Shown:
    """If `x` is a term that changes along the grid, put it in place of the grid."""
    runs, x = result.runs, options.x
    is_term = x not in runs[0].point and any(x in run.terms for run in runs)
    if x is None or not is_term or (len(runs) > 1 and all(len(run.values) == 1 for run in runs)):
        return result, options
    return _each(result, lambda run: [along_term(run, x)]), options.without("x")


def with_grid_as_key(sweep: RunSet, options: FigureOptions) -> Shown:
    """If an aesthetic names the grid, or `at` picks from it, make each grid value a run."""
    runs = sweep.runs
    params = {run.param for run in sweep.runs if len(run.values) > 1}
    names = {"grid", *params} - runs[0].point.keys()
    asked = [name for name in AESTHETICS if getattr(options, name) in names]
    if not params or not (asked or options.at):
        return sweep, options
    if len(params) > 1:
        raise InputError(
            f"{(asked or ['at'])[0]}: these runs have different grids. Show them apart."
        )
    (key,), longest = params, max((run.values for run in runs), key=len)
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
    return _each(sweep, split), options


def _each(result: Run | RunSet, change: Callable[[Run], list[Run]]) -> Run | RunSet:
    runs = [each for run in result.runs for each in change(run)]
    return replace(result, runs=runs) if isinstance(result, RunSet) else runs[0]
