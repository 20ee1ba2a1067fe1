"""Bias–variance simulations whose numbers can be trusted."""

import importlib
from typing import TYPE_CHECKING, Any

from simlab.core.errors import InputError, RunError, SimlabError, SimlabWarning

if TYPE_CHECKING:
    from simlab import plots
    from simlab.api.calls import (
        compare,
        decompose,
        decompose_estimates,
        decompose_predictions,
        load,
        run,
        solve,
    )
    from simlab.api.playing import Playground, play
    from simlab.api.results import Result, Solution, Sweep
    from simlab.learners.base import Learner
    from simlab.learners.bases.base import Basis

__version__ = "0.7.0"
__all__ = [
    "Basis",
    "InputError",
    "Learner",
    "Playground",
    "Result",
    "RunError",
    "SimlabError",
    "SimlabWarning",
    "Solution",
    "Sweep",
    "compare",
    "decompose",
    "decompose_estimates",
    "decompose_predictions",
    "load",
    "play",
    "plots",
    "run",
    "solve",
]

# Imported on first use, so that a worker loads the numerical layers and no more.
_CALLS = (
    "compare",
    "decompose",
    "decompose_estimates",
    "decompose_predictions",
    "load",
    "run",
    "solve",
)
_HOMES = {
    **dict.fromkeys(_CALLS, "simlab.api.calls"),
    **dict.fromkeys(("Result", "Solution", "Sweep"), "simlab.api.results"),
    **dict.fromkeys(("Playground", "play"), "simlab.api.playing"),
    "Basis": "simlab.learners.bases.base",
    "Learner": "simlab.learners.base",
}


def __getattr__(name: str) -> Any:
    if name == "plots":
        return importlib.import_module("simlab.plots")
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'simlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
