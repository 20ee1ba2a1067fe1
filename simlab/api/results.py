"""What the public functions return: runs as tidy frames."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from simlab.core.arrays import Array
from simlab.core.errors import InputError, SimlabWarning
from simlab.core.notes import coded
from simlab.core.shell import printable
from simlab.results.learning_curve import learning_curves
from simlab.results.rows import by_row, by_segment
from simlab.show.text.catalogue import ENGLISH
from simlab.show.text.findings.answer import Answer
from simlab.show.text.findings.sentences import Finding
from simlab.show.text.summary import summary
from simlab.simulation.functions import input_names
from simlab.study.storage.run import Run, RunSet


class _Public:
    """Prints as its summary, and shows in a notebook with its main figure."""

    def __init__(self, inner: Run | RunSet, verbose: bool = False, lang: str = ENGLISH) -> None:
        self._inner = inner
        self._verbose = verbose
        self._lang = lang
        self.name = inner.name
        self.path = inner.path

    def __str__(self) -> str:
        return printable(summary(self._inner, self._verbose, self._lang))

    def _repr_html_(self) -> str:
        from simlab.show.reports.report import notebook_html

        return notebook_html(self._inner, self._lang)

    @cached_property
    def findings(self) -> list[Finding]:
        """The sentences of the answer. Each has a stable `kind`, its `values` and its `text`."""
        return Answer.of(self._inner, self._lang).findings

    @cached_property
    def decomposition(self) -> pd.DataFrame:
        """A row per grid value and term; in a sweep, with `run` and a column per swept key."""
        return self._inner.decomposition

    @cached_property
    def records(self) -> pd.DataFrame:
        """A row per grid value and dataset, for the first 10,000 datasets.

        The columns are `param, value, dataset, loss, train_error`, and each metric and estimate.
        """
        return self._inner.records

    @cached_property
    def notes(self) -> pd.DataFrame:
        """A row per warning or remark: `code, level, text`. The manual explains each code."""
        return self._inner.notes


class Result(_Public):
    """One run, as `run`, `decompose` and `load` give it. Printing it shows its summary.

    Attributes:
        name: The label in tables and figures.
        best: The grid `value` with the lowest loss, the range `low` to `high` that is tied with it,
            and whether it is `reliable`.
        warnings: The reasons to doubt the run.
        advice: On a table, what would lower the loss. It has a `kind` and a `text`.
        config: The content of config.yaml.
        info: The content of run.json.
        path: The folder of these files, if there is one.

    Examples:
        >>> result = simlab.run(grid=[0.5, 50], L=100)
        >>> list(result.decomposition.columns)
        ['param', 'value', 'term', 'estimate', 'se', 'ci_low', 'ci_high', 'reliable']
    """

    _inner: Run

    def __init__(self, run: Run, verbose: bool = False, lang: str = ENGLISH) -> None:
        super().__init__(run, verbose, lang)
        self.config = run.config
        self.info = run.record.as_json()
        self.best = run.best
        self.advice = run.record.advice
        self.warnings: list[str] = list(run.record.warnings)

    def __repr__(self) -> str:
        return f"<Result {self.name!r}: {self._inner.record.datasets:,} datasets>"

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        """The quantiles of `losses`: `param, value, quantile, loss`."""
        return self._inner.quantiles

    @cached_property
    def choices(self) -> pd.DataFrame:
        """For `learner=tuned`: the `share` of datasets that chose each candidate, and its loss.

        The candidates are in a column with the name of the parameter, and also in `lambda`.
        """
        return self._inner.choices

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A table's rows at the best grid value: `row, target, prediction, variance, loss`."""
        return by_row(self._inner)

    def by(self, column: str | int) -> pd.DataFrame:
        """Return a table's terms at the best grid value, by a column's categories or quantiles.

        Args:
            column: The name of the target, of an input, or of another stored column.

        Returns:
            The columns `segment, rows, term, estimate, se, ci_low, ci_high, reliable`.

        Examples:
            >>> from sklearn.datasets import load_diabetes
            >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
            >>> simlab.decompose("ridge", X, y, grid=1, L=16).by("sex")["segment"].nunique()
            2
        """
        return by_segment(self._inner, str(column))

    @cached_property
    def pointwise(self) -> pd.DataFrame:
        """The terms along x: `param, value, x, term, estimate`. Empty for a table."""
        names = self._inner.record.pointwise
        if not names:
            return pd.DataFrame(columns=["param", "value", "x", "term", "estimate"])
        values = np.stack([self._inner.arrays.along_x(name) for name in names], axis=-1)
        return self._inner.tidy("estimate", values, self._points, {"term": np.array(names)})

    @cached_property
    def fits(self) -> pd.DataFrame:
        """The fits to the first 20 datasets: `param, value, dataset, x, y`. Empty for a table."""
        if (fits := self._inner.arrays.get("fits")) is None:
            return pd.DataFrame(columns=["param", "value", "dataset", "x", "y"])
        return self._inner.tidy("y", fits.swapaxes(0, 1), self._datasets(len(fits)), self._points)

    @cached_property
    def datasets(self) -> pd.DataFrame:
        """The points of the first 20 datasets: `dataset, x, t`. Empty for a table."""
        if (x := self._inner.sample("dataset_x", "datasets")) is None:
            return pd.DataFrame(columns=["dataset", "x", "t"])
        count, kept, dim = x.shape
        _note_thinning("datasets", kept, self.config["N"], "points of each dataset")
        columns = {"dataset": np.repeat(self._datasets(count)["dataset"], kept)}
        columns |= dict(zip(input_names(dim), x.reshape(-1, dim).T, strict=True))
        return pd.DataFrame(columns | {"t": self._inner.arrays["dataset_t"].ravel()})

    @cached_property
    def weights(self) -> pd.DataFrame:
        """Each weight over all datasets: `param, value, j, mean, sd`. Empty without a basis."""
        if (mean := self._inner.sample("weight_mean", "weights")) is None:
            return pd.DataFrame(columns=["param", "value", "j", "mean", "sd"])
        frame = self._inner.tidy("mean", mean, {"j": np.arange(mean.shape[1])})
        return frame.assign(sd=self._inner.arrays["weight_sd"].ravel())

    @cached_property
    def fitted_weights(self) -> pd.DataFrame:
        """The weights of the fits in `fits`: `param, value, dataset, j, weight`."""
        if (weights := self._inner.sample("weights", "fitted_weights")) is None:
            return pd.DataFrame(columns=["param", "value", "dataset", "j", "weight"])
        count, _, kept = weights.shape
        size = self._inner.arrays["weight_mean"].shape[1]
        _note_thinning("fitted_weights", kept, size, "weights of each fit")
        axes = self._datasets(count), {"j": np.arange(kept)}
        return self._inner.tidy("weight", weights.swapaxes(0, 1), *axes)

    @cached_property
    def losses(self) -> pd.DataFrame:
        """The loss of each of the first 10,000 datasets: `param, value, dataset, loss`.

        Where the run has the term `excess_loss`, this loss leaves out the noise, unlike `records`.
        """
        losses = self._inner.arrays["losses"]
        return self._inner.tidy("loss", losses.T, self._datasets(len(losses)))

    @property
    def _points(self) -> dict[str, Array]:
        x = self._inner.arrays["x"]
        return dict(zip(input_names(x.shape[1]), x.T, strict=True))

    def _datasets(self, count: int) -> dict[str, np.ndarray]:
        return {"dataset": self._inner.first_dataset + np.arange(count)}


