"""A finished run, and the runs of a sweep."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.analysis.estimate import Estimate
from simlab.analysis.ranking import Best
from simlab.core.arrays import Array
from simlab.core.keys import show
from simlab.core.uncertainty import DRAWS
from simlab.sources.base import SOURCES, Description

COLUMNS = ["param", "value", "term", "estimate", "se", "ci_low", "ci_high", "reliable"]
# The start of the name of the loss's deviations from a source of error other than the draws.
DEVIATIONS = "deviations."


@dataclass(frozen=True, eq=False)
class Run:
    """The content of config.yaml, run.json, decomposition.csv and results.npz.

    In a sweep, `point` has its value of each swept key.
    """

    config: dict[str, Any]
    info: dict[str, Any]
    decomposition: pd.DataFrame
    arrays: dict[str, Array]
    path: Path | None = None
    point: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The label in tables and figures."""
        return str(self.config["name"])

    @property
    def runs(self) -> list["Run"]:
        """Itself, as a sweep has its runs."""
        return [self]

    @property
    def failures(self) -> dict[str, str]:
        """None, as it has finished."""
        return {}

    @cached_property
    def source(self) -> Description:
        """Where its data came from."""
        kind = SOURCES.classes[self.config["data"]["kind"]]
        return kind.describe(self.config, self.info, self.arrays)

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
        return Best(**self.info["best"])

    @property
    def loss(self) -> Estimate:
        """The expected loss along the grid."""
        further = {
            name.removeprefix(DEVIATIONS): values
            for name, values in self.arrays.items()
            if name.startswith(DEVIATIONS)
        }
        value = self.term("expected_loss")["estimate"].to_numpy()
        return Estimate(value, {DRAWS: self.arrays["deviations"]} | further)

    @property
    def best_index(self) -> int:
        """Its place in the grid."""
        return int(np.flatnonzero(self.values == self.best.value)[0])

    @property
    def at_best(self) -> pd.DataFrame:
        """The rows of the decomposition there."""
        return self.decomposition[self.decomposition["value"] == self.best.value]

    @property
    def quantiles(self) -> pd.DataFrame:
        """quantiles.csv."""
        return self.tidy("loss", self.arrays["quantiles"], {"quantile": self.arrays["levels"]})

    @property
    def choices(self) -> pd.DataFrame:
        """choices.csv; empty unless the learner chooses its λ."""
        columns = {"lambda": "candidates", "share": "choice", "excess_loss": "fixed_loss"}
        return pd.DataFrame({name: self.arrays.get(key, []) for name, key in columns.items()})

    def term(self, name: str) -> pd.DataFrame:
        """A term's rows, in the order of the grid."""
        return self.decomposition[self.decomposition["term"] == name].reset_index(drop=True)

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
    """The finished `runs` of a sweep, and the cause for each job in `failures`."""

    name: str
    runs: list[Run]
    failures: dict[str, str] = field(default_factory=dict)
    path: Path | None = None
    question: str | None = None

    @property
    def decomposition(self) -> pd.DataFrame:
        """sweep.csv: every run's decomposition, with `run` and a column per swept key."""
        frames = [
            run.decomposition.assign(run=run.name, **{k: _cell(v) for k, v in run.point.items()})
            for run in self.runs
        ]
        if not frames:
            return pd.DataFrame(columns=["run", *COLUMNS])
        return pd.concat(frames, ignore_index=True)[["run", *self.runs[0].point, *COLUMNS]]


def _cell(value: Any) -> Any:
    if value is None:
        return np.nan
    return show(value) if isinstance(value, list | dict) else value
