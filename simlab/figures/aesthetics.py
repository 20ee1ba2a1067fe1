"""Which swept key a figure shows by its x axis, its colours, its dashes and its panels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from simlab.common.arrays import Array
from simlab.common.errors import InputError, suggest
from simlab.common.formula import CONSTANTS, FUNCTIONS, Formula
from simlab.common.keys import flatten, show
from simlab.figures.options import FigureOptions
from simlab.results.merging import Member
from simlab.text.wording import Wording

# Not swept keys, but they can take the same roles.
TERM, RUN = "term", "run"
AESTHETICS = ("hue", "dash", "col", "row")
_MOST_COLOURS, _MOST_DASHES, _MOST_LINES = 10, 4, 12
_NAME = re.compile(r"(?<![\w.])[A-Za-z_][\w.]*")


@dataclass
class Aesthetics:
    """Panels run along the keys in `col`, and wrap unless there is a `row`."""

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
        """Every key that has a role."""
        return [key for key in (self.hue, self.dash, *self.col, self.row) if key]

    def assign_remaining_keys(
        self, runs: Sequence[Member], on_axis: Sequence[str], lines: Sequence[str]
    ) -> None:
        """Give each key that still tells runs apart one of the roles in `lines`, or else panels."""
        levels = swept_keys(runs)
        for key in sorted(levels, key=lambda k: (len(levels[k]) > _MOST_COLOURS, -len(levels[k]))):
            known = [*on_axis, *(each for each in self.keys if each != TERM)]
            if len(combinations(runs, [*known, key])) == len(combinations(runs, known)):
                continue
            count = len(levels[key])
            few = (
                count <= _MOST_DASHES
                and count * len(levels.get(self.hue or "", "1")) <= _MOST_LINES
            )
            if "hue" in lines and self.hue is None:
                self.hue = key
            elif "dash" in lines and self.dash is None and few:
                self.dash = key
            else:
                self.col.append(key)


def value_of(run: Member, key: str) -> Any:
    """A run's value of a key, whether or not it is swept."""
    if key == RUN:
        return run.name
    value = run.point.get(key)
    return flatten(run.config).get(key) if value is None else value


def combinations(runs: Sequence[Member], keys: Sequence[str]) -> set[tuple[str, ...]]:
    """The values that these keys take together."""
    return {tuple(show(value_of(run, key)) for key in keys) for run in runs}


def levels_of(runs: Sequence[Member], key: str) -> list[Any]:
    """The key's values: numbers in rising order, and others in their first order."""
    values = list({show(value := value_of(run, key)): value for run in runs}.values())
    return sorted(values) if all(type(value) in (int, float) for value in values) else values


def swept_keys(runs: Sequence[Member]) -> dict[str, list[Any]]:
    """The keys that take several values, with those values."""
    return {key: found for key in runs[0].point if len(found := levels_of(runs, key)) > 1}


def numeric_keys(runs: Sequence[Member]) -> list[str]:
    """The swept keys that can be an axis, first those that all runs have, with most values."""
    ranks = {
        key: (None in values, key == "seed", -len(numbers))
        for key, values in swept_keys(runs).items()
        if len(numbers := [v for v in values if v is not None]) > 1
        and all(type(v) in (int, float) for v in numbers)
    }
    return sorted(ranks, key=ranks.__getitem__)


def are_best_shown_by_name(runs: Sequence[Member]) -> bool:
    """Whether a name for each run says more than the keys, as they are no table of combinations."""
    keys = swept_keys(runs)
    is_table = len(runs) == prod(map(len, keys.values())) == len(combinations(runs, list(keys)))
    return len(runs) <= _MOST_COLOURS and not is_table


def checked_key(runs: Sequence[Member], option: str, key: str) -> str:
    """The key, if it is swept."""
    key = "noise.beta" if key == "beta" else key
    known = [*runs[0].point, RUN, *([TERM] if option != "by" else [])]
    if key not in known:
        raise InputError(f"{option}: {key} is not swept. {suggest(key, known)}")
    return key


@dataclass(frozen=True)
class XVariable:
    """The `x` of a figure: a key, or a formula of keys. `values` has NaN where a run lacks one."""

    text: str
    keys: list[str]
    values: Array

    @classmethod
    def read(cls, runs: Sequence[Member], text: str) -> "XVariable":
        """Its value for each run."""
        text = re.sub(r"(?<![\w.])beta\b", "noise.beta", text.strip())
        keys = [k for k in dict.fromkeys(_NAME.findall(text)) if k not in {*FUNCTIONS, *CONSTANTS}]
        numeric, variables = numeric_keys(runs), {}
        for index, key in enumerate(keys):
            values = [value_of(run, key) for run in runs]
            numbers = [v if type(v) in (int, float) else np.nan for v in values]
            if np.isnan(numbers).all():
                fix = suggest(key, numeric) if numeric else "Sweep a number, such as N."
                raise InputError(f"x: {key} is no number of these runs. {fix}")
            variables[f"key{index}"] = np.array(numbers, dtype=float)
        plain = _NAME.sub(lambda m: f"key{keys.index(m[0])}" if m[0] in keys else m[0], text)
        try:
            values_at = np.broadcast_to(Formula("x", plain).evaluate(variables), len(runs))
        except InputError as error:
            raise InputError(str(error).replace(plain, text)) from None
        if not np.isfinite(values_at).any():
            raise InputError(f"x: {text} is not finite for any run. Change the formula.")
        # Of several swept keys the first draws the line, and the others tell lines apart.
        return cls(text, [key for key in numeric if key in keys][:1] or keys, values_at)

    def label(self, words: Wording) -> str:
        """The formula in the keys' symbols."""
        found = words.replaced(self.text)
        if found is not None:
            return found
        return _NAME.sub(lambda name: words.key(name[0]), self.text)
