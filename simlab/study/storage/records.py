"""The content of run.json and sweep.json, and why a job has no result."""

from dataclasses import asdict
from typing import Any, Literal, NamedTuple, cast

from pydantic import BaseModel, field_serializer

from simlab.core.codes import Code
from simlab.core.inference.ranking import Best
from simlab.core.notes import Advice, Level, Note, coded
from simlab.core.problem import Description
from simlab.core.terms import Term
from simlab.study.storage.solutions import SolutionRecord
from simlab.tables.table import TableRecord

Status = Literal["running", "complete", "failed"]


class _Part(BaseModel, frozen=True, defer_build=True):
    pass


class Record(_Part, frozen=True):
    """What every record says: its `format`, how far the work is, and what started it.

    `folder` is where it lay when its config was written, which shows if it has moved since.
    """

    format: int
    status: Status
    versions: dict[str, str]
    started: str
    folder: str | None = None

    def as_json(self) -> dict[str, Any]:
        """Return the record as the plain data of its file."""
        return self.model_dump(exclude_unset=True)


class SweepJob(_Part, frozen=True):
    """A job's name in its sweep, and its value of each swept key."""

    name: str
    point: dict[str, Any]


class SweepRecord(Record, frozen=True):
    """sweep.json. Job i is in the folder i. A finished search has its `solution`."""

    jobs: list[SweepJob]
    solution: SolutionRecord | None = None


class JobRecord(Record, frozen=True):
    """run.json of a job in any state, with so many `datasets` done."""

    datasets: int
    # The text of config.yaml as simlab wrote it, and a checksum for each key that holds code.
    config: str = ""
    code: dict[str, str] = {}
    # A checksum for each data file that the user's code has opened.
    files: dict[str, str] = {}
    seconds: float = 0.0
    warnings: list[str] = []
    error: str | None = None
    table: TableRecord | None = None
    device: str | None = None
    torch: str | None = None


class FailedDatasets(_Part, frozen=True):
    """How many datasets failed, and the number of the first."""

    count: int
    first: int


class MainError(_Part, frozen=True):
    """The largest `source` of error of the best loss, and the number of nodes or test rows."""

    source: str
    points: int = 0


class Precision(_Part, frozen=True):
    """Whether `rtol` was `reached`, and about how many datasets would reach it, if any would."""

    reached: bool
    relative_error: float
    datasets_needed: int | None


class StoredNote(_Part, frozen=True):
    """A warning or a remark of a finished run, with the fields that `Note` describes."""

    code: str
    level: Level
    text: str
    subject: str = ""
    qualifies_the_answer: bool = False

    @classmethod
    def of(cls, note: Note) -> "StoredNote":
        """Keep what a reader needs of a note."""
        return cls(**{name: getattr(note, name) for name in cls.model_fields})

    def __str__(self) -> str:
        return coded(cast(Code, self.code), self.text)


class RunRecord(JobRecord, frozen=True):
    """run.json of a finished run. It describes the run without the help of today's code."""

    notes: list[StoredNote]
    failed: FailedDatasets | None
    # Whether one fit gave the answer, and the terms that have no error at all.
    exact: bool
    exact_terms: list[str]
    main_error: MainError
    rounding_level: float = 0.0
    could_integrate: bool
    rtol: Precision | None
    best: Best
    # The term by which grid values and runs are ranked.
    ranked_by: str = "expected_loss"
    advice: Advice | None = None
    # The parameter that the learner picked on each dataset, if it did.
    tuned: str | None
    # The term that is the mean of the stored losses.
    dataset_loss: str
    # The terms that have values along x, and the arrays that are computed from the stored ones.
    pointwise: list[str]
    derived: list[str]
    terms: dict[str, Term]
    problem: Description
    # The learner's fit as a formula.
    objective: str

    def notes_of(self, level: Level) -> list[StoredNote]:
        """Return the warnings, or the remarks."""
        return [note for note in self.notes if note.level == level]

    @property
    def doubts(self) -> list[str]:
        """The warnings that the answer repeats."""
        return [note.text for note in self.notes_of("warning") if note.qualifies_the_answer]

    @field_serializer("terms")
    def _without_defaults(self, terms: dict[str, Term]) -> dict[str, Any]:
        return {
            name: {k: v for k, v in asdict(term).items() if v != getattr(Term, k, ...)}
            for name, term in terms.items()
        }


class Failure(NamedTuple):
    """Why a job of a sweep has no result."""

    status: Literal["failed", "unfinished", "not started"]
    cause: str = ""

    def __str__(self) -> str:
        return f"{self.status} ({self.cause.rstrip('.')})" if self.cause else self.status
