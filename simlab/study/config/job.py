"""A job, ready to run, and a plan of jobs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simlab.core.component import Trait
from simlab.core.inference.constants import FEWEST_FOR_A_STEADY_ERROR, JACKKNIFE_GROUPS
from simlab.core.notes import Note
from simlab.core.user_code import plugins
from simlab.engines.base import Engine
from simlab.learners.base import RunsOnDevice
from simlab.learners.tuned import untuned
from simlab.simulation.covariance import is_matrix_file
from simlab.study.config.provenance import Provenance
from simlab.study.config.schema import defining_keys, keys_with
from simlab.tables.table import TableRecord

if TYPE_CHECKING:
    from simlab.study.config.question import Question


def names_data_file(key: str, value: Any) -> bool:
    """Return whether a setting is the path of a table or of a covariance."""
    if key in keys_with(Trait.MATRIX):
        return is_matrix_file(value)
    is_text = isinstance(value, str) and not plugins.is_placeholder(value)
    return is_text and key in keys_with(Trait.TABLE)


def portable(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys that a job's datasets and fits depend on, wherever its files lie today.

    A table is known by its content, and the user's other files by the results that they give.
    """
    return {
        key: Path(value).name if names_data_file(key, value) else plugins.without_folder(value)
        for key, value in defining_keys(config).items()
        if key not in keys_with(Trait.EXTENT, Trait.TABLE)
    }


def extent_of(config: Mapping[str, Any]) -> list[Any]:
    """Return the settings that say how far a job goes."""
    return [config.get(key) for key in keys_with(Trait.EXTENT)]


def files_of(config: Mapping[str, Any]) -> list[str]:
    """Return the files and modules of the user's that a config names."""
    settings = defining_keys(config).items()
    values = [(k, each) for k, v in settings for each in (v if isinstance(v, list) else [v])]
    data = [value for key, value in values if names_data_file(key, value)]
    code = [value.rpartition(":")[0] for _, value in values if plugins.is_reference(value)]
    return list(dict.fromkeys(data + code))


def code_files(config: Mapping[str, Any]) -> list[str]:
    """Return the files and modules that a config names, apart from its tables."""
    tables = keys_with(Trait.TABLE)
    return files_of({key: v for key, v in defining_keys(config).items() if key not in tables})


@dataclass(frozen=True)
class Job:
    """Checked settings, with the engine that runs them.

    `config` is the plain data that is stored with the results and repeats them.
    `defaults` has the default of each dotted key. `changes` says why the job's stored work is out
    of date. With `keep`, a finished run stands all the same. With `retry`, a job in which
    datasets failed starts again.
    """

    config: dict[str, Any]
    engine: Engine
    L: int
    rtol: float | None = None
    replay: int | None = None
    provenance: Provenance = field(default_factory=Provenance)
    defaults: dict[str, Any] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    changes: tuple[str, ...] = ()
    keep: bool = False
    retry: bool = False

    @property
    def name(self) -> str:
        """The label in tables and figures."""
        return self.config["name"]

    def named(self, name: str) -> "Job":
        """Return the job under another label."""
        return replace(self, config=self.config | {"name": name})

    @property
    def table(self) -> TableRecord | None:
        """The record of the job's table, if it has one."""
        return self.engine.experiment.problem.record

    @property
    def device_learner(self) -> RunsOnDevice | None:
        """The job's learner, if it may need a GPU."""
        learner = untuned(self.engine.experiment.learner)
        return learner if isinstance(learner, RunsOnDevice) else None

    @property
    def draws(self) -> range:
        """The numbers of the engine's draws."""
        if self.replay is not None:
            return range(self.replay, self.replay + 1)
        return range(self.engine.draws_for(self.L))

    def datasets(self, draws: int | None = None) -> int:
        """Return how many datasets so many draws hold; by default, all of the job's."""
        return (len(self.draws) if draws is None else draws) * self.engine.datasets_per_draw

    def rtol_checks(self) -> list[int]:
        """Return the numbers of draws after which a job may stop. They are the same for any job."""
        checks = []
        count = FEWEST_FOR_A_STEADY_ERROR
        while self.rtol and count < len(self.draws):
            checks.append(count)
            step = max(count // 8, FEWEST_FOR_A_STEADY_ERROR)
            count += step - step % JACKKNIFE_GROUPS
        return checks

    def chunks(self, done: int) -> Iterator[tuple[range, int]]:
        """Cut up the draws after the first `done`. Yield each chunk with its position."""
        draws = self.draws
        checks = self.rtol_checks()
        for chunk in self.engine.workload().chunks(done, len(draws)):
            cuts = [chunk.start, *(n for n in checks if chunk.start < n < chunk.stop), chunk.stop]
            yield from ((draws[start:stop], start) for start, stop in pairwise(cuts))


@dataclass(frozen=True)
class Entry:
    """A job in a plan. `point` has its value of each swept key; None where it has none.

    There is no `job` for a stored one that needs an object from an earlier Python call. In a plan
    with a question, `varied` builds the job with some other settings.
    """

    name: str
    point: dict[str, Any]
    job: Job | None
    varied: Callable[[dict[str, Any]], Job] | None = None


@dataclass(frozen=True)
class Plan:
    """The jobs of a sweep, or the one job of a run, and where to carry them out.

    `config` is a study that repeats them all. `launcher` holds Hydra's overrides. `grown` gives
    the union with the sweep that has this config in this folder. A plan with a `question` has an
    entry for each answer, whose job stands for all those of its search.
    """

    config: dict[str, Any]
    entries: list[Entry]
    out: Path | None
    figures: bool = True
    n_jobs: int = 1
    cluster: str | None = None
    launcher: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    grown: Callable[[dict[str, Any], Path], "Plan"] | None = None
    question: "Question | None" = None

    def with_jobs(self, jobs: Iterable[Job]) -> "Plan":
        """Return the plan with other jobs in the places of its `jobs`."""
        others = iter(jobs)
        return replace(self, entries=[replace(e, job=e.job and next(others)) for e in self.entries])

    def with_flags(self, keep: bool, retry: bool) -> "Plan":
        """Return the plan with these flags on each job."""
        return self.with_jobs(replace(job, keep=keep, retry=retry) for job in self.jobs)

    @property
    def jobs(self) -> list[Job]:
        """The jobs that can be run."""
        return [entry.job for entry in self.entries if entry.job]

    @property
    def numbered_jobs(self) -> dict[str, Job]:
        """The jobs that can be run, by the names of their folders in a sweep."""
        return {str(number): entry.job for number, entry in enumerate(self.entries) if entry.job}

    @property
    def code_notes(self) -> list[str]:
        """The warnings about the user's code in the jobs, each once."""
        return list(dict.fromkeys(note for job in self.jobs for note in job.provenance.notes))

    @property
    def name(self) -> str:
        """The label of the whole."""
        return self.config["name"]

    @property
    def is_sweep(self) -> bool:
        """Whether each job gets a folder of its own, and may fail alone."""
        return "sweep" in self.config or self.question is not None
