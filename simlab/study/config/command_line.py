"""The words of `simlab run`, and the keywords of `simlab.run`."""

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from simlab.core.component import Trait
from simlab.core.errors import InputError, Parser
from simlab.core.keys import CONFIG_GROUPS, flatten, given_twice, is_argument
from simlab.study.config import catalog
from simlab.study.config.aliases import has_trait
from simlab.study.config.layer import Layer
from simlab.study.config.study import read_sweep
from simlab.study.config.values import read_choices, read_value

_SETTING = re.compile(r"\+{0,2}(?P<key>[\w.]+|hydra[./][\w.-]+)\s*=(?P<text>.*)", re.DOTALL)
_SWITCHES = (
    *("--multirun -m", "--dry-run", "--keep", "--verbose -v", "--help -h"),
    *("--hydra-help", "--resolve", "--run -r"),
)
_QUOTE_IT = "Quote a value with spaces: 'h=x^2 + 1'."


class Flags(argparse.Namespace):
    """All that the words of `simlab run` say besides the settings."""

    words: list[str]
    study: str | None
    multirun: bool
    verbose: bool
    lang: str
    # These say what to do with stored work.
    keep: bool
    retry: bool = False
    resuming: bool = False
    # These are Hydra's.
    config_dir: Path | None
    config_name: str | None
    cfg: str | None
    package: str | None
    info: str | None
    resolve: bool


def read_words(
    words: Sequence[str], keywords: Mapping[str, Any] | None = None
) -> tuple[Layer, Flags]:
    """Sort words, in any order, into the settings and the flags, which include the `study`."""
    flags = _parser().parse_intermixed_args(words, Flags())
    if flags.config_dir is not None and not flags.config_dir.is_dir():
        raise InputError(f"--config-dir: {flags.config_dir} is no folder. Check the path.")
    layer = Layer(Path.cwd())
    swept = {}
    others = []
    for word in flags.words:
        # Windows' cmd.exe passes single quotes on.
        setting = _SETTING.fullmatch(word[1:-1] if re.fullmatch("'.*'", word) else word)
        if removal := re.fullmatch(r"~([\w.]+)(=.*)?", word.strip("'")):
            layer.removed.append(removal[1])
            continue
        if setting is None:
            others.append(word)
            continue
        key = setting["key"]
        text = setting["text"]
        if key == "experiment":
            others.append(_experiment(text, flags.config_dir))
            continue
        if key == "sweep":
            keywords = {**(keywords or {}), key: read_value(key, text)}
            continue
        options = list(catalog.options(key, flags.config_dir)) if key in CONFIG_GROUPS else []
        choices = read_choices(key, text, options)
        if key in swept or (choices is not None and key in layer.settings):
            raise given_twice(key)
        if choices is None:
            for name, value in flatten({key: read_value(key, text)}).items():
                layer.set(name, value)
        elif flags.multirun:
            swept[key] = choices
        else:
            raise _needs_multirun(key, text)
    values = flatten(keywords or {})
    products = read_sweep(_plain_sweep(values.pop("sweep", None) or []))
    for key, value in values.items():
        layer.set(key, _plain(key, value))
    varied = {key for product in products for key in product}
    if wrong := varied & layer.settings.keys() - {"name"}:
        raise given_twice(min(wrong))
    layer.add_sweeps(products, swept)
    flags.study = _study(others, flags)
    return layer, flags


def shown_instead(flags: Flags) -> str | None:
    """The flag, if any, that asks to be shown something in place of a run."""
    names = ("help", "hydra_help", "info", "cfg", "dry_run")
    return next((f"--{name.replace('_', '-')}" for name in names if getattr(flags, name)), None)


def _parser() -> Parser:
    parser = Parser(prog="simlab run", add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--config-dir", "-cd", type=lambda path: Path(path).resolve())
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--info", "-i", nargs="?", const="all")
    parser.add_argument("--lang", default="en")
    for flag in _SWITCHES:
        parser.add_argument(*flag.split(), action="store_true")
    return parser


def _study(others: list[str], flags: Flags) -> str | None:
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


def _plain_sweep(sweep: Any) -> Any:
    """Return a sweep from Python as YAML would hold it. A key's sequence holds its values."""
    if isinstance(sweep, list | tuple):
        return [_plain_sweep(product) for product in sweep]
    if not isinstance(sweep, Mapping):
        return sweep
    return {
        key: [_plain(key, value) for value in values]
        if isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) > 0
        else _plain(key, values)
        for key, values in flatten(sweep).items()
    }


def _plain(key: str, value: Any) -> Any:
    """A value as YAML would hold it. An estimator's argument keeps its type."""
    if isinstance(value, np.generic):
        return value.tolist()
    if type(value) is dict:
        names = (name.tolist() if isinstance(name, np.generic) else name for name in value)
        return {name: _plain(key, value[name]) for name in names}
    if is_argument(key) and type(value) is not list:
        if type(value) is tuple:
            return {"tuple": _plain(key, list(value))}
        is_array = type(value) is np.ndarray and value.ndim and value.size
        if is_array and value.dtype in (float, int, bool):
            return {"array": value.tolist()}
        return value
    if hasattr(value, "tolist") and not callable(value):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(key, item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