def _note_thinning(name: str, kept: int, total: int, what: str) -> None:
    if kept < total:
        note = f"{name}: to save space, it holds only {kept:,} of the {total:,} {what}."
        warnings.warn(coded("thinned", note), SimlabWarning, stacklevel=4)


class Sweep(_Public):
    """Several runs, as `run`, `decompose` and `load` give them. Printing it shows its summary.

    Attributes:
        name: The label in tables and figures.
        runs: The `Result` of each finished job.
        failures: The cause for each other job, by its name.
        advice: For one learning curve on a table, what would lower the loss.
        path: The sweep's folder, if there is one.

    Examples:
        >>> sweep = simlab.run(N=[10, 40], grid=1, L=100)
        >>> [result.name for result in sweep.runs]
        ['N=10', 'N=40']
    """

    def __init__(self, sweep: RunSet, verbose: bool = False, lang: str = ENGLISH) -> None:
        super().__init__(sweep, verbose, lang)
        curves = learning_curves(sweep.runs)
        self.advice = curves[0].advice if len(curves) == 1 else None
        self.runs = [Result(run, verbose, lang) for run in sweep.runs]
        self.failures = {name: str(failure) for name, failure in sweep.failures.items()}

    def __repr__(self) -> str:
        return f"<Sweep {self.name!r}: {len(self.runs)} runs, {len(self.failures)} failed>"

    def __iter__(self) -> Iterator[Result]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)


class Solution(_Public):
    """The answers of `solve`. Printing it shows them in sentences.

    Attributes:
        table: A row for each answer: the swept keys, then `key, value, ci_low, ci_high, datasets,
            status`. The status is "solved", "always", "never" or "unreliable".
        sweep: The runs behind the answers.

    Examples:
        >>> found = simlab.solve("grid=1", key="N", until="expected_loss<=0.05")
        >>> found.table["status"].item()
        'never'
    """

    def __init__(self, sweep: RunSet, verbose: bool = False, lang: str = ENGLISH) -> None:
        super().__init__(sweep, verbose, lang)
        assert sweep.solution is not None
        self.table: pd.DataFrame = sweep.solution.table
        self.sweep = Sweep(replace(sweep, solution=None), verbose, lang)

    def __repr__(self) -> str:
        return f"<Solution {self.name!r}: {', '.join(self.table['status'])}>"

    @property
    def value(self) -> float:
        """The one answer. It is NaN if the target is not crossed once."""
        return self._single("value")

    @property
    def low(self) -> float:
        """The lower end of the answer's 95% interval."""
        return self._single("ci_low")

    @property
    def high(self) -> float:
        """The upper end of the answer's 95% interval."""
        return self._single("ci_high")

    def _single(self, column: str) -> float:
        if len(self.table) > 1:
            raise InputError(f"value: there are {len(self.table)} answers. Read them from table.")
        return self.table[column].item()


def wrap(
    inner: Run | RunSet, verbose: bool = False, lang: str = ENGLISH
) -> Result | Sweep | Solution:
    """The public face of a run or a sweep."""
    if isinstance(inner, Run):
        return Result(inner, verbose, lang)
    return (Solution if inner.solution else Sweep)(inner, verbose, lang)


def unwrap(result: object) -> Run | RunSet | None:
    """Return the run or the sweep inside a public result, and None for anything else."""
    return result._inner if isinstance(result, _Public) else None
