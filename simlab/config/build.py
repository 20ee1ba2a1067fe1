"""A composed configuration, checked and turned into an experiment."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab import plugins
from simlab.arrays import Array
from simlab.bases import BASES
from simlab.bases.base import Basis
from simlab.bases.custom import FunctionBasis
from simlab.component import Component
from simlab.config import assemble
from simlab.config.schema import AnyComponent, PlotSettings, Settings, validated
from simlab.engines.base import Engine
from simlab.errors import InputError, suggest
from simlab.experiment import Experiment
from simlab.grid import read_grid
from simlab.learners import LEARNERS
from simlab.learners.base import Learner
from simlab.problems.inputs import INPUTS
from simlab.problems.noise import NOISES
from simlab.settings import GROUPS, flatten, nest
from simlab.tables.source import TableSource


@dataclass(frozen=True)
class Built:
    """An experiment, its top-level settings, and the reason for each key that has no effect."""

    experiment: Experiment
    settings: Settings
    idle: dict[str, str]


def build(values: dict[str, Any]) -> Built:
    """Validate everything that can be known before the first fit."""
    config = nest(values)
    settings = validated(Settings, {k: v for k, v in config.items() if k not in (*GROUPS, "plot")})
    if (at := validated(PlotSettings, config["plot"], "plot").at) is not None:
        read_grid(at, "plot.at")
    learner = _component("learner", LEARNERS, config["learner"])
    basis, grid = _basis(config["basis"]), _grid(settings, learner, values["learner"])
    if settings.loss != "squared" and learner.uses_basis:
        raise InputError(
            f"learner: {values['learner']} is no classifier, and the loss is {settings.loss}. "
            "Choose one such as learner=tree or learner=sklearn.linear_model.LogisticRegression."
        )
    parts: dict[str, Component] = {"": settings, "learner.": learner, "basis.": basis}
    engine: Engine
    if values["data"] == "table":
        parts["data."] = source = _component("data", {"table": TableSource}, config["data"])
        engine = assemble.resampling(settings, source, basis, learner, grid)
        parts[""] = settings.model_copy(update={"N": engine.N})
    else:
        parts["inputs."] = inputs = _component("inputs", INPUTS, config["inputs"])
        parts["noise."] = noise = _component("noise", NOISES, config["noise"])
        engine = assemble.simulation(settings, inputs, noise, basis, learner, grid)

    idle = _idle_keys(values, learner, engine.exact)
    stored = _stored(values, parts, idle)
    users_code = not learner.uses_basis or any(map(plugins.is_reference, stored.values()))
    rtol = None if "rtol" in idle else settings.rtol
    experiment = Experiment(
        nest(stored), engine, settings.L, rtol, settings.replay, runs_users_code=users_code
    )
    return Built(experiment, settings, idle)


def storable(value: Any) -> Any:
    """Plain data, with a placeholder for an object that was passed from Python."""
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {key: storable(item) for key, item in value.items()}
    return value if isinstance(value, str | int | float | None) else plugins.placeholder(value)


def _component(
    group: str, kinds: Mapping[str, type[AnyComponent]], section: dict[str, Any]
) -> AnyComponent:
    keys = dict(section)
    kind = keys.pop("kind", None)
    if kind not in kinds:
        raise InputError(f"{group}.kind: there is no {kind}. {suggest(str(kind), kinds)}")
    return validated(kinds[kind], keys, group)


def _basis(section: dict[str, Any]) -> Basis:
    kind = section.get("kind")
    own = plugins.resolve("basis", str(kind)) if plugins.is_reference(kind) else kind
    if inspect.isclass(own) and issubclass(own, Basis) and not inspect.isabstract(own):
        return _component("basis", {"own": own}, section | {"kind": "own"})
    if inspect.isclass(own):
        raise InputError(f"basis: {own.__name__} must subclass simlab.Basis and define features.")
    return FunctionBasis(function=own) if callable(own) else _component("basis", BASES, section)


def _grid(settings: Settings, learner: Learner, kind: str) -> Array:
    if settings.grid is None:
        if learner.uses_grid:
            raise InputError(
                f"grid: is not set. Give the values of {learner.parameter}: grid=[1,2,3]."
            )
        return np.zeros(1)
    grid = read_grid(settings.grid)
    if kind == "sklearn" and not learner.uses_grid:
        raise InputError("learner.param: is not set. Name the parameter that the grid varies.")
    return grid if learner.uses_grid else np.zeros(1)


def _idle_keys(values: dict[str, Any], learner: Learner, exact: bool) -> dict[str, str]:
    kind = f"learner={values['learner']}"
    # Whether each rule applies, the keys or groups that it leaves without effect, and why.
    rules = [
        (not learner.uses_basis, "basis", f"{kind} sees the raw inputs"),
        (not learner.uses_grid, "grid", f"{kind} has no parameter to vary"),
        (values["loss"] != "squared", "noise", "a class is drawn with the probability h(x)"),
        (values["data"] == "table", "h inputs noise nodes engine", "the data come from a table"),
        (values.get("data.test_path"), "data.test_size", "data.test_path gives the test rows"),
        (exact, "L rtol", "with fixed inputs one fit gives the exact answer"),
        (values["replay"] is not None, "L rtol", "replay fits one dataset"),
        (values["cluster"], "n_jobs", "the cluster's workers do the fitting"),
        *((True, f"learner.{key}", why) for key, why in learner.idle_keys().items()),
    ]
    return {
        key: why
        for applies, names, why in rules
        for key in values
        if applies and {key, key.partition(".")[0]} & set(names.split())
    }


def _stored(
    values: dict[str, Any], parts: dict[str, Component], idle: dict[str, str]
) -> dict[str, Any]:
    """The settings that matter, as validated. A repeat picks its own folder and machines."""
    checked = flatten({prefix + k: v for prefix, part in parts.items() for k, v in part})
    stored = {k: storable(checked.get(k, v)) for k, v in values.items() if k not in idle}
    return stored | {"out": None, "cluster": None}
