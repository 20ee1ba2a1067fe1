"""The outcome of a run or a sweep, as tidy frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.analysis.ranking import Best
from simlab.arrays import Array
from simlab.engines.terms import POINTWISE
from simlab.problems.functions import input_names
from simlab.settings import show

COLUMNS = ["param", "value", "term", "estimate", "se", "ci_low", "ci_high", "reliable"]


class _Displayed:
    """Prints as its summary, and shows in a notebook with its main figure."""

    def __str__(self: Any) -> str:
        from simlab.views.summary import summary

        return summary(self)

    def _repr_html_(self: Any) -> str:
        from simlab.views.report import notebook_html

        return notebook_html(self)


@dataclass(frozen=True, eq=False, repr=False)
class Result(_Displayed):
    """One run. `decomposition` has a row per grid value and term.

    `config` is config.yaml, `info` is run.json, and `path` is their folder, if there is one.
    """

    config: dict[str, Any]
    info: dict[str, Any]
    decomposition: pd.DataFrame
    _arrays: dict[str, Array]
    path: Path | None = None

    def __repr__(self) -> str:
        return f"<Result {self.name!r}: {self.info['datasets']:,} datasets>"

    @property
    def name(self) -> str:
        """The label in tables and figures."""
        return str(self.config["name"])

    @property
    def warnings(self) -> list[str]:
        """The reasons to doubt this run."""
        return list(self.info["warnings"])

    @property
    def best(self) -> Best:
        """The grid value with the lowest loss, and the range that cannot be told from it."""
        return Best(**self.info["best"])

    @cached_property
    def pointwise(self) -> pd.DataFrame:
        """The terms along x: `param, value, x, term, estimate`. Empty for a table."""
        names = [key.removeprefix(POINTWISE) for key in self._arrays if key.startswith(POINTWISE)]
        if not names:
            return pd.DataFrame(columns=["param", "value", "x", "term", "estimate"])
        values = np.stack([self._arrays[POINTWISE + name] for name in names], axis=-1)
        return self._tidy("estimate", values, self._points, {"term": np.array(names)})

    @cached_property
    def fits(self) -> pd.DataFrame:
        """The fits to the first 20 datasets: `param, value, dataset, x, y`. Empty for a table."""
        if "fits" not in self._arrays:
            return pd.DataFrame(columns=["param", "value", "dataset", "x", "y"])
        fits = self._arrays["fits"].swapaxes(0, 1)
        return self._tidy("y", fits, self._datasets(fits.shape[1]), self._points)

    @cached_property
    def losses(self) -> pd.DataFrame:
        """∫(y − h)² for each of the first 10,000 datasets: `param, value, dataset, loss`."""
        losses = self._arrays["losses"].T
        return self._tidy("loss", losses, self._datasets(losses.shape[1]))

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        """Quantiles of those losses: `param, value, quantile, loss`."""
        return self._tidy("loss", self._arrays["quantiles"], {"quantile": self._arrays["levels"]})

    @cached_property
    def choices(self) -> pd.DataFrame:
        """For `learner=tuned`, the `share` of datasets that chose each `lambda`, and the
        `excess_loss` of keeping to it. Empty for other learners."""
        columns = {"lambda": "candidates", "share": "choice", "excess_loss": "fixed_loss"}
        return pd.DataFrame({name: self._arrays.get(key, []) for name, key in columns.items()})

    @property
    def _param(self) -> str:
        return str(self.decomposition["param"].iloc[0])

    @property
    def _points(self) -> dict[str, Array]:
        x = self._arrays["x"]
        return dict(zip(input_names(x.shape[1]), x.T, strict=True))

    def _term(self, name: str) -> pd.DataFrame:
        """A term's rows, in the order of the grid."""
        return self.decomposition[self.decomposition["term"] == name].reset_index(drop=True)

    def _datasets(self, count: int) -> dict[str, np.ndarray]:
        return {"dataset": (self.config.get("replay") or 0) + np.arange(count)}

    def _tidy(self, name: str, values: Array, *axes: dict[str, np.ndarray]) -> pd.DataFrame:
        """A row per entry of values (K, ...), with the columns that label each further axis."""
        labels = [{"value": self._arrays["values"]}, *axes]
        places = np.indices(values.shape).reshape(values.ndim, -1)
        columns = {
            column: label[place]
            for axis, place in zip(labels, places, strict=True)
            for column, label in axis.items()
        }
        return pd.DataFrame({"param": self._param, **columns, name: values.ravel()})


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(_Displayed):
    """The finished `runs` of a sweep, and the cause for each job in `failures`."""

    name: str
    runs: list[Result]
    failures: dict[str, str]
    _points: list[dict[str, Any]]
    path: Path | None = None
    _question: str | None = None

    def __repr__(self) -> str:
        return f"<Sweep {self.name!r}: {len(self.runs)} runs, {len(self.failures)} failed>"

    def __iter__(self) -> Iterator[Result]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    @cached_property
    def decomposition(self) -> pd.DataFrame:
        """Every run's decomposition, with `run` and a column per swept key."""
        frames = [
            run.decomposition.assign(run=run.name, **{k: _cell(v) for k, v in point.items()})
            for run, point in zip(self.runs, self._points, strict=True)
        ]
        if not frames:
            return pd.DataFrame(columns=["run", *COLUMNS])
        return pd.concat(frames, ignore_index=True)[["run", *self._points[0], *COLUMNS]]


def _cell(value: Any) -> Any:
    if value is None:
        return np.nan
    return show(value) if isinstance(value, list | dict) else value
