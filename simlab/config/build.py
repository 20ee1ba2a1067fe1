"""A composed configuration, checked and turned into an experiment."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab import plugins
from simlab.arrays import Array
from simlab.bases import BASES, Basis
from simlab.bases.custom import FunctionBasis
from simlab.bases.design import Design
from simlab.component import Component
from simlab.config.schema import AnyComponent, PlotSettings, Settings, validated
from simlab.engines import ENGINES, Engine
from simlab.errors import InputError, suggest
from simlab.experiment import Experiment
from simlab.grid import read_grid
from simlab.learners import LEARNERS, Learner
from simlab.learners.base import Smoother
from simlab.problems.functions import Function
from simlab.problems.inputs import INPUTS
from simlab.problems.noise import NOISES
from simlab.problems.problem import Problem
from simlab.settings import GROUPS, flatten, nest
from simlab.streams import Streams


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
    inputs = _component("inputs", INPUTS, config["inputs"])
    noise = _component("noise", NOISES, config["noise"])
    learner = _component("learner", LEARNERS, config["learner"])
    basis = _basis(config["basis"])
    if settings.engine == "integrated" and not isinstance(learner, Smoother):
        raise InputError(
            f"engine: integrated needs a fit that is linear in t, and that of learner="
            f"{values['learner']} is not known to be. Use engine=monte_carlo."
        )

    h = Function.read("h", settings.h, inputs.dim)
    problem = Problem(h, inputs, noise, settings.N, Streams(settings.seed))
    design = Design(basis, inputs.domain, problem.streams) if learner.uses_basis else None
    grid = _grid(settings, learner, values["learner"])
    engine = ENGINES[settings.engine](problem, design, learner, grid, settings.nodes)
    engine.check()

    idle = _idle_keys(values, settings, engine)
    parts = {"": settings, "inputs.": inputs, "noise.": noise, "learner.": learner, "basis.": basis}
    stored = _stored(values, parts, idle)
    users_code = not learner.uses_basis or any(map(plugins.is_reference, stored.values()))
    experiment = Experiment(
        nest(stored), engine, settings.L, settings.rtol, settings.replay, runs_users_code=users_code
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


def _idle_keys(values: dict[str, Any], settings: Settings, engine: Engine) -> dict[str, str]:
    learner, kind = engine.learner, f"learner={values['learner']}"
    idle = {f"learner.{key}": reason for key, reason in learner.idle_keys().items()}
    if not learner.uses_basis:
        basis_keys = [key for key in values if key.partition(".")[0] == "basis"]
        idle |= dict.fromkeys(basis_keys, f"{kind} sees the raw inputs")
    if not learner.uses_grid:
        idle["grid"] = f"{kind} has no parameter to vary"
    if engine.exact:
        idle |= dict.fromkeys(["L", "rtol"], "with fixed inputs one fit gives the exact answer")
    if settings.replay is not None:
        idle |= dict.fromkeys(["L", "rtol"], "replay fits one dataset")
    if settings.cluster is not None:
        idle["n_jobs"] = "the cluster's workers do the fitting"
    return idle


def _stored(
    values: dict[str, Any], parts: dict[str, Component], idle: dict[str, str]
) -> dict[str, Any]:
    """The settings that matter, as validated. A repeat picks its own folder and machines."""
    checked = flatten({prefix + k: v for prefix, part in parts.items() for k, v in part})
    stored = {k: storable(checked.get(k, v)) for k, v in values.items() if k not in idle}
    return stored | {"out": None, "cluster": None}
