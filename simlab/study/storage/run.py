"""A finished run, and the runs of a sweep."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.inference.constants import JACKKNIFE_GROUPS
from simlab.core.inference.estimate import DRAWS, Estimate
from simlab.core.inference.ranking import Best
from simlab.core.keys import differing, flatten, setting_cell, show
from simlab.core.notes import coded
from simlab.core.problem import Description
from simlab.core.shell import command
from simlab.core.terms import RECORD, RECORD_COLUMNS, Term
from simlab.core.user_code.plugins import is_placeholder
from simlab.study.storage.arrays import Arrays, unpack
from simlab.study.storage.records import Failure, RunRecord
from simlab.study.storage.solutions import SolutionRecord

COLUMNS = ["param", "value", "term", "estimate", "se", "ci_low", "ci_high", "reliable"]
# The start of the name of the loss's deviations from a source of error other than the draws.
DEVIATIONS = "deviations."
# The start of the name of the bound on a part's bias, at the best grid value.
BIAS_BOUND = "bias_bound."
_NOTE_COLUMNS = ["code", "level", "text"]
_LIBRARIES = ("numpy", "scipy", "scikit-learn")


@dataclass(frozen=True, eq=False)
class Run:
    """The content of config.yaml, run.json, decomposition.csv and results.npz.

    In a sweep, `point` has its value of each swept key.
    """

    config: dict[str, Any]
    record: RunRecord
    decomposition: pd.DataFrame
    arrays: Arrays
    path: Path | None = None
    point: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The label in tables and figures."""
        return str(self.config["name"])

    def as_job(self, name: str, point: dict[str, Any]) -> "Run":
        """Return the run under the name and the point that a sweep has for it."""
        return replace(self, config=self.config | {"name": name}, point=point)

    @property
    def runs(self) -> list["Run"]:
        """A list of this run alone, so that a run can stand for a sweep."""
        return [self]

    @property
    def failures(self) -> dict[str, Failure]:
        """No failures, as the run has finished."""
        return {}

    @property
    def solution(self) -> None:
        """No solution, as a search has several runs."""

    @property
    def problem(self) -> Description:
        """Where the run's data came from."""
        return self.record.problem

    @property
    def terms(self) -> dict[str, Term]:
        """The run's terms in the order of its table, as they were described when it was stored."""
        return self.record.terms

    @property
    def param(self) -> str:
        """What the grid varies."""
        return str(self.decomposition["param"].iloc[0])

    @property
    def values(self) -> Array:
        """The grid."""
        return self.arrays["values"]

    @property
    def best(self) -> Best:
        """The grid value with the lowest loss, and the range that is tied with it."""
        return self.record.best

    def estimate(self, term: str) -> Estimate:
        """Return a term along the grid. Error with no stored deviations pairs with nothing."""
        found = {DRAWS: np.zeros((1, len(self.values)))} | unpack(self.arrays, term)
        if term == "expected_loss":
            found = {DRAWS: self.arrays["deviations"]} | self._named(DEVIATIONS)
        whole = self.column(term, "se") ** 2
        rest = whole - sum((each**2).sum(axis=0) for each in found.values())
        if (rest := np.where(rest > 1e-9 * whole, rest, 0)).any():
            found["rest"] = np.tile(np.sqrt(rest / JACKKNIFE_GROUPS), (JACKKNIFE_GROUPS, 1))
        return Estimate(self.column(term), found)

    def _named(self, start: str) -> dict[str, Array]:
        names = (name for name in self.arrays if name.startswith(start))
        return {name.removeprefix(start): self.arrays[name] for name in names}

    @property
    def best_index(self) -> int:
        """The place of the best value in the grid."""
        return int(np.flatnonzero(self.values == self.best.value)[0])

    @property
    def at_best(self) -> pd.DataFrame:
        """The rows of the decomposition at the best grid value."""
        return self.decomposition[self.decomposition["value"] == self.best.value]

    @property
    def quantiles(self) -> pd.DataFrame:
        """quantiles.csv."""
        return self.tidy("loss", self.arrays["quantiles"], {"quantile": self.arrays["levels"]})

    @property
    def choices(self) -> pd.DataFrame:
        """choices.csv; empty unless the learner is tuned."""
        loss = self.record.dataset_loss if self.record.tuned else "excess_loss"
        columns = {"lambda": "candidates", "share": "choice", loss: "fixed_loss"}
        columns.setdefault(self.record.tuned or "lambda", "candidates")
        return pd.DataFrame({name: self.arrays.get(key, []) for name, key in columns.items()})

    @property
    def records(self) -> pd.DataFrame:
        """records.csv: what each of the first datasets gave, at each grid value."""
        losses = self.arrays["losses"]
        is_excess = self.record.dataset_loss == "excess_loss"
        losses = losses + self.column("noise") if is_excess else losses
        numbers = self.first_dataset + np.arange(len(losses))
        frame = self.tidy("loss", losses.T, {"dataset": numbers})
        frame["train_error"] = np.nan
        for name, values in self._named(RECORD).items():
            whole = np.pad(values, [(0, len(losses) - len(values)), (0, 0)], constant_values=np.nan)
            frame[f"{name}.estimate" if name in RECORD_COLUMNS[:-1] else name] = whole.T.ravel()
        return frame

    @property
    def notes(self) -> pd.DataFrame:
        """The warnings and the remarks."""
        rows = [(note.code, note.level, note.text) for note in self.record.notes]
        return pd.DataFrame(rows, columns=_NOTE_COLUMNS)

    @property
    def first_dataset(self) -> int:
        """The number of the first of its datasets."""
        return int(self.config.get("replay") or 0)

    def sample(self, name: str, what: str) -> Array | None:
        """Return an array of the first datasets or of the weights, or None if the run has none.

        Format 1 did not store these arrays. The error for such a run names `what` was asked for.
        """
        if name in self.arrays:
            return self.arrays[name]
        has_some = "x" in self.arrays and (name.startswith("dataset") or "basis" in self.config)
        if self.record.format == 1 and has_some:
            config = self.path / "config.yaml" if self.path else "config.yaml"
            raise InputError(
                f"{what}: an earlier simlab made this run, and did not store them. To get them, "
                f"repeat it: simlab run {command(config)}"
            )
        return None

    def term(self, name: str) -> pd.DataFrame:
        """A term's rows, in the order of the grid."""
        return self.decomposition.iloc[self._rows(name)].reset_index(drop=True)

    def column(self, term: str, name: str = "estimate") -> np.ndarray:
        """Return one column of a term's rows."""
        return self._columns[name][self._rows(term)]

    def row(self, term: str, index: int) -> dict[str, Any]:
        """Return the numbers of a term at one grid index."""
        return {name: self.column(term, name)[index] for name in self._columns}

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        return {name: self.decomposition[name].to_numpy() for name in COLUMNS[3:]}

    def _rows(self, term: str) -> slice:
        terms = list(self.terms)
        return slice(terms.index(term), None, len(terms)) if term in terms else slice(0)

    def tidy(self, name: str, values: Array, *axes: dict[str, np.ndarray]) -> pd.DataFrame:
        """A row per entry of values (K, ...), with the columns that label each further axis."""
        places = np.indices(values.shape).reshape(values.ndim, -1)
        columns = {
            column: label[place]
            for axis, place in zip([{"value": self.values}, *axes], places, strict=True)
            for column, label in axis.items()
        }
        return pd.DataFrame({"param": self.param, **columns, name: values.ravel()})


