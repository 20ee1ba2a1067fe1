"""Map the keys of a sweep to the aesthetics of a figure: x, colour, dashes and panels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.errors import InputError, suggest
from simlab.core.keys import LET
from simlab.results.formulas import NAME, evaluate, names_in
from simlab.results.merging import RUN, Member, combinations, levels_of, value_of
from simlab.show.figures.options import FigureOptions
from simlab.show.text.wording import Wording
from simlab.study.config.sweeps import set_by_scenario
from simlab.study.storage.run import Run

# These two are not swept keys, but can be mapped to an aesthetic as keys can.
TERM = "term"
AESTHETICS = ("hue", "dash", "col", "row")
_MOST_COLOURS = 10
_MOST_DASHES = 4
_MOST_LINES = 12


@dataclass
class Aesthetics:
    """The keys that a figure shows by colour, by dashes, and by columns and rows of panels.

    There is a panel for each combination of the keys in `col`. Without `row`, the panels wrap.
    """

    hue: str | None = None
    dash: str | None = None
    col: list[str] = field(default_factory=list)
    row: str | None = None

    @classmethod
    def read(cls, runs: Sequence[Member], options: FigureOptions) -> "Aesthetics":
        """Return the aesthetics that the options ask for. Each key must be swept in `runs`."""
        given = {name: getattr(options, name) for name in AESTHETICS}
        hue, dash, col, row = (checked_key(runs, k, v) if v else None for k, v in given.items())
        return cls(hue, dash, [col] if col else [], row)

    @property
    def keys(self) -> list[str]:
        """The keys that are mapped to any aesthetic."""
        return [key for key in (self.hue, self.dash, *self.col, self.row) if key]

    def assign_remaining_keys(
        self, runs: Sequence[Member], on_axis: Sequence[str], lines: Sequence[str]
    ) -> None:
        """Map each key that is still needed to tell the runs apart.

        A key takes a free aesthetic among `lines` (`hue`, `dash`), or else gets columns of panels.
        """
        levels = swept_keys(runs)
        for key in sorted(levels, key=lambda k: (len(levels[k]) > _MOST_COLOURS, -len(levels[k]))):
            known = [*on_axis, *(each for each in self.keys if each != TERM)]
            if len(combinations(runs, [*known, key])) == len(combinations(runs, known)):
                continue
            count = len(levels[key])
            colours = len(levels[self.hue]) if self.hue in levels else 1
            few = count <= _MOST_DASHES and count * colours <= _MOST_LINES
            if "hue" in lines and self.hue is None:
                self.hue = key
            elif "dash" in lines and self.dash is None and few:
                self.dash = key
            else:
                self.col.append(key)


def swept_keys(runs: Sequence[Member]) -> dict[str, list[Any]]:
    """Return the keys that take several values, with those values. A scenario counts as one key."""
    implied = set_by_scenario([run.point for run in runs])
    keys = (key for key in runs[0].point if key not in implied)
    return {key: found for key in keys if len(found := levels_of(runs, key)) > 1}


def numeric_keys(runs: Sequence[Member]) -> list[str]:
    """Return the swept keys that are numbers, with the best choice for an axis first.

    Keys that every run has come first. Among them `seed` is last, and more values are better.
    """
    ranks = {
        key: (None in values, key == "seed", -len(numbers))
        for key, values in swept_keys(runs).items()
        if len(numbers := [v for v in values if v is not None]) > 1
        and all(type(v) in (int, float) for v in numbers)
    }
    return sorted(ranks, key=ranks.__getitem__)


def are_best_shown_by_name(runs: Sequence[Member]) -> bool:
    """Return whether the runs are few, and are not the full product of their keys' values."""
    keys = swept_keys(runs)
    is_table = len(runs) == prod(map(len, keys.values())) == len(combinations(runs, list(keys)))
    return len(runs) <= _MOST_COLOURS and not is_table


def checked_key(runs: Sequence[Member], option: str, key: str) -> str:
    """Return the key that an option names, or raise an InputError if it is not swept."""
    if key == "beta":
        key = "noise.beta"
    elif LET + key in runs[0].point:
        key = LET + key
    known = [*runs[0].point, RUN, *([TERM] if option != "by" else [])]
    if key not in known:
        raise InputError(f"{option}: {key} is not swept. {suggest(key, known)}")
    return key


@dataclass(frozen=True)
class XVariable:
    """The variable on a figure's x axis: a key, or a formula of keys.

    `values` (runs,) has its value for each run, or NaN if the run lacks a key.
    """

    text: str
    keys: list[str]
    values: Array

    @classmethod
    def read(cls, runs: Sequence[Member], text: str) -> "XVariable":
        """Evaluate the option `x` for each run."""
        text = re.sub(r"(?<![\w.])beta\b", "noise.beta", text.strip())
        names = names_in(text)
        numeric = numeric_keys(runs)
        variables = {}
        keys = [LET + name if value_of(runs[0], LET + name) is not None else name for name in names]
        for name, key in zip(names, keys, strict=True):
            variables[name] = np.array([_number_of(run, key) for run in runs])
            if np.isnan(variables[name]).all():
                fix = suggest(key, numeric) if numeric else "Sweep a number, such as N."
                raise InputError(f"x: {key} is no number or term of these runs. {fix}")
        values_at = np.broadcast_to(evaluate("x", text, variables), len(runs))
        if not np.isfinite(values_at).any():
            raise InputError(f"x: {text} is not finite for any run. Change the formula.")
        has_term = any(key in getattr(run, "terms", ()) for run in runs for key in keys)
        # Of several swept keys the first draws the line, and the others tell lines apart.
        return cls(text, [key for key in numeric if key in keys or has_term][:1] or keys, values_at)

    def label(self, words: Wording) -> str:
        """Return the axis label: the formula, with each key written as its symbol."""
        found = words.replaced(self.text)
        if found is not None:
            return found
        return NAME.sub(lambda name: words.key(name[0]), self.text)


def _number_of(run: Member, name: str) -> float:
    """Return a run's value of a key, or that of a term at its best grid value, or NaN."""
    if type(value := value_of(run, name)) in (int, float):
        return float(value)
    if isinstance(run, Run) and name in run.terms:
        return float(run.column(name)[run.best_index])
    return np.nan
