"""The figures of methods that estimate: their intervals, and a term over many scenarios."""

import numpy as np
from matplotlib.axes import Axes

from simlab.core import limits
from simlab.core.arrays import Array
from simlab.core.errors import InputError, suggest
from simlab.core.terms import RECORD, estimands_of
from simlab.results.comparison import compare
from simlab.results.merging import RUN, level_indices, levels_of, value_of
from simlab.show.figures import marks
from simlab.show.figures.aesthetics import checked_key, swept_keys
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.selection import grid_indices_in_sweep, shared_loss, terms_of_all
from simlab.show.figures.style import BLACK, BLUE, COLOURS, GREY, RED, LineStyle
from simlab.study.storage.run import Run, RunSet

_MOST_INTERVALS = 200
_MOST_SCENARIOS = 500
_MOST_NAMED = 6


def with_intervals(run: Run) -> list[str]:
    """Return the estimands whose intervals and true values a run has stored."""
    columns = ("low", "truth")
    names = estimands_of(run.terms)
    return [name for name in names if all(f"{RECORD}{name}.{c}" in run.arrays for c in columns)]


def suits_zip(result: Run | RunSet) -> bool:
    """Return whether a result gets a zip plot when the user names no figure."""
    shared = set.intersection(*(set(with_intervals(run)) for run in result.runs))
    return bool(shared) and len(result.runs) <= limits.PANELS


def zip(canvas: Canvas, result: Run | RunSet) -> None:
    """Draw each run's intervals, ordered by their distance from the truth (Morris et al., 2019)."""
    names = list(dict.fromkeys(name for run in result.runs for name in with_intervals(run)))
    if not names:
        raise InputError(
            "zip: needs a method's intervals for a number with a true value. A run of an earlier "
            "simlab has not stored them, so repeat it."
        )
    name = (canvas.options.term or names[0]).partition(".")[0]
    if name not in names:
        raise InputError(f"term: there are no intervals for {name}. {suggest(name, names)}")
    runs = [run for run in result.runs if name in with_intervals(run)]
    # Each problem gets a row, and each method a column.
    contests = compare(canvas.subsample(runs, limits.PANELS, "runs")).every_contest
    by_name = {run.name: run for run in runs}
    runs = [by_name[run.name] for contest in contests for run in contest.runs]
    rivals = len(contests[0].runs)
    columns = rivals if 1 < rivals <= 4 and len(runs) % rivals == 0 else None
    panels = canvas.make_panels(len(runs), columns, sharex=True, sharey=True)
    reaches = [_zip_panel(canvas, panels[i], run, name) for i, run in enumerate(runs)]
    for i, run in enumerate(runs if len(runs) > 1 else []):
        panels[i].set_title(canvas.words.run(run))
    panels[0].set(xlim=(-max(reaches), max(reaches)), ylim=(0, 100))
    across = canvas.words.say(f"interval minus the true {name}")
    canvas.label_axes(across, "centile of the distance")
    canvas.describe(
        f"Each line is one dataset's interval for {name}, and the further an interval is from the "
        "truth, the higher it stands. The dashed line is the level: if the method is right, only "
        "the intervals above it miss the truth."
    )


def _zip_panel(canvas: Canvas, panel: Axes, run: Run, name: str) -> float:
    """Draw the intervals of one run, and return how far from the truth most of them reach."""
    k = grid_indices_in_sweep(run, canvas.options.at)[0]
    records = run.records[run.records["value"] == run.values[k]]
    low, high = (records[f"{name}.{end}"] - records[f"{name}.truth"] for end in ("low", "high"))
    low, high = low[low <= high].to_numpy(), high[low <= high].to_numpy()
    ends = np.abs(np.concatenate([low, high]))
    reach = 1.15 * float(np.quantile(ends[np.isfinite(ends)], 0.995)) or 1.0
    low, high = np.clip([low, high], -1e3 * reach, 1e3 * reach)
    # In half widths from the middle, so that an interval misses exactly where this is over 1.
    with np.errstate(all="ignore"):
        order = np.argsort(np.nan_to_num(np.abs(low + high) / (high - low)), kind="stable")
    ranks = np.linspace(0, len(order) - 1, min(len(order), _MOST_INTERVALS)).round().astype(int)
    low = low[order[ranks]]
    high = high[order[ranks]]
    centiles = 100 * (ranks + 0.5) / len(order)
    misses = (low > 0) | (high < 0)
    groups = ("holds the truth", ~misses, BLUE), ("misses the truth", misses, RED)
    for label, own, colour in groups:
        panel.hlines(centiles[own], low[own], high[own], color=colour, linewidth=0.35)
        canvas.add_to_legend(label, LineStyle(colour))
    panel.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    panel.axvline(0, color=BLACK, linewidth=0.6)
    level = run.terms[f"{name}.coverage"].target or 0
    canvas.add_to_legend("level", panel.axhline(100 * level, **marks.TARGET))
    return reach


