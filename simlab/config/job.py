"""A job, ready to run, and a plan of jobs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simlab.common import plugins
from simlab.common.keys import defining_keys
from simlab.engines.base import Engine
from simlab.problems.covariance import is_matrix_file

# These say how far a job goes. Its datasets are the same for any value.
EXTENT = ("L", "rtol")

TABLE_KEYS = ("data.path", "data.test_path")
_COVARIANCE_KEYS = ("inputs.cov", "test.cov")


def names_data_file(key: str, value: Any) -> bool:
    """Whether a setting is the path of a table or of a covariance."""
    if key in _COVARIANCE_KEYS:
        return is_matrix_file(value)
    return key in TABLE_KEYS and isinstance(value, str) and not plugins.is_placeholder(value)


def portable(config: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that a job's datasets and fits depend on, wherever its files lie today.

    A table is known by its content, and the user's other files by the results that they give.
    """
    return {
        key: Path(value).name if names_data_file(key, value) else plugins.without_folder(value)
        for key, value in defining_keys(config).items()
        if key not in (*EXTENT, *TABLE_KEYS)
    }


def files_of(config: Mapping[str, Any]) -> list[str]:
    """The files and modules of the user's that a config names."""
    settings = defining_keys(config).items()
    values = [(k, each) for k, v in settings for each in (v if isinstance(v, list) else [v])]
    data = [value for key, value in values if names_data_file(key, value)]
    code = [value.rpartition(":")[0] for _, value in values if plugins.is_reference(value)]
    return list(dict.fromkeys(data + code))


def table_of(record: Mapping[str, Any]) -> str | None:
    """The checksum of a run's table."""
    return record.get("table", {}).get("sha256")


@dataclass(frozen=True)
class Job:
    """`config` is the plain data that is stored with the results and repeats them."""

    config: dict[str, Any]
    engine: Engine
    L: int
    rtol: float | None = None
    replay: int | None = None
    runs_users_code: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The label in tables and figures."""
        return self.config["name"]

    @property
    def draws(self) -> range:
        """The indices of the engine's draws."""
        if self.replay is not None:
            return range(self.replay, self.replay + 1)
        wanted = 1 if self.engine.exact else -(-self.L // self.datasets(1))
        return range(min(wanted, self.engine.source.most_draws or wanted))

    def datasets(self, draws: int | None = None) -> int:
        """How many datasets so many draws hold; by default, all of the job's."""
        return (len(self.draws) if draws is None else draws) * self.engine.source.datasets_per_draw


@dataclass(frozen=True)
class Entry:
    """A job in a plan. `point` has its value of each swept key; None where it has none.

    There is no `job` for a stored one that needs an object from an earlier Python call.
    """

    name: str
    point: dict[str, Any]
    job: Job | None


@dataclass(frozen=True)
class Plan:
    """The jobs of a sweep, or the one job of a run, and where to carry them out.

    `config` is a study that repeats them all. `launcher` holds Hydra's overrides. With `retry`,
    a job in which datasets failed starts again. `grown` gives the union with the sweep that has
    this config in this folder.
    """

    config: dict[str, Any]
    entries: list[Entry]
    out: Path | None
    figures: bool = True
    n_jobs: int = 1
    cluster: str | None = None
    launcher: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    retry: bool = False
    grown: Callable[[dict[str, Any], Path], "Plan"] | None = None

    @property
    def jobs(self) -> list[Job]:
        """Those that can be run."""
        return [entry.job for entry in self.entries if entry.job]

    @property
    def name(self) -> str:
        """The label of the whole."""
        return self.config["name"]

    @property
    def is_sweep(self) -> bool:
        """Whether each job gets a folder of its own, and may fail alone."""
        return "sweep" in self.config