@dataclass(frozen=True, eq=False)
class RunSet:
    """The finished `runs` of a sweep, and the cause for each job in `failures`.

    `config` is the study that repeats them. The runs of a search come with its `solution`.
    """

    name: str
    runs: list[Run]
    failures: dict[str, Failure] = field(default_factory=dict)
    path: Path | None = None
    config: dict[str, Any] = field(default_factory=dict)
    solution: SolutionRecord | None = None

    @property
    def labels(self) -> pd.DataFrame:
        """A row for each run, with `run` and a column per swept key."""
        rows = [
            {"run": run.name} | {k: setting_cell(v) for k, v in run.point.items()}
            for run in self.runs
        ]
        return pd.DataFrame(rows or {"run": []})

    @property
    def decomposition(self) -> pd.DataFrame:
        """sweep.csv: every run's decomposition, after its labels."""
        return self._joined([run.decomposition for run in self.runs], COLUMNS)

    @property
    def records(self) -> pd.DataFrame:
        """Every run's records, after its labels."""
        return self._joined([run.records for run in self.runs], RECORD_COLUMNS)

    @property
    def notes(self) -> pd.DataFrame:
        """Every run's warnings and remarks, after its labels."""
        return self._joined([run.notes for run in self.runs], _NOTE_COLUMNS)

    def _joined(self, frames: list[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
        if not frames:
            return pd.DataFrame(columns=["run", *columns])
        rows = pd.concat(frames, ignore_index=True)
        labels = self.labels
        labels = labels.loc[labels.index.repeat([len(frame) for frame in frames])]
        # The key `loss` gives way to the column of that name.
        labels = labels.rename(columns={key: f"{key}.kind" for key in labels if key in rows})
        return pd.concat([labels.reset_index(drop=True), rows], axis=1)


def failure_notes(result: Run | RunSet) -> list[str]:
    """Return a note on each job that has no result."""
    return [
        coded("job-left-out", f"The job {name} is left out: {cause}.")
        for name, cause in result.failures.items()
    ]


def version_notes(runs: list[Run]) -> list[str]:
    """Warn if runs with one setting of a key ran other code for it, or ran with other libraries."""
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for run in runs:
        settings = flatten(run.config) | run.point
        for key, digest in run.record.code.items():
            if not is_placeholder(settings.get(key)):
                seen[key, show(settings.get(key))].add(digest)
    names = list(dict.fromkeys(key for (key, _), digests in seen.items() if len(digests) > 1))
    libraries = differing([{n: run.record.versions.get(n) for n in _LIBRARIES} for run in runs])
    text = f"These runs were computed with different versions of {' and '.join(names + libraries)}."
    return [coded("different-versions", text)] if names or libraries else []
