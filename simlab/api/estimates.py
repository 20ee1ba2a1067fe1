"""Estimates that were made elsewhere, as jobs whose method only reads them out."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.core import limits
from simlab.core.component import validated
from simlab.core.errors import InputError, suggest
from simlab.core.inference.estimate import DRAWS
from simlab.core.notes import coded
from simlab.core.problem import Config, Description, Need
from simlab.core.streams import Streams
from simlab.engines.base import checked_engine
from simlab.engines.experiment import Experiment, Nominal
from simlab.learners.fits import Task
from simlab.learners.method import Method, Trial
from simlab.simulation.any_data import AnyData, Whole
from simlab.study.config.job import Entry, Job, Plan
from simlab.study.config.schema import NominalKeys
from simlab.study.config.sweeps import label
from simlab.study.storage.run import COLUMNS

_ENDS = ("", "_se", "_df", "_low", "_high", "_p")
_DATASET = "dataset"


@dataclass(frozen=True, eq=False)
class _GivenEstimates(AnyData):
    """A dataset is a row of `answers`, with the row of `truths` beside it.

    The runs of one `scenario` are rivals. Those with the same `pairing` saw the same datasets.
    """

    answers: pd.DataFrame
    truths: pd.DataFrame
    scenario: dict[str, Any]
    pairing: str

    N = 0
    streams = Streams(0)

    @cached_property
    def lacks(self) -> dict[Need, str]:
        return super().lacks | {Need.REPLAY: "needs the method, and only its estimates were given"}

    def _draw(self, indices: range) -> list[Whole]:
        rows = (each.iloc[indices.start : indices.stop] for each in (self.answers, self.truths))
        answers, truths = (each.to_dict("records") or [{}] * len(indices) for each in rows)
        return list(zip(answers, truths, strict=True))

    def describe(self, config: Config) -> Description:
        return Description(
            setup={"data": "estimates that were made elsewhere"},
            method="given estimates",
            prose="The estimates were made elsewhere.",
            draw_loss="loss of a dataset",
            aspects={"scenarios": self.scenario, "true values": config["data"]["truth"]},
            pairing={DRAWS: self.pairing},
            scope=["The errors take the datasets to be independent."],
            has_command=False,
        )


def plan_for(
    frame: Any,
    truth: Mapping[str, Any],
    method: str | None,
    by: str | Sequence[str] | None,
    keys: Mapping[str, Any],
    name: str,
    out: Path | None,
) -> Plan:
    """Check the arguments of `decompose_estimates`. Return a job for each scenario and method."""
    nominal = validated(NominalKeys, dict(keys), "")
    frame = _frame(frame)
    scenario_keys = [by] if isinstance(by, str) else list(by or [])
    labels = _labels(frame, scenario_keys, method)
    answers = _answers(frame, truth, labels)
    truths = _truths(frame, truth)
    entries = []
    for scenario, rows in _groups(frame, scenario_keys):
        numbers = pd.Index(rows[_DATASET].unique()).sort_values() if _DATASET in rows else None
        for own, mine in _groups(rows, [method] if method else []):
            point = scenario | own
            places = _places(mine, numbers, point)
            of_any_method = mine if numbers is None else rows.drop_duplicates(_DATASET)
            # A dataset that a method lacks is one on which it gave no answer.
            given = answers.reindex(places).dropna(axis=1, how="all")
            known = truths.reindex(_places(of_any_method, numbers, point))
            pairing = _checksum(given if numbers is None else numbers.to_frame()) + label(scenario)
            data = {"kind": "estimates", "sha256": _checksum(given, known), "truth": _plain(truth)}
            config = {"name": label(point) or name, "loss": "squared", "data": data}
            config |= dict(nominal)
            config["plot"] = {"at": None, "terms": None}
            job = _job(_GivenEstimates(given, known, scenario, pairing), config)
            entries.append(Entry(job.name, point, job))
    if len(entries) > limits.SWEEP_JOBS:
        raise InputError(
            f"by: gives over {limits.SWEEP_JOBS:,} runs. Name only the scenarios' columns."
        )
    notes = _unused(frame, [*labels, *answers, *truth.values(), _DATASET])
    if not labels:
        return Plan(config, entries, out, notes=notes)
    sweep = [{key: [value] for key, value in entry.point.items()} for entry in entries]
    return Plan({"name": name, "sweep": sweep}, entries, out, notes=notes)


def _unused(frame: pd.DataFrame, used: list[Any]) -> list[str]:
    """A column that is left out may be an interval under another name, or a forgotten scenario."""
    unused = [str(name) for name in frame if name not in used]
    text = (
        f"These columns are not used: {', '.join(unused)[:200]}. An estimate's columns end in _se, "
        "_df, _low, _high or _p, and by names those of the scenarios."
    )
    return [coded("no-effect", text)] if unused else []


def _frame(given: Any) -> pd.DataFrame:
    # Other libraries' frames convert themselves.
    given = given.to_pandas() if hasattr(given, "to_pandas") else given
    try:
        frame = pd.DataFrame(given).reset_index(drop=True)
    except (TypeError, ValueError):
        raise InputError("frame: is no table. Give a DataFrame, as pandas.read_csv does.") from None
    if frame.empty or frame.columns.has_duplicates:
        raise InputError("frame: has no rows, or two columns with one name. Mend it.")
    return frame


def _labels(frame: pd.DataFrame, scenario_keys: list[str], method: str | None) -> list[str]:
    options = dict.fromkeys(scenario_keys, "by") | ({method: "method"} if method else {})
    for column, option in options.items():
        if column not in frame:
            fix = suggest(str(column), [*map(str, frame)])
            raise InputError(f"{option}: the frame has no column {column}. {fix}")
        if column in (*COLUMNS, "run", _DATASET) or not isinstance(column, str):
            raise InputError(f"{option}: simlab's own frames have a column {column}. Rename yours.")
    for column in [*options, *([_DATASET] if _DATASET in frame else [])]:
        if frame[column].isna().any():
            raise InputError(f"frame: the column {column} has gaps. Fill them, or drop those rows.")
    return list(options)


def _answers(frame: pd.DataFrame, truth: Mapping[str, Any], labels: list[str]) -> pd.DataFrame:
    if not (isinstance(truth, Mapping) and truth):
        raise InputError('truth: must map names to true values, as in {"effect": 0.5}.')
    columns = []
    for name in truth:
        if not any(f"{name}{end}" in frame for end in ("", "_low", "_p")):
            fix = suggest(str(name), [*map(str, frame)])
            raise InputError(f"truth: the frame has no column {name}. {fix}")
        if not str(name).isidentifier():
            raise InputError(
                f"truth: the name {name} must consist of letters, digits and _. Rename it."
            )
        columns += [name + end for end in _ENDS if name + end in frame and name + end not in labels]
    return pd.DataFrame({column: _numbers(frame[column]) for column in columns})


def _truths(frame: pd.DataFrame, truth: Mapping[str, Any]) -> pd.DataFrame:
    found = pd.DataFrame(index=frame.index)
    for name, value in truth.items():
        if isinstance(value, str) and value in frame:
            found[name] = _numbers(frame[value])
        elif isinstance(value, int | float | np.number) and np.isfinite(value):
            found[name] = float(value)
        elif value is not None:
            raise InputError(
                f"truth: {name} is {value!r:.40}. Give a number, a column's name or None."
            )
    return found


def _numbers(column: pd.Series) -> pd.Series:
    try:
        return pd.to_numeric(column).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"frame: the column {column.name} must hold numbers ({error}).") from None


def _groups(frame: pd.DataFrame, keys: list[str]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    if not keys:
        return [({}, frame)]
    groups = frame.groupby(keys, sort=False, observed=True)
    return [(_plain(dict(zip(keys, values, strict=True))), rows) for values, rows in groups]


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    items = {key: v.item() if isinstance(v, np.generic) else v for key, v in values.items()}
    return {k: v if isinstance(v, int | float | None) else str(v) for k, v in items.items()}


def _places(rows: pd.DataFrame, numbers: pd.Index | None, point: dict[str, Any]) -> pd.Index:
    """Return the row of the frame for each of the datasets, or NaN where there is none."""
    if numbers is None:
        return rows.index
    if (twice := rows[_DATASET].duplicated()).any():
        raise InputError(
            f"frame: has several rows for the dataset {rows[_DATASET][twice].iloc[0]}"
            f"{' with ' + label(point) if point else ''}. Name the columns that tell them apart, "
            "in method or by."
        )
    return pd.Index(pd.Series(rows.index, index=rows[_DATASET]).reindex(numbers))


def _checksum(*frames: pd.DataFrame) -> str:
    contents = (frame.to_csv(index=False).encode() for frame in frames)
    return hashlib.sha256(b"".join(contents)).hexdigest()


def _job(problem: _GivenEstimates, config: dict[str, Any]) -> Job:
    answers = problem.answers
    if len(answers) < 2 or not answers.shape[1]:
        raise InputError(
            f"frame: {config['name']} has no estimates for two datasets. Give more rows."
        )
    for column, values in answers.items():
        is_p_value = str(column).endswith("_p") and column not in problem.truths
        if is_p_value and not values.dropna().between(0, 1).all():
            raise InputError(f"frame: {column} must hold p-values, from 0 to 1. Mend or rename it.")
    examples = {name: float(answers[name].dropna().iloc[0]) for name in answers}
    method = Method.of(_as_given).after(Trial(False, examples, False))
    nominal = Nominal(config["level"], config["null_value"])
    experiment = Experiment(method, Task(problem, 0, np.zeros(1)), nominal=nominal)
    return Job(config, checked_engine(experiment), len(answers))


def _as_given(row: dict[str, float]) -> dict[str, float]:
    return row
