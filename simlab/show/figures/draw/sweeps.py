"""The figures of a sweep: along its grid, along its swept keys, or with a row for each run."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from simlab.core.errors import InputError
from simlab.core.words import listed
from simlab.results.learning_curve import learning_curves
from simlab.results.merging import RUN, levels_of
from simlab.show.figures import marks
from simlab.show.figures.aesthetics import (
    TERM,
    Aesthetics,
    XVariable,
    are_best_shown_by_name,
    checked_key,
    numeric_keys,
    swept_keys,
)
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw import by_run
from simlab.show.figures.facets import PARAM, Levels, facet_panels
from simlab.show.figures.scales import GridAxis
from simlab.show.figures.selection import baseline_if_near, shared_loss, terms_of_all
from simlab.show.figures.style import LineStyle
from simlab.show.text.labels import key_label
from simlab.show.text.wording import settings_in_name
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run, RunSet

_MOST_TICKS = 10
_DARK_GREY = "#555555"


def curves(canvas: Canvas, sweep: RunSet) -> None:
    """Draw a term along the grid, or at the best grid value along `x`.

    A run without a grid is drawn as a horizontal line.
    """
    runs = sweep.runs
    options = canvas.options
    if options.by and options.hue:
        canvas.notes.append("by has no effect on curves, as hue is given.")
    if not (options.x or runs_with_grid(sweep) or runs[0].param in runs[0].terms):
        raise InputError("curves: no run of this sweep has a grid. Ask for best, or give x.")
    shown = terms_of_all(canvas, runs, options.terms or [options.term or shared_loss(runs)])
    by = checked_key(runs, "by", options.by) if options.by else None
    aesthetics = Aesthetics.read(runs, options)
    aesthetics.hue = aesthetics.hue or by
    x = XVariable.read(runs, options.x) if options.x else None
    rows = _along_x(canvas, runs, x, shown) if x else _along_grid(runs, shown)
    is_named = len(runs) <= _MOST_TICKS and not any(map(settings_in_name, runs))
    if not (aesthetics.keys or x) and (is_named or are_best_shown_by_name(runs)):
        aesthetics.hue = RUN
    _place_terms(aesthetics, shown, ["dash", "hue"])
    aesthetics.assign_remaining_keys(runs, x.keys if x else [], ["hue"] if by else ["hue", "dash"])
    if rows[PARAM].nunique() > 1 and options.col and not aesthetics.row:
        aesthetics.row = PARAM
    elif rows[PARAM].nunique() > 1:
        aesthetics.col.insert(0, PARAM)
    _draw_sweep_lines(canvas, runs, rows, aesthetics, x)


def best(canvas: Canvas, sweep: RunSet) -> None:
    """Draw each run's best loss and its parts, against a swept number or else run by run."""
    runs = sweep.runs
    options = canvas.options
    terms = canvas.options.terms
    aesthetics = Aesthetics.read(runs, options)
    numeric = numeric_keys(runs)
    # For a few runs, a row each is better than an axis that leaves some of them out.
    whole = [key for key in numeric if len(runs) > _MOST_TICKS or None not in levels_of(runs, key)]
    free = [key for key in whole if key not in aesthetics.keys]
    by = options.by
    along = options.x or (checked_key(runs, "by", by) if by else next(iter(free), None))
    shown = terms_of_all(canvas, runs, terms)
    is_word = along is None or (along in (*swept_keys(runs), RUN) and along not in numeric)
    # The terms of an estimate have unlike units, so each gets a panel.
    are_unlike = len(shown) > 1 and all(declared(term, runs).estimand for term in shown)
    if are_unlike and not terms and TERM not in aesthetics.keys:
        aesthetics.col.append(TERM)
    lines = [key for key in aesthetics.keys if key != TERM or not are_unlike]
    if along is None or is_word or (len(runs) == 2 and not (options.x or lines)):
        given = [name for name in ("hue", "dash") if getattr(options, name)]
        canvas.notes += [f"{name} has no effect: best has a row for each run." for name in given]
        by_run.terms_by_run(canvas, sweep, shown, aesthetics)
        return
    if not terms and TERM not in aesthetics.keys and aesthetics.hue and aesthetics.dash:
        shown = [shared_loss(runs)]
    elif not (terms or runs[0].config["plot"]["terms"]) and along == "N" and learning_curves(runs):
        has_train_error = any(run.column("train_error").any() for run in runs)
        shown += (["train_error"] if has_train_error else []) + baseline_if_near(runs)
    x = XVariable.read(runs, along)
    _place_terms(aesthetics, shown, ["hue", "dash"], always=not aesthetics.keys)
    aesthetics.assign_remaining_keys(runs, x.keys, ["hue", "dash"] if are_unlike else [])
    _draw_sweep_lines(canvas, runs, _along_x(canvas, runs, x, shown), aesthetics, x)


def runs_with_grid(sweep: RunSet) -> list[Run]:
    """Return the runs whose grid has several values."""
    return [run for run in sweep.runs if len(run.values) > 1]


def _place_terms(
    aesthetics: Aesthetics, terms: list[str], order: list[str], always: bool = False
) -> None:
    """If there are several terms, map them to the first free aesthetic in `order`, or to panels."""
    if TERM in aesthetics.keys or not (always or len(terms) > 1):
        return
    if free := [name for name in order if getattr(aesthetics, name) is None]:
        setattr(aesthetics, free[0], TERM)
    else:
        aesthetics.col.append(TERM)


