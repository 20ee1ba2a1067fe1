"""The figures of a sweep along its grid and its swept keys."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib import colors

from simlab.common.errors import InputError
from simlab.figures import by_run, marks, scales
from simlab.figures.along_grid import chosen_terms, near_baseline, shared_loss, terms_of_all
from simlab.figures.canvas import Canvas
from simlab.figures.pens import BLACK
from simlab.figures.relation import PARAM, draw_relation, facets
from simlab.figures.roles import (
    RUN,
    TERM,
    Abscissa,
    Given,
    Roles,
    are_few_and_unlike,
    checked_key,
    levels_of,
    numeric_keys,
    swept_keys,
    value_of,
)
from simlab.figures.scales import GridAxis
from simlab.figures.text import wrapped
from simlab.results.learning_curve import learning_curves
from simlab.results.reindex import FREEDOM
from simlab.results.run import Run, RunSet
from simlab.text.findings import some
from simlab.text.wording import settings_in_name

_MOST_TICKS, _MOST_IN_PIXELS = 10, 4


def curves(
    canvas: Canvas,
    sweep: RunSet,
    by: str | None = None,
    x: str | None = None,
    term: str | None = None,
    terms: list[str] | None = None,
    **given: Unpack[Given],
) -> None:
    """A term along the grid, or at its best value along `x`. A run without a grid is level."""
    runs = sweep.runs
    if by and given.get("hue"):
        canvas.notes.append("by has no effect on curves, as hue is given.")
    if not (x or with_grid(sweep) or runs[0].param == FREEDOM):
        raise InputError("curves: no run of this sweep has a grid. Ask for best, or give x.")
    shown = terms_of_all(canvas, runs, terms or [term or shared_loss(runs)])
    roles = Roles.given(runs, {"hue": by and checked_key(runs, "by", by)} | _chosen(given))
    abscissa = Abscissa.read(runs, x) if x else None
    rows = _along_x(canvas, runs, abscissa, shown) if abscissa else _along_grid(runs, shown)
    is_named = len(runs) <= _MOST_TICKS and not any(map(settings_in_name, runs))
    if not (roles.keys or x) and (is_named or are_few_and_unlike(runs)):
        roles.hue = RUN
    _place_terms(roles, shown, ["dash", "hue"])
    roles.fill(runs, abscissa.keys if abscissa else [], ["hue"] if by else ["hue", "dash"])
    if rows[PARAM].nunique() > 1 and given.get("col") and not roles.row:
        roles.row = PARAM
    elif rows[PARAM].nunique() > 1:
        roles.col.insert(0, PARAM)
    draw_relation(canvas, runs, rows, roles, abscissa)


def best(
    canvas: Canvas,
    sweep: RunSet,
    by: str | None = None,
    x: str | None = None,
    terms: list[str] | None = None,
    **given: Unpack[Given],
) -> None:
    """Each run's best loss and its parts, against a swept number or else run by run."""
    runs, roles = sweep.runs, Roles.given(sweep.runs, given)
    numeric = numeric_keys(runs)
    # A few runs get a row each, sooner than an axis that leaves some of them out.
    whole = [key for key in numeric if len(runs) > _MOST_TICKS or None not in levels_of(runs, key)]
    free = [key for key in whole if key not in roles.keys]
    along = x or (checked_key(runs, "by", by) if by else next(iter(free), None))
    shown = terms_of_all(canvas, runs, terms)
    is_word = along is None or (along in (*swept_keys(runs), RUN) and along not in numeric)
    if along is None or is_word or (len(runs) == 2 and not (x or roles.keys)):
        canvas.notes += [
            f"{role} has no effect: best has a row for each run." for role in _chosen(given)
        ]
        by_run.parts(canvas, sweep, shown)
        return
    if not terms and TERM not in roles.keys and roles.hue and roles.dash:
        shown = [shared_loss(runs)]
    elif not (terms or runs[0].config["plot"]["terms"]) and along == "N" and learning_curves(runs):
        errs = any(run.column("train_error").any() for run in runs)
        shown += (["train_error"] if errs else []) + near_baseline(runs)
    abscissa = Abscissa.read(runs, along)
    _place_terms(roles, shown, ["hue", "dash"], always=not roles.keys)
    roles.fill(runs, abscissa.keys, [])
    draw_relation(canvas, runs, _along_x(canvas, runs, abscissa, shown), roles, abscissa)


