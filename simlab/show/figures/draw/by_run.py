"""The figures of a sweep that have a row for each run."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.results.comparison import compare
from simlab.results.contest import Standing
from simlab.results.merging import RUN, value_of
from simlab.show.figures import marks, scales
from simlab.show.figures.aesthetics import TERM, Aesthetics, swept_keys
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.facets import facet_panels
from simlab.show.figures.style import BLACK, BLUE, GREY, ORANGE, RED, LineStyle
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run, RunSet

_MOST_ROWS = 40
_PALETTE = {"best": BLACK, "tie": BLUE, "worse": RED, "undercovers": ORANGE, "overrejects": ORANGE}


def differences(canvas: Canvas, sweep: RunSet) -> None:
    """Draw each run's difference from the best run. An interval that reaches 0 is a tie."""
    words = canvas.words
    comparison = compare([sweep], canvas.options.by, bool(canvas.options.maximize))
    standings = sorted(comparison.standings.values(), key=lambda each: each.contrast.diff)
    standings = _at_most(canvas, standings)
    gaps = np.array([each.contrast.diff for each in standings])
    margins = np.array([0 if s.run is s.leader else s.contrast.margin for s in standings])
    rows = pd.DataFrame({"estimate": gaps, "ci_low": gaps - margins, "ci_high": gaps + margins})
    rows["reliable"] = [each.verdict != "unreliable" for each in standings]
    labels = [f"{words.run(each.run)} ({words.say(each.verdict)})" for each in standings]
    (panel,) = canvas.make_panels(**_room_for(labels))
    colours = [_PALETTE.get(each.verdict, GREY) for each in standings]
    marks.draw_intervals(canvas, panel, labels, rows, colours)
    panel.axvline(0, color=GREY, linewidth=0.6, zorder=0)
    _scale_rows(canvas, panel, rows["estimate"].abs(), rows["estimate"].min())
    names = list(dict.fromkeys(map(_name_of_gap, standings)))
    canvas.label_axes(" or ".join(names), "")
    canvas.describe(
        f"The figure shows each run's {' or '.join(names)}, against the best run for its problem. "
        "The 95% intervals hold for all runs at once, and one that reaches 0 is a tie."
    )


def _name_of_gap(standing: Standing) -> str:
    best = standing.rule.best(standing.run)
    start = {"lowest": "extra", "highest": "lost"}.get(str(best), "extra error in")
    return f"{start} {standing.run.terms[standing.rule.term].label}"


def terms_by_run(canvas: Canvas, sweep: RunSet, terms: list[str], aesthetics: Aesthetics) -> None:
    """Draw a row for each run, with its terms at its best grid value, in any panels."""
    lowest = sorted(sweep.runs, key=lambda run: run.column(run.record.ranked_by)[run.best_index])
    kept = _at_most(canvas, lowest)
    runs = [run for run in sweep.runs if run in kept]
    words = canvas.words
    of_panels = [key for key in (aesthetics.row, *aesthetics.col) if key]
    others = [key for key in swept_keys(runs) if key not in of_panels]
    names = [words.run(run) for run in runs]
    if set(of_panels) - {TERM}:
        names = [
            ", ".join(words.setting(k, value_of(run, k), runs) for k in others) for run in runs
        ]
    labels = list(dict.fromkeys(names))
    table = pd.concat(
        (run.at_best.assign(run=i, place=labels.index(names[i])) for i, run in enumerate(runs)),
        ignore_index=True,
    )
    table = pd.concat(table[table[TERM] == term] for term in terms)
    one_scale = TERM not in of_panels
    room = _room_for(labels, has_terms=one_scale)
    panels = facet_panels(canvas, runs, table, aesthetics, **room, sharex=one_scale, sharey=True)
    for panel, own in list(panels):
        marks.label_rows(canvas, panel, labels)
        if len(own):
            _draw_terms(canvas, panel, runs, own, has_legend=one_scale)
    canvas.label_axes(words.unit(terms, runs) if one_scale else "", "")
    canvas.describe_terms(terms, runs, "for each run, with 95% intervals")
    if any(len(run.values) > 1 for run in runs):
        canvas.describe("Each run is at its best grid value.")


def _draw_terms(
    canvas: Canvas, panel: Axes, runs: list[Run], table: pd.DataFrame, has_legend: bool
) -> None:
    terms = list(table[TERM].unique())
    for index, term in enumerate(terms):
        rows = table[table[TERM] == term]
        dots = LineStyle.of_term(declared(term, runs)).points
        y = rows["place"] + 0.6 * ((index + 0.5) / len(terms) - 0.5)
        panel.hlines(y, rows["ci_low"], rows["ci_high"], color=dots["color"])
        (points,) = panel.plot(rows["estimate"], y, **dots)
        if has_legend:
            canvas.add_to_legend(canvas.words.term(term, runs[0], terms), points)
        if (unreliable := ~rows["reliable"]).any():
            (hollow,) = panel.plot(rows["estimate"][unreliable], y[unreliable], mfc="white", **dots)
            canvas.add_to_legend("hollow: unreliable mean", hollow)
    present = [runs[i] for i in table[RUN].unique()]
    if not marks.draw_targets(canvas, panel, present, terms, across=False) and has_legend:
        sizes = table["estimate"][table[TERM] == terms[-1]].abs()
        _scale_rows(canvas, panel, sizes, table["estimate"].min())
        panel.set_xlim(left=min(0, panel.get_xlim()[0]), auto=None)


def _scale_rows(canvas: Canvas, panel: Axes, sizes: pd.Series, least: float) -> None:
    """Use a symmetric log scale if one large value would make the others look like 0."""
    sizes = sizes[sizes > 0]
    log = canvas.options.logx
    if len(sizes) and (log or (log is None and sizes.max() > 30 * sizes.quantile(0.25, "lower"))):
        threshold = scales.next_power_of_ten(sizes.quantile(0.25, "lower"))
        left = min(max(panel.dataLim.x0, -threshold) - 0.1 * threshold, 2 * least)
        limits = left, 2 * panel.dataLim.x1
        scales.set_symlog_scale(panel, "x", threshold, *limits)
        panel.set_xlim(limits)


def _at_most(canvas: Canvas, best_first: list[Any]) -> list[Any]:
    """Return as many runs as get a row, and note any that are left out."""
    if len(best_first) > _MOST_ROWS:
        canvas.notes.append(f"A figure shows only the best {_MOST_ROWS} of {len(best_first)} runs.")
    return best_first[:_MOST_ROWS]


def _room_for(labels: list[str], has_terms: bool = False) -> dict[str, Any]:
    """Return the keywords for panels with a row for each label."""
    longest = max(map(len, labels))
    lines = len(labels) * (1 + longest // 61)
    return {"rows_of_text": int(1.5 * lines) + 1 if has_terms else lines, "wide": longest > 24}
