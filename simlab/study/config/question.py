"""What `simlab solve` is asked: the key, the condition on a term, and the range."""

import math
import re
from dataclasses import dataclass
from typing import Any

from simlab.core.component import Trait
from simlab.core.errors import InputError
from simlab.core.formula import Formula
from simlab.core.keys import CONFIG_GROUPS, show
from simlab.study.config import aliases
from simlab.study.config.layer import Layer
from simlab.study.config.schema import SOLVE_KEYS, keys_with

_COMPARISON = re.compile(r"\s*(>=|<=|≥|≤|>|<)\s*")
_EXAMPLE = "as in 'effect.power>=0.8' or 'excess_loss<=0.01'"
_USUAL_RTOL = 0.03
_USUAL_BUDGET = 200_000


@dataclass(frozen=True)
class Question:
    """At which value of the `key` is the `term`, or formula, `at_least` the `target`, or at most?

    `within` is any range that was given. Each answer may take about `budget` datasets. `settings`
    are the dotted keys that ask the question again.
    """

    key: str
    term: str
    at_least: bool
    target: float
    within: tuple[float, float] | None
    rtol: float
    budget: int
    settings: dict[str, Any]

    @classmethod
    def take(cls, study: Layer, line: Layer) -> "Question | None":
        """Take the question out of the layers, if they have one, with the keys that it sets."""
        own = {key: line.settings.pop(key) for key in SOLVE_KEYS if key in line.settings}
        earlier = {key: study.settings.pop(key) for key in SOLVE_KEYS if key in study.settings}
        if own.get("solve.for", earlier.get("solve.for")) != earlier.get("solve.for"):
            earlier.pop("solve.within", None)
        given = {key: value for key, value in (earlier | own).items() if value is not None}
        if not given:
            return None
        for name, example in (("for", "N"), ("until", "'excess_loss<=0.01'")):
            if f"solve.{name}" not in given:
                raise InputError(f"--{name}: is missing. Write, for example, --{name} {example}.")
        key = _checked_key(show(given["solve.for"]), line)
        study.remove(key)
        for name in keys_with(Trait.EXTENT):
            if any(name in product for product in (*study.sweeps, *line.sweeps)):
                raise InputError(f"{name}: solve chooses how far each job goes. Give it one value.")
            if (value := line.settings.pop(name, study.settings.pop(name, None))) is not None:
                given[name] = value
        within = _range(given.get("solve.within"), key)
        rtol = _number("rtol", given.get("rtol", _USUAL_RTOL))
        budget = _number("L", given.get("L", _USUAL_BUDGET))
        if not 0 < rtol < 1 or budget < 1:
            raise InputError("rtol and L: must be above 0, and rtol under 1. Change them.")
        return cls(key, *_condition(show(given["solve.until"])), within, rtol, int(budget), given)


def _checked_key(key: str, line: Layer) -> str:
    key = aliases.SYNONYMS.get(key, key)
    of_the_work = keys_with(Trait.EXTENT, Trait.LABEL, Trait.RESOURCE)
    if key in (*CONFIG_GROUPS, *of_the_work, "seed", "replay", "loss", "engine", "metrics", "test"):
        raise InputError(
            f"--for: {key} is no number of the problem or the model. Name one, such as N."
        )
    if key in line.settings or any(key in product for product in line.sweeps):
        raise InputError(
            f"{key}: is what solve looks for. Remove it, and give a range in --within."
        )
    return key


def _condition(text: str) -> tuple[str, bool, float]:
    """Return the term, whether it must be at least the target, and the target."""
    parts = _COMPARISON.split(text.strip())
    if len(parts) != 3 or not all(parts) or "=" in parts[0] + parts[2]:
        raise InputError(
            f"--until: '{text[:60]}' is no condition. Compare a term with a number, {_EXAMPLE}. "
            "A shell needs the quotes."
        )
    term, sign, target = parts
    is_greater = sign in (">=", ">", "≥")
    if re.fullmatch(r"[-+.\de]*\d[-+.\de]*", term):
        term, target = target, term
        is_greater = not is_greater
    return term, is_greater, _number("--until", target)


def _number(option: str, given: Any) -> float:
    text = show(given).strip()
    try:
        value = float(Formula(option, text.removesuffix("%")).evaluate({}))
    except InputError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{option}: '{text[:60]}' is no number. Write one, with a decimal point.")
    return value / 100 if text.endswith("%") else value


def _range(given: Any, key: str) -> tuple[float, float] | None:
    if given is None:
        if key != "N":
            raise InputError(
                f"--within: is missing, and only N has a default. Give the range of {key}, as in "
                "--within 0.1,2."
            )
        return None
    ends = given if isinstance(given, list | tuple) else show(given).strip("[]()").split(",")
    numbers = [_number("--within", end) for end in ends]
    if len(numbers) != 2 or numbers[0] >= numbers[1]:
        raise InputError(
            f"--within: {show(given)[:60]} is no range. Give the lower end and then the upper one, "
            "as in 10,2000."
        )
    return numbers[0], numbers[1]
