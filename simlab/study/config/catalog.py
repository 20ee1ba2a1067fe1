"""What ships in conf/ and experiments/, and the defaults that Hydra composes from it."""

import functools
import json
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf

from simlab.core.errors import InputError
from simlab.core.keys import flatten, from_yaml


def _shipped(folder: str) -> Path:
    """A wheel carries these folders inside the package; a checkout has them beside it."""
    package = Path(__file__).resolve().parents[2]
    return package / folder if (package / folder).is_dir() else package.parent / folder


CONF = _shipped("conf")
STUDIES = _shipped("experiments")


def studies() -> dict[str, Path]:
    """The shipped studies by name."""
    return {path.stem: path for path in sorted(STUDIES.glob("*.yaml"))}


def options(group: str, config_dir: Path | None = None) -> dict[str, Path]:
    """The options of a config group by name, with those in the user's own folder."""
    folders = [CONF] if config_dir is None else [config_dir, CONF]
    return {
        path.stem: path for folder in folders for path in sorted(folder.glob(f"{group}/*.yaml"))
    }


def description(option: Path) -> str:
    """The comment that opens an option's file."""
    lines = option.read_text(encoding="utf-8").splitlines()
    return next(
        (line[2:] for line in lines if line.startswith("# ") and "@package" not in line), ""
    )


def has_hydra_keys(option: Path) -> bool:
    """Whether an option's file has keys under `hydra`, which composing drops without a word."""
    content = from_yaml(option.read_bytes())
    return isinstance(content, dict) and any(str(key).split(".")[0] == "hydra" for key in content)


def defaults(choices: dict[str, str], config_dir: Path | None = None) -> dict[str, Any]:
    """Every dotted key with its default, given the option chosen in each group."""
    overrides = [f"{group}={option}" for group, option in choices.items()]
    if config_dir is None:
        return flatten(_composed_once(*overrides))
    searchpath = for_hydra([f"file://{config_dir}"])
    return flatten(composed(*overrides, f"hydra.searchpath={searchpath}"))


def for_hydra(value: Any) -> str:
    """A value as Hydra's overrides write it. Unlike JSON, they keep a backslash as it is."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(for_hydra, value))}]"
    if isinstance(value, str):
        return QuotedString(value, Quote.double).with_quotes()
    return json.dumps(value)


def composed(*overrides: str) -> dict[str, Any]:
    """conf/config.yaml under Hydra overrides."""
    # A process has only one Hydra, which may be that of a calling application.
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            config = compose("config", list(overrides))
    except HydraException as error:
        raise InputError(" ".join(str(error).split("\n\n")[0].split())) from None
    finally:
        GlobalHydra.instance().hydra = theirs
    return OmegaConf.to_container(config)  # type: ignore[return-value]


# Composing takes about as long as a small run, and a sweep's jobs mostly share their options.
_composed_once = functools.cache(composed)


def papers() -> dict[str, Path]:
    """The shipped paper files by name."""
    return {path.stem: path for path in sorted(STUDIES.glob("papers/*.yaml"))}
