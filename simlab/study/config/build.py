"""One job's settings, checked and turned into the job."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from typing import Any

from simlab.core.arrays import Array
from simlab.core.component import Trait
from simlab.core.errors import InputError, suggest
from simlab.core.grid import read_grid, typed_values
from simlab.core.keys import CONFIG_GROUPS, OPTIONAL_GROUPS, nest, show
from simlab.core.losses import LOSSES, Loss
from simlab.core.problem import Form, Problem
from simlab.core.terms import NAMES, RECORD_COLUMNS
from simlab.core.user_code import opened_files, plugins
from simlab.engines.base import Engine, checked_engine
from simlab.engines.experiment import Experiment, Nominal, UserMetrics
from simlab.engines.metrics.calibration import CALIBRATION
from simlab.engines.metrics.criteria import ERROR_ESTIMATES
from simlab.engines.metrics.scorers import Scorer, is_scorer
from simlab.learners.base import Learner
from simlab.learners.bases.base import Basis
from simlab.learners.bases.design import Design
from simlab.learners.criteria import CRITERIA, Criterion
from simlab.learners.fits import Fit, GridError, Task
from simlab.learners.method import FailedTrial, Method
from simlab.learners.network import Network
from simlab.learners.tuned import untuned
from simlab.study.config.job import Job, files_of
from simlab.study.config.learners import read_basis, read_design, read_learner, read_learners_grid
from simlab.study.config.problems import read_auto_sizes, read_problem
from simlab.study.config.provenance import Provenance
from simlab.study.config.schema import PlotKeys, ShiftKeys, TopKeys, keys_with
from simlab.study.config.settings import Settings
from simlab.study.config.sweeps import label


def build_job(settings: Settings) -> Job:
    """Check everything that can be known before the first fit."""
    top = settings.read(TopKeys)
    criteria = _criteria(top, settings)
    plot = settings.read(PlotKeys, "plot")
    metrics = _metrics(
        [each for each in top.metrics or [] if not (isinstance(each, str) and each in criteria)]
    )
    if plot.at is not None:
        read_grid(plot.at, "plot.at")
    loss, learner, basis, grid = _model(settings)
    # Only a run shows what the user's own functions name their numbers.
    if not (metrics or isinstance(untuned(learner), Method)):
        for term in plot.terms or []:
            if term not in NAMES:
                raise InputError(f"plot.terms: there is no {term}. {suggest(term, NAMES)}")
    provenance = Provenance.of(settings.values)
    versions = {"torch": metadata.version("torch")} if isinstance(untuned(learner), Network) else {}

    nominal = Nominal(settings["level"], top.null_value)
    test_size = settings.read(ShiftKeys, "test").size if settings["test.size"] is not None else None

    def engine_for(form: Form) -> Engine:
        problem, design = _problem(settings, loss, form, basis, learner.uses_basis)

        def on_grid(values: Array) -> Engine:
            task = Task(problem, problem.N, values, design)
            experiment = Experiment(learner, task, metrics, criteria, nominal, test_size)
            return checked_engine(experiment, top.engine)

        return _on_a_grid_that_works(on_grid, grid, settings)

    with opened_files.watching(provenance.outside_code) as opened:
        engine = _in_a_form_that_works(engine_for, learner.form(basis, grid), settings)
    _note_unused(settings, engine.experiment)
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
    """A method gets a frame as it is. If it fails on frames, as x[:, 0] does, it gets arrays."""
    try:
        return engine_for(form)
    except FailedTrial as on_frames:
        if settings["data"] != "simulated":
            with suppress(InputError):
                return engine_for(Form("array"))
        raise on_frames


def _on_a_grid_that_works(
    on_grid: Callable[[Array], Engine], grid: Array, settings: Settings
) -> Engine:
    """A default grid loses the values that the problem is too small for, such as k over N."""
    try:
        return on_grid(grid)
    except GridError as error:
        is_default = settings["grid"] == settings.defaults["grid"] and "grid" not in settings.given
        if not (is_default and len(error.allowed)):
            raise
        settings.values["grid"] = typed_values(error.allowed)
        settings.formulas.add("grid")
        return _on_a_grid_that_works(on_grid, error.allowed, settings)


def _problem(
    settings: Settings, loss: Loss, form: Form, basis: Basis, uses_basis: bool
) -> tuple[Problem, Design | None]:
    """Return the problem, and the basis on its inputs if the learner uses one."""
    problem = read_problem(settings, loss, form)
    if "degree" in settings.given:
        degree = settings["basis.M"] - 1
        # So many monomials of the inputs have at most this degree.
        settings.values["basis.M"] = math.comb(problem.domain.dim + degree, degree)
        basis = read_basis(settings)
    return problem, read_design(settings, basis, problem) if uses_basis else None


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
    if others := [name for name in names if name not in ERROR_ESTIMATES]:
        raise InputError(
            f"metrics: {others[0]} is no estimate of the loss. To choose by it, set learner=tuned "
            f"learner.by={others[0]}."
        )
    if "kfold" not in names:
        settings.leave_unused("folds", why="metrics has no kfold")
    return {name: CRITERIA[name](folds=top.folds) for name in names}


def auto_sizes(settings: Settings) -> list[int]:
    """Return the values that N=auto stands for, from the largest down."""
    settings.values["N"] = None
    settings.read(TopKeys)
    loss, learner, basis, grid = _model(settings)
    return read_auto_sizes(settings, loss, learner.form(basis, grid))


def _model(settings: Settings) -> tuple[Loss, Learner, Basis, Array]:
    loss = LOSSES[settings["loss"]]
    learner = read_learner(settings, loss)
    return loss, learner, read_basis(settings), read_learners_grid(settings, learner)


def _note_unused(settings: Settings, experiment: Experiment) -> None:
    learner = experiment.learner
    if not experiment.method_gives:
        settings.leave_unused("level", "null_value", why="the learner gives no estimates")
    if not experiment.user_metrics:
        settings.leave_unused("test.size", why="metrics has nothing that tests a fit")
    kind = label({"learner": settings.values.get("learner.of") or settings["learner"]})
    if not learner.uses_basis:
        settings.leave_unused("basis", why=f"{kind} sees the raw inputs")
        settings.unused["degree"] = settings.unused["basis"]
    if not learner.parameter:
        settings.leave_unused("grid", why=f"{kind} has no parameter to vary")
    extent = keys_with(Trait.EXTENT)
    if experiment.exact:
        settings.leave_unused(*extent, why="with fixed inputs one fit gives the exact answer")
    if settings["replay"] is not None:
        settings.leave_unused(*extent, why="replay fits one dataset")
    if settings["cluster"]:
        settings.leave_unused("n_jobs", why="the cluster's workers do the fitting")


def _metrics(settings: list[Any]) -> UserMetrics:
    """Return each of the user's functions under its own name."""
    metrics: dict[str, Callable[[Fit], Any]] = {}
    for setting in settings:
        function = plugins.resolve("metrics", setting) if plugins.is_reference(setting) else setting
        if isinstance(function, str):
            function = CALIBRATION.get(function) or Scorer.named(function)
        elif is_scorer(function):
            function = Scorer(function)
        if not callable(function):
            raise InputError(f"metrics: {show(setting)[:60]} is no function. Write file.py:name.")
        name = _name_of(setting)
        if not name.isidentifier():
            raise InputError(
                "metrics: a function needs a name, which its term gets. Write it with def."
            )
        if name in (*NAMES, *metrics, *RECORD_COLUMNS):
            raise InputError(f"metrics: the name {name} is taken. Give the function another.")
        metrics[name] = function
    return metrics


def _name_of(setting: Any) -> str:
    """Return the name of a metric's term."""
    if isinstance(setting, str):
        return setting.rpartition(":")[2].rpartition(".")[2]
    return getattr(getattr(setting, "_score_func", setting), "__name__", "")
