"""Text as matplotlib takes it."""

import re
import textwrap

from matplotlib import mathtext

from simlab.core.errors import InputError

MATH = re.compile(r"(?<!\\)\$.+?(?<!\\)\$", re.DOTALL)


def literal(text: str) -> str:
    """Text that is not read as mathematics."""
    return text.replace("$", r"\$")


def with_math(text: str) -> str:
    """Text in which $…$ is mathematics. A `$` without a partner is a dollar sign."""
    return literal(text) if len(re.findall(r"(?<!\\)\$", text)) % 2 else text


def check_math(key: str, text: str) -> None:
    """Refuse mathematics that cannot be drawn."""
    for formula in MATH.findall(with_math(text)):
        try:
            mathtext.MathTextParser("path").parse(formula)
        except (ValueError, RecursionError) as error:
            cause = re.sub(r"^\w+: |,? found .*|\s+\(at char.*", "", str(error).splitlines()[-1])
            raise InputError(
                f"{key}: {formula[:60]} is not mathematics that can be drawn ({cause[:80]}). "
                "Correct it, or write \\$ for a dollar sign."
            ) from None


def wrapped(text: str, width: float) -> str:
    """In lines of about so many characters. Mathematics is never cut."""
    if "\n" in text:
        return text
    formulas = iter(MATH.findall(text))
    # A stand-in of about the width that each formula is drawn at.
    short = MATH.sub(lambda found: "\0" * (1 + len(re.sub(r"\\\w+|[$^_{}]", "", found[0]))), text)
    lines = textwrap.fill(
        short, max(int(width), 10), break_on_hyphens=False, break_long_words=short == text
    )
    lines = lines.replace("\\\n$", "\n\\$")
    return re.sub("\0+", lambda _: next(formulas, ""), lines) if "$$" not in text else text
