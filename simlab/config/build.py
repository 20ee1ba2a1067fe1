"""One job's settings, checked and turned into the job."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from typing import Any

import numpy as np

from simlab.bases.base import BASES, Basis, FunctionBasis
from simlab.bases.design import Design
from simlab.common import opened_files, plugins
from simlab.common.arrays import Array
from simlab.common.component import Trait
from simlab.common.errors import InputError, suggest
from simlab.common.grid import read_grid
from simlab.common.keys import CONFIG_GROUPS, OPTIONAL_GROUPS, nest, show
from simlab.common.losses import LOSSES, Loss
from simlab.common.settings import Settings
from simlab.common.terms import ERROR_ESTIMATES, TERMS
from simlab.config import aliases
from simlab.config.job import Job, files_of
from simlab.config.own_code import is_own
from simlab.config.provenance import Provenance
from simlab.config.schema import PlotKeys, TopKeys, keys_with
from simlab.config.sweeps import label
from simlab.engines.base import ENGINES, Engine
from simlab.engines.datasets import DatasetEngine
from simlab.engines.table import TableEngine
from simlab.engines.workload import check_memory
from simlab.learners.base import LEARNERS, Learner
from simlab.learners.criteria import CRITERIA, Criterion
from simlab.learners.fits import Task
from simlab.learners.method import FailedTrial, Method
from simlab.learners.network import Network
from simlab.learners.tuned import untuned
from simlab.metrics.experiment import Experiment
from simlab.metrics.scorers import Scorer
from simlab.metrics.user import read_metrics
from simlab.problems.base import PROBLEMS, Problem
from simlab.problems.generated import Generated
from simlab.problems.simulated import Simulated
from simlab.problems.table import Table, learning_curve_sizes
from simlab.tables.table import Form


def build_job(settings: Settings) -> Job:
    """Check everything that can be known before the first fit."""
    top = settings.read(TopKeys)
    criteria, plot = _criteria(top, settings), settings.read(PlotKeys, "plot")
    metrics = read_metrics(
        [each for each in top.metrics or [] if not (isinstance(each, str) and each in criteria)]
    )
    if plot.at is not None:
        read_grid(plot.at, "plot.at")
    loss, learner, basis, grid = _model(settings)
    # Only a run shows what the user's own functions name their numbers.
    if not (metrics or isinstance(untuned(learner), Method)):
        for term in plot.terms or []:
            if term not in TERMS:
                raise InputError(f"plot.terms: there is no {term}. {suggest(term, TERMS)}")
    provenance = Provenance.of(settings.values)
    versions = {"torch": metadata.version("torch")} if isinstance(untuned(learner), Network) else {}

    def engine_for(form: Form) -> Engine:
        problem, design = _problem(settings, loss, form, basis, learner.uses_basis)
        task = Task(problem, problem.N, grid, design)
        return _engine(Experiment(learner, task, metrics, criteria), top.engine)

    with opened_files.watching(provenance.outside_code) as opened:
        engine = _in_a_form_that_works(engine_for, learner.form(basis, grid), settings)
    _note_unused(settings, learner, engine.experiment.exact)
    stored = _stored_settings(settings)
    # A repeat picks its own folder and machines.
    config = nest(stored | {"out": None, "cluster": None})
    used = {key: digest for key, digest in provenance.code.items() if key not in settings.unused}
    provenance = replace(provenance, code=used, versions=provenance.versions | versions)
    provenance = provenance.with_files(opened, not_data=files_of(config))
    defaults = {key: v for key, v in settings.defaults.items() if key not in CONFIG_GROUPS}
    return Job(config, engine, top.L, stored.get("rtol"), top.replay, provenance, defaults)


def _in_a_form_that_works(
    engine_for: Callable[[Form], Engine], form: Form, settings: Settings
) -> Engine:
    """A method gets a table as a frame. If it fails on frames, as x[:, 0] does, it gets arrays."""
    try:
        return engine_for(form)
    except FailedTrial as on_frames:
        if settings["data"] == "table":
            with suppress(InputError):
                return engine_for(Form("array"))
        raise on_frames


def _problem(
    settings: Settings, loss: Loss, form: Form, basis: Basis, uses_basis: bool
) -> tuple[Problem, Design | None]:
    """Return the problem, and the basis on its inputs if the learner uses one."""
    is_generated = is_own("data", settings["data"])
    kind = Generated if is_generated else settings.choose("data", PROBLEMS.classes)
    problem = kind.read(settings, loss, form)
    if "degree" in settings.given:
        degree, dim = settings["basis.M"] - 1, problem.domain.dim
        settings.values["basis.M"] = aliases.weights_up_to(degree, dim)
        basis = _basis(settings)
    return problem, _design(settings, basis, problem) if uses_basis else None


def _stored_settings(settings: Settings) -> dict[str, Any]:
    """Return the dotted settings that have an effect, as plain data."""
    stored = {}
    for key, value in settings.values.items():
        # `h` and `test` stay plain values, unless one of their keys is set.
        is_optional = key.split(".")[0] in OPTIONAL_GROUPS and key not in settings.keywords
        if key not in settings.unused and not (is_optional and value is None):
            stored[key] = plugins.storable(value)
    return stored


def _criteria(top: TopKeys, settings: Settings) -> dict[str, Criterion]:
    """Return the estimates of error that are named among the metrics."""
    names = [name for name in top.metrics or [] if isinstance(name, str) and name in CRITERIA]
    for name in (name for name in names if name not in ERROR_ESTIMATES):
        raise InputError(
            f"metrics: {name} is no estimate of the loss. To choose by it, set learner=tuned "
            f"learner.by={name}."
        )
    if "kfold" not in names:
        settings.leave_unused("folds", why="metrics has no kfold")
    return {name: CRITERIA[name](folds=top.folds) for name in names}


def _engine(experiment: Experiment, name: str) -> Engine:
    """Return the checked engine. That of a method depends on what the method gives."""
    problem, kind = experiment.problem, ENGINES.classes[name]
    experiment.user_metrics = {
        key: metric.bind(key, experiment.task) if isinstance(metric, Scorer) else metric
        for key, metric in experiment.user_metrics.items()
    }
    if isinstance(problem, Simulated):
        check_memory(experiment)
    problem.check()
    if isinstance(experiment.learner, Method):
        experiment.learner = experiment.learner.bind(experiment.task)
    if isinstance(problem, Table):
        kind = TableEngine
    elif isinstance(problem, Generated) or (name == "monte_carlo" and not experiment.predicts):
        kind = DatasetEngine
    engine = kind(experiment)
    engine.check()
    return engine


def auto_sizes(settings: Settings) -> list[int]:
    """Return the values that N=auto stands for, from the largest down."""
    settings.values["N"] = None
    settings.read(TopKeys)
    loss, learner, basis, grid = _model(settings)
    return learning_curve_sizes(settings, loss, learner.form(basis, grid))


def _model(settings: Settings) -> tuple[Loss, Learner, Basis, Array]:
    loss = LOSSES[settings["loss"]]
    is_method = is_own("learner", settings["learner"])
    kind = Method if is_method else settings.choose("learner", LEARNERS.classes)
    learner = kind.read(settings, loss)
    return loss, learner, _basis(settings), _grid(settings, learner)


def _design(settings: Settings, basis: Basis, problem: Problem) -> Design:
    intercept = "intercept" in type(basis).model_fields or settings["basis.intercept"]
    if not isinstance(intercept, bool):
        raise InputError(f"basis.intercept: must be true or false, but is {show(intercept)[:60]}.")
    design = Design(basis, problem.domain, problem.streams, intercept)
    if not intercept and design.size == 1:
        raise InputError("basis.intercept: false leaves no weight, as basis.M is 1. Raise basis.M.")
    return design


def _basis(settings: Settings) -> Basis:
    own = settings.function("basis") if "basis" in settings.values else None
    if not callable(own):
        return settings.read(settings.choose("basis", BASES.classes), "basis", ["intercept"])
    if not inspect.isclass(own):
        return FunctionBasis(function=own)
    if not issubclass(own, Basis) or inspect.isabstract(own):
        raise InputError(f"basis: {own.__name__} must subclass simlab.Basis and define features.")
    return settings.read(own, "basis", {"intercept"} - own.model_fields.keys())


def _grid(settings: Settings, learner: Learner) -> Array:
    if settings["grid"] is None:
        if learner.parameter:
            raise InputError(
                f"grid: is not set. Give the values of {learner.parameter}: grid=[1,2,3]."
            )
        return np.zeros(1)
    grid = read_grid(settings["grid"])
    if settings["learner"] == "sklearn" and not learner.parameter:
        raise InputError("learner.param: is not set. Name the parameter that the grid varies.")
    return grid if learner.parameter else np.zeros(1)


def _note_unused(settings: Settings, learner: Learner, exact: bool) -> None:
    kind = label({"learner": settings.values.get("learner.of") or settings["learner"]})
    if not learner.uses_basis:
        settings.leave_unused("basis", why=f"{kind} sees the raw inputs")
        settings.unused["degree"] = settings.unused["basis"]
    if not learner.parameter:
        settings.leave_unused("grid", why=f"{kind} has no parameter to vary")
    extent = keys_with(Trait.EXTENT)
    if exact:
        settings.leave_unused(*extent, why="with fixed inputs one fit gives the exact answer")
    if settings["replay"] is not None:
        settings.leave_unused(*extent, why="replay fits one dataset")
    if settings["cluster"]:
        settings.leave_unused("n_jobs", why="the cluster's workers do the fitting")