def suits_nested_loop(sweep: RunSet) -> bool:
    """Return whether a sweep gets a nested loop plot when the user names no figure."""
    if not all(estimands_of(run.terms) for run in sweep.runs) or len(sweep.runs) > _MOST_SCENARIOS:
        return False
    return len(compare([sweep]).among) > 1


def nested_loop(canvas: Canvas, sweep: RunSet) -> None:
    """Draw one term over every combination of the swept keys (Rücker and Schwarzer, 2014)."""
    runs = sweep.runs
    options = canvas.options
    words = canvas.words
    keys = swept_keys(runs)
    among = compare([sweep]).among
    of_lines = [key for key in keys if among and key not in among]
    of_lines = [checked_key(runs, "hue", options.hue)] if options.hue else of_lines
    loops = [key for key in keys if key not in of_lines]
    if not loops or RUN in of_lines:
        raise InputError("nested_loop: needs a swept key besides that of its lines. Ask for best.")
    (term,) = terms_of_all(canvas, runs, [options.term or _usual_term(runs)])
    places = np.transpose([level_indices(runs, key) for key in loops])
    scenarios, scenario_of = np.unique(places, axis=0, return_inverse=True)
    (panel,) = canvas.make_panels(wide=True)
    lines: dict[str, Array] = {}
    for i, run in enumerate(runs):
        if term not in run.terms:
            continue
        label = ", ".join(words.setting(key, value_of(run, key), runs) for key in of_lines)
        label = label or words.term(term, run)
        line = lines.setdefault(label, np.full((4, len(scenarios)), np.nan))
        row = run.row(term, run.best_index)
        numbers = [row[column] for column in ("estimate", "ci_low", "ci_high", "reliable")]
        line[:, scenario_of.flat[i]] = numbers
    edges = np.arange(len(scenarios) + 1)
    for number, (label, (values, low, high, reliable)) in enumerate(lines.items()):
        style = LineStyle.numbered(COLOURS[number % len(COLOURS)], number)
        steps = {"drawstyle": "steps-post", **style.line, "marker": ""}
        canvas.plot(panel, label, edges, np.append(values, values[-1]), **steps)
        panel.bar(
            edges[:-1], high - low, 1, low, align="edge", color=style.colour, alpha=0.15, lw=0
        )
        if (doubted := reliable == 0).any():
            crosses = edges[:-1][doubted] + 0.5, values[doubted]
            canvas.plot(panel, marks.UNRELIABLE, *crosses, "x", color=GREY)
    marks.draw_targets(canvas, panel, runs, [term])
    _draw_loops(canvas, panel, runs, loops, scenarios)
    canvas.label_axes("scenario", words.term(term, next(r for r in runs if term in r.terms)))
    canvas.describe_terms([term], runs, "over every combination of the keys")
    canvas.describe("The grey steps show each key's value, from its first to its last.")


def _usual_term(runs: list[Run]) -> str:
    """The bias, which such plots mostly show, or else the term that ranks the runs."""
    biases = [name for name, term in runs[0].terms.items() if term.measure == "bias"]
    return next(iter(biases), shared_loss(runs))


def _draw_loops(
    canvas: Canvas, panel: Axes, runs: list[Run], keys: list[str], scenarios: np.ndarray
) -> None:
    """Draw a step for each key under the lines, from the places (scenarios, keys) of values."""
    panel.use_sticky_edges = False
    panel.autoscale_view()
    bottom, top = panel.get_ylim()
    ticks = [tick for tick in panel.get_yticks() if bottom <= tick <= top]
    band = 0.2 * (top - bottom)
    edges = np.arange(len(scenarios) + 1)
    for i, key in enumerate(keys):
        base = bottom - (i + 1) * band
        places = scenarios[:, i]
        heights = base + 0.4 * band * np.append(places, places[-1]) / max(places.max(), 1)
        panel.step(edges, heights, where="post", color=GREY, linewidth=0.6)
        values = [canvas.words.value(key, value, runs) for value in levels_of(runs, key)]
        values = values if len(values) <= _MOST_NAMED else [values[0], "…", values[-1]]
        text = f" {canvas.words.key(key)}: {', '.join(values)}"
        panel.text(0, base + 0.46 * band, text, size="small", color="0.3", va="bottom")
    panel.set(xlim=(0, len(scenarios)), ylim=(bottom - (len(keys) + 0.15) * band, top), xticks=[])
    panel.set_yticks(ticks)
