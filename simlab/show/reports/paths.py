"""Results as others may see them: without the folders of the machine that made them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from simlab.core.user_code.origins import distinct_ending
from simlab.study.config import catalog
from simlab.study.storage.run import Run, RunSet

Shown = TypeVar("Shown", bound=Run | RunSet)


def without_folders(results: list[Shown]) -> list[Shown]:
    """Name each file of the results from the working folder, or else by the end of its path."""
    configs = [each.config for result in results for each in (result, *result.runs)]
    paths = set(_paths_in(configs))
    # The longest first, as one path may be the start of another.
    names = {str(p): _name_of(p, paths) for p in sorted(paths, key=lambda p: -len(str(p)))}
    return [_renamed(result, names) for result in results] if names else results


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(each)
    elif isinstance(value, str):
        path = Path(value.rpartition(":")[0] if ".py:" in value else value)
        if path.is_absolute() and len(path.parts) > 2:
            yield path


def _name_of(path: Path, paths: set[Path]) -> str:
    if path.is_relative_to(catalog.STUDIES):
        return path.relative_to(catalog.STUDIES.parent).as_posix()
    if path.is_relative_to(Path.cwd()) and len(Path.cwd().parts) > 2:
        return path.relative_to(Path.cwd()).as_posix()
    return distinct_ending(path, paths)


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, str):
        for path, name in names.items():
            value = value.replace(path, name)
        return value
    if isinstance(value, dict):
        return {_renamed(key, names): _renamed(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, names) for each in value]
    if isinstance(value, BaseModel):
        return value.model_copy(update=_renamed(dict(value), names))
    if isinstance(value, Run):
        fields = {name: getattr(value, name) for name in ("config", "record", "point")}
        return replace(value, **_renamed(fields, names))
    if isinstance(value, RunSet):
        failures = {
            n: f._replace(cause=_renamed(f.cause, names)) for n, f in value.failures.items()
        }
        fields = {"name": value.name, "runs": value.runs, "config": value.config}
        return replace(value, **_renamed(fields | {"failures": failures}, names))
    return value
