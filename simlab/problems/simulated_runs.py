"""What a stored run on a simulated problem was, from its folder alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.common.arrays import Array
from simlab.common.component import Base, Registry
from simlab.common.keys import flatten, option_label, show
from simlab.common.plugins import plainly, without_folder
from simlab.common.uncertainty import DRAWS, NODES
from simlab.problems.base import Description, Stored
from simlab.problems.families import NOISES
from simlab.problems.inputs import INPUTS

_FORMULAS = {
    "model": "t = h(x) + ε, where ε has mean 0 and variance 1/β = sd²",
    "terms": "bias² = ∫(ȳ − h)², variance = ∫E[(y − ȳ)²], noise = ∫sd², where ȳ = E[y]",
}


def describe(config: Stored, record: Stored, arrays: Stored) -> Description:
    """The user's code is named, and never run."""
    keys, noise = flatten(config), config.get("noise", {})
    inputs, family = _option(INPUTS, config["inputs"]), _option(NOISES, noise)
    setup = {"h": option_label(config, "h") if isinstance(config["h"], dict) else show(config["h"])}
    setup["inputs"] = f"N = {config['N']}, {option_label(config, 'inputs')}"
    target, over = "Each label is 1 with the probability h(x)", "the distribution of the inputs"
    if noise:
        setup["noise"] = option_label(config, "noise")
        target = f"Each target is h(x) plus {_name(noise['kind'])} noise"
    test = {
        key: without_folder(value) for key, value in keys.items() if key.split(".")[0] == "test"
    }
    if test:
        setup["test"] = (
            f"at {show(test['test.at'])}" if "test.at" in test else option_label(config, "test")
        )
        over = f"the test points, {setup['test']}"
    shape = {key: value for key, value in noise.items() if key not in ("sd", "beta", "snr")}
    dim, has_own_nodes = keys["inputs.dim"], inputs is None or "test" in test
    return Description(
        setup=setup,
        method=config["engine"],
        prose=f"A dataset has {config['N']:,} points with {_name(keys['inputs'])} inputs. "
        f"{target}. Every integral is over {over}.",
        draw_loss="excess loss of "
        + ("eight crossed fits" if config["engine"] == "crossed" else "a dataset"),
        problem={
            "true functions": _Plotted(config["h"], arrays["x"], arrays["h"]),
            "noise": (shape, _Plotted(noise, arrays["x"], arrays["sd"])),
            "input distributions": inputs.distribution if inputs else config["inputs"],
            "test points": test,
            "covariance files": record.get("covariances"),
        },
        pairing={
            DRAWS: (config["seed"], config["replay"], config["N"], dim, inputs is None),
            NODES: (config["seed"] if dim > 1 or has_own_nodes else None, dim),
        },
        scope=list(_scope(config, record, dim)),
        formulas=_FORMULAS if noise else {},
        noise_shape=family.shape if family else None,
    )


def _option(options: Registry[Base], stored: Stored) -> Base | None:
    """None for the user's own code."""
    keys = dict(stored)
    kind = options.classes.get(keys.pop("kind", None))
    return kind(**keys) if kind else None


def _name(kind: str) -> str:
    return plainly(without_folder(kind))


def _scope(config: Stored, record: Stored, dim: int) -> Iterator[str]:
    if record["format"] == 1 and (dim > 1 or config["loss"] == "zero_one"):
        yield (
            "An earlier simlab made this run, and its errors cover only the draws. Run its "
            "config.yaml again for errors that also cover the nodes and any undecided votes."
        )
    if config.get("basis", {}).get("redraw") and "variance_inputs" in record["terms"]:
        yield "variance_inputs is from the inputs and the random features, as both are drawn anew."


@dataclass(frozen=True)
class _Plotted:
    """A function's setting, and its values at points x."""

    setting: Any
    x: Array
    values: Array

    def __eq__(self, other: Any) -> bool:
        """By the values where they can tell: one function has many names, and one name many."""
        if not isinstance(other, _Plotted):
            return False
        if not np.array_equal(self.x, other.x):
            return bool(self.setting == other.setting)
        return bool(np.abs(self.values - other.values).max() <= 1e-12 * np.abs(self.values).max())
