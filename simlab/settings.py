"""Configurations as nested mappings, as dotted keys, and as text."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from simlab.errors import InputError

GROUPS = ("data", "inputs", "noise", "basis", "learner")
# These say how a run is labelled and carried out, not what it computes.
INCIDENTAL = ("name", "question", "n_jobs", "cluster", "out", "figures", "plot.at", "plot.terms")


def flatten(nested: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys, as on the command line. A group's `kind` goes under the group's own name."""
    flat: dict[str, Any] = {}
    for key, value in _leaves(nested, ""):
        if key in flat:
            raise InputError(f"{key}: is given twice. Keep one.")
        flat[key] = value
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `flatten`."""
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        *path, last = [key, "kind"] if key in GROUPS else key.split(".", 2)
        section = nested
        for step in path:
            section = section.setdefault(step, {})
        section[last] = value
    return nested


def substance(config: Mapping[str, Any]) -> dict[str, Any]:
    """The dotted keys on which the numbers depend."""
    return {key: value for key, value in flatten(config).items() if key not in INCIDENTAL}


def differing(configs: list[dict[str, Any]]) -> list[str]:
    """The dotted keys on which flat configurations disagree."""
    keys = dict.fromkeys(key for config in configs for key in config)
    return [key for key in keys if any(c.get(key) != configs[0].get(key) for c in configs)]


def show(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, list):
        return f"[{','.join(map(show, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{show(item)}" for key, item in value.items()) + "}"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value)


def to_yaml(config: Mapping[str, Any]) -> str:
    """YAML that any reader takes as plain data."""
    return yaml.dump(dict(config), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _leaves(nested: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in nested.items():
        key = f"{prefix}{name}"
        is_section = key in (*GROUPS, "learner.params", "plot") or key.split(".")[0] == "hydra"
        if is_section and isinstance(value, Mapping):
            yield from _leaves(value, f"{key}.")
        else:
            group = key.removesuffix(".kind")
            yield group if group in GROUPS else key, value
