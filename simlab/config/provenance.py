"""What a job's numbers depend on besides its settings: the user's code, and the libraries."""

import functools
import platform
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import simlab
from simlab.common import plugins
from simlab.common.component import Trait
from simlab.common.errors import InputError
from simlab.common.identity import Checksum
from simlab.common.keys import is_argument
from simlab.config.schema import keys_with
from simlab.problems.covariance import is_matrix_file

_NOT_RELOADED = (
    "The module {0} was edited after you imported it, so its earlier code was used. To use the "
    "edit, call importlib.reload({0})."
)
_GLOBAL_GENERATOR = (
    "{key}: your code uses a global random generator, so workers and resumed runs repeat its "
    "numbers. Draw from a sampler's rng, from an estimator's random_state, or from np.random."
)
# The options of `sklearn.set_config` that can change what an estimator computes.
_SKLEARN_SETTINGS = ("transform_output", "enable_metadata_routing", "assume_finite")


@functools.cache
def base_versions() -> dict[str, str]:
    """Return the versions that every record names."""
    versions = {"simlab": simlab.__version__, "python": platform.python_version()}
    return versions | {name: metadata.version(name) for name in ("numpy", "scipy", "scikit-learn")}


@dataclass(frozen=True)
class Provenance:
    """The user's code and the libraries that one job calls.

    `code` has a checksum for each key that holds code, an object, or the name of a matrix file.
    `versions` has those of the libraries that the job calls, and `modules` names the modules of
    the user's own that it calls. `notes` warn of what would make its numbers hard to repeat.
    """

    code: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=base_versions)
    modules: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Provenance":
        """Read the code that dotted settings name or hold. Call this before that code has run."""
        code, versions, modules, notes = {}, dict(base_versions()), set(), []
        for key, value in settings.items():
            if found := list(_checksums(key, value)):
                found += [_sklearn_settings()] if key == "learner.estimator" else []
                code[key] = "+".join(each.digest for each in found)
            for each in found:
                versions |= {n: v for n, v in each.libraries.items() if n != "sklearn"}
                modules |= each.modules
                if each.has_global_generator:
                    notes.append(_GLOBAL_GENERATOR.format(key=key))
        notes += [_NOT_RELOADED.format(m) for m in sorted(modules) if plugins.is_behind_its_file(m)]
        return cls(code, versions, frozenset(modules), tuple(notes))

    def changes_since(self, code: Mapping[str, str], versions: Mapping[str, str]) -> list[str]:
        """Say in a few words each what differs from the code and the versions of a stored run."""
        found = [
            f"{name} was {versions[name]} and is now {now}"
            for name, now in self.versions.items()
            if name in versions and _release(name, versions[name]) != _release(name, now)
        ]
        keys = dict.fromkeys([*self.code, *code])
        return found + [f"{key} has changed" for key in keys if self.code.get(key) != code.get(key)]


def _release(name: str, version: str) -> str:
    """Return the part of a version that bears on the numbers."""
    # A patch release of simlab moves no number, and Python's own arithmetic is the same in all.
    places = {"simlab": 2, "python": 0}.get(name)
    return ".".join(version.partition("+")[0].split(".")[:places])


def _checksums(key: str, value: Any) -> Iterator[Checksum]:
    if isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _checksums(key, each)
    elif not isinstance(value, str | int | float | None):
        if key not in keys_with(Trait.TABLE):
            yield Checksum().add(value)
    elif key in keys_with(Trait.MATRIX) and is_matrix_file(value):
        if Path(str(value)).is_file():
            yield Checksum().add(Path(str(value)).read_bytes())
    elif isinstance(value, str) and _may_name_code(key, value):
        # Whatever reads the key refuses a name that is wrong, or takes it as plain text.
        with suppress(InputError):
            yield plugins.once_per_plan(value, lambda: Checksum().add(plugins.resolve(key, value)))


def _may_name_code(key: str, value: str) -> bool:
    if key in keys_with(Trait.ESTIMATOR):
        return "." in value or ":" in value
    if is_argument(key):
        return plugins.is_import_path(value)
    return key in keys_with(Trait.CODE) and plugins.is_reference(value)


def _sklearn_settings() -> Checksum:
    from sklearn import get_config

    settings = get_config()
    return Checksum().add([settings[name] for name in _SKLEARN_SETTINGS])
