"""Users' own code, named as `file.py:name`, `package.module:name` or `package.module.name`."""

import hashlib
import pkgutil
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from simlab.common.errors import FAILURES, InputError, describe, suggest

_REFERENCE = re.compile(r"(.+\.py|[\w.]+):[\w.]+")
_LIVE_OBJECT = "<Python object "
_LONG_NAME = 60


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
    return (
        re.sub(r"^.*[/\\](?=[^/\\]+\.py:[\w.]+$)", "", value) if isinstance(value, str) else value
    )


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
    return (
        text.removeprefix(_LIVE_OBJECT).removesuffix(">") if text.startswith(_LIVE_OBJECT) else text
    )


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
            return pkgutil.resolve_name(reference)
        defined = vars(_import_file(Path(file)))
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


def _import_file(path: Path) -> ModuleType:
    # Named by content, so that a file edited between two calls in a notebook is read anew.
    source = path.read_bytes()
    name = f"simlab_user_{hashlib.sha256(source).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        # Workers may not see the file, so its code travels with the work.
        cloudpickle.register_pickle_by_value(module)
    return sys.modules[name]
