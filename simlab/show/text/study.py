"""The paragraph that describes a study, in the order of Morris, White and Crowther (2019).

It has the aim, the data, the estimands, the methods and the performance measures. Every sentence
is true of all the runs.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from simlab.core.keys import differing, option_label, short_name, show
from simlab.core.terms import RECORD, estimands_of
from simlab.core.words import listed, short
from simlab.engines.metrics.estimands.measures import PERFORMANCE
from simlab.results.comparison import compare
from simlab.results.merging import combinations, levels_of
from simlab.show.text import tables
from simlab.show.text.catalogue import sentences_of
from simlab.show.text.labels import has_grid, symbol, value_label
from simlab.study.config.sweeps import set_by_scenario, telling_keys
from simlab.study.storage.run import Run, RunSet

_MOST_VALUES = 12
_TOPICS = {"h": "true function", "noise": "noise", "test": "test distribution"}
_LIBRARIES = ("simlab", "numpy", "scipy", "scikit-learn", "torch")


def paragraph(result: Run | RunSet) -> list[str]:
    """Return the sentences."""
    runs = result.runs
    question = result.config.get("question")
    aim = [f"The study asks: {question}"] if question else []
    design = [] if result.solution else _design(runs)
    effort = _search(result) if result.solution else [*_measures(runs), *_repetitions(runs)]
    subject = [*_data(runs), *design, *_estimands(runs), *_methods(runs)]
    return [*aim, *subject, *effort, _software(runs)]


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _in_all(texts: list[list[str]]) -> list[str]:
    return [each for each in texts[0] if all(each in own for own in texts)]


def _data(runs: list[Run]) -> Iterator[str]:
    yield from _in_all([sentences_of(run.problem.prose) for run in runs])
    for topic, name in _TOPICS.items():
        texts = _distinct(run.problem.setup.get(topic) for run in runs)
        if len(texts) == 1 and texts[0] and not runs[0].record.table:
            yield f"The {name} is {texts[0]}."
    rows = _distinct((t.rows, t.target) for run in runs if (t := run.record.table))
    if len(rows) == 1 and all(run.record.table for run in runs):
        yield f"The table has {rows[0][0]:,} rows, and the target {rows[0][1]}."
    elif not rows and runs[0].problem.has_command:
        given = [
            [f"{k} = {show(v)}" for k, v in run.config["data"].items() if k != "kind"]
            for run in runs
        ]
        if shared := _in_all(given):
            yield f"The generator has the settings {', '.join(shared)}."


def _design(runs: list[Run]) -> Iterator[str]:
    points = [run.point for run in runs]
    keys = [key for key in telling_keys(points) if key not in ("learner", "seed")]
    for key in keys:
        values = [value_label(key, v, runs) for v in levels_of(runs, key) if v is not None]
        if len(values) > _MOST_VALUES:
            yield f"The key {key} takes {len(values)} values, from {values[0]} to {values[-1]}."
        elif key != "name":
            yield f"The key {key} takes the values {listed(values, _MOST_VALUES)}."
    implied = [key for key in set_by_scenario(points) if key in differing(points)]
    scenarios = _distinct(point["name"] for point in points) if "name" in keys else []
    for name in scenarios:
        point = next(point for point in points if point["name"] == name)
        settings = [f"{k} = {short_name(point[k])}" for k in implied if point[k] is not None]
        yield f"The scenario “{name}” has {', '.join(settings) or 'the default settings'}."
    crossed = telling_keys(points)
    if len(crossed) > 1:
        possible = np.prod([len(levels_of(runs, key)) for key in crossed])
        is_full = len(combinations(runs, crossed)) == possible
        yield f"The {len(runs):,} runs are {'all' if is_full else 'some of'} the combinations."


def _estimands(runs: list[Run]) -> Iterator[str]:
    names = _distinct(name for run in runs for name in estimands_of(run.terms))
    start = "The estimand is" if len(names) == 1 else "One estimand is"
    for name in names:
        records = [run.arrays.get(f"{RECORD}{name}.truth", np.full(1, np.nan)) for run in runs]
        known = [each[np.isfinite(each)] for each in records]
        if not all(each.size for each in known):
            yield f"{start} {name}."
        elif any(np.ptp(each) for each in known):
            yield f"{start} {name}, whose true value varies between datasets."
        else:
            values = _distinct(short(each[0]).replace("-", "−") for each in known)
            yield f"{start} {name}, with the true value {listed(values, _MOST_VALUES, 'or')}."


def _methods(runs: list[Run]) -> Iterator[str]:
    if not all("learner" in run.config for run in runs):
        return
    names = _distinct(value_label("learner", _learner(run), runs) for run in runs)
    yield f"The {'method is' if len(names) == 1 else 'methods are'} {listed(names, _MOST_VALUES)}."
    bases = _distinct("basis" in run.config and option_label(run.config, "basis") for run in runs)
    if len(bases) == 1 and bases[0]:
        yield f"The basis is {bases[0]}."
    if all(run.record.tuned for run in runs):
        yield "Each method is tuned on each dataset."
    grids = _distinct((symbol(run), *run.values) for run in runs)
    if len(grids) == 1 and has_grid(runs[0]) and len(values := runs[0].values) > 1:
        ends = f"from {short(values.min())} to {short(values.max())}"
        yield f"The grid has {len(values)} values of {symbol(runs[0])}, {ends}."


def _learner(run: Run) -> Any:
    learner = run.config["learner"]
    if learner["kind"] == "sklearn":
        return learner["estimator"]
    return (learner.get("of") or "ridge") if learner["kind"] == "tuned" else learner["kind"]


def _measures(runs: list[Run]) -> Iterator[str]:
    labels = []
    for run in runs:
        for name in tables.shown_terms(run):
            term = run.terms[name]
            is_type_I = term.measure == "power" and term.target is not None
            usual = PERFORMANCE[term.measure].label if term.measure else term.label
            labels.append("type I error" if is_type_I else usual)
    yield f"The measures are {listed(_distinct(labels), 30)}, each with its standard error."
    tested = [run for run in runs if any(term.measure == "power" for term in run.terms.values())]
    if tested and all("level" in run.config for run in tested):
        levels = _distinct(f"{run.config['level']:g}" for run in tested)
        nulls = _distinct(null_values(run.config["null_value"]) for run in tested)
        yield (
            f"Intervals and tests have the level {listed(levels, _MOST_VALUES, 'or')}, and the "
            f"null value is {listed(nulls, _MOST_VALUES, 'or')}."
        )


def null_values(null_value: float | dict[str, float]) -> str:
    """Write the key `null_value`."""
    if isinstance(null_value, dict):
        return "0, but " + ", ".join(f"{name} = {value:g}" for name, value in null_value.items())
    return f"{null_value:g}"


def _repetitions(runs: list[Run]) -> Iterator[str]:
    counts = sorted({run.record.datasets for run in runs if not run.record.exact})
    if counts:
        amount = " to ".join(_distinct(f"{count:,}" for count in (counts[0], counts[-1])))
        which = "Each run that draws datasets" if any(r.record.exact for r in runs) else "Each run"
        yield f"{which} has {amount} datasets."
    else:
        yield "Each run averages over the noise exactly, and so needs one fit."
    if all("seed" in run.config for run in runs):
        seeds = _distinct(str(run.config["seed"]) for run in runs)
        yield f"The seed is {listed(seeds, _MOST_VALUES, 'or')}."
    standings = [each for contest in compare(runs).contests for each in contest.standings]
    if counts and standings and all("draws" in each.shared for each in standings):
        yield "Runs for the same problem share their datasets."
    yield from _in_all([run.problem.scope for run in runs])


def _search(sweep: RunSet) -> Iterator[str]:
    assert sweep.solution is not None
    datasets = sum(run.record.datasets for run in sweep.runs)
    yield (
        f"The search over {sweep.solution.key} took {len(sweep.runs):,} runs, with {datasets:,} "
        f"datasets in all, from the seed {sweep.config.get('seed', 'of each scenario')}."
    )
    yield (
        "An answer's interval comes from a curve through the nearest runs, or from two runs "
        "around it."
    )


def _software(runs: list[Run]) -> str:
    used = [(name, run.record.versions.get(name)) for name in _LIBRARIES for run in runs]
    return f"The software is {', '.join(f'{name} {v}' for name, v in _distinct(used) if v)}."
