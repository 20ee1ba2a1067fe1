"""The folders of runs and sweeps. docs/files.md describes the format."""

import csv
import io
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.common.keys import from_yaml
from simlab.inference.ranking import Best
from simlab.results.arrays import Arrays
from simlab.results.run import COLUMNS, DEVIATIONS, Run, RunSet
from simlab.storage import checkpoint, files
from simlab.storage.formats import from_format_1

FORMAT = 2
OUTPUTS = Path("outputs")
CONFIG, RUN, SWEEP = "config.yaml", "run.json", "sweep.json"
_TABLE, _ARRAYS = "decomposition.csv", "results.npz"

_SMALL_BYTES = 30_000

# The arrays of every run, and those of a simulated one, with the letter of each axis.
_SHAPES = {"values": "K", "levels": "q", "quantiles": "Kq", "deviations": "GK"}
_SIMULATED_SHAPES = {"x": "Pd", "h": "P", "sd": "P", "mean_fit": "KP", "fits": "fKP"}


def save_run(run: Run, samples: Mapping[str, Array], folder: Path) -> Run:
    """Write the results, but for the `samples` that the checkpoint has written.

    run.json goes last, as it is what says that the others are whole.
    """
    own = {name: v for name, v in run.arrays.stored.items() if v is not samples.get(name)}
    files.write_arrays(folder / _ARRAYS, own)
    files.write_csv(folder / _TABLE, run.decomposition)
    files.write_csv(folder / "quantiles.csv", run.quantiles)
    if len(run.choices):
        files.write_csv(folder / "choices.csv", run.choices)
    files.write_json(folder / RUN, run.info)
    return replace(run, path=folder)


def load(folder: Path) -> Run | RunSet:
    """Whichever the folder holds."""
    return load_sweep(folder) if record_of(folder).name == SWEEP else load_run(folder)


def record_of(folder: Path) -> Path:
    """The folder's run.json or sweep.json."""
    for name in (SWEEP, RUN):
        if (folder / name).is_file():
            return folder / name
    if not folder.is_dir():
        raise InputError(f"{folder}: is no folder. `simlab list` shows past runs.")
    raise InputError(f"{folder}: has no {RUN} or {SWEEP}. Name the folder of a run or a sweep.")


def read_record(path: Path) -> dict[str, Any]:
    """run.json or sweep.json, if this release can read its format."""
    with files.reading(path):
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise InputError(
                f"{path}: has format {record['format']}, which is newer than the {FORMAT} that "
                "this simlab reads. Upgrade simlab."
            )
        if (
            record["status"] not in ("running", "complete", "failed")
            or "simlab" not in record["versions"]
        ):
            raise ValueError("it is not simlab's")
    return record


def read_config(folder: Path) -> dict[str, Any]:
    """config.yaml as plain data."""
    with files.reading(folder / CONFIG) as path:
        config = from_yaml(path.read_bytes())
        if not isinstance(config["name"], str):
            raise ValueError("the name is not text")
    return config


def load_run(folder: Path, lazy: bool = False) -> Run:
    """A finished run. If `lazy`, its large arrays stay on disk until they are wanted."""
    info = read_record(folder / RUN)
    if info["status"] != "complete":
        raise InputError(f"{folder}: {_unfinished(info)}. Finish it with: simlab resume {folder}")
    with files.reading(folder / RUN):
        _ = Best(**info["best"]), list(info["warnings"]), int(info["datasets"])
        _ = info["terms"], info["dataset_loss"], info["exact"], info["could_integrate"]
    stored = _arrays(folder, info["format"], lazy)
    with files.reading(folder / RUN):
        if info["format"] == 1:
            info, stored = from_format_1(info, stored)
        _ = list(info["exact_terms"]), info["main_error"]["source"]
        arrays = Arrays(stored, list(info["derived"]), info["datasets"])
    with files.reading(folder / _ARRAYS):
        _check_shapes(arrays, lazy)
    with files.reading(folder / _TABLE) as path:
        table = _read_table(path, arrays["values"], info["terms"])
    config = read_config(folder)
    run = Run(config, info, table, arrays, folder)
    with files.reading(folder / CONFIG):
        _ = run.source, config["loss"], config["plot"]["at"], config["plot"]["terms"]
    return run


def lightened(run: Run) -> Run:
    """A run that was just saved, with its large arrays left on disk."""
    if run.path is None or run.info["format"] != FORMAT:
        return run
    return replace(run, arrays=replace(run.arrays, stored=_arrays(run.path, FORMAT, lazy=True)))


def _arrays(folder: Path, format_: int, lazy: bool) -> Mapping[str, Array]:
    names = [_ARRAYS] if format_ == 1 else [checkpoint.SAMPLES, _ARRAYS]
    return files.LazyArrays([folder / name for name in names], _SMALL_BYTES if lazy else np.inf)


def job_folder(sweep: Path, index: int) -> Path:
    """Where a sweep keeps a job."""
    return sweep / str(index)


def load_sweep(folder: Path) -> RunSet:
    """A sweep, with as many runs as have finished."""
    with files.reading(folder / SWEEP) as path:
        jobs = [(str(job["name"]), dict(job["point"])) for job in read_record(path)["jobs"]]
    runs, failures = [], {}
    for index, (name, point) in enumerate(jobs):
        place = job_folder(folder, index)
        if isinstance(outcome := load_job(place), Run):
            runs.append(outcome.as_job(name, point))
        else:
            failures[name] = outcome
    config = read_config(folder)
    return RunSet(config["name"], runs, failures, folder, config)


def load_job(folder: Path) -> Run | str:
    """A sweep's job, or why it has no results."""
    if not (folder / RUN).exists():
        return "not started"
    info = read_record(folder / RUN)
    return load_run(folder, lazy=True) if info["status"] == "complete" else _unfinished(info)


def save_sweep_table(sweep: RunSet, folder: Path) -> None:
    """sweep.csv, from the lines of the jobs' own tables, which is quick and takes no memory."""
    header, *labels = csv.reader(io.StringIO(files.csv_text(sweep.labels), newline=""))
    with files.replacing(folder / "sweep.csv") as file:
        file.write(_csv_line([*header, *COLUMNS]))
        for run, cells in zip(sweep.runs, labels, strict=True):
            assert run.path is not None
            start = _csv_line([*cells, ""]).removesuffix(b"\n")
            _, *lines = (run.path / _TABLE).read_bytes().splitlines(keepends=True)
            file.write(start + start.join(lines))


def _csv_line(cells: list[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().encode("utf-8", "replace")


def past_runs() -> list[Path]:
    """The runs and sweeps under outputs/, the newest first."""
    records = [path for name in (RUN, SWEEP) for path in OUTPUTS.glob(f"*/{name}")]
    return [path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)]


def _unfinished(info: dict[str, Any]) -> str:
    if info["status"] == "failed":
        return f"failed ({str(info.get('error')).rstrip('.')})"
    return f"unfinished, with {info.get('datasets')} datasets done"


def _check_shapes(arrays: Arrays, lazy: bool) -> None:
    shapes = _SHAPES | {
        name: f"{i}K" for i, name in enumerate(n for n in arrays if DEVIATIONS in n)
    }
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
