"""One job's settings, checked and turned into the job."""

import inspect
from typing import Any

import numpy as np

from simlab.bases.base import BASES, Basis
from simlab.bases.custom import FunctionBasis
from simlab.bases.design import Design
from simlab.common import plugins
from simlab.common.arrays import Array
from simlab.common.errors import InputError, suggest
from simlab.common.grid import read_grid
from simlab.common.keys import nest, show
from simlab.common.losses import LOSSES, Loss
from simlab.common.settings import Settings
from simlab.common.terms import TERMS
from simlab.config import aliases
from simlab.config.job import EXTENT, TABLE_KEYS, Job, files_of
from simlab.config.schema import PlotKeys, TopKeys
from simlab.engines.base import ENGINES
from simlab.learners.base import LEARNERS, Learner
from simlab.learners.fits import Task
from simlab.learners.metrics import read_metrics
from simlab.problems.base import PROBLEMS, DataSource

# Keys that format 1 lacks are stored only if they are set, so that its configs still match.
_LATER_KEYS = {
    **dict.fromkeys(["h.w", "h.norm", "noise.snr", "inputs.cov", "metrics", "learner.of"]),
    **dict.fromkeys(["data.group", "data.header", "data.sheet"]),
    "basis.intercept": True,
    "data.stratify": False,
}


def build_job(settings: Settings) -> Job:
    """Check everything that can be known before the first fit."""
    top = settings.read(TopKeys)
    metrics, plot = read_metrics(top.metrics or []), settings.read(PlotKeys, "plot")
    if plot.at is not None:
        read_grid(plot.at, "plot.at")
    for term in set(plot.terms or []) - {*TERMS, *metrics}:
        raise InputError(f"plot.terms: there is no {term}. {suggest(term, [*TERMS, *metrics])}")
    loss, learner, basis, grid = _model(settings)
    source = _source_kind(settings).read(settings, loss, learner.form(basis, grid))
    if "degree" in settings.given:
        settings.values["basis.M"] = aliases.weights_up_to(
            settings.given["degree"], source.domain.dim
        )
        basis = _basis(settings)
    design = _design(settings, basis, source) if learner.uses_basis else None
    engine = ENGINES.classes[source.engine](learner, Task(source, grid, design, metrics))

    _note_unused(settings, learner, engine.exact)
    stored = {
        key: plugins.storable(value)
        for key, value in settings.values.items()
        if key not in settings.unused and not _is_idle(key, value)
    }
    users_code = learner.runs_users_code or bool(
        set(files_of(stored)) - {stored.get(k) for k in TABLE_KEYS}
    )
    # A repeat picks its own folder and machines.
    config = nest(stored | {"out": None, "cluster": None})
    return Job(config, engine, top.L, stored.get("rtol"), top.replay, users_code)


def auto_sizes(settings: Settings) -> list[int]:
    """The values that N=auto stands for, from the largest down."""
    settings.values["N"] = None
    settings.read(TopKeys)
    loss, learner, basis, grid = _model(settings)
    return _source_kind(settings).sizes(settings, loss, learner.form(basis, grid))


def _model(settings: Settings) -> tuple[Loss, Learner, Basis, Array]:
    loss = LOSSES[settings["loss"]]
    learner = settings.choose("learner", LEARNERS.classes).read(settings, loss)
    return loss, learner, _basis(settings), _grid(settings, learner)


def _source_kind(settings: Settings) -> type[DataSource]:
    sources = {
        name: kind for name, kind in PROBLEMS.classes.items() if issubclass(kind, DataSource)
    }
    return settings.choose("data", sources)


def _is_idle(key: str, value: Any) -> bool:
    default = None if key.partition(".")[0] == "test" else _LATER_KEYS.get(key, ...)
    return value is default


def _design(settings: Settings, basis: Basis, source: DataSource) -> Design:
    intercept = "intercept" in type(basis).model_fields or settings["basis.intercept"]
    if not isinstance(intercept, bool):
        raise InputError(f"basis.intercept: must be true or false, but is {show(intercept)[:60]}.")
    design = Design(basis, source.domain, source.streams, intercept)
    if not intercept and design.size == 1:
        raise InputError("basis.intercept: false leaves no weight, as basis.M is 1. Raise basis.M.")
    return design


def _basis(settings: Settings) -> Basis:
    named = settings.values.get("basis")
    own = plugins.resolve("basis", str(named)) if plugins.is_reference(named) else named
    if not callable(own):
        return settings.read(settings.choose("basis", BASES.classes), "basis", ["intercept"])
    if not inspect.isclass(own):
        return FunctionBasis(function=own)
    if not issubclass(own, Basis) or inspect.isabstract(own):
        raise InputError(f"basis: {own.__name__} must subclass simlab.Basis and define features.")
    return settings.read(own, "basis", {"intercept"} - own.model_fields.keys())


def _grid(settings: Settings, learner: Learner) -> Array:
    if settings["grid"] is None:
        if learner.uses_grid:
            raise InputError(
                f"grid: is not set. Give the values of {learner.parameter}: grid=[1,2,3]."
            )
        return np.zeros(1)
    grid = read_grid(settings["grid"])
    if settings["learner"] == "sklearn" and not learner.uses_grid:
        raise InputError("learner.param: is not set. Name the parameter that the grid varies.")
    return grid if learner.uses_grid else np.zeros(1)


def _note_unused(settings: Settings, learner: Learner, exact: bool) -> None:
    kind = f"learner={settings['learner']}"
    if not learner.uses_basis:
        settings.leave_unused("basis", why=f"{kind} sees the raw inputs")
        settings.unused["degree"] = settings.unused["basis"]
    if not learner.uses_grid:
        settings.leave_unused("grid", why=f"{kind} has no parameter to vary")
    if exact:
        settings.leave_unused(*EXTENT, why="with fixed inputs one fit gives the exact answer")
    if settings["replay"] is not None:
        settings.leave_unused(*EXTENT, why="replay fits one dataset")
    if settings["cluster"]:
        settings.leave_unused("n_jobs", why="the cluster's workers do the fitting")
    for key, why in learner.unused_keys().items():
        settings.leave_unused(f"learner.{key}", why=why)
