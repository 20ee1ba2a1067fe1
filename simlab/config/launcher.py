"""Hydra's own settings and its own entry point: launchers, help and completion."""

import argparse
import json
import logging
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest import mock

import hydra

from simlab.config import catalog
from simlab.config.layer import Layer
from simlab.errors import InputError

_EXTRAS = {"joblib": "joblib", "submitit_local": "submitit", "submitit_slurm": "submitit"}


@dataclass(frozen=True)
class HydraSettings:
    """The `overrides` that choose and set up a launcher; none for simlab's own."""

    overrides: list[str]
    multirun: bool
    notes: list[str]


def take_settings(*layers: Layer) -> HydraSettings:
    """Remove the keys under `hydra` from the layers, and check them."""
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
        for key in [
            key for key in given if key.startswith("hydra.launcher.") and "_target_" not in key
        ]:
            # Only the launcher's own mappings may gain keys; anything else new is a slip.
            prefix = "++" if key.count(".") > 2 else ""
            overrides.append(f"{prefix}{key}={json.dumps(given.pop(key), ensure_ascii=False)}")
        catalog.composed(*overrides)
    why = "simlab takes only a launcher and its settings from Hydra's own keys"
    notes = [f"{key} has no effect: {why}." for key in given]
    return HydraSettings(overrides, multirun or bool(overrides), notes)


def run_hydra(arguments: list[str], task: Callable[[Any], Any]) -> None:
    """Run the Hydra application of conf/ with these command-line arguments."""

    def job(config: Any) -> Any:
        return task(config)

    application = hydra.main(str(catalog.CONF), "config", version_base="1.3")(job)
    with (
        catalog.own_hydra(),
        # Hydra sets up logging for the whole process, which may be a user's notebook.
        mock.patch("logging.config.dictConfig"),
        mock.patch.multiple(logging.root, handlers=[], level=logging.root.level),
        mock.patch.object(sys, "argv", ["simlab", *arguments]),
        # Hydra would print a traceback and exit; simlab reports the error itself.
        mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        # Python 3.14 checks help texts, and one of Hydra 1.3's is not a string.
        mock.patch.object(argparse.ArgumentParser, "_check_help", lambda *_: None, create=True),
    ):
        application()


def _check_installed(name: str, overrides: list[str]) -> None:
    try:
        catalog.composed(*overrides)
    except InputError:
        if name in _EXTRAS:
            fix = f"Install it: pip install hydra-{_EXTRAS[name]}-launcher."
        else:
            fix = f"Choose from: {', '.join(_EXTRAS)}."
        raise InputError(f"hydra/launcher: {name} is not installed. {fix}") from None
