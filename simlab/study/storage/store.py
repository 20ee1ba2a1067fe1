"""The folders of runs and sweeps. docs/files.md describes the format."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.keys import differing, from_yaml
from simlab.core.shell import command
from simlab.core.terms import NAMES
from simlab.study.config import moving
from simlab.study.config.job import extent_of, portable
from simlab.study.storage import checkpoint, files, formats
from simlab.study.storage.arrays import Arrays
from simlab.study.storage.formats import FORMAT
from simlab.study.storage.records import Failure, JobRecord, Record, RunRecord, SweepRecord
from simlab.study.storage.run import COLUMNS, DEVIATIONS, Run, RunSet

OUTPUTS = Path("outputs")
CONFIG, RUN, SWEEP = moving.CONFIG, moving.RUN, moving.SWEEP
TABLE, _ARRAYS = "decomposition.csv", "results.npz"

_QUANTILES, _CHOICES, RECORDS = "quantiles.csv", "choices.csv", "records.csv"
_RESULTS = (TABLE, _ARRAYS, _QUANTILES, _CHOICES, RECORDS, checkpoint.SAMPLES)
RUN_FILES = (CONFIG, *_RESULTS, checkpoint.FILE, RUN)
# Inside the folder of a finished run: where the job is extended, or computed again.
STAGING = ".new"
_SMALL_BYTES = 4_000

# The arrays of every run, and those of a simulated one, with the letter of each axis.
_SHAPES = {"values": "K", "levels": "q", "quantiles": "Kq", "deviations": "GK"}
_SIMULATED_SHAPES = {"x": "Pd", "h": "P", "sd": "P", "mean_fit": "KP", "fits": "fKP"}


def save_run(run: Run, samples: Mapping[str, Array], folder: Path) -> Run:
    """Write the results, but for the `samples` that the checkpoint has written.

    run.json goes last, as it is what says that the others are whole.
    """
    own = {name: v for name, v in run.arrays.stored.items() if v is not samples.get(name)}
    files.write_arrays(folder / _ARRAYS, own)
    files.write_csv(folder / TABLE, run.decomposition)
    files.write_csv(folder / _QUANTILES, run.quantiles)
    for name in (_CHOICES, RECORDS):
        (folder / name).unlink(missing_ok=True)
    if len(run.choices):
        files.write_csv(folder / _CHOICES, run.choices)
    if any(name not in NAMES for name in run.terms):
        files.write_csv(folder / RECORDS, run.records)
    write_record(run.record, folder)
    return replace(run, path=folder)


def load(folder: Path) -> Run | RunSet:
    """Open the run or the sweep that the folder holds."""
    return load_sweep(folder) if record_of(folder).name == SWEEP else load_run(folder)


def record_of(folder: Path) -> Path:
    """The folder's run.json or sweep.json."""
    for name in (SWEEP, RUN):
        if (folder / name).is_file():
            return folder / name
    if not folder.is_dir():
        raise InputError(f"{folder}: is no folder. `simlab list` shows past runs.")
    raise InputError(f"{folder}: has no {RUN} or {SWEEP}. Name the folder of a run or a sweep.")


def read_record(path: Path) -> JobRecord | SweepRecord:
    """Read run.json or sweep.json, if this release knows its format."""
    with files.reading(path):
        return (SweepRecord if path.name == SWEEP else JobRecord)(**_content(path))


def read_job(folder: Path) -> JobRecord:
    """Read the run.json of a job in any state."""
    return cast(JobRecord, read_record(folder / RUN))


def read_sweep(folder: Path) -> SweepRecord:
    """Read sweep.json."""
    return cast(SweepRecord, read_record(folder / SWEEP))


def write_record(record: Record, folder: Path) -> None:
    """Write run.json or sweep.json."""
    name = SWEEP if isinstance(record, SweepRecord) else RUN
    files.write_json(folder / name, record.as_json() | _place(folder))


def _place(folder: Path) -> dict[str, str]:
    """Return the field that says where a record lies. A staged run is for the folder above it."""
    parts = folder.resolve().parts
    is_staged = parts[-1].removesuffix(files.PARTIAL) == STAGING
    return {"folder": str(Path(*parts[:-1] if is_staged else parts))}


