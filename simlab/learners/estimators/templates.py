"""Unfitted estimators, built and checked once and copied for every fit."""

import copy
import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from simlab.common import plugins
from simlab.common.errors import FAILURES, InputError, describe, suggest
from simlab.common.losses import Loss


def build(estimator: Any, params: dict[str, Any], varied: dict[str, Any]) -> Any:
    """A new estimator from an import path, a list of them (a Pipeline) or an object."""
    from sklearn.base import clone
    from sklearn.pipeline import make_pipeline

    if isinstance(estimator, list):
        estimator = make_pipeline(*(_instance(_resolved(step)) for step in estimator))
    target, settings = _resolved(estimator), params | varied
    if inspect.isclass(target):
        known = inspect.signature(target).parameters
        if not any(entry.kind is entry.VAR_KEYWORD for entry in known.values()):
            _check_names(target.__name__, list(known), params, varied)
        return _instance(target, **settings)
    model = clone(_instance(target), safe=False)
    known_names = list(model.get_params()) if hasattr(model, "get_params") else []
    _check_names(type(model).__name__, known_names, params, varied)
    if settings:
        model.set_params(**settings)
    return model


def check_suits(model: Any, loss: Loss) -> None:
    """Refuse an estimator that cannot be scored by the loss, or would reject a parameter."""
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    name, tagged = type(model).__name__, isinstance(model, BaseEstimator)
    if tagged and is_classifier(model) and not loss.classifies:
        raise InputError(
            f"learner.estimator: {name} is a classifier, and the loss is squared. "
            "Name a regressor, or set loss=zero_one, log or brier."
        )
    if tagged and is_regressor(model) and loss.classifies:
        raise InputError(
            f"learner.estimator: {name} is a regressor. Name a classifier, or set loss=squared."
        )
    for method in ("fit", "predict_proba" if loss.predicts == "probabilities" else "predict"):
        if not hasattr(model, method):
            fix = "Use loss=zero_one." if method == "predict_proba" else "Name one that has."
            raise InputError(f"learner.estimator: {name} has no {method}. {fix}")
    # The checks that scikit-learn would run inside `fit`.
    for part in parts(model):
        if hasattr(part, "_parameter_constraints") and hasattr(part, "_validate_params"):
            try:
                part._validate_params()
            except ValueError as error:
                raise InputError(f"learner.params or grid: {error} Change that value.") from None


def check_one_is_clear(model: Any, param: str) -> None:
    """Refuse a grid that ends at 1 for a parameter to which 1 is one item and 1.0 is all."""
    path, _, name = param.rpartition("__")
    owner = model.get_params()[path] if path else model
    rules = getattr(owner, "_parameter_constraints", {}).get(name, [])
    kinds = {rule.type.__name__ for rule in rules if hasattr(rule, "type")}
    if {"Integral", "RealNotInt"} <= kinds:
        raise InputError(
            f"grid: to {param}, 1 is a count and 1.0 a share. Add a value that shows which is "
            "meant, as in [1,2] or [0.5,1]."
        )


def parts(model: Any) -> Iterator[Any]:
    """The estimator and every object nested in its parameters."""
    yield model
    if hasattr(model, "get_params"):
        nested = model.get_params().values()
        yield from (part for part in nested if hasattr(part, "__dict__") and not callable(part))


class Template:
    """Makes fresh, seeded copies, at a small part of the cost of `clone` and `set_params`."""

    def __init__(self, model: Any) -> None:
        from sklearn.base import BaseEstimator

        self.model = model
        # Listed with the model, so that a copy of both keeps them pointing into it.
        self._random_parts = [part for part in parts(model) if hasattr(part, "random_state")]
        self._flat = isinstance(model, BaseEstimator) and all(
            isinstance(value, int | float | str | None) for value in vars(model).values()
        )

    def fresh(self, seed: int) -> Any:
        """An unfitted copy whose randomness, its own or numpy's global, follows from `seed`."""
        if self._flat:
            # A deep copy would add a tenth to the time of a small tree's fit.
            model = object.__new__(type(self.model))
            vars(model).update(vars(self.model))
            random_parts = [model] * len(self._random_parts)
        else:
            model, random_parts = copy.deepcopy((self.model, self._random_parts))
        for offset, part in enumerate(random_parts):
            # A splitter that does not shuffle ignores its seed.
            part.random_state = seed + offset
        np.random.seed(seed)
        return model


def _resolved(estimator: Any) -> Any:
    if estimator is None:
        raise InputError(
            "learner.estimator: is not set. Give an import path, "
            "as in learner.estimator=sklearn.svm.SVR."
        )
    is_path = isinstance(estimator, str)
    return plugins.resolve("learner.estimator", estimator) if is_path else estimator


def _instance(target: Any, **settings: Any) -> Any:
    """Call a class or a factory; leave an estimator as it is."""
    if not callable(target) or (hasattr(target, "fit") and not inspect.isclass(target)):
        return target
    try:
        return target(**settings)
    except FAILURES as error:
        raise InputError(
            f"learner.estimator: cannot be built ({describe(error)}). Check learner.params."
        ) from error


def _check_names(
    owner: str, known: list[str], params: dict[str, Any], varied: dict[str, Any]
) -> None:
    keys = {name: f"learner.params.{name}" for name in params}
    for name, key in (keys | dict.fromkeys(varied, "learner.param")).items():
        if name not in known:
            nested = [each for each in known if each.endswith(f"__{name}")]
            fix = "Name its class, or give it get_params."
            if known:
                fix = suggest(name, nested or known)
            raise InputError(f"{key}: {owner} has no parameter {name}. {fix}")
