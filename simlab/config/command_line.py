"""The words of `simlab run`, and the keywords of `simlab.run`."""

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from simlab.common.component import Trait
from simlab.common.errors import InputError, Parser
from simlab.common.keys import CONFIG_GROUPS, flatten
from simlab.config import catalog
from simlab.config.aliases import has_trait
from simlab.config.layer import Layer
from simlab.config.study import read_sweep
from simlab.config.values import read_choices, read_value

_SETTING = re.compile(r"\+{0,2}(?P<key>[\w.]+|hydra[./][\w.-]+)\s*=(?P<text>.*)", re.DOTALL)
_QUOTE_IT = "Quote a value with spaces: 'h=x^2 + 1'."


def read_words(
    words: Sequence[str], keywords: Mapping[str, Any] | None = None
) -> tuple[Layer, argparse.Namespace]:
    """Sort words, in any order, into the settings and the flags, which include the `study`."""
    flags = _parser().parse_intermixed_args(words)
    if flags.config_dir is not None and not flags.config_dir.is_dir():
        raise InputError(f"--config-dir: {flags.config_dir} is no folder. Check the path.")
    layer, swept, others = Layer(Path.cwd()), {}, []
    for word in flags.words:
        # Windows' cmd.exe passes single quotes on.
        setting = _SETTING.fullmatch(word[1:-1] if re.fullmatch("'.*'", word) else word)
        if removal := re.fullmatch(r"~([\w.]+)(=.*)?", word.strip("'")):
            layer.removed.append(removal[1])
            continue
        if setting is None:
            others.append(word)
            continue
        key, text = setting["key"], setting["text"]
        if key == "experiment":
            others.append(_experiment(text, flags.config_dir))
            continue
        if key == "sweep":
            keywords = {**(keywords or {}), key: read_value(key, text)}
            continue
        options = list(catalog.options(key, flags.config_dir)) if key in CONFIG_GROUPS else []
        choices = read_choices(key, text, options)
        if key in swept or (choices is not None and key in layer.settings):
            raise InputError(f"{key}: is given twice. Keep one.")
        if choices is None:
            for name, value in flatten({key: read_value(key, text)}).items():
                layer.set(name, value)
        elif flags.multirun:
            swept[key] = choices
        else:
            raise _needs_multirun(key, text)
    values = {key: _plain(value) for key, value in flatten(keywords or {}).items()}
    products = read_sweep(sweep) if (sweep := values.pop("sweep", None)) else []
    if isinstance(values.get("N"), list):
        swept["N"] = values.pop("N")
    for key, value in values.items():
        layer.set(key, value)
    for product in products or ([{}] if swept else []):
        if twice := product.keys() & {*swept, *layer.settings} - {"name"}:
            raise InputError(f"{min(twice)}: is given twice. Keep one.")
        layer.add_sweep(product | swept)
    flags.study = _study(others, flags)
    return layer, flags


def shown_instead(flags: argparse.Namespace) -> str | None:
    """The flag, if any, that asks to be shown something in place of a run."""
    names = ("help", "hydra_help", "info", "cfg", "dry_run")
    return next((f"--{name.replace('_', '-')}" for name in names if getattr(flags, name)), None)


def _parser() -> Parser:
    parser = Parser(prog="simlab run", add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_argument("--config-dir", "-cd", type=lambda path: Path(path).resolve())
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--info", "-i", nargs="?", const="all")
    parser.set_defaults(resuming=False)
    for flag in (
        ["--verbose", "-v"],
        ["--help", "-h"],
        ["--hydra-help"],
        ["--resolve"],
        ["--run", "-r"],
    ):
        parser.add_argument(*flag, action="store_true")
    return parser


def _study(others: list[str], flags: argparse.Namespace) -> str | None:
    if flags.config_name not in (None, "config"):
        file = (flags.config_dir or Path()) / flags.config_name
        file = file if file.suffix else file.with_suffix(".yaml")
        others = [*others, str(file) if file.exists() else flags.config_name.removesuffix(".yaml")]
    stray = [word for word in others if re.fullmatch(r"[-+*/^=].?", word)] + others[1:]
    if stray:
        raise InputError(f"'{stray[0]}' is no key=value, and a run takes one study. {_QUOTE_IT}")
    return others[0] if others else None


def _experiment(name: str, config_dir: Path | None) -> str:
    """A study, where Hydra's users keep theirs or else among the shipped ones."""
    if "," in name:
        raise InputError(f"experiment: '{name}' names several studies. Run one at a time.")
    return str(catalog.options("experiment", config_dir).get(name, name))


def _needs_multirun(key: str, text: str) -> InputError:
    fixes = ["For one run per value, add -m."]
    if has_trait(key, Trait.GRID, Trait.LIST):
        fixes.insert(0, f"For a list, write '{key}=[{text}]'.")
    if re.search(r"\d,\d", text):
        fixes.insert(0, "A decimal takes a point, not a comma, and a large number no separator.")
    return InputError(f"{key}: '{text}' gives several values. {' '.join(fixes)}")


def _plain(value: Any) -> Any:
    """numpy's numbers, sequences and paths as YAML would hold them."""
    if isinstance(value, np.generic) or (hasattr(value, "tolist") and not callable(value)):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
