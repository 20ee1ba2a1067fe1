"""What a job's numbers depend on besides its settings: the user's code, and the libraries."""

import functools
import os
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import simlab
from simlab.core.component import Trait
from simlab.core.errors import InputError
from simlab.core.keys import is_argument
from simlab.core.notes import coded
from simlab.core.user_code import opened_files, plugins
from simlab.core.user_code.identity import Checksum
from simlab.core.user_code.opened_files import Files
from simlab.core.user_code.origins import differs_from_its_file, package_checksum, place_of
from simlab.simulation.covariance import is_matrix_file
from simlab.study.config.schema import keys_with

_NOT_RELOADED = (
    "The module {0} differs from its file, which you may have edited after you imported it. Its "
    "code in memory was used. To use the file, call importlib.reload({0})."
)
_GLOBAL_GENERATOR = (
    "{key}: your code uses a global random generator, so workers and resumed runs repeat its "
    "numbers. Draw from a sampler's rng, from an estimator's random_state, or from np.random."
)
# The options of `sklearn.set_config` that can change what an estimator computes.
_SKLEARN_SETTINGS = ("transform_output", "enable_metadata_routing", "assume_finite")
# These libraries read no files or variables of the user's, so their versions say all about them.
_KNOWN_BY_VERSION = {"numpy", "scipy", "sklearn"}


@functools.cache
def base_versions() -> dict[str, str]:
    """Return the versions that every record names."""
    versions = {"simlab": simlab.__version__, "python": platform.python_version()}
    return versions | {name: metadata.version(name) for name in ("numpy", "scipy", "scikit-learn")}


@dataclass(frozen=True)
class Provenance:
    """The user's code and the libraries that one job calls.

    `code` has a checksum for each key that holds code, an object, or the name of a matrix file, and
    for each small installed package that the job calls. `versions` has those of the libraries.
    `modules` names the user's own modules, and `home` is the folder that holds them all. If the job
    runs `outside_code`, that code opened these `files` while the job was built. `notes` warn of
    what would make the job's numbers hard to repeat.
    """

    code: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=base_versions)
    modules: frozenset[str] = frozenset()
    # The modules that functions which were passed from Python import when they run.
    imported_later: frozenset[str] = frozenset()
    home: Path | None = None
    outside_code: bool = False
    files: Files = field(default_factory=dict)
    # The files of the job's own settings, such as a table, which are known by other means.
    not_data: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Provenance":
        """Read the code that dotted settings name or hold. Call this before that code has run."""
        by_key = {key: list(_checksums(key, value)) for key, value in settings.items()}
        if by_key.get("learner.estimator"):
            by_key["learner.estimator"].append(_sklearn_settings())
        code = {key: "+".join(c.digest for c in found) for key, found in by_key.items() if found}
        every = [checksum for found in by_key.values() for checksum in found]
        _clear_stale_caches(every)
        modules = {name for each in every for name in each.modules}
        libraries = {name: v for each in every for name, v in each.libraries.items()}
        others = sorted(libraries.keys() - _KNOWN_BY_VERSION)
        small = {name: found for name in others if (found := _package_checksum(name))}
        code |= {f"the package {name}": found for name, found in small.items()}
        libraries.pop("sklearn", None)

        met = {name for each in every for name in each.library_modules}
        editable = modules | {name for name in met if name.partition(".")[0] in small}
        notes = [
            coded("module-not-reloaded", _NOT_RELOADED.format(name))
            for name in sorted(editable)
            if _is_stale(name)
        ]
        notes += [
            coded("global-generator", _GLOBAL_GENERATOR.format(key=key))
            for key, found in by_key.items()
            if any(each.has_global_generator for each in found)
        ]
        folders = {folder for each in every for folder in each.folders}
        return cls(
            code,
            base_versions() | libraries,
            frozenset(modules),
            imported_later=frozenset(name for each in every for name in each.imported_later),
            home=_common_folder(folders),
            outside_code=bool(modules or others),
            notes=tuple(notes),
        )

    @property
    def has_only_known_code(self) -> bool:
        """Whether the job calls nothing but simlab, numpy, scipy and scikit-learn."""
        # A network is simlab's own code, but adds the version of PyTorch.
        return not self.outside_code and self.versions.keys() == base_versions().keys()

    def with_files(self, opened: Files, not_data: Iterable[str]) -> "Provenance":
        """Return the provenance with the files that the code opened while the job was built."""
        known = replace(self, not_data=frozenset(not_data))
        own = known.named(opened)
        # Code that keeps a file in memory opens it only for the first job of a sweep.
        of_all_jobs: Files = plugins.once_per_plan((self.home, self.modules), dict)
        of_all_jobs |= own
        return replace(known, files=own or dict(of_all_jobs))

    def named(self, opened: Files) -> Files:
        """Name each data file from `home`, if it lies there, so that a copy has the same names."""
        found = {}
        for path, checksum in opened.items():
            file = Path(path).resolve()
            if str(file) not in self.not_data:
                if self.home and file.is_relative_to(self.home):
                    file = file.relative_to(self.home)
                found[file.as_posix()] = checksum
        return found

    def path_of(self, name: str) -> str:
        """Return the path of a file that `named` has named."""
        return str((self.home or Path()) / name)

    def changes_since(self, code: Mapping[str, str], versions: Mapping[str, str]) -> list[str]:
        """Say in a few words each what differs from the code and the versions of a stored run."""
        found = [
            f"{name} was {versions[name]} and is now {now}"
            for name, now in self.versions.items()
            if name in versions and _release(name, versions[name]) != _release(name, now)
        ]
        # Code is known by its instructions, which differ between releases of Python.
        then = versions.get("python", "")
        now = platform.python_version()
        if self.code != code and then.split(".")[:2] != now.split(".")[:2] and then:
            return [*found, f"Python was {then} and is now {now}"]
        keys = dict.fromkeys([*self.code, *code])
        return found + [f"{key} has changed" for key in keys if self.code.get(key) != code.get(key)]


def _package_checksum(name: str) -> str:
    place = place_of(getattr(sys.modules.get(name), "__dict__", {}))
    return plugins.once_per_plan(("package", name), lambda: package_checksum(place))


def _is_stale(module: str) -> bool:
    return plugins.once_per_plan(("stale", module), lambda: differs_from_its_file(module))


def _clear_stale_caches(checksums: list[Checksum]) -> None:
    """Empty the caches of the user's functions, if a file that they may hold has changed."""
    if plugins.once_per_plan("files have changed", opened_files.any_has_changed):
        for checksum in checksums:
            for function in checksum.caches:
                plugins.once_per_plan(function, function.cache_clear)


def _common_folder(folders: set[str]) -> Path | None:
    # There is none without a file, or on two drives.
    with suppress(ValueError):
        return Path(os.path.commonpath(list(folders)))
    return None


def _release(name: str, version: str) -> str:
    """Return the part of a version that bears on the numbers."""
    # A patch release of simlab moves no number, and Python's own arithmetic is the same in all.
    places = {"simlab": 2, "python": 0}.get(name)
    return ".".join(version.partition("+")[0].split(".")[:places])


def _checksums(key: str, value: Any) -> Iterator[Checksum]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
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
