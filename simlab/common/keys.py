"""Configurations as nested mappings, as dotted keys, and as text."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from simlab.common.errors import InputError
from simlab.common.plugins import briefly, plainly, without_folder

CONFIG_GROUPS = ("data", "inputs", "noise", "basis", "learner")
# These are plain values, unless they have keys of their own.
OPTIONAL_GROUPS = ("h", "test")


def flatten(nested: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys, as on the command line. A group's `kind` goes under the group's own name."""
    flat: dict[str, Any] = {}
    for key, value in _leaves(nested, ""):
        if key in flat:
            raise InputError(f"{key}: is given twice. Keep one.")
        flat[key] = value
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Turn dotted keys into nested mappings."""
    nested: dict[str, Any] = {}
    groups = {*CONFIG_GROUPS, *(key.partition(".")[0] for key in flat if "." in key)}
    for key, value in flat.items():
        *path, last = [key, "kind"] if key in groups else key.split(".", 2)
        section = nested
        for step in path:
            section = section.setdefault(step, {})
        section[last] = value
    return nested


def differing(configs: list[dict[str, Any]]) -> list[str]:
    """The dotted keys on which flat configurations disagree."""
    keys = dict.fromkeys(key for config in configs for key in config)
    return [key for key in keys if any(c.get(key) != configs[0].get(key) for c in configs)]


def show(value: Any, quoted: bool = False) -> str:
    """A value as it would be typed, with or without quotes round its text."""
    if isinstance(value, list):
        return f"[{','.join(show(item, quoted) for item in value)}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{show(item, quoted)}" for key, item in value.items()) + "}"
    if isinstance(value, str) and quoted:
        return f"'{value}'" if '"' in value else f'"{value}"'
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value)


def option_label(config: Mapping[str, Any], group: str) -> str:
    """`gaussian (M = 25)`: a group's option with the keys that it has set."""
    keys = flatten({group: config[group]})
    kind = keys.pop(group, None)
    kind = "as the inputs" if kind is None else plainly(without_folder(show(kind)))
    texts = {key.rpartition(".")[2]: briefly(show(v)) for key, v in keys.items() if v is not None}
    given = [f"{key} = {text}" for key, text in texts.items()]
    return f"{kind} ({', '.join(given)})" if given else kind


def to_yaml(config: Mapping[str, Any]) -> str:
    """YAML that any reader takes as plain data."""
    return yaml.dump(dict(config), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)


def from_yaml(text: bytes) -> Any:
    """Read YAML as plain data."""
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _leaves(nested: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in nested.items():
        key = f"{prefix}{name}"
        is_section = (
            key in (*CONFIG_GROUPS, *OPTIONAL_GROUPS, "learner.params", "plot")
            or key.split(".")[0] == "hydra"
        )
        if is_section and isinstance(value, Mapping):
            yield from _leaves(value, f"{key}.")
        else:
            group = key.removesuffix(".kind")
            yield group if group in (*CONFIG_GROUPS, *OPTIONAL_GROUPS) else key, value
