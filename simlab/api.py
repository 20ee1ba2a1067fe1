"""simlab from Python."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from simlab import session
from simlab.config.plan import make_plan
from simlab.config.words import read_request
from simlab.errors import InputError, SimlabWarning
from simlab.results import comparison, store
from simlab.results.result import Result, Sweep
from simlab.views.summary import doubts

Stored = Result | Sweep | str | os.PathLike[str]


def run(*overrides: str | os.PathLike[str], **values: Any) -> Any:
    """Simulate a study and return its `Result`, or a `Sweep` of them.

    `overrides` are the words of `simlab run`. `values` are top-level keys, where `h` may be a
    callable, `learner` a scikit-learn estimator, and a group a mapping: `noise={"beta": 25}`.
    Nothing is written unless `out` is given.
    """
    request = read_request([os.fspath(word) for word in overrides], values)
    if shown := request.shown_instead:
        raise InputError(f"{shown}: is for the command line only. Remove it.")
    plan = make_plan(request)
    result, notes = session.carry_out(plan, plan.out)
    _warn([*doubts(result), *notes])
    return result


def load(folder: str | os.PathLike[str]) -> Any:
    """The `Result` or the `Sweep` in a folder. No code that the folder names is run."""
    result = store.load(Path(folder).expanduser())
    if isinstance(result, Sweep):
        _warn(f"The job {name} is left out: {cause}." for name, cause in result.failures.items())
    return result


def compare(*results: Stored) -> pd.DataFrame:
    """A row per run at its best grid value, with its difference from the best run and a verdict."""
    found = comparison.compare(
        item if isinstance(item, Result | Sweep) else store.load(Path(item).expanduser())
        for item in results
    )
    _warn(found.notes)
    return found.table


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, SimlabWarning, stacklevel=3)
