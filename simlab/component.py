"""The base of everything that a config describes: a class whose fields are its keys."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.000)+")


class Component(BaseModel):
    """Validated, immutable settings. The defaults of simlab's own components are in conf/."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _whole_number(value: Any) -> Any:
    if isinstance(value, str) and THOUSANDS.fullmatch(value):
        plain, short = value.replace(".", ""), value.partition(".")[0]
        raise ValueError(f"is ambiguous: write {plain} or {short}")
    return _number(value)


Number = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[Number, Field(gt=0)]
Whole = Annotated[int, BeforeValidator(_whole_number)]
Count = Annotated[Whole, Field(ge=1)]
