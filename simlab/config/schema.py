"""The top-level keys, and validation errors in the user's terms."""

import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from simlab import limits
from simlab.component import Component, Count, Number, Whole
from simlab.engines.terms import ORDER
from simlab.errors import InputError, nearest
from simlab.settings import show

AnyComponent = TypeVar("AnyComponent", bound=Component)


def _not_zero(n_jobs: int) -> int:
    if n_jobs == 0:
        raise ValueError("is no number of cores: write 1 or more, or -1 for all")
    return n_jobs


Label = Annotated[str, Field(max_length=limits.NAME_LENGTH, coerce_numbers_to_str=True)]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | None) else [value]


class PlotSettings(Component):
    """What a study wants its figures to show."""

    at: Any
    terms: Annotated[list[Literal[ORDER]] | None, BeforeValidator(_listed)]  # type: ignore[valid-type]


class Settings(Component):
    """The keys outside the config groups."""

    name: Label | None
    question: Label | None
    h: Any
    loss: Literal["squared", "zero_one", "log", "brier"]
    N: Count | None
    L: Annotated[Whole, Field(ge=2, le=limits.DATASETS)]
    grid: Any
    engine: Literal["monte_carlo", "integrated"]
    rtol: Annotated[Number, Field(gt=0, lt=1)] | None
    seed: Annotated[Whole, Field(ge=0)]
    nodes: Annotated[Whole, Field(ge=64)] | None
    replay: Annotated[Whole, Field(ge=0, lt=limits.DATASETS)] | None
    n_jobs: Annotated[Whole, Field(le=4096), AfterValidator(_not_zero)]
    cluster: str | None
    out: str | None
    figures: bool


def validated(kind: type[AnyComponent], values: dict[str, Any], group: str = "") -> AnyComponent:
    """Build a component, or name the first key that is wrong and say what it takes."""
    try:
        return kind(**values)
    except ValidationError as failure:
        error = failure.errors()[0]
    key = ".".join(filter(None, [group, *map(str, error["loc"][:1])]))
    given = show(error["input"])[:60]
    if error["type"] == "value_error":
        raise InputError(f"{key}: {given} {error['msg'].removeprefix('Value error, ')}.")
    rule = re.sub(r"^\w+ should ", "must ", error["msg"].split(", unable")[0].split(", got")[0])
    rule = rule.replace("a valid integer", "a whole number").replace("a valid ", "a ")
    fix = ""
    if isinstance(error["input"], list):
        fix = f" For a run per value, sweep it: -m {key}={given.strip('[]')}"
    elif re.search(r"\d[, ]\d", given):
        fix = " A decimal takes a point, not a comma, and a large number no separator."
    elif error["type"] == "literal_error" and (match := nearest(given, rule.split("'")[1::2])):
        fix = f" Did you mean {match}?"
    raise InputError(f"{key}: {rule}, but is {given}.{fix}")
