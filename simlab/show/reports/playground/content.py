"""All that the playground shows, as plain data. The page only draws it."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from simlab.core.keys import short_name, show
from simlab.core.terms import coverage_terms, summands
from simlab.core.words import short, with_error
from simlab.engines.accumulator import KEPT_FITS
from simlab.results.comparison import Comparison, swept_numbers
from simlab.results.merging import RUN, combinations, level_indices, levels_of, value_of
from simlab.show.figures.aesthetics import numeric_keys, swept_keys
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.selection import chosen_terms
from simlab.show.figures.style import BLACK, LineStyle
from simlab.show.reports.playground.pictures import BYTES_OF_A_VALUE, Pictures, values_of_a_fit
from simlab.show.text.findings import of_models
from simlab.show.text.findings.claims import Model
from simlab.show.text.findings.sentences import Sentences
from simlab.show.text.labels import SYMBOLS, has_grid
from simlab.show.text.wording import Final, Wording, settings_in_name
from simlab.study.storage.run import Run

# What one grid value of one run takes for its terms and its sentence.
BYTES_OF_A_STEP = 430
_FEWEST_DATASETS = 3
_PHRASES = (
    *("New dataset", "Play", "Pause", "Clear", "data", "dataset", "this fit", "earlier fits"),
    *("mean of these fits", "h(x)", "unreliable mean", "The data and the fits"),
    *("The terms along a control", "this model", "best model", "times the loss of the best model"),
    "The colours show this fit and the data, and a line shows where a function is halfway.",
    "The colours show the probability of class 1, and the lines show where it is one half.",
)


def content(
    comparison: Comparison,
    options: FigureOptions,
    most_bytes: int,
    drawn: int,
    teaches: bool = False,
) -> dict[str, Any]:
    """Return the page's data, which opens with `drawn` datasets, at the best model.

    A page that `teaches` opens where one control leads from underfitting to overfitting, if it can.
    If the runs would take over `most_bytes`, fewer datasets are kept, and then fewer grid values.
    """
    runs = comparison.runs
    words = Wording.plain(options.lang, options.labels)
    sentences = Sentences(comparison, words)
    datasets, stride = _thinning(runs, most_bytes)
    pictures = Pictures(runs if datasets else [], datasets)
    keys = _keys(runs)
    grid_names = _grid_names(runs)
    places = np.array([level_indices(runs, key) for key in keys], int).reshape(-1, len(runs)).T
    entries = dict[Run, dict[str, Any]]()
    kept = dict[Run, list[int]]()
    leaders = [Model(*each.best_model) for each in comparison.every_contest]
    kinds: dict[Model, str] = {}
    for contest, best in zip(comparison.every_contest, leaders, strict=True):
        for run in contest.runs:
            needed = {run.best_index, best.k} if run is best.run else {run.best_index}
            steps = kept[run] = sorted({*range(0, len(run.values), stride), *needed})
            claims = {Model(run, k): of_models.claim(Model(run, k), contest) for k in steps}
            kinds |= {model: claim["kind"] for model, claim in claims.items() if claim}
            entries[run] = _run_content(run, steps, words, grid_names[run]) | {
                "place": places[runs.index(run)].tolist(),
                "picture": pictures.of(run, steps),
                "verdicts": [sentences.finding(c).text if c else "" for c in claims.values()],
                "best": steps.index(run.best_index),
            }
        leader = [runs.index(best.run), kept[best.run].index(best.k)]
        for run in contest.runs:
            entries[run]["leader"] = leader
    first = leaders[_middle(places, [runs.index(run) for run, _ in leaders])]
    along = None
    if teaches:
        first, along = _before_overfitting(first, comparison, kinds) or (first, None)
    terms = {term: run for run in runs for term in entries[run]["terms"]}
    start = {"run": runs.index(first.run), "step": kept[first.run].index(first.k)}
    return {
        "words": {phrase: words.say(phrase) for phrase in _PHRASES},
        "controls": [_control(runs, key, words) for key in keys],
        "terms": {term: _look(term, run, words) for term, run in terms.items()},
        "runs": [entries[run] for run in runs],
        "frames": pictures.frames,
        "points": list(pictures.points),
        "start": start | {"drawn": drawn, "along": along},
    }


def _middle(places: np.ndarray, leaders: list[int]) -> int:
    """Return which of the `leaders` is the best for the problem in the middle of the controls.

    `places` (runs, keys) has the position of each control, and `leaders` are indices of runs.
    """
    last = places.max(axis=0)
    # Each level of a key of the problem has a best model of its own.
    of_problem = [len(set(own)) for own in places[leaders].T] == last + 1
    return int((np.abs(places[leaders] - last // 2) @ of_problem).argmin())


def _before_overfitting(
    best: Model, comparison: Comparison, kinds: Mapping[Model, str]
) -> tuple[Model, str] | None:
    """Return a rival of the `best` model that underfits, and a key whose rise makes it overfit.

    `kinds` has the kind of the finding on each model.
    """
    rivals = next(each.runs for each in comparison.every_contest if best.run in each.runs)
    keys = swept_numbers(rivals)
    if len(keys) != 1 or len(combinations(rivals, keys)) < len(rivals):
        return None
    rivals = sorted(rivals, key=lambda run: run.point[keys[0]])
    for k in range(min(len(run.values) for run in rivals)):
        models = [Model(run, k) for run in rivals]
        underfitting = [model for model in models[:2] if kinds.get(model) == "model-underfits"]
        if underfitting and kinds.get(models[-1]) in ("model-overfits", "model-wild"):
            return underfitting[-1], keys[0]
    return None


def _grid_names(runs: list[Run]) -> dict[Run, str]:
    """Name each grid for the address. One learner's λ is not another's, so each has its own."""
    learners = {run: short_name(value_of(run, "learner")) for run in runs}
    owners = defaultdict(set)
    for run in runs:
        owners[run.param].add(learners[run])
    return {
        run: run.param if len(owners[run.param]) == 1 else f"{learners[run]}.{run.param}"
        for run in runs
    }


def _thinning(runs: list[Run], most_bytes: int) -> tuple[int, int]:
    """Return how many datasets to keep, and the stride along the grids."""
    steps = sum(len(run.values) for run in runs) * BYTES_OF_A_STEP
    fits = sum(len(run.values) * values_of_a_fit(run) for run in runs) * BYTES_OF_A_VALUE
    datasets = int(np.clip((most_bytes - steps) // max(fits, 1), _FEWEST_DATASETS, KEPT_FITS))
    stride = math.ceil((steps + datasets * fits) / most_bytes)
    if stride > max(len(run.values) for run in runs):
        return 0, math.ceil(steps / most_bytes)
    return datasets, stride


def _keys(runs: list[Run]) -> list[str]:
    """Return the keys that get a control. Runs that the user named are chosen by name."""
    if len(runs) > 1 and "name" not in runs[0].point and not all(map(settings_in_name, runs)):
        return [RUN]
    keys = sorted(swept_keys(runs), key=lambda key: key != "name")
    for key in keys[::-1]:
        # A key that follows from the others needs no control of its own.
        others = [other for other in keys if other != key]
        keys = others if len(combinations(runs, others)) == len(runs) else keys
    return keys if len(combinations(runs, keys)) == len(runs) else [RUN]


def _control(runs: list[Run], key: str, words: Wording) -> dict[str, Any]:
    levels = levels_of(runs, key)
    return {
        "key": key,
        "label": words.key(key, on_axis=True),
        "values": [*map(show, levels)],
        "labels": [
            words.say(Final(v)) if key == RUN else words.value(key, v, runs) for v in levels
        ],
        "slides": key in numeric_keys(runs) and None not in levels,
    }


def _run_content(run: Run, steps: list[int], words: Wording, grid_name: str) -> dict[str, Any]:
    parts = summands(run.terms)
    terms = [*parts, "expected_loss"] if parts else chosen_terms(run, None)
    terms = list(dict.fromkeys([*terms, *coverage_terms(run.terms)]))
    return {
        "grid": _grid(run, steps, words) | {"name": grid_name} if has_grid(run) else None,
        "parts": parts,
        "unit": words.unit(terms, [run]) if "expected_loss" in terms else "",
        "terms": {term: _numbers(run, term, steps) for term in terms},
        "note": words.say(_note(run, terms)),
    }


def _note(run: Run, terms: list[str]) -> str:
    if set(terms) <= set(run.record.exact_terms):
        return "The numbers are exact."
    if run.record.datasets <= 1:
        return ""
    return f"The numbers come from {run.record.datasets:,} datasets, and ± is one standard error."


def _grid(run: Run, steps: list[int], words: Wording) -> dict[str, Any]:
    values = run.values[steps].tolist()
    is_short = run.param not in SYMBOLS or all(len(f"{v:.3g}") < 7 for v in values)
    return {
        "key": run.param,
        "label": words.key(run.param, on_axis=True),
        "symbol": words.key(run.param),
        "values": [f"{value:.6g}" for value in values],
        "labels": [(short(v) if is_short else f"{v:.2g}").replace("-", "−") for v in values],
        "slides": True,
    }


def _numbers(run: Run, term: str, steps: list[int]) -> dict[str, Any]:
    values, errors, reliable = (run.column(term, c)[steps] for c in ("estimate", "se", "reliable"))
    return {
        "values": [float(f"{value:.6g}") if np.isfinite(value) else None for value in values],
        "texts": [*map(with_error, values, errors)],
        "unreliable": np.flatnonzero(~reliable).tolist(),
    }


def _look(term: str, run: Run, words: Wording) -> dict[str, Any]:
    style = LineStyle.of_term(run.terms[term])
    colour = "currentColor" if style.colour == BLACK else style.colour
    return {"label": words.term(term, run), "colour": colour, "dashes": style.dashes}