def _along_grid(runs: Sequence[Run], terms: list[str]) -> pd.DataFrame:
    """Return the terms' rows along each grid, with the run's index in the column `run`.

    The rows of a run without a grid are repeated at the ends of the other runs' grids.
    """
    tables = (run.decomposition for run in runs)
    frames = [rows[rows["term"].isin(terms)].assign(run=i) for i, rows in enumerate(tables)]
    if runs[0].param in runs[0].terms:
        return pd.concat(frames, ignore_index=True)
    lines = pd.concat(rows for rows, run in zip(frames, runs, strict=True) if len(run.values) > 1)
    levels = [rows for rows, run in zip(frames, runs, strict=True) if len(run.values) == 1]
    stretched = [
        rows.assign(param=param, value=value)
        for param, values in lines.groupby(PARAM, sort=False)["value"]
        for value in {values.min(), values[values > 0].min(), values.max()}
        for rows in levels
    ]
    return pd.concat([lines, *stretched], ignore_index=True)


def _along_x(canvas: Canvas, runs: Sequence[Run], x: XVariable, terms: list[str]) -> pd.DataFrame:
    """Return the terms' rows at each run's best grid value, with the run's x as their `value`."""
    with_x = [i for i, value in enumerate(x.values) if np.isfinite(value)]
    if lacking := [run.name for i, run in enumerate(runs) if i not in with_x]:
        canvas.notes.append(f"A figure leaves out {listed(lacking, 3)}, which has no {x.text}.")
    rows = pd.concat(runs[i].at_best.assign(run=i, param=x.text, value=x.values[i]) for i in with_x)
    return pd.concat([rows[rows["term"] == term] for term in terms], ignore_index=True)


def _draw_sweep_lines(
    canvas: Canvas,
    runs: Sequence[Run],
    rows: pd.DataFrame,
    aesthetics: Aesthetics,
    x: XVariable | None,
) -> None:
    """Draw rows of decompositions as lines, in the colours, dashes and panels of `aesthetics`.

    The column `run` of `rows` is an index into `runs`.
    """
    words = canvas.words
    terms = list(rows[TERM].unique())
    if aesthetics.hue is None and aesthetics.dash == TERM:
        aesthetics = replace(aesthetics, hue=TERM, dash=None)
    hue, dash = (Levels(canvas, runs, rows, key) for key in (aesthetics.hue, aesthetics.dash))
    rows = rows.assign(series=hue.codes * len(dash.labels) + dash.codes)
    colours = hue.line_styles("hue")
    dashes = dash.line_styles("dash")
    styles = {}
    for series in sorted(rows["series"].unique()):
        colour = colours[series // len(dashes)]
        own = dashes[series % len(dashes)]
        styles[series] = replace(own, colour=colour.colour) if aesthetics.dash else colour
    axes = {
        param: GridAxis.choose(str(param), own["value"].to_numpy(dtype=float), canvas.options.logx)
        for param, own in rows.groupby(PARAM)
    }
    one_scale = TERM not in (*aesthetics.col, aesthetics.row)
    sharing = {"sharex": len(axes) == 1, "sharey": one_scale}
    panels = list(facet_panels(canvas, runs, rows, aesthetics, **sharing))
    pairs = itertools.product(hue.labels, dash.labels)
    names = dict(enumerate(", ".join(filter(None, pair)) for pair in pairs))
    shown = dict[int, LineStyle]()
    labels = []
    for panel, own in panels:
        axis = axes[own[PARAM].iloc[0] if len(own) else next(iter(axes))]
        if len(own):
            shown |= marks.draw_lines(panel, axis, own, styles)
        axis.apply(panel)
        if len(own):
            marks.draw_slopes(canvas, panel, axis, own, styles, names)
        labels.append(x.label(words) if x and [x.text] != x.keys else axis.label(words))
    has_markers = any(style.marker for style in shown.values())
    solid = [replace(style, dashes=(), marker="") for style in colours]
    hue.add_to_legend(solid if aesthetics.dash else colours, has_markers)
    dash.add_to_legend([replace(style, colour=_DARK_GREY) for style in dashes], has_markers)
    by_terms = {aesthetics.hue, aesthetics.dash} <= {TERM, None}
    targets = []
    for panel, own in panels:
        if len(own):
            present = [runs[i] for i in own[RUN].unique()]
            targets.append(marks.draw_targets(canvas, panel, present, own[TERM].unique()))
            mark = marks.hatch_unreliable if by_terms else marks.cross_unreliable
            mark(canvas, panel, axes[own[PARAM].iloc[0]], own)
    if one_scale:
        of_all = [target for own in targets for target in own] if all(targets) else []
        marks.scale_losses(canvas, (own for _, own in rows.groupby(["series", TERM])), of_all)
    unit = words.unit(terms, runs) if TERM in aesthetics.keys else words.term(terms[0], runs[0])
    is_tuned = x is not None and any(len(run.values) > 1 for run in runs)
    across = " or ".join(dict.fromkeys(key_label(str(param)) for param in axes))
    canvas.describe_terms(terms, runs, f"against {across}, with 95% intervals")
    if is_tuned:
        canvas.describe("Each run is at its best grid value.")
    if not one_scale:
        # The titles of the panels name the terms.
        unit = ""
    elif is_tuned and len(panels) == 1 and canvas.owns_figure and not words.used:
        unit += " at the best grid value"
    canvas.label_axes(labels, unit)
