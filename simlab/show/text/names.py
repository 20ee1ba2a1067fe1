"""Runs and settings as sentences name them, which is as the legends of figures do."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from simlab.core.keys import is_argument
from simlab.core.words import listed
from simlab.results.comparison import Comparison
from simlab.show.text.wording import Wording
from simlab.study.config.sweeps import label, telling_keys
from simlab.study.storage.run import Run

_PLAIN = Wording(labels={}, literal=str, own=str)


def run_names(comparison: Comparison) -> list[str]:
    """Name each run of a comparison, in quotes: “spline, N = 50”."""
    typed = list(comparison.table["run"])
    in_words = [_PLAIN.run(run, name) for run, name in zip(comparison.runs, typed, strict=True)]
    return _distinct(in_words, typed)


def rival_names(runs: Sequence[Run]) -> list[str]:
    """Name some runs of a sweep, in quotes, by the settings that differ among them alone."""
    keys = telling_keys([run.point for run in runs])
    points = [{key: run.point[key] for key in keys} for run in runs]
    return _distinct([", ".join(_settings(point, runs)) for point in points], [*map(label, points)])


def condition(point: Mapping[str, Any], runs: Sequence[Run]) -> str:
    """Put some settings of these runs into words: “lasso” with N = 50 and SNR = 4."""
    texts = (text if "=" in text else f"“{text}”" for text in _settings(point, runs))
    first = next(texts, "")
    others = listed(list(texts))
    return f"{first} with {others}" if others else first


def conditions(texts: Sequence[str]) -> str:
    """List conditions. Those that differ only in their last number share the rest.

    >>> conditions(["N = 10", "N = 20", "N = 40"])
    'N = 10, 20 and 40'
    """
    numbers = defaultdict(list)
    for text in texts:
        start = re.sub(r"(?<== )[−+.\de]+$", "", text)
        numbers[start].append(text.removeprefix(start))
    return listed([start + listed(own, 7) for start, own in numbers.items()], 3)


def _settings(point: Mapping[str, Any], runs: Sequence[Run]) -> list[str]:
    """To an estimator, null is a value. Any other null is a key that the run does not have."""
    return [
        label({key: value}) if value is None else _PLAIN.setting(key, value, runs)
        for key, value in point.items()
        if value is not None or is_argument(key)
    ]


def _distinct(in_words: list[str], typed: list[str]) -> list[str]:
    """Words round their numbers, so two runs may share them. Both then go by what was typed."""
    are_distinct = all(in_words) and len(set(in_words)) == len(in_words)
    return [f"“{name}”" for name in (in_words if are_distinct else typed)]
