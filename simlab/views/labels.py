"""The names of terms and grid values, for the screen, figures and reports alike."""

import math
from collections.abc import Collection

from simlab.core.losses import LOSSES
from simlab.core.terms import TERMS
from simlab.learners.base import NO_PARAMETER
from simlab.results.run import Run
from simlab.views.rounding import short

SYMBOLS = {"lambda": "λ", "alpha": "α"}


def term_label(term: str, run: Run, beside: Collection[str] = ()) -> str:
    """A term of a run as it is written in a figure, `beside` others."""
    if term == "variance_inputs" and run.config.get("basis", {}).get("redraw"):
        return "variance from inputs and random features"
    return "bias² + variance" if term == "excess_loss" and "bias2" in beside else TERMS[term].label


def loss_label(result: Run) -> str:
    """The unit of the terms."""
    return LOSSES[result.config["loss"]].label


def symbol(result: Run) -> str:
    """The grid's parameter as it is written in text."""
    return SYMBOLS.get(result.param, result.param)


def has_grid(result: Run) -> bool:
    """Whether the run's rows are values of a parameter."""
    return result.param != NO_PARAMETER and result.config.get("grid") is not None


def grid_value(result: Run, value: float) -> str:
    """`λ = 0.741 (ln λ = -0.3)`, or `steps = 100`."""
    name = symbol(result)
    text = f"{name} = {short(value)}"
    if result.param in SYMBOLS and value > 0:
        text += f" (ln {name} = {round(math.log(value), 2):zg})"
    return text
