"""The base of everything that a config describes: a class whose fields are its keys."""

import importlib
import pkgutil
import re
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.000)+")

Base = TypeVar("Base")
Subclass = TypeVar("Subclass", bound=type)


class Component(BaseModel):
    """Validated, immutable settings. The defaults of simlab's own components are in conf/."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Registry(Generic[Base]):
    """The classes of a package under their names in configs. Each adds itself."""

    def __init__(self, *packages: str) -> None:
        self._packages, self._classes = packages, dict[str, Any]()

    def add(self, *names: str) -> Callable[[Subclass], Subclass]:
        """A decorator for the class."""

        def added(option: Subclass) -> Subclass:
            self._classes |= dict.fromkeys(names, option)
            return option

        return added

    @cached_property
    def classes(self) -> dict[str, type[Base]]:
        """All of them."""
        for package in self._packages:
            for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
                importlib.import_module(f"{package}.{module.name}")
        return self._classes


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
