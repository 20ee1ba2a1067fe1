"""The figures of a sweep: along its grid, along its swept keys, or with a row for each run."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.core.errors import InputError
from simlab.core.words import listed
from simlab.results.comparison import compare
from simlab.results.learning_curve import learning_curves
from simlab.show.figures import marks, scales
from simlab.show.figures.aesthetics import (
    AESTHETICS,
    RUN,
    TERM,
    Aesthetics,
    XVariable,
    are_best_shown_by_name,
    checked_key,
    levels_of,
    numeric_keys,
    swept_keys,
)
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.facets import PARAM, Levels, facet_panels
from simlab.show.figures.scales import GridAxis
from simlab.show.figures.selection import baseline_if_near, shared_loss, terms_of_all
from simlab.show.figures.slopes import draw_slopes
from simlab.show.figures.style import BLACK, BLUE, GREY, ORANGE, RED, LineStyle
from simlab.show.text.wording import settings_in_name
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run, RunSet

_MOST_TICKS = 10
_MOST_ROWS = 40
_DARK_GREY = "#555555"


def curves(canvas: Canvas, sweep: RunSet) -> None:
    """Draw a term along the grid, or at the best grid value along `x`.

    A run without a grid is drawn as a horizontal line.
    """
    runs, options = sweep.runs, canvas.options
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
    runs, options, terms = sweep.runs, canvas.options, canvas.options.terms
    aesthetics, numeric = Aesthetics.read(runs, options), numeric_keys(runs)
    # For a few runs, a row each is better than an axis that leaves some of them out.
    whole = [key for key in numeric if len(runs) > _MOST_TICKS or None not in levels_of(runs, key)]
    free = [key for key in whole if key not in aesthetics.keys]
    by = options.by
    along = options.x or (checked_key(runs, "by", by) if by else next(iter(free), None))
    shown = terms_of_all(canvas, runs, terms)
    is_word = along is None or (along in (*swept_keys(runs), RUN) and along not in numeric)
    if along is None or is_word or (len(runs) == 2 and not (options.x or aesthetics.keys)):
        given = [name for name in AESTHETICS if getattr(options, name)]
        canvas.notes += [f"{name} has no effect: best has a row for each run." for name in given]
        _terms_by_run(canvas, sweep, shown)
        return
    if not terms and TERM not in aesthetics.keys and aesthetics.hue and aesthetics.dash:
        shown = [shared_loss(runs)]
    elif not (terms or runs[0].config["plot"]["terms"]) and along == "N" and learning_curves(runs):
        has_train_error = any(run.column("train_error").any() for run in runs)
        shown += (["train_error"] if has_train_error else []) + baseline_if_near(runs)
    x = XVariable.read(runs, along)
    _place_terms(aesthetics, shown, ["hue", "dash"], always=not aesthetics.keys)
    aesthetics.assign_remaining_keys(runs, x.keys, [])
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


def differences(canvas: Canvas, sweep: RunSet) -> None:
    """Draw each run's difference from the best run. An interval that reaches 0 is a tie."""
    options, words = canvas.options, canvas.words
    comparison = compare(sweep.runs, options.by, bool(options.maximize))
    table = comparison.table.sort_values("diff", kind="stable").head(_MOST_ROWS)
    reliable = table["verdict"] != "unreliable"
    rows = pd.DataFrame({"estimate": table["diff"], "reliable": reliable})
    rows["ci_low"] = table["diff"] - table["margin"]
    rows["ci_high"] = table["diff"] + table["margin"]
    verdicts = table["verdict"].items()
    labels = [f"{words.run(sweep.runs[i])} ({words.say(verdict)})" for i, verdict in verdicts]
    panel = _row_panel(canvas, sweep, labels)
    palette = {"best": BLACK, "tie": BLUE, "worse": RED, "unreliable": GREY, "undercovers": ORANGE}
    marks.draw_intervals(canvas, panel, labels, rows, list(table["verdict"].map(palette)))
    panel.axvline(0, color=GREY, linewidth=0.6, zorder=0)
    _scale_rows(canvas, panel, rows["estimate"].abs(), rows["estimate"].min())
    criterion = comparison.criterion
    if criterion.maximize:
        start = "lost"
    else:
        start = "extra" if criterion.target is None else "extra error in"
    canvas.label_axes(f"{start} {sweep.runs[0].terms[criterion.term].label}", "")


