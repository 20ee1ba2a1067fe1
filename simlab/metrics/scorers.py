"""scikit-learn's scorers, such as `roc_auc`, as metrics of a fit."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.common.errors import FAILURES, InputError, describe, suggest
from simlab.common.losses import indicators
from simlab.common.terms import ERROR_ESTIMATES
from simlab.learners.fits import Fit, TestPoints


@dataclass(frozen=True)
class Scorer:
    """A scorer that is applied to a fit's test points. A higher score is better."""

    scorer: Any

    @classmethod
    def named(cls, name: str) -> "Scorer":
        """Return the scorer with this name in scikit-learn."""
        from sklearn.metrics import get_scorer, get_scorer_names

        if name not in (names := get_scorer_names()):
            fix = suggest(name, [*ERROR_ESTIMATES, *names])
            if f"neg_{name}" in names:
                fix = f"Write neg_{name}."
            raise InputError(
                f"metrics: {name[:60]} is no scorer of scikit-learn, and no file.py:name. {fix}"
            )
        return cls(get_scorer(name))

    def __call__(self, fit: Fit) -> float:
        test, classes = fit.test, fit.classes
        x = test.x
        responses = {"predict": lambda: _numbered(fit.predict(x), classes)}
        if len(classes) == 2 and hasattr(fit.estimator, "decision_function"):
            responses["decision_function"] = lambda: fit.estimator.decision_function(x)
        if len(classes) and (fit.estimator is None or hasattr(fit.estimator, "predict_proba")):
            responses["predict_proba"] = lambda: fit.predict_proba(x)
        return self._score(responses, test, classes)

    def check(self, name: str, classes: np.ndarray, is_weighted: bool) -> None:
        """Refuse a scorer that cannot score even perfect predictions of such targets."""
        t = np.tile(classes if len(classes) else [1.5, 2.5], 2)
        responses = {"predict": lambda: _numbered(t, classes)}
        if len(classes):
            responses["predict_proba"] = lambda: indicators(t, classes)
        test = TestPoints(t, t, np.ones(len(t)) if is_weighted else None)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._score(responses, test, classes)
        except FAILURES as error:
            kind = f"{len(classes)} classes" if len(classes) else "a target that is a number"
            raise InputError(
                f"metrics: {name} cannot score {kind} ({describe(error)[:150]}). Choose another "
                "scorer, or another loss."
            ) from None

    def _score(
        self, responses: dict[str, Callable[[], Any]], test: TestPoints, classes: np.ndarray
    ) -> float:
        model = _stand_in(bool(len(classes)))()
        model.classes_ = _numbered(classes, classes)
        for method, respond in responses.items():
            setattr(model, method, _as_method(method, respond))
        weights = {} if test.weights is None else {"sample_weight": test.weights}
        return self.scorer(model, test.x, _numbered(test.t, classes), **weights)


def is_scorer(value: Any) -> bool:
    """Return whether an object comes from scikit-learn's `make_scorer` or `get_scorer`."""
    return type(value).__module__ == "sklearn.metrics._scorer"


def _numbered(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Number any text labels from 0, so that the later of two classes is the positive one."""
    return np.searchsorted(classes, labels) if classes.dtype.kind == "U" else labels


def _as_method(name: str, respond: Callable[[], Any]) -> Callable[[Any], Any]:
    def method(_: Any) -> Any:
        return respond()

    # A scorer goes by the method's name.
    method.__name__ = name
    return method


@functools.cache
def _stand_in(classifies: bool) -> type:
    """Return an estimator class without methods, as a scorer needs an estimator to ask."""
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    return type("Fit", (ClassifierMixin if classifies else RegressorMixin, BaseEstimator), {})
