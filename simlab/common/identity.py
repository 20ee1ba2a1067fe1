"""A checksum of the user's code and objects, by value, with the libraries that they call.

A function counts with its instructions, its defaults, its closure and the global names that it
uses, through all of the user's own modules. So a comment, or an edit to another function of the
file, changes nothing.
"""

import dis
import gc
import hashlib
import inspect
import os
import random
import re
import sys
from collections.abc import Iterator, MappingView
from contextlib import suppress
from functools import cached_property
from importlib.util import resolve_name
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from simlab.common import plugins

_PLAIN = (type(None), bool, int, float, complex, bytes)
_NAME_FROM_FILE = re.compile(rf"{plugins.FROM_FILE}\w+")
_PADDING = ("EXTENDED_ARG", "PUSH_NULL")
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class Checksum:
    """Reads values with `add`. It notes the user's own `modules` and the `libraries` on the way.

    >>> def digest(value):
    ...     return Checksum().add(value).digest
    >>> digest(lambda x: x + 1) == digest(lambda x: x + 1), digest(lambda x: x) == digest(abs)
    (True, False)
    """

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self.libraries: dict[str, str] = {}
        self.has_global_generator = False
        self._folders: set[str] = set()
        self._hash = hashlib.sha256()
        # The objects are kept, so that no other takes the place of one in memory.
        self._seen: dict[int, tuple[int, Any]] = {}

    @property
    def digest(self) -> str:
        """The checksum of all that was added."""
        return self._hash.hexdigest()[:16]

    def add(self, value: Any) -> "Checksum":
        """Read a value, and everything that it holds."""
        waiting = [value]
        while waiting:
            value = waiting.pop()
            if type(value) is str:
                self._hash.update(ascii(self._without_place(value)).encode() + b",")
            elif type(value) in _PLAIN:
                self._hash.update(ascii(value).encode() + b",")
            elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
                self._hash.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
            elif id(value) in self._seen:
                waiting.append(f"object {self._seen[id(value)][0]}")
            else:
                # Whether equal tuples are one object depends on how the code was loaded.
                if not isinstance(value, tuple | frozenset):
                    self._seen[id(value)] = len(self._seen), value
                parts = self._parts(value)
                waiting += [*parts, f"{len(parts)} parts"]
        return self

    def _without_place(self, text: str) -> str:
        """Remove what depends on where the user's files lie, as `__file__` and `__name__` do."""
        folders = (folder for folder in self._folders if text.startswith(folder))
        return _NAME_FROM_FILE.sub("", text.removeprefix(max(folders, key=len, default="")))

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple):
            return [type(value).__name__, *value]
        if type(value) is dict:
            return list(value.items())
        if isinstance(value, PurePath):
            return [str(value)]
        if value is os.environ or isinstance(value, WeakKeyDictionary):  # neither is code
            return []
        if isinstance(value, MappingProxyType | MappingView):
            return gc.get_referents(value)
        if isinstance(value, np.ufunc):  # `frompyfunc` holds a function
            return [value.__name__, *filter(callable, gc.get_referents(value))]
        if isinstance(value, set | frozenset):
            return sorted(Checksum().add(each).digest for each in value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        if isinstance(value, ModuleType):
            return _members(value) if self._is_own(vars(value)) else [value.__name__]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            module = vars(sys.modules.get(value.__module__, ModuleType("__main__")))
            is_own = self._is_own(module)
            return [*value.__bases__, *_members(value)] if is_own else [repr(value)]
        if isinstance(value, property | cached_property | staticmethod | classmethod):
            return [getattr(value, name, None) for name in ("fget", "fset", "func", "__func__")]
        return [type(value), inspect.getattr_static(value, "__wrapped__", None), *_state(value)]

    def _function(self, function: FunctionType) -> list[Any]:
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # an empty cell
                cells.append(cell.cell_contents)
        if not self._is_own(function.__globals__):
            return [function.__module__, function.__qualname__, *cells]
        used = list(_used(function.__code__, function.__globals__))
        self.has_global_generator |= any(isinstance(value, _GENERATORS) for value in used)
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, *defaults, vars(function), *cells, *used]

    def _is_own(self, namespace: dict[str, Any]) -> bool:
        name = str(namespace.get("__name__"))
        if plugins.is_own_module(name, namespace.get("__file__")):
            self.modules.add(name)
            if file := namespace.get("__file__"):
                self._folders.add(str(Path(file).resolve().parent))
            return True
        top = name.partition(".")[0]
        if top not in sys.stdlib_module_names and top != "simlab":
            self.libraries[top] = str(getattr(sys.modules.get(top), "__version__", ""))
        return False


def _members(owner: ModuleType | type) -> list[Any]:
    """Return what a module or a class defines, without what Python itself keeps there."""
    return [
        (name, member)
        for name, member in vars(owner).items()
        if isinstance(member, staticmethod | classmethod)
        or callable(member)
        or name == "__pydantic_fields__"
        or not name.startswith(("__", "_abc_"))
    ]


def _used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """Yield the global values that code uses, and the modules that it imports when it runs."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in _PADDING]
    if {"globals", "eval", "exec"} & set(code.co_names):
        yield [value for name, value in namespace.items() if not name.startswith("__")]
    for place, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield namespace.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, names = (each.argval for each in steps[place - 2 : place])
            yield _imported("." * level + step.argval, names or (), namespace.get("__package__"))
        elif step.opname == "LOAD_CONST" and steps[place - 1].argval == "import_module":
            yield _imported(step.argval)
        elif isinstance(step.argval, CodeType):
            yield from _used(step.argval, namespace)


def _imported(name: str, names: tuple[str, ...] = (), package: str | None = None) -> Any:
    # The code itself fails, or does without, if there is no such module.
    with suppress(Exception), plugins.importing():
        __import__(name := resolve_name(name, package), fromlist=names)
        return sys.modules[name]
    return None


def _state(value: Any) -> list[Any]:
    """Return what pickle would store of an object. A lock or an open file has nothing."""
    with suppress(Exception):
        recipe = value.__reduce_ex__(4)
        if isinstance(recipe, str):
            return [recipe]
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]
    return []
