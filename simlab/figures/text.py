"""Text as matplotlib takes it."""

import re
import textwrap

from matplotlib import mathtext

from simlab.common.errors import InputError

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
        if foreign := [character for character in formula if character > "\u2fff"]:
            raise InputError(
                f"{key}: mathematics has no font for {foreign[0]}. Put it outside $…$."
            )
        try:
            mathtext.MathTextParser("path").parse(formula)
        except (ValueError, RecursionError) as error:
            cause = re.sub(r"^\w+: |,? found .*|\s+\(at char.*", "", str(error).splitlines()[-1])
            raise InputError(
                f"{key}: {formula[:60]} is not mathematics that can be drawn ({cause[:80]}). "
                "Correct it, or write \\$ for a dollar sign."
            ) from None


def drawn_length(text: str) -> int:
    """About how many characters wide it is drawn."""
    return len(_with_stand_ins(text))


def wrapped(text: str, width: float) -> str:
    """In lines of about so many characters. Mathematics is never cut."""
    if "\n" in text:
        return text
    formulas, short = iter(MATH.findall(text)), _with_stand_ins(text)
    lines = textwrap.fill(
        short, max(int(width), 10), break_on_hyphens=False, break_long_words=short == text
    )
    # An escaped dollar sign stays on one line.
    return re.sub("\1\0*", lambda _: next(formulas, ""), lines.replace("\\\n$", "\n\\$"))


def _with_stand_ins(text: str) -> str:
    """Each formula as a word of about its drawn width."""
    return MATH.sub(lambda found: "\1" + "\0" * len(re.sub(r"\\\w+|[$^_{}]", "", found[0])), text)
