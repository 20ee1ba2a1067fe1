"""A study: a YAML file that holds what differs from the defaults."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from simlab.common import limits
from simlab.common.component import Trait
from simlab.common.errors import InputError, suggest
from simlab.common.keys import CONFIG_GROUPS, flatten
from simlab.config import catalog
from simlab.config.aliases import has_trait
from simlab.config.layer import Layer
from simlab.config.values import check_decimal_commas, read_choices, read_value, scalar

_HYDRA_SWEEP = "hydra.sweeper.params."


def find_study(name: str) -> Path:
    """The file of a shipped study, or of the user's own."""
    path, shipped = Path(name).expanduser(), catalog.studies()
    if name in shipped and not path.is_file():
        return shipped[name]
    for candidate in (path, Path(f"{path}.yaml"), Path(f"{path}.yml"), path / "config.yaml"):
        if candidate.is_file():
            return candidate
    raise InputError(
        f"{name}: is neither a file nor a shipped study. {suggest(path.stem, shipped)} "
        "Settings are written key=value."
    )


def read_study(path: Path, moved: bool = False) -> Layer:
    """The settings and sweeps in a file."""
    content = read_settings(read_tree(path))
    if "runs" in content:
        raise InputError(f"{path}: has runs, as a paper file does. Write: simlab make {path}")
    return layer_of(content, path.resolve().parent, moved)


def layer_of(content: dict[str, Any], folder: Path, moved: bool = False) -> Layer:
    """Return the settings and sweeps in the content of a study file."""
    layer, content = Layer(folder, moved=moved), dict(content)
    for key, option in _group_choices(content.pop("defaults", None) or []).items():
        if isinstance(section := content.get(key, {}), dict):
            content[key] = {"kind": option} | section if key in CONFIG_GROUPS else option
    sweeps = content.pop("sweep", None) or []
    settings = flatten(content)
    hydra_sweep = {
        key.removeprefix(_HYDRA_SWEEP).lstrip("+"): settings.pop(key)
        for key in list(settings)
        if key.startswith(_HYDRA_SWEEP)
    }
    for key, value in settings.items():
        # A heading with nothing under it sets nothing.
        if not (key in CONFIG_GROUPS and value is None):
            layer.set(key, value)
    for product in [*read_sweep(sweeps), *read_sweep(hydra_sweep or [])]:
        layer.add_sweep(product)
    return layer


def read_sweep(sweep: Any) -> list[dict[str, list[Any]]]:
    """The products in a study's `sweep`, which is one mapping of keys to values, or a list."""
    products = sweep if isinstance(sweep, list) else [sweep]
    if not all(isinstance(product, Mapping) for product in products):
        raise InputError("sweep: must map keys to their values, as in 'N: [15, 25]'.")
    return [
        {key: _swept(key, values) for key, values in flatten(each).items()} for each in products
    ]


def _swept(key: str, values: Any) -> list[Any]:
    if isinstance(values, str) and not has_trait(key, Trait.TEXT):
        options = list(catalog.options(key)) if key in CONFIG_GROUPS else []
        choices = read_choices(key, values, options)
        return [read_value(key, values)] if choices is None else choices
    return values if isinstance(values, list) else [values]


def _group_choices(defaults: Any) -> dict[str, Any]:
    """The options in a Hydra defaults list."""
    choices: dict[str, Any] = {}
    for entry in defaults if isinstance(defaults, list) else [defaults]:
        if isinstance(entry, dict):
            choices |= {key.removeprefix("override ").lstrip("/ "): v for key, v in entry.items()}
        elif entry not in ("_self_", "config", "/config"):
            raise InputError(f"defaults: '{entry}' chooses no option. Write '- basis: spline'.")
    return choices


def read_tree(path: Path) -> yaml.MappingNode:
    """A YAML file as its syntax tree, which knows each value's line and how it was typed."""
    try:
        if path.stat().st_size > limits.STUDY_BYTES:
            raise InputError(f"{path}: is over {limits.STUDY_BYTES:,} bytes. Is it the study file?")
        with path.open("rb") as file:
            root = yaml.compose(file, yaml.SafeLoader)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    except yaml.reader.ReaderError:
        raise InputError(f"{path}: is not Unicode text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "escape" in str(error.problem):
            fix = "Put text that has a backslash in single quotes."
            raise InputError(f"{path}, line {line}: {error.problem}. {fix}") from None
        raise InputError(
            f"{path}, line {line}: {error.problem}. Write 'key: value' with plain spaces (no "
            "tabs or no-break spaces), and quote a value that holds ': ' or starts with a symbol."
        ) from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply. Is it the study file?") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: holds no settings. Write one 'key: value' on each line.")
    return root


def read_settings(node: yaml.Node, as_text: bool = False) -> Any:
    """The values under a node. If `as_text`, none is taken for a number."""
    try:
        return _Reader(as_text).read(node, "")
    except RecursionError:
        raise InputError("a value holds itself, or is nested too deeply. Write it out.") from None


class _Reader:
    """Builds values from YAML's syntax tree.

    YAML's own typing would read 010 as 8, 1e-3 as text and `no` as false, and let a repeated key
    win in silence.
    """

    def __init__(self, as_text: bool) -> None:
        self._as_text = as_text
        self._nodes_left = limits.STUDY_BYTES // 4

    def read(self, node: yaml.Node, key: str) -> Any:
        self._nodes_left -= 1
        if self._nodes_left < 0:
            raise InputError(f"{key}: aliases expand to too many values. Write them out.")
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise InputError(f"{key}: the tag {node.tag} is not supported. Remove it.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        if isinstance(node, yaml.SequenceNode):
            return self._sequence(node, key)
        is_text = self._as_text or has_trait(key, Trait.TEXT)
        as_typed = node.style or (is_text and node.value not in ("null", "~", ""))  # type: ignore[attr-defined]
        return node.value.strip() if as_typed else scalar(node.value)

    def _mapping(self, node: yaml.MappingNode, parent: str) -> dict[str, Any]:
        mapping = {}
        for name_node, value in node.value:
            name = str(name_node.value).strip()
            key = f"{parent}.{name}".removeprefix(".").removeprefix("sweep.")
            if name in mapping:
                line = name_node.start_mark.line + 1
                raise InputError(f"{key}: is given twice, again on line {line}. Keep one.")
            mapping[name] = self.read(value, key)
        return mapping

    def _sequence(self, node: yaml.SequenceNode, key: str) -> list[Any]:
        items = node.value
        if node.flow_style and all(isinstance(item, yaml.ScalarNode) for item in items):
            text = "".join(
                item.value + _comma(item, after)
                for item, after in zip(items, [*items[1:], None], strict=False)
            )
            # YAML cuts [sin(x), max(0, x)] at every comma, so such a list is read again as text.
            if "(" in text and not any(item.style for item in items):
                return read_value(key, f"[{text}]")
            check_decimal_commas(key, text)
        return [self.read(item, key) for item in items]


def _comma(item: yaml.Node, after: yaml.Node | None) -> str:
    """The separator between two items of a list, with or without its space."""
    if after is None:
        return ""
    return "," if after.start_mark.index - item.end_mark.index == 1 else ", "
