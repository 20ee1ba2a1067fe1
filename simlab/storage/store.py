"""The folders of runs and sweeps. docs/files.md describes the format."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from simlab.analysis.ranking import Best
from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.results.run import COLUMNS, DEVIATIONS, Run, RunSet
from simlab.storage import files
from simlab.storage.migrations import from_format_1

FORMAT = 2
OUTPUTS = Path("outputs")
CONFIG, RUN, SWEEP = "config.yaml", "run.json", "sweep.json"
_TABLE, _ARRAYS = "decomposition.csv", "results.npz"

# The arrays of every run, and those of a simulated one, with the letter of each axis.
_SHAPES = {"values": "K", "losses": "lK", "levels": "q", "quantiles": "Kq", "deviations": "GK"}
_SIMULATED_SHAPES = {"x": "Pd", "h": "P", "sd": "P", "mean_fit": "KP", "fits": "fKP"}


def save_run(run: Run, folder: Path) -> Run:
    """Write the results. run.json goes last, as it is what says that the others are whole."""
    files.write_arrays(folder / _ARRAYS, run.arrays)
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
        config = yaml.safe_load(path.read_bytes())
        if not isinstance(config["name"], str):
            raise ValueError("the name is not text")
    return config


def load_run(folder: Path) -> Run:
    """A finished run."""
    info = read_record(folder / RUN)
    if info["status"] != "complete":
        raise InputError(f"{folder}: {_unfinished(info)}. Finish it with: simlab resume {folder}")
    with files.reading(folder / RUN):
        _ = Best(**info["best"]), list(info["warnings"]), int(info["datasets"])
        _ = info["terms"], info["dataset_loss"], info["exact"], info["could_integrate"]
    with files.reading(folder / _ARRAYS) as path:
        arrays = files.read_arrays(path)
        _check_shapes(arrays)
    if info["format"] == 1:
        with files.reading(folder / RUN):
            info, arrays = from_format_1(info, arrays)
    with files.reading(folder / RUN):
        _ = list(info["exact_terms"]), info["main_error"]["source"]
    with files.reading(folder / _TABLE) as path:
        table = _read_table(path, arrays["values"], info["terms"])
    config = read_config(folder)
    run = Run(config, info, table, arrays, folder)
    with files.reading(folder / CONFIG):
        _ = run.source, config["loss"], config["plot"]["at"], config["plot"]["terms"]
    return run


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
        info = read_record(place / RUN)
        if info["status"] == "complete":
            runs.append(replace(load_run(place), point=point))
        else:
            failures[name] = _unfinished(info)
    config = read_config(folder)
    return RunSet(config["name"], runs, failures, folder, config.get("question"))


def past_runs() -> list[Path]:
    """The runs and sweeps under outputs/, the newest first."""
    records = [path for name in (RUN, SWEEP) for path in OUTPUTS.glob(f"*/{name}")]
    return [path.parent for path in sorted(records, key=lambda path: -path.stat().st_mtime)]


def _unfinished(info: dict[str, Any]) -> str:
    if info["status"] == "failed":
        return f"failed ({str(info.get('error')).rstrip('.')})"
    return f"unfinished, with {info.get('datasets')} datasets done"


def _check_shapes(arrays: dict[str, Array]) -> None:
    lengths: dict[str, int] = {}
    if any(
        arrays[name].shape[1:] != arrays["values"].shape for name in arrays if DEVIATIONS in name
    ):
        raise ValueError("the deviations have the wrong shape")
    for name, axes in (_SHAPES | (_SIMULATED_SHAPES if "x" in arrays else {})).items():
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