def _terms_by_run(canvas: Canvas, sweep: RunSet, terms: list[str]) -> None:
    """Draw a row for each run, with its terms at its best grid value."""
    lowest = sorted(sweep.runs, key=lambda run: run.column(run.record.ranked_by)[run.best_index])
    runs = [run for run in sweep.runs if run in lowest[:_MOST_ROWS]]
    words = canvas.words
    labels = [words.run(run) for run in runs]
    panel = _row_panel(canvas, sweep, labels, has_terms=True)
    table = pd.concat(run.at_best.assign(place=place) for place, run in enumerate(runs))
    marks.label_rows(canvas, panel, labels)
    for index, term in enumerate(terms):
        rows = table[table["term"] == term]
        dots = LineStyle.of_term(declared(term, runs)).points
        y = rows["place"] + 0.6 * ((index + 0.5) / len(terms) - 0.5)
        panel.hlines(y, rows["ci_low"], rows["ci_high"], color=dots["color"])
        canvas.plot(panel, words.term(term, runs[0], terms), rows["estimate"], y, **dots)
        if (unreliable := ~rows["reliable"]).any():
            (hollow,) = panel.plot(rows["estimate"][unreliable], y[unreliable], mfc="white", **dots)
            canvas.add_to_legend("hollow: unreliable mean", hollow)
    sizes = table["estimate"][table["term"] == terms[-1]].abs()
    _scale_rows(canvas, panel, sizes, table["estimate"][table["term"].isin(terms)].min())
    panel.set_xlim(left=min(0, panel.get_xlim()[0]))
    canvas.label_axes(words.unit(terms, runs), "")


def _scale_rows(canvas: Canvas, panel: Axes, sizes: pd.Series, least: float) -> None:
    """Use a symmetric log scale if one large value would make the others look like 0."""
    sizes, log = sizes[sizes > 0], canvas.options.logx
    if len(sizes) and (log or (log is None and sizes.max() > 30 * sizes.quantile(0.25, "lower"))):
        threshold = scales.next_power_of_ten(sizes.quantile(0.25, "lower"))
        left = min(max(panel.dataLim.x0, -threshold) - 0.1 * threshold, 2 * least)
        limits = left, 2 * panel.dataLim.x1
        scales.set_symlog_scale(panel, "x", threshold, *limits)
        panel.set_xlim(limits)


def _row_panel(canvas: Canvas, sweep: RunSet, labels: list[str], has_terms: bool = False) -> Axes:
    """Make a panel with room for a row for each label, and note any runs that are left out."""
    if len(sweep.runs) > _MOST_ROWS:
        canvas.notes.append(f"A figure shows only the best {_MOST_ROWS} of {len(sweep.runs)} runs.")
    longest = max(map(len, labels))
    lines = len(labels) * (1 + longest // 61)
    height = int(1.5 * lines) + 1 if has_terms else lines
    return canvas.make_panels(rows_of_text=height, wide=longest > 24)[0]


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
    words, terms = canvas.words, list(rows[TERM].unique())
    if aesthetics.hue is None and aesthetics.dash == TERM:
        aesthetics = replace(aesthetics, hue=TERM, dash=None)
    hue, dash = (Levels(canvas, runs, rows, key) for key in (aesthetics.hue, aesthetics.dash))
    rows = rows.assign(series=hue.codes * len(dash.labels) + dash.codes)
    colours, dashes = hue.line_styles("hue"), dash.line_styles("dash")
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
    shown, labels = dict[int, LineStyle](), []
    for panel, own in panels:
        axis = axes[own[PARAM].iloc[0] if len(own) else next(iter(axes))]
        if len(own):
            shown |= marks.draw_lines(panel, axis, own, styles)
        axis.apply(panel)
        if len(own):
            draw_slopes(canvas, panel, axis, own, styles, names)
        labels.append(x.label(words) if x and [x.text] != x.keys else axis.label(words))
    has_markers = any(style.marker for style in shown.values())
    solid = [replace(style, dashes=(), marker="") for style in colours]
    hue.add_to_legend(solid if aesthetics.dash else colours, has_markers)
    dash.add_to_legend([replace(style, colour=_DARK_GREY) for style in dashes], has_markers)
    by_terms = {aesthetics.hue, aesthetics.dash} <= {TERM, None}
    for panel, own in panels:
        if len(own):
            mark = marks.hatch_unreliable if by_terms else marks.cross_unreliable
            mark(canvas, panel, axes[own[PARAM].iloc[0]], own)
    if one_scale:
        marks.scale_losses(canvas, (own for _, own in rows.groupby(["series", TERM])))
    unit = words.unit(terms, runs) if TERM in aesthetics.keys else words.term(terms[0], runs[0])
    is_tuned = x is not None and any(len(run.values) > 1 for run in runs)
    if is_tuned and len(panels) == 1 and canvas.owns_figure and not words.used:
        unit += " at the best grid value"
    canvas.label_axes(labels, unit)
