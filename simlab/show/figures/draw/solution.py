"""The figure of `simlab solve`: the term against the key, with the target and the answer."""

import numpy as np
import pandas as pd

from simlab.core.errors import InputError
from simlab.results.solutions import solved_runs, with_solved_term
from simlab.show.figures import marks
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.scales import GridAxis
from simlab.show.figures.style import COLOURS, LineStyle
from simlab.show.text.labels import key_label
from simlab.study.storage.run import RunSet

_MOST_ANSWERS = 12


def solution(canvas: Canvas, sweep: RunSet) -> None:
    """Draw each run's term with its interval, the target, and each answer with its interval."""
    if (asked := sweep.solution) is None:
        raise InputError("solution: only simlab solve has one. Ask for another figure.")
    sweep = with_solved_term(sweep)
    words = canvas.words
    key = asked.key
    term = asked.term
    runs = sweep.runs
    values = np.array([run.point[key] for run in runs], float)
    axis = GridAxis.choose(key, values, canvas.options.logx)
    (panel,) = canvas.make_panels()
    frames = []
    for number, answer in enumerate(canvas.subsample(asked.answers, _MOST_ANSWERS, "answers")):
        own = solved_runs(sweep, answer)
        rows = pd.DataFrame([run.row(term, run.best_index) for run in own])
        rows = rows.assign(term=term, value=[run.point[key] for run in own]).sort_values("value")
        frames.append(rows)
        style = LineStyle.numbered(COLOURS[number % len(COLOURS)], number)
        settings = [words.setting(k, v, runs) for k, v in answer.point.items() if v is not None]
        label = ", ".join(settings) or words.say("runs of the search")
        x = axis.position(rows["value"].to_numpy(float))
        panel.plot(x, rows["estimate"], color=style.colour, linewidth=0.5, alpha=0.5)
        panel.vlines(x, rows["ci_low"], rows["ci_high"], color=style.colour, linewidth=0.7)
        canvas.plot(panel, label, x, rows["estimate"], **style.points)
        marks.cross_unreliable(canvas, panel, axis, rows)
        if answer.outcome == "solved":
            value, *ends = axis.position(np.array([answer.value, answer.low, answer.high], float))
            panel.axvline(value, color=style.colour, linewidth=0.6)
            band = panel.axvspan(*ends, color=style.colour, alpha=0.2, lw=0)
            canvas.add_to_legend("answer", band)
    canvas.add_to_legend("target", panel.axhline(asked.target, **marks.TARGET))
    axis.apply(panel)
    at_target = frames[0].head(1).assign(estimate=asked.target, ci_low=np.nan, ci_high=np.nan)
    marks.scale_losses(canvas, [pd.concat([*frames, at_target])])
    canvas.label_axes(axis.label(words), words.term(term, runs[-1]))
    canvas.describe_terms([term], runs[::-1], f"against {key_label(key)}, with 95% intervals")
    canvas.describe(
        "The dashed line is the target, and an upright band is an answer's 95% interval."
    )
