"""The keys under `hydra`, of which simlab takes a launcher and its settings."""

import json

from simlab.common.errors import InputError
from simlab.config import catalog
from simlab.config.layer import Layer

_EXTRAS = {"joblib": "joblib", "submitit_local": "submitit", "submitit_slurm": "submitit"}


def take(*layers: Layer) -> tuple[list[str], bool, list[str]]:
    """Remove the keys from the layers, and check them.

    Gives the overrides that set up a launcher, whether a sweep is asked for, and any notes.
    """
    given = {
        key: layer.settings.pop(key)
        for layer in layers
        for key in list(layer.settings)
        if key.startswith(("hydra.", "hydra/"))
    }
    if given.pop("hydra/sweeper", "basic") != "basic":
        raise InputError("hydra/sweeper: simlab lists every job before it starts. Remove it.")
    multirun = str(given.pop("hydra.mode", "")).upper() == "MULTIRUN"
    name = given.pop("hydra/launcher", "basic")
    overrides = []
    if name != "basic":
        overrides = [f"hydra/launcher={name}"]
        _check_installed(name, overrides)
        for key in [k for k in given if k.startswith("hydra.launcher.") and "_target_" not in k]:
            # Only the launcher's own mappings may gain keys; anything else new is a slip.
            prefix = "++" if key.count(".") > 2 else ""
            overrides.append(f"{prefix}{key}={json.dumps(given.pop(key), ensure_ascii=False)}")
        catalog.composed(*overrides)
    why = "simlab takes only a launcher and its settings from Hydra's own keys"
    notes = [f"{key} has no effect: {why}." for key in given]
    return overrides, multirun or bool(overrides), notes


def _check_installed(name: str, overrides: list[str]) -> None:
    try:
        catalog.composed(*overrides)
    except InputError:
        if name in _EXTRAS:
            fix = f"Install it: pip install hydra-{_EXTRAS[name]}-launcher."
        else:
            fix = f"Choose from: {', '.join(_EXTRAS)}."
        raise InputError(f"hydra/launcher: {name} is not installed. {fix}") from None