def _content(path: Path) -> dict[str, Any]:
    record = json.loads(path.read_bytes())
    if record["format"] > FORMAT:
        raise InputError(
            f"{path}: has format {record['format']}, which is newer than the {FORMAT} that this "
            "simlab reads. Upgrade simlab."
        )
    if "simlab" not in record["versions"]:
        raise ValueError("it is not simlab's")
    return record


def read_config(folder: Path) -> dict[str, Any]:
    """config.yaml as plain data."""
    with files.reading(folder / CONFIG) as path:
        config = from_yaml(path.read_bytes())
        if not isinstance(config["name"], str):
            raise ValueError("the name is not text")
    return config


def replace_config(folder: Path, text: str) -> None:
    """Give a job this config.yaml, and the same text in its record."""
    files.write_json(folder / RUN, _content(folder / RUN) | {"config": text} | _place(folder))
    files.write_text(folder / CONFIG, text)


def true_config(folder: Path, record: JobRecord) -> dict[str, Any]:
    """Return config.yaml, unless it was edited to describe other numbers than the stored ones."""
    config = read_config(folder)
    if not record.config or record.config.encode() == (folder / CONFIG).read_bytes():
        return config
    with files.reading(folder / CONFIG):
        true = from_yaml(record.config.encode())
        is_edited = differing([portable(config), portable(true)])
    return true if is_edited or extent_of(config) != extent_of(true) else config


def current(folder: Path) -> Path:
    """Return where a job's latest run is: in its folder, or complete in the staging folder."""
    staging = folder / STAGING
    is_complete = (staging / RUN).exists() and read_job(staging).status == "complete"
    return staging if is_complete else folder


def copy_run(source: Path, target: Path, names: Sequence[str] = RUN_FILES) -> None:
    """Copy the named files of a run. The target loses those that the run lacks."""
    contents = contents_of(source, names)
    for name in names:
        if name in contents:
            files.write_bytes(target / name, contents[name])
        else:
            (target / name).unlink(missing_ok=True)


def contents_of(folder: Path, names: Iterable[str] = RUN_FILES) -> dict[str, bytes]:
    """Return the content of each of the named files that the folder has."""
    return {name: (folder / name).read_bytes() for name in names if (folder / name).exists()}


def load_run(folder: Path, lazy: bool = False) -> Run:
    """Open a finished run of any format. If `lazy`, its large arrays stay on disk until wanted."""
    folder = current(folder)
    if (state := read_job(folder)).status != "complete":
        resume = command("simlab", "resume", folder)
        raise InputError(f"{folder}: {_failure(state)}. Finish it with: {resume}")
    stored = _arrays(folder, state.format, lazy)
    config = true_config(folder, state)
    with files.reading(folder / RUN) as path:
        content, stored = formats.upgrade_record(_content(path), stored)
    with files.reading(folder / CONFIG):
        content, config, stored = formats.upgrade_description(content, config, stored)
        _ = config["loss"], config["plot"]["at"], config["plot"]["terms"]
    with files.reading(folder / RUN):
        record = RunRecord(**content)
    arrays = Arrays(stored, record.derived, record.datasets)
    with files.reading(folder / _ARRAYS):
        _check_shapes(arrays, lazy)
    with files.reading(folder / TABLE) as path:
        table = _read_table(path, arrays["values"], list(record.terms))
    return Run(config, record, table, arrays, folder)


def lightened(run: Run) -> Run:
    """Return a run that was just saved, with its large arrays left on disk."""
    if run.path is None:
        return run
    return replace(run, arrays=replace(run.arrays, stored=_arrays(run.path, FORMAT, lazy=True)))


def _arrays(folder: Path, format_: int, lazy: bool) -> Mapping[str, Array]:
    names = [_ARRAYS] if format_ == 1 else [checkpoint.SAMPLES, _ARRAYS]
    return files.LazyArrays([folder / name for name in names], _SMALL_BYTES if lazy else np.inf)


