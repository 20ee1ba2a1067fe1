"""What other people's estimators need, beyond scikit-learn's conventions."""

from typing import Any

from simlab.learners.estimators.templates import parts
from simlab.problems.base import Form

_ENCODERS = ("ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
_KERNEL_METHODS = ("sklearn.svm", "sklearn.gaussian_process", "sklearn.kernel_ridge")


def is_from(model: Any, *modules: str) -> bool:
    """Whether its class, or one that it inherits from, is in one of these modules."""
    return any(kind.__module__.startswith(modules) for kind in type(model).__mro__)


def form_for(model: Any) -> Form:
    """How it wants a table."""
    encodes = any(type(part).__name__ in _ENCODERS for part in parts(model))
    is_picky = any(is_from(part, "xgboost", "lightgbm") for part in parts(model))
    return Form("text" if encodes else "frame", _takes_categories(model), is_picky and not encodes)


def _takes_categories(model: Any) -> bool:
    if type(model).__name__.endswith("SearchCV"):
        return _takes_categories(model.estimator)
    if hasattr(model, "steps"):
        return _takes_categories(model.steps[0][1])
    if is_from(model, "sklearn.ensemble._hist"):
        return model.categorical_features is not None
    return is_from(model, "lightgbm") or (is_from(model, "xgboost") and model.enable_categorical)


def is_linear(model: Any) -> bool:
    """Whether it is one of scikit-learn's linear models, or a Pipeline that ends in one."""
    return is_from(model.steps[-1][1] if hasattr(model, "steps") else model, "sklearn.linear_model")


def numbers_its_classes(model: Any) -> bool:
    """XGBoost takes only the labels 0 … C − 1, and all of them must occur."""
    return any(is_from(part, "xgboost") for part in parts(model))


def quieten(model: Any) -> Any:
    """Unless told otherwise, the boosters take every core, and LightGBM prints at every fit."""
    for part in parts(model):
        if is_from(part, "xgboost", "lightgbm") and getattr(part, "n_jobs", 1) is None:
            part.set_params(n_jobs=1)
        if is_from(part, "lightgbm") and not {"verbose", "verbosity"} & part.get_params().keys():
            part.set_params(verbose=-1)
    return model


def flops(model: Any, N: int) -> int:
    """Roughly, for those that are known to be dear on many rows."""
    for part in parts(model):
        if is_from(part, *_KERNEL_METHODS) and hasattr(part, "kernel"):
            return N**3
        if is_from(part, "sklearn.ensemble") and hasattr(part, "n_estimators"):
            return 10**5 * N * int(part.n_estimators)
    return 0
