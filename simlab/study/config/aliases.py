"""The field's own words for keys: `lambda`, `ln_lambda` and `degree`.

They stay as they were written in a sweep's points, so that a column or an axis has that name.
"""

from typing import Any

from simlab.core.component import Trait
from simlab.core.errors import InputError
from simlab.core.grid import read_grid
from simlab.core.keys import show
from simlab.learners.base import LEARNERS
from simlab.study.config.own_code import learner_class
from simlab.study.config.schema import keys_with

TARGETS = {"lambda": "grid", "ln_lambda": "grid", "degree": "basis.M"}
# Other spellings of keys, which are replaced as they are read.
SYNONYMS = {
    "hydra.run.dir": "out",
    "hydra.sweep.dir": "out",
    "beta": "noise.beta",
    "param": "learner.param",
}
_POLYNOMIALS = ("polynomial", "legendre")
_HIGHEST_DEGREE = 10_000


def has_trait(word: str, *traits: Trait) -> bool:
    """Return whether a key, or the key that a word stands for, has any of these traits."""
    return (SYNONYMS | TARGETS).get(word, word) in keys_with(*traits)


def refusal(alias: str, values: dict[str, Any]) -> InputError | None:
    """Why the word means nothing with these options, if it does not."""
    if alias == "degree":
        if values.get("basis") in _POLYNOMIALS:
            return None
        fix = "Write basis.degree." if "basis.degree" in values else "Add basis=polynomial."
        fix = "Write learner.degree." if "learner.degree" in values else fix
        return InputError(
            f"degree: is for basis=polynomial and legendre, not {show(values.get('basis'))}. {fix}"
        )
    return None if has_lambda(values) else InputError(f"{alias}: {no_lambda(values)}")


def has_lambda(values: dict[str, Any]) -> bool:
    """Whether the learner's grid is λ."""
    setting = values.get("learner.of") or values["learner"]
    learner = learner_class(setting) or LEARNERS.classes.get(setting)
    return learner is not None and getattr(learner, "parameter", None) == "lambda"


def no_lambda(values: dict[str, Any]) -> str:
    """Return the cause and the fix for a λ that was given to a learner without one."""
    fix = "For a penalty, use learner=ridge."
    if "learner.estimator" in values:
        fix = "Give its own parameter, as in learner.param=alpha grid=0.1."
    return f"learner={values.get('learner.of') or values['learner']} has no λ. {fix}"


def target_value(alias: str, value: Any) -> Any:
    """The value of the key that the word stands for. A degree's is for one input."""
    if alias == "degree":
        if type(value) is not int or not 0 <= value <= _HIGHEST_DEGREE:
            rule = f"must be a whole number from 0 to {_HIGHEST_DEGREE:,}"
            message = f"degree: {rule}, but is {show(value)}."
            if isinstance(value, list):
                message += " For a run per value, add -m and write degree=1,3,9."
            raise InputError(message)
        return value + 1
    read_grid(value, alias)
    return value if alias == "lambda" else f"exp({show(value)})"
