"""Where a fit is tested, if that is not where it was trained: the keys under `test`."""

from typing import Annotated, Any

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array
from simlab.common.component import Component, Trait
from simlab.common.errors import InputError, suggest
from simlab.common.grid import read_values
from simlab.common.keys import show
from simlab.common.plugins import is_code
from simlab.common.settings import Settings, validated
from simlab.common.streams import Streams
from simlab.problems.inputs import INPUTS, Distribution, Domain, Normal, Uniform
from simlab.problems.samplers import OwnInputs


class ShiftKeys(Component):
    """The keys under `test`. A key that is not set follows `inputs`."""

    low: Any
    high: Any
    mean: Any
    sd: Any
    cov: Annotated[Any, Trait.MATRIX, Trait.FORMULA]
    dim: Any
    at: Annotated[Any, Trait.GRID]


class AtPoints(Distribution):
    """The points `x` (P, d), each with the same weight."""

    x: Any

    @property
    def domain(self) -> Domain:
        return Domain(float(self.x.min()), float(self.x.max()), self.dim)

    def fresh(self, streams: Streams, purpose: str, draws: range, n: int) -> Array:
        return self.x[(streams.uniform(purpose, draws, n) * len(self.x)).astype(int)]

    def nodes(self, streams: Streams, count: int) -> Array:
        return self.x


def read_test(settings: Settings, inputs: Distribution) -> Distribution:
    """The p(x) of every integral. It is `inputs` itself unless a key under `test` is set."""
    tested = _read(settings, inputs)
    if isinstance(tested, OwnInputs) and not tested.is_random:
        raise InputError(
            f"{'inputs' if tested is inputs else 'test'}: the function gives the same points for "
            "any rng, so it is no p(x) to test under. Set test=uniform, or give points in test.at."
        )
    return tested


def _read(settings: Settings, inputs: Distribution) -> Distribution:
    kind = settings["test"]
    given = {key: value for key, value in settings.read(ShiftKeys, "test") if value is not None}
    if given.pop("dim", inputs.dim) != inputs.dim:
        raise InputError(f"test.dim: must be inputs.dim, which is {inputs.dim}. Remove it.")
    if kind is None and not given:
        return inputs
    if "at" in given:
        others = [f"test.{key}" for key in given if key != "at"]
        if kind is not None or others:
            other = others[0] if kind is None else "test"
            raise InputError(f"test.at and {other}: both say where to test. Keep one.")
        return AtPoints(dim=inputs.dim, x=_points(given["at"], inputs.dim))
    if is_code(kind):
        for key in given:
            if f"test.{key}" not in settings.keywords:
                raise InputError(f"test.{key}: does not go with a function of your own. Remove it.")
        return OwnInputs.read("test", settings.function("test"), {"dim": inputs.dim}, settings["N"])
    tested = _shifted(kind, inputs, given)
    tested.check(1, "test")
    return tested


def _shifted(kind: Any, inputs: Distribution, given: dict[str, Any]) -> Distribution:
    if kind is not None and show(kind) not in INPUTS.classes:
        raise InputError(
            f"test: there is no option {show(kind)}. {suggest(show(kind), INPUTS.classes)}"
        )
    if kind is None and isinstance(inputs, OwnInputs):
        raise InputError(
            f"test.{min(given)}: the inputs are your own. Add test=uniform or test=normal."
        )
    is_normal = isinstance(inputs, Normal) if kind is None else kind == "normal"
    keys: dict[str, Any] = {"low": inputs.domain.low, "high": inputs.domain.high}
    if is_normal:
        usual = {"mean": 0.0, "sd": 1.0, "cov": None}
        keys = {key: getattr(inputs, key, value) for key, value in usual.items()}
    if key := next((key for key in given if key not in keys), None):
        this, other = ("normal", "uniform") if is_normal else ("uniform", "normal")
        raise InputError(
            f"test.{key}: the test points are {this}, and have no {key}. Set test={other}."
        )
    keys |= given | {"dim": inputs.dim}
    if is_normal:
        return validated(Normal, keys | {"low": None, "high": None}, "test")
    return validated(Uniform, keys, "test")


def _points(at: Any, dim: int) -> Array:
    is_formula = isinstance(at, str)
    try:
        x = read_values(at, "test.at", limits.TEST_POINTS) if is_formula else np.array(at, float)
    except InputError:
        raise
    except (ValueError, TypeError):
        raise InputError(
            "test.at: must be a number, a list of numbers, or a list of such lists."
        ) from None
    if x.ndim == 0 or (is_formula and x.size == 1):
        x = np.full((1, dim), x)
    elif x.ndim == 1:
        x = x[:, None] if dim == 1 else x[None]
    if x.ndim != 2 or x.shape[1] != dim or not x.size:
        raise InputError(
            f"test.at: a point has {dim} coordinates, as inputs.dim is {dim}. Give one number "
            "for all of them, a list for one point, or a list of lists for several."
        )
    if len(x) > limits.TEST_POINTS or not (np.abs(x) < limits.MAGNITUDE).all():
        raise InputError(
            f"test.at: takes up to {limits.TEST_POINTS:,} points, and they must be finite."
        )
    return x
