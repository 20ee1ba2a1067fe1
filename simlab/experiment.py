"""A validated study, ready to run."""

from dataclasses import dataclass, field
from typing import Any

from simlab.engines.base import Engine


@dataclass(frozen=True)
class Experiment:
    """`config` is the plain data that is stored with the results and repeats them."""

    config: dict[str, Any]
    engine: Engine
    L: int
    rtol: float | None = None
    replay: int | None = None
    notes: list[str] = field(default_factory=list)
    runs_users_code: bool = False

    @property
    def name(self) -> str:
        """The label in tables and figures."""
        return self.config["name"]

    @property
    def draws(self) -> range:
        """The indices of the engine's draws."""
        if self.replay is not None:
            return range(self.replay, self.replay + 1)
        return range(1 if self.engine.exact else -(-self.L // self.engine.datasets_per_draw))

    @property
    def datasets(self) -> int:
        """How many datasets those hold."""
        return len(self.draws) * self.engine.datasets_per_draw


@dataclass(frozen=True)
class Resources:
    """Where the work is done. None of it changes a number."""

    n_jobs: int = -1
    cluster: str | None = None


@dataclass(frozen=True)
class Job:
    """One experiment of a sweep, with its value of each swept key; None where it has none."""

    experiment: Experiment
    point: dict[str, Any]


@dataclass(frozen=True)
class SweepPlan:
    """`config` is a study that repeats all the jobs."""

    config: dict[str, Any]
    jobs: list[Job]

    @property
    def name(self) -> str:
        """The label of the whole sweep."""
        return self.config["name"]
