"""The figures of a sweep, and of any comparison."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors
from matplotlib.axes import Axes

from simlab.errors import InputError, suggest
from simlab.results.comparison import Comparison
from simlab.results.result import Result, Sweep
from simlab.settings import show
from simlab.views.figures import marks
from simlab.views.figures.canvas import Canvas, literal
from simlab.views.figures.marks import GridAxis
from simlab.views.figures.run import chosen_terms, draw_intervals
from simlab.views.words import loss_label, term_label

Jobs = list[tuple[Result, dict[str, Any]]]

_MOST_PANELS, _MOST_LINES, _MOST_ROWS = 12, 10, 40


def swept_keys(sweep: Sweep) -> dict[str, list[Any]]:
    """The keys that take several values, with those values."""
    values = {key: _distinct(point[key] for point in sweep._points) for key in sweep._points[0]}
    return {key: found for key, found in values.items() if len(found) > 1}


def numeric_keys(sweep: Sweep) -> list[str]:
    """The swept keys that can be an axis, the one with the most values first."""
    counts = {
        key: len(numbers)
        for key, values in swept_keys(sweep).items()
        if len(numbers := [v for v in values if v is not None]) > 1
        and all(type(v) in (int, float) for v in numbers)
    }
    return sorted(counts, key=lambda key: (key == "seed", -counts[key]))


def with_grid(sweep: Sweep) -> Jobs:
    """The runs that have a curve along the grid."""
    return [job for job in _jobs(sweep) if len(job[0]._arrays["values"]) > 1]


def shares_grid(sweep: Sweep) -> bool:
    """Whether all the runs have one and the same grid, of several values."""
    first = sweep.runs[0]
    return len(with_grid(sweep)) == len(sweep) > 1 and all(
        run._param == first._param
        and np.array_equal(run._arrays["values"], first._arrays["values"])
        for run in sweep
    )


def curves(canvas: Canvas, sweep: Sweep, by: str | None = None, term: str | None = None) -> None:
    """A term along the grid: a colour for each value of `by`, and a panel for the other keys.

    A run without a grid is a level line.
    """
    jobs = with_grid(sweep)
    if not jobs:
        raise InputError("curves: no run of this sweep has a grid. Ask for best or differences.")
    (term,) = chosen_terms(jobs[0][0], [term or _loss_term(sweep)])
    keys = swept_keys(sweep)
    if len({run._param for run, _ in jobs}) > 1 or (by is None and len(jobs) <= 6):
        # Few runs share a panel, unless their grids are of different parameters.
        facets = _grouped(jobs, lambda run, _: run._param)
        series, titled = {run.name: run.name for run, _ in jobs}, False
    else:
        by = _checked_key(
            by or min(keys, key=lambda key: (len(keys[key]) > _MOST_LINES, -len(keys[key]))), keys
        )
        facets, titled = _facets(jobs, by, keys), True
        series = {run.name: _setting(by, point[by]) or f"no {by}" for run, point in jobs}
    labels = _distinct(series.values())
    ordered = len(labels) > 4 and (by or next(iter(keys), "")) in numeric_keys(sweep)
    named = labels if len(labels) <= _MOST_LINES else labels[:: -(-len(labels) // _MOST_LINES)]
    panels = canvas.layout(len(facets), sharey=True)
    for panel, (title, members) in zip(panels, facets.items(), strict=True):
        values = np.concatenate([run._arrays["values"] for run, _ in members])
        axis = GridAxis.choose(members[0][0]._param, values, canvas.look.logx)
        for run, _ in members:
            label, rows = series[run.name], run._term(term)
            style = marks.pen(labels.index(label), len(labels), ordered)
            handle = marks.draw_estimates(panel, axis, rows, style)
            if label in named:
                canvas.name(label, handle)
            _cross_out(canvas, panel, axis, rows)
        axis.apply(panel)
        panel.set_title(literal(title if titled else "", 34))
        if panel is panels[0]:
            canvas.label(axis.label, term_label(term))
        if not titled:
            panel.set_xlabel(literal(axis.label))
    levels = [run for run in sweep if len(run._arrays["values"]) == 1][: _MOST_LINES // 2]
    for index, run in enumerate(levels, start=len(labels)):
        row, style = run._term(term).iloc[0], marks.pen(index) | {"marker": ""}
        for panel in panels:
            name = run.name + " (unreliable mean)" * (not row["reliable"])
            canvas.name(name, panel.axhline(row["estimate"], **style))
            panel.axhspan(
                row["ci_low"], row["ci_high"], color=style["color"], alpha=0.2, linewidth=0
            )
    drawn = [*(run for run, _ in jobs), *levels]
    marks.scale_losses(panels, [run._term(term) for run in drawn], canvas.look.logy)


def best(
    canvas: Canvas, sweep: Sweep, by: str | None = None, terms: list[str] | None = None
) -> None:
    """Each run's best loss and its parts, against a swept number or else run by run."""
    numeric = numeric_keys(sweep)
    by = _checked_key(by, swept_keys(sweep)) if by else next(iter(numeric), None)
    shown = chosen_terms(sweep.runs[0], terms, with_noise=False)
    if by not in numeric or by is None or len(sweep) == 2:
        _parts_by_run(canvas, sweep, shown)
        return
    facets = _facets([job for job in _jobs(sweep) if job[1][by] is not None], by, swept_keys(sweep))
    panels = canvas.layout(len(facets), sharex=True, sharey=True)
    drawn: list[pd.DataFrame] = []
    values = np.array(
        [point[by] for members in facets.values() for _, point in members], dtype=float
    )
    axis = GridAxis.choose(by, values, canvas.look.logx)
    for panel, (title, members) in zip(panels, facets.items(), strict=True):
        table = pd.concat(_at_best(run).assign(value=float(point[by])) for run, point in members)
        rows = {term: table[table["term"] == term].sort_values("value") for term in shown}
        rows = {term: found for term, found in rows.items() if len(found)}
        marks.draw_terms(canvas, panel, axis, rows)
        panel.set_title(literal(title, 34))
        drawn += rows.values()
    marks.scale_losses(panels, drawn, canvas.look.logy)
    tuned = " at the best grid value" if with_grid(sweep) else ""
    canvas.label(axis.label, loss_label(sweep.runs[0]) + tuned * (len(panels) == 1))


