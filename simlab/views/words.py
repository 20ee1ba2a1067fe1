"""The names of terms and grid values, for the screen, figures and reports alike."""

import math
from collections.abc import Collection

from simlab.learners.base import NO_PARAMETER
from simlab.results.result import Result
from simlab.views.numbers import short

TERM_LABELS = {
    "bias2": "bias²",
    "bias2_plus_noise": "bias² + noise",
    "bias_plus_noise": "bias + noise",
    "bias2_plugin": "plug-in bias²",
    "variance_plugin": "plug-in variance",
    "variance_noise": "variance from noise",
    "variance_inputs": "variance from inputs",
    "member_bias2": "member bias²",
    "beta_ml": "maximum-likelihood β",
    "train_error": "training error",
}
PARTS = ("bias2", "bias", "bias2_plus_noise", "bias_plus_noise", "variance", "net_variance")
SYMBOLS = {"lambda": "λ", "alpha": "α"}

_LOSS_LABELS = {
    "squared": "squared error",
    "zero_one": "0–1 loss",
    "log": "log loss",
    "brier": "Brier score",
}


def term_label(term: str, beside: Collection[str] = ()) -> str:
    """A term as it is written in a figure, `beside` others."""
    if term == "excess_loss" and "bias2" in beside:
        return "bias² + variance"
    return TERM_LABELS.get(term, term.replace("_", " "))


def loss_label(result: Result) -> str:
    """The unit of the terms."""
    return _LOSS_LABELS[result.config["loss"]]


def symbol(result: Result) -> str:
    """The grid's parameter as it is written in text."""
    return SYMBOLS.get(result._param, result._param)


def has_grid(result: Result) -> bool:
    """Whether the run's rows are values of a parameter."""
    return result._param != NO_PARAMETER and result.config.get("grid") is not None


def grid_value(result: Result, value: float) -> str:
    """`λ = 0.741 (ln λ = -0.3)`, or `steps = 100`."""
    name = symbol(result)
    text = f"{name} = {short(value)}"
    if result._param in SYMBOLS and value > 0:
        text += f" (ln {name} = {round(math.log(value), 2):zg})"
    return text
