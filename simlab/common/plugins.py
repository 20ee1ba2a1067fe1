"""Users' own code, named as `file.py:name`, `package.module:name` or `package.module.name`."""

import hashlib
import importlib
import pkgutil
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle

from simlab.common.errors import FAILURES, InputError, describe, suggest

_REFERENCE = re.compile(r"(.+\.py|[\w.]+):[\w.]+")
_IMPORT_PATH = re.compile(r"[A-Za-z_]\w*(\.\w+)+(:[A-Za-z_][\w.]*)?|.+\.py:[\w.]+")
_LIVE_OBJECT = "<Python object "
# The start of the name of a module that was named as file.py.
FROM_FILE = "simlab_user_"
_LONG_NAME = 60
_STANDARD = sysconfig.get_path("stdlib")
Value = TypeVar("Value")

# The file and the text of each module of the user's that simlab has imported.
_imported: dict[str, tuple[Path, bytes]] = {}
# For each module that a job has used: what tells one import of it from the next, and its text then.
_first_seen: dict[str, tuple[object, bytes]] = {}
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
            with importing():
                return pkgutil.resolve_name(reference)
        defined = vars(once_per_plan(Path(file), lambda: _import_file(Path(file))))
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


def is_own_module(name: str, file: str | None) -> bool:
    """Return whether a module is the user's own, and no part of Python, simlab or a library."""
    if file is None:
        return name == "__main__" or name not in sys.modules
    is_installed = bool({"site-packages", "dist-packages"} & set(Path(file).parts))
    return not (is_installed or file.startswith(_STANDARD) or name.partition(".")[0] == "simlab")


def begin_plan() -> None:
    """Read the user's files anew from now on, as they may have been edited since the last call."""
    _of_this_plan.clear()
    if any(not file.exists() or file.read_bytes() != text for file, text in _imported.values()):
        _forget(list(_imported))


def is_behind_its_file(name: str) -> bool:
    """Return whether a module's file was edited since a job used it, with no reload since."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if name == "__main__" or spec is None or not Path(spec.origin or "").is_file():
        return False
    text = Path(spec.origin).read_bytes()
    if name not in _first_seen or _first_seen[name][0] is not spec:
        _first_seen[name] = spec, text
    return _first_seen[name][1] != text


def once_per_plan(name: object, compute: Callable[[], Value]) -> Value:
    """Return what `compute` gave when it was first called for this name since `begin_plan`."""
    if name not in _of_this_plan:
        _of_this_plan[name] = compute()
    return _of_this_plan[name]


@contextmanager
def importing() -> Iterator[None]:
    """Note the user's modules that the block imports, so that an edit to them is noticed."""
    before, writes_no_cache = set(sys.modules), sys.dont_write_bytecode
    importlib.invalidate_caches()
    # Python would take a cached file for current after an edit within the same second.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = writes_no_cache
        for name in sys.modules.keys() - before:
            file = getattr(sys.modules[name], "__file__", None)
            if file and file.endswith(".py") and is_own_module(name, file):
                _imported[name] = Path(file), Path(file).read_bytes()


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


def _forget(names: list[str]) -> None:
    for name in names:
        sys.modules.pop(name, None)
        del _imported[name]


def _import_file(path: Path) -> ModuleType:
    """Run a file as a module. As in a script, it may import the modules in its own folder."""
    folder, source = path.resolve().parent, path.read_bytes()
    # Another folder may have had a module of the same name as one in this folder.
    beside = {each.stem for each in folder.iterdir()} if _imported else set()
    elsewhere = (name for name, (file, _) in _imported.items() if not file.is_relative_to(folder))
    _forget([name for name in elsewhere if name.partition(".")[0] in beside])
    name = f"{FROM_FILE}{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    sys.path.insert(0, str(folder))
    try:
        with importing():
            exec(compile(source, path, "exec"), vars(module))
    finally:
        sys.path.remove(str(folder))
    if str(folder) not in sys.path:  # for what its functions import when they run
        sys.path.append(str(folder))
    return module