def heatmap(
    canvas: Canvas,
    sweep: RunSet,
    by: str | None = None,
    term: str | None = None,
    col: str | None = None,
    row: str | None = None,
) -> None:
    """A term over the grid and a swept key, with the best value of each row."""
    if not shares_grid(sweep):
        raise InputError("heatmap: needs several runs with one grid. Ask for curves or best.")
    runs, first, words = sweep.runs, sweep.runs[0], canvas.words
    roles = Roles.given(runs, {"col": col, "row": row})
    free = (key for key in (*numeric_keys(runs), *swept_keys(runs), RUN) if key not in roles.keys)
    by = checked_key(runs, "by", by or next(free))
    roles.fill(runs, [by], [])
    term = term or shared_loss(runs)
    for run in runs:
        chosen_terms(run, [term])
    axis, rows = (
        GridAxis.choose(first.param, first.values, canvas.look.logx),
        _along_grid(runs, [term]),
    )
    x = axis.place(axis.values)
    sound = rows["estimate"][rows["reliable"] | ~rows["reliable"].any()]
    wide = sound.max() > 10 * sound.min() > 0
    norm = (colors.LogNorm if wide else colors.Normalize)(sound.min(), sound.max())
    for panel, own in facets(canvas, runs, rows, roles, sharex=True):
        members = [runs[index] for index in own[RUN].unique()]
        if by in numeric_keys(runs):
            members.sort(key=lambda run: value_of(run, by) or 0)
        edges = scales.cell_edges(x, axis.scale == "log"), np.arange(len(members) + 1) - 0.5
        cells = np.array([run.column(term) for run in members])
        # In a PDF, each panel that is drawn as pixels holds an image of the whole figure in memory.
        as_pixels = len(canvas.panels) <= _MOST_IN_PIXELS
        look: Any = {"rasterized": True} if as_pixels else {"edgecolors": "face", "linewidth": 0.2}
        mesh = panel.pcolormesh(*edges, cells, norm=norm, cmap="viridis_r", **look)
        y, k = np.nonzero([~run.column(term, "reliable") for run in members])
        if len(y):
            (crosses,) = panel.plot(x[k], y, "x", color="0.6", markersize=2.5, zorder=3)
            canvas.name(marks.UNRELIABLE, crosses)
        lowest = axis.place(np.array([run.best.value for run in members]))
        (points,) = panel.plot(lowest, range(len(members)), "o", color="white", mec=BLACK)
        canvas.name("best of its row", points)
        step = -(-len(members) // min(_MOST_TICKS, max(int(canvas.characters(panel)[1] / 3.5), 2)))
        labels = [wrapped(words.value(by, value_of(run, by)), 20) for run in members[::step]]
        panel.set_yticks(range(0, len(members), step), labels)
        axis.apply(panel)
    bar = canvas.figure.colorbar(mesh, ax=canvas.panels, label=words.term(term, first), aspect=30)
    if wide:
        scales.log_ticks(bar.ax.yaxis, sound.min(), sound.max())
    canvas.label(axis.label(words), words.key(by, on_axis=True))


def with_grid(sweep: RunSet) -> list[Run]:
    """The runs that have a curve along the grid."""
    return [run for run in sweep.runs if len(run.values) > 1]


def shares_grid(sweep: RunSet) -> bool:
    """Whether all the runs have one and the same grid, of several values."""
    first = sweep.runs[0]
    return len(with_grid(sweep)) == len(sweep.runs) > 1 and all(
        run.param == first.param and np.array_equal(run.values, first.values) for run in sweep.runs
    )


def _chosen(given: Given) -> dict[str, object]:
    return {role: key for role, key in given.items() if key}


def _place_terms(roles: Roles, terms: list[str], order: list[str], always: bool = False) -> None:
    """Several terms take the first free role."""
    if TERM in roles.keys or not (always or len(terms) > 1):
        return
    if free := [role for role in order if getattr(roles, role) is None]:
        setattr(roles, free[0], TERM)
    else:
        roles.col.append(TERM)


def _along_grid(runs: Sequence[Run], terms: list[str]) -> pd.DataFrame:
    """The terms' rows, with `run` as a place in the list. One value stretches over every grid."""
    frames = [run.decomposition.assign(run=index) for index, run in enumerate(runs)]
    frames = [rows[rows["term"].isin(terms)] for rows in frames]
    if runs[0].param == FREEDOM:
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


def _along_x(canvas: Canvas, runs: Sequence[Run], x: Abscissa, terms: list[str]) -> pd.DataFrame:
    """The terms' rows at each run's best grid value, with its x as their `value`."""
    if lacking := [
        run.name for run, value in zip(runs, x.values, strict=True) if not np.isfinite(value)
    ]:
        canvas.notes.append(f"A figure leaves out {some(lacking, 3)}, which has no {x.text}.")
    rows = pd.concat(
        run.at_best.assign(run=index, param=x.text, value=value)
        for index, (run, value) in enumerate(zip(runs, x.values, strict=True))
        if np.isfinite(value)
    )
    return pd.concat([rows[rows["term"] == term] for term in terms], ignore_index=True)