def heatmap(canvas: Canvas, sweep: Sweep, by: str | None = None, term: str | None = None) -> None:
    """A term over the grid and a swept key, with the best value of each row."""
    if not shares_grid(sweep):
        raise InputError("heatmap: needs several runs with one grid. Ask for curves or best.")
    keys, first = swept_keys(sweep), sweep.runs[0]
    by = _checked_key(by or next(iter([*numeric_keys(sweep), *keys])), keys)
    (term,) = chosen_terms(first, [term or _loss_term(sweep)])
    axis = GridAxis.choose(first._param, first._arrays["values"], canvas.look.logx)
    x = axis.place(axis.values)
    everything = pd.concat(run._term(term) for run in sweep)
    sound = (
        everything["estimate"][everything["reliable"]]
        if everything["reliable"].any()
        else everything["estimate"]
    )
    norm = (
        colors.LogNorm if sound.min() > 0 and sound.max() > 10 * sound.min() else colors.Normalize
    )(sound.min(), sound.max())
    facets = _facets(_jobs(sweep), by, keys)
    panels = canvas.layout(len(facets), sharex=True)
    for panel, (title, members) in zip(panels, facets.items(), strict=True):
        if by in numeric_keys(sweep):
            members = sorted(members, key=lambda job: job[1][by] or 0)
        rows = [run._term(term) for run, _ in members]
        cells = np.array([found["estimate"] for found in rows])
        mesh = panel.pcolormesh(
            marks.cell_edges(x, axis.scale == "log"),
            np.arange(len(rows) + 1) - 0.5,
            cells,
            norm=norm,
            cmap="viridis_r",
            rasterized=True,
        )
        y, k = np.nonzero([~found["reliable"] for found in rows])
        if len(y):
            canvas.name("unreliable mean", panel.plot(x[k], y, "x", color="0.6", markersize=2.5)[0])
        lowest = axis.place(np.array([run.best.value for run, _ in members]))
        (points,) = panel.plot(
            lowest, range(len(rows)), "o", color="white", markeredgecolor=marks.BLACK
        )
        canvas.name("best of its row", points)
        step = -(-len(rows) // _MOST_LINES)
        panel.set_yticks(
            range(0, len(rows), step),
            [literal(_text(point[by]), 20) for _, point in members[::step]],
        )
        axis.apply(panel)
        panel.set_title(literal(title, 34))
    canvas.figure.colorbar(mesh, ax=panels, label=term_label(term), aspect=30)
    canvas.label(axis.label, by)


def differences(canvas: Canvas, comparison: Comparison) -> None:
    """Each run's difference from the best. A bar that reaches 0 cannot be told from it."""
    table = comparison.table.sort_values("diff", kind="stable").head(_MOST_ROWS)
    reliable = table["verdict"] != "unreliable"
    rows = pd.DataFrame({"estimate": table["diff"], "reliable": reliable})
    rows = rows.assign(
        ci_low=table["diff"] - table["margin"], ci_high=table["diff"] + table["margin"]
    )
    labels = [
        f"{name} ({verdict})" for name, verdict in zip(table["run"], table["verdict"], strict=True)
    ]
    (panel,) = canvas.layout(rows_of_text=_text_rows(labels), wide=max(map(len, labels)) > 24)
    palette = {"best": marks.BLACK, "tie": marks.BLUE, "worse": marks.RED, "unreliable": marks.GREY}
    draw_intervals(canvas, panel, labels, rows, [palette[verdict] for verdict in table["verdict"]])
    panel.axvline(0, color=marks.GREY, linewidth=0.6, zorder=0)
    _spread_out(canvas, panel, rows["estimate"].abs())
    canvas.label("expected loss − the best run's", "")


def _parts_by_run(canvas: Canvas, sweep: Sweep, terms: list[str]) -> None:
    runs = sweep.runs[:_MOST_ROWS]
    labels = [run.name for run in runs]
    (panel,) = canvas.layout(
        rows_of_text=int(1.5 * _text_rows(labels)) + 1, wide=max(map(len, labels)) > 24
    )
    table = pd.concat(_at_best(run).assign(place=place) for place, run in enumerate(runs))
    draw_intervals(canvas, panel, labels, table[:0], [])
    for index, (term, style) in enumerate(marks.term_pens(terms).items()):
        rows = table[table["term"] == term]
        y = rows["place"] + 0.6 * ((index + 0.5) / len(terms) - 0.5)
        panel.hlines(y, rows["ci_low"], rows["ci_high"], color=style["color"])
        canvas.name(
            term_label(term, terms),
            panel.plot(rows["estimate"], y, **(style | {"linestyle": ""}))[0],
        )
        doubtful = ~rows["reliable"]
        if doubtful.any():
            hollow = style | {"linestyle": "", "markerfacecolor": "white"}
            canvas.name(
                "hollow: unreliable mean",
                panel.plot(rows["estimate"][doubtful], y[doubtful], **hollow)[0],
            )
    _spread_out(canvas, panel, table["estimate"][table["term"] == terms[-1]].abs())
    panel.set_xlim(left=min(0, panel.get_xlim()[0]))
    canvas.label(loss_label(runs[0]), "")


def _spread_out(canvas: Canvas, panel: Axes, sizes: pd.Series) -> None:
    """Keep one far value from pressing the others against 0."""
    sizes, log = sizes[sizes > 0], canvas.look.logx
    if len(sizes) and (log or (log is None and sizes.max() > 30 * sizes.quantile(0.25, "lower"))):
        threshold = 10 ** np.ceil(np.log10(sizes.quantile(0.25, "lower")))
        panel.set_xscale("symlog", linthresh=threshold)
        panel.xaxis.get_major_locator().set_params(numticks=6)  # type: ignore[call-arg]
        panel.set_xlim(max(panel.dataLim.x0, -threshold) - 0.1 * threshold, 1.5 * panel.dataLim.x1)


def _cross_out(canvas: Canvas, panel: Axes, axis: GridAxis, rows: pd.DataFrame) -> None:
    doubtful = rows[~rows["reliable"]]
    if len(doubtful):
        x = axis.place(doubtful["value"].to_numpy())
        canvas.name(
            "unreliable mean",
            panel.plot(x, doubtful["estimate"], "x", color=marks.GREY, markeredgewidth=0.6)[0],
        )


def _jobs(sweep: Sweep) -> Jobs:
    return list(zip(sweep.runs, sweep._points, strict=True))


def _loss_term(sweep: Sweep) -> str:
    return sweep.runs[0].info["dataset_loss"]


def _at_best(run: Result) -> pd.DataFrame:
    return run.decomposition[run.decomposition["value"] == run.best.value]


def _facets(jobs: Jobs, by: str, keys: Iterable[str]) -> dict[str, Jobs]:
    """The jobs by their values of the other keys; evenly thinned if there are too many panels."""
    facets = _grouped(
        jobs,
        lambda _, point: " ".join(filter(None, (_setting(k, point[k]) for k in keys if k != by))),
    )
    return dict(list(facets.items())[:: -(-len(facets) // _MOST_PANELS)])


def _grouped(jobs: Jobs, label: Any) -> dict[str, Jobs]:
    groups = defaultdict(list)
    for job in jobs:
        groups[label(*job)].append(job)
    return groups


def _checked_key(by: str, keys: Iterable[str]) -> str:
    if by not in keys:
        raise InputError(f"by: {by} is not swept. {suggest(by, keys)}")
    return by


def _setting(key: str, value: Any) -> str:
    return "" if value is None else f"{key}={_text(value)}"


def _text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else show(value)


def _text_rows(labels: list[str]) -> int:
    return len(labels) * (1 + max(map(len, labels)) // 61)


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({show(value): value for value in values}.values())
