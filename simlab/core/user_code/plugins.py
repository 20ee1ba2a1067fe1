"""Users' own code, named as `file.py:name`, `package.module:name` or `package.module.name`."""

import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from simlab.core.errors import FAILURES, InputError, describe, suggest
from simlab.core.user_code import importing

_REFERENCE = re.compile(r"(.+\.py|[\w.]+):[\w.]+")
_IMPORT_PATH = re.compile(r"[A-Za-z_]\w*(\.\w+)+(:[A-Za-z_][\w.]*)?|.+\.py:[\w.]+")
_LIVE_OBJECT = "<Python object "
_LONG_NAME = 60
Value = TypeVar("Value")

_of_this_plan: dict[object, Any] = {}


def is_import_path(text: str) -> bool:
    """Return whether an estimator's argument may name code. `reg:squarederror` does not."""
    return bool(_IMPORT_PATH.fullmatch(text))


def is_code(setting: Any) -> bool:
    """Whether a setting is the user's function or object, or points to one."""
    return callable(setting) or is_reference(setting)


def is_reference(text: object) -> bool:
    """Whether a setting that could be a formula or a name points to code instead."""
    return isinstance(text, str) and bool(
        _REFERENCE.fullmatch(text) or text.startswith(_LIVE_OBJECT)
    )


def anchor(reference: str, folder: Path) -> str:
    """Make a reference to a file in `folder` absolute, so that it holds from anywhere."""
    module, _, name = reference.rpartition(":" if ":" in reference else ".")
    file = folder / Path(module if module.endswith(".py") else f"{module}.py").expanduser()
    return f"{file.resolve()}:{name}" if name and file.is_file() else reference


def without_folder(value: Any) -> Any:
    """A reference to a file by the file's name alone; anything else as it is."""
    if isinstance(value, list):
        return [without_folder(item) for item in value]
    if isinstance(value, str):
        return re.sub(r"^.*[/\\](?=[^/\\]+\.py:[\w.]+$)", "", value)
    return value


def storable(value: Any) -> Any:
    """Plain data, with a placeholder for an object that was passed from Python."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {key: storable(item) for key, item in value.items()}
    label = getattr(value, "__qualname__", None) or " ".join(repr(value).split())
    return f"{_LIVE_OBJECT}{re.sub(r' at 0x[0-9a-fA-F]+', '', label)}>"


def is_placeholder(value: Any) -> bool:
    """Whether a stored value stands for an object that was passed from Python."""
    return _LIVE_OBJECT in str(value)


def plainly(text: str) -> str:
    """A placeholder as the object's own name, for labels."""
    if text.startswith(_LIVE_OBJECT):
        return text.removeprefix(_LIVE_OBJECT).removesuffix(">")
    return text


def briefly(text: str) -> str:
    """Name an object for a label, and a long estimator by its classes: `Pipeline(PCA, Ridge)`."""
    name = plainly(text)
    classes = list(dict.fromkeys(re.findall(r"\b([A-Z]\w*)\(", name)))
    if name == text or len(name) <= _LONG_NAME or not classes:
        return name
    inner = classes[1:] if len(classes) <= 5 else [*classes[1:4], "…", classes[-1]]
    return f"{classes[0]}({', '.join(inner) or '…'})"


def resolve(key: str, reference: str) -> Any:
    """Import what the setting `key` names."""
    if reference.startswith(_LIVE_OBJECT):
        raise InputError(
            f"{key}: {reference} was passed from Python and is not stored. "
            "Pass it to simlab.run again, or name it as file.py:name."
        )
    file, _, name = reference.rpartition(":")
    try:
        if not file.endswith(".py"):
            with _folder(None).importing(reference.partition(":")[0]):
                return pkgutil.resolve_name(reference)
        path = Path(file)
        defined = vars(once_per_plan(path, lambda: _folder(path.resolve().parent).run_file(path)))
    except FAILURES as error:
        fix = "Check the name, written as package.module.name or file.py:name."
        if file.endswith(".py") and Path(file).is_file():
            lacks = isinstance(error, ModuleNotFoundError)
            fix = "Install that, or put its folder on PYTHONPATH." if lacks else "Mend the file."
        raise InputError(f"{key}: cannot import {reference} ({describe(error)}). {fix}") from error
    if name not in defined:
        public = [each for each in defined if not each.startswith("_")]
        raise InputError(f"{key}: {file} has no {name}. {suggest(name, public)}")
    return defined[name]


def begin_plan() -> None:
    """Read the user's files anew from now on, as they may have been edited since the last call."""
    _of_this_plan.clear()
    importing.forget()


def once_per_plan(name: object, compute: Callable[[], Value]) -> Value:
    """Return what `compute` gave when it was first called for this name since `begin_plan`."""
    if name not in _of_this_plan:
        _of_this_plan[name] = compute()
    return _of_this_plan[name]


@contextmanager
def sent_by_value(modules: Iterable[str]) -> Iterator[None]:
    """Send the code of these modules with the work. A worker may lack it, or have an older one."""
    known = cloudpickle.list_registry_pickle_by_value()
    added = [sys.modules[name] for name in set(modules) - known if name in sys.modules]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def _folder(path: Path | None) -> importing.Folder:
    return once_per_plan(("folder", path), lambda: importing.Folder(path))