def load_sweep(folder: Path) -> RunSet:
    """Open a sweep, with as many runs as have finished."""
    runs = []
    failures = {}
    record = read_sweep(folder)
    # The folder of a search keeps the jobs of its earlier questions, for reuse.
    answers = record.solution.answers if record.solution else []
    wanted = {name for answer in answers for name in answer.runs}
    for index, job in enumerate(record.jobs):
        if answers and job.name not in wanted:
            continue
        if isinstance(outcome := load_job(folder / str(index)), Run):
            runs.append(outcome.as_job(job.name, job.point))
        else:
            failures[job.name] = outcome
    config = read_config(folder)
    solution = None if failures else record.solution
    return RunSet(config["name"], runs, failures, folder, config, solution)


def load_job(folder: Path) -> Run | Failure:
    """Open a job of a sweep, or say why it has no results."""
    if not (folder / RUN).exists():
        return Failure("not started")
    record = read_job(current(folder))
    return load_run(folder, lazy=True) if record.status == "complete" else _failure(record)


def save_sweep(sweep: RunSet, folder: Path) -> None:
    """Write the tables of a sweep that has ended, and then the record that says they are whole."""
    # A job that failed now may still have the result that it had before.
    _save_sweep_table(load_sweep(folder) if sweep.failures else sweep, folder)
    ending: dict[str, Any] = {"status": "failed" if sweep.failures else "complete"}
    if sweep.solution:
        files.write_csv(folder / "solution.csv", sweep.solution.table)
        ending["solution"] = sweep.solution
    write_record(read_sweep(folder).model_copy(update=ending), folder)


def _save_sweep_table(sweep: RunSet, folder: Path) -> None:
    """sweep.csv, from the lines of the jobs' own tables, which is quick and takes no memory."""
    header, *labels = csv.reader(io.StringIO(files.csv_text(sweep.labels), newline=""))
    with files.replacing(folder / "sweep.csv") as file:
        file.write(_csv_line([*header, *COLUMNS]))
        for run, cells in zip(sweep.runs, labels, strict=True):
            assert run.path is not None
            start = _csv_line([*cells, ""]).removesuffix(b"\n")
            _, *lines = (run.path / TABLE).read_bytes().splitlines(keepends=True)
            file.write(start + start.join(lines))


def _csv_line(cells: list[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().encode("utf-8", "replace")


def past_runs() -> list[Path]:
    """The runs and sweeps under outputs/, the newest first."""
    records = [path for name in (RUN, SWEEP) for path in OUTPUTS.glob(f"*/{name}")]
    return [path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)]


def _failure(record: JobRecord) -> Failure:
    if record.status == "failed":
        return Failure("failed", record.error or "")
    return Failure("unfinished", f"{record.datasets} datasets done")


def _check_shapes(arrays: Arrays, lazy: bool) -> None:
    # Each source of error has its own number of groups, so each gets its own letter.
    of_sources = (name for name in arrays if DEVIATIONS in name)
    shapes = _SHAPES | {name: f"{i}K" for i, name in enumerate(of_sources)}
    if not lazy:
        shapes |= {"losses": "lK"} | (_SIMULATED_SHAPES if "x" in arrays else {})
    lengths: dict[str, int] = {}
    for name, axes in shapes.items():
        for axis, length in zip(axes, arrays[name].shape, strict=True):
            if lengths.setdefault(axis, length) != length:
                raise ValueError(f"{name} has the wrong shape")


def _read_table(path: Path, values: Array, terms: list[str]) -> pd.DataFrame:
    numbers = ["value", "estimate", "se", "ci_low", "ci_high"]
    # Python's own float reads back every digit, in any release of pandas.
    exact = dict.fromkeys(numbers, lambda cell: float(cell or "nan"))
    kinds = {"param": str, "term": str, "reliable": bool}
    table = pd.read_csv(path, dtype=kinds, converters=exact)[COLUMNS]
    if table["term"].tolist() != terms * len(values):
        raise ValueError("rows are missing or out of order")
    if not np.array_equal(table["value"], np.repeat(values, len(terms))):
        raise ValueError("its values are not those of the run")
    return table
