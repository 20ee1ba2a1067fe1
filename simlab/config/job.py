"""A job, ready to run, and a plan of jobs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simlab.core.keys import defining_keys
from simlab.engines.base import Engine

# These say how far a job goes. Its datasets are the same for any value.
EXTENT = ("L", "rtol")


def fingerprint(config: Mapping[str, Any], record: Mapping[str, Any]) -> dict[str, Any]:
    """What a job's datasets and fits depend on: its defining keys, and its table's content."""
    keys = {key: value for key, value in defining_keys(config).items() if key not in EXTENT}
    return keys | {"table": record.get("table", {}).get("sha256")}


@dataclass(frozen=True)
class Job:
    """`config` is the plain data that is stored with the results and repeats them.

    In a sweep, `point` has its value of each swept key; None where it has none.
    """

    config: dict[str, Any]
    engine: Engine
    L: int
    rtol: float | None = None
    replay: int | None = None
    runs_users_code: bool = False
    notes: list[str] = field(default_factory=list)
    point: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The label in tables and figures."""
        return self.config["name"]

    @property
    def fingerprint(self) -> dict[str, Any]:
        """Work may be shared by jobs that agree on this, if the user's code is unchanged."""
        return fingerprint(self.config, self.engine.source.record)

    @property
    def draws(self) -> range:
        """The indices of the engine's draws."""
        if self.replay is not None:
            return range(self.replay, self.replay + 1)
        return range(1 if self.engine.exact else -(-self.L // self.datasets(1)))

    def datasets(self, draws: int | None = None) -> int:
        """How many datasets so many draws hold; by default, all of the job's."""
        return (len(self.draws) if draws is None else draws) * self.engine.source.datasets_per_draw


@dataclass(frozen=True)
class Plan:
    """The jobs of a sweep, or the one job of a run, and where to carry them out.

    `config` is a study that repeats them all. `launcher` holds Hydra's overrides. With `retry`,
    a job in which datasets failed starts again.
    """

    config: dict[str, Any]
    jobs: list[Job]
    out: Path | None
    figures: bool = True
    n_jobs: int = 1
    cluster: str | None = None
    launcher: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    retry: bool = False

    @property
    def name(self) -> str:
        """The label of the whole."""
        return self.config["name"]

    @property
    def is_sweep(self) -> bool:
        """Whether each job gets a folder of its own, and may fail alone."""
        return "sweep" in self.config
