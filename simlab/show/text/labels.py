"""The names of terms and grid values, for the screen, figures and reports alike."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from simlab.core.grid import NO_PARAMETER
from simlab.core.keys import CONFIG_GROUPS, LET, short_name
from simlab.core.losses import LOSSES
from simlab.core.terms import summands
from simlab.core.user_code.plugins import is_reference
from simlab.core.words import short
from simlab.study.storage.known_terms import TERMS, declared
from simlab.study.storage.run import Run

SYMBOLS = {"lambda": "λ", "alpha": "α"}

# A key's short name, and what an axis says before it.
_KEYS = {
    "N": ("N", "points per dataset"),
    "L": ("L", "number of datasets"),
    "basis.M": ("M", "number of weights"),
    "basis.s": ("s", "width of the basis functions"),
    "inputs.dim": ("d", "number of inputs"),
    "noise.beta": ("β", "noise precision"),
    "noise.snr": ("SNR", "signal-to-noise ratio"),
    "h.w": ("wⱼ", ""),
    "s": ("s", "length scale"),
    "test.at": ("test point", ""),
    "ln_lambda": ("ln λ", ""),
    "n_neighbors": ("k", "number of neighbours"),
    "max_depth": ("depth", ""),
    "learner.width": ("width", "units in a layer"),
    "n_estimators": ("members", ""),
    "learner.by": ("tuning rule", ""),
    "name": ("scenario", ""),
}
_OPTIONS = {
    **{name: name.title() for name in ("gaussian", "fourier", "legendre", "laplace", "bayes")},
    **{"student_t": "Student's t", "knn": "nearest neighbours", "mlp": "neural network"},
    **{"random_relu": "random ReLU", "random_fourier": "random Fourier"},
    **{"gp": "Gaussian process", "pcr": "principal components", "local": "local polynomial"},
    **{"loo": "leave-one-out", "gcv": "GCV", "kfold": "k-fold"},
}


def key_label(key: str, on_axis: bool = False) -> str:
    """A setting, or the parameter of a grid, in words and symbols."""
    if key in TERMS:
        return TERMS[key].label
    key = key.removeprefix("learner.params.").removeprefix(LET)
    words = key.removeprefix("learner.").replace(".", " ").replace("__", " ").replace("_", " ")
    name, meaning = _KEYS.get(key, (SYMBOLS.get(key, words), ""))
    return f"{meaning}, {name}" if meaning and on_axis else name


def value_label(key: str, value: Any, runs: Sequence[Run] = ()) -> str:
    """Write a setting's value, short enough for a tick. `runs` tell which learner is tuned."""
    tuned = {run.config["learner"].get("of") or "ridge" for run in runs if run.record.tuned}
    if (key, value) == ("learner", "tuned") and len(tuned) == 1:
        return f"tuned {value_label(key, tuned.pop())}"
    if value is None:
        return "none"
    if type(value) in (int, float):
        return (f"{value:.4g}" if isinstance(value, float) else str(value)).replace("-", "−")
    text = short_name(value)
    if is_reference(value):
        # A function goes by its name alone, unless another of the runs has one of that name.
        name = text.rpartition(":")[2]
        others = {str(run.point.get(key)) for run in runs}
        namesakes = [each for each in others if each.endswith(f":{name}")]
        text = name if len(namesakes) < 2 else text
    if key in (*CONFIG_GROUPS, "learner.by", "learner.of") and text.isidentifier():
        return _OPTIONS.get(text, text.replace("_", " "))
    return text


def term_label(term: str, run: Run, beside: Collection[str] = ()) -> str:
    """A term of a run as it is written in a figure, `beside` others."""
    if term == "variance_inputs" and run.config.get("basis", {}).get("redraw"):
        return "variance from inputs and random features"
    if term == "variance" and "net_variance" in beside:
        return "variance (not in the sum)"
    parts = summands(run.terms)
    if term == "excess_loss":
        parts = [part for part in parts if part != "noise"]
    if term in ("excess_loss", "expected_loss") and parts and set(parts) <= set(beside):
        formula = " + ".join(run.terms[part].label for part in parts)
        return formula if term == "excess_loss" else f"expected loss = {formula}"
    return declared(term, [run]).label


def loss_label(result: Run) -> str:
    """The unit of the terms."""
    return LOSSES[result.config["loss"]].label


def symbol(result: Run) -> str:
    """The grid's parameter as it is written in text."""
    return SYMBOLS.get(result.param, result.param)


def has_grid(result: Run) -> bool:
    """Whether the run's rows are values of a parameter."""
    return result.param != NO_PARAMETER and result.config.get("grid") is not None


def has_root(result: Run) -> bool:
    """Whether the root of the loss is in the units of a table's target."""
    return bool(result.record.table) and result.config["loss"] == "squared"


def short_grid_value(result: Run, index: int, name: str | None = None) -> str:
    """`ln λ = −0.3`, or `depth = 4`. It is empty for a run without a grid."""
    if not has_grid(result):
        return ""
    value = float(result.values[index])
    name = name or key_label(result.param)
    if result.param in SYMBOLS and value > 0:
        return f"ln {name} = {round(math.log(value), 2):zg}".replace("= -", "= −")
    return f"{name} = {short(value)}"


def weight_name(j: int) -> str:
    """w₀, w₁, …"""
    return "w" + str(j).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
