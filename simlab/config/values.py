"""The text of a value, read the same way on the command line and in a file."""

import re
from contextlib import suppress
from typing import Any

from simlab.common import limits
from simlab.common.component import THOUSANDS, Trait
from simlab.common.errors import InputError
from simlab.common.grid import read_grid
from simlab.common.keys import show
from simlab.config.aliases import has_trait

_WORDS = {"null": None, "None": None, "~": None, "": None}
_BOOLEANS = {"true": True, "false": False}
_WHOLE = re.compile(r"[-+]?[0-9]{1,40}")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_HYDRA_SWEEP = re.compile(r"(choice|glob|sort|interval|shuffle|tag)\(")
_MOST_NESTING = 20


def scalar(text: str) -> Any:
    """A number, a Boolean or null if the text is one, else the text."""
    number = text.replace("−", "-")
    if text in _WORDS:
        return None
    if _WHOLE.fullmatch(number):
        return int(number)
    # 10.000 stays text: it is fine as a real number and ambiguous as a count.
    if len(text) < 400 and _REAL.fullmatch(number) and not THOUSANDS.fullmatch(number):
        return float(number)
    return _BOOLEANS.get(text.lower(), text)


def read_value(key: str, text: str, depth: int = 0) -> Any:
    """One value: a scalar, quoted text, [a, list] or {a: mapping}."""
    text = text if key == "data.separator" and text.isspace() else text.strip()
    if _is_quoted(text):
        return text[1:-1]
    if has_trait(key, Trait.TEXT, Trait.NAME):
        return None if text in ("null", "") else text
    opening = _enclosing_bracket(text) if depth < _MOST_NESTING else ""
    if opening == "[" or (opening == "(" and key.startswith("learner.params")):
        items = [item for item in split(text[1:-1]) if item.strip()]
        check_decimal_commas(key, text)
        return [read_value(key, item, depth + 1) for item in items]
    if opening == "{":
        pairs = [item.partition(":") for item in split(text[1:-1]) if item.strip()]
        return {name.strip(): read_value(key, value, depth + 1) for name, _, value in pairs}
    return scalar(text)


def read_choices(key: str, text: str, options: list[str]) -> list[Any] | None:
    """The values that the text sweeps over, or None if it is a single value.

    `options` are the names that glob(...) picks from.
    """
    text = text.strip()
    if has_trait(key, Trait.TEXT):
        return None
    if len(parts := split(text)) > 1:
        check_decimal_commas(key, text)
        if not all(part.strip() for part in parts):
            raise InputError(
                f"{key}: '{text}' has a stray comma. Remove it, or the space after it."
            )
        return [read_value(key, part) for part in parts]
    if _HYDRA_SWEEP.match(text):
        return _hydra_choices(key, text, options)
    if not has_trait(key, Trait.GRID) and re.search(r"\b(a?range|(lin|log|geom)space)\(", text):
        return [scalar(f"{value:.12g}") for value in read_grid(text, key)]
    return None


def as_word(key: str, value: Any) -> str:
    """`key=value` as the command line reads it back. Text is quoted only where it must be."""
    with suppress(InputError):
        if read_choices(key, text := show(value), []) is None and read_value(key, text) == value:
            return f"{key}={text}"
    return f"{key}={show(value, quoted=True)}"


def split(text: str) -> list[str]:
    """Cut at the commas that lie outside brackets and quotes."""
    cuts = [place for place, depth in _depths(text) if depth == 0 and text[place] == ","]
    return [text[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True)]


def check_decimal_commas(key: str, text: str) -> None:
    """Refuse a list of numbers in which some commas look like decimal marks or thousands."""
    if not re.fullmatch(r"[-+\d\s.,;eE\[\]]*", text):
        return
    tight = re.search(r"(?<![.\d])-?\d+,\d+(?![.\d])", text)
    mixed = tight and re.search(r",\s|;", text)
    leading_zero = re.search(r"\d+,0\d+", text)
    if found := leading_zero or (tight if mixed else None):
        raise InputError(
            f"{key}: the comma in {found[0]} is ambiguous. A decimal takes a point, a large number "
            "no separator, and a list the same spacing after every comma."
        )


def _hydra_choices(key: str, text: str, options: list[str]) -> list[Any]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import Glob, Transformer
    from hydra.errors import HydraException

    if len(text) > limits.FORMULA_LENGTH or "range(" in text:
        raise InputError(f"{key}: this sweep is too involved. List its values: {key}=a,b,c.")
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
        if isinstance(pattern := override.value(), Glob):
            return list(pattern.filter(options))
        return [read_value(key, str(item)) for item in override.sweep_iterator(Transformer.str)]
    except HydraException:
        raise InputError(f"{key}: '{text}' is no finite sweep. List values: {key}=a,b,c.") from None


def _depths(text: str) -> list[tuple[int, int]]:
    """The place and the bracket depth of each comma and closing bracket outside quotes."""
    found, depth = [], 0
    for token in re.finditer(r"""'[^']*'|"[^"]*"|[\[\](){},]""", text):
        depth += (token[0] in "[({") - (token[0] in "])}")
        if token[0] in ",])}":
            found.append((token.start(), depth))
    return found


def _enclosing_bracket(text: str) -> str:
    """The bracket that opens the text, if the last character is what closes it."""
    outside = [place for place, depth in _depths(text) if depth == 0]
    closes = text[:1] + text[-1:] in ("[]", "()", "{}")
    return text[0] if closes and outside == [len(text) - 1] else ""


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1]
