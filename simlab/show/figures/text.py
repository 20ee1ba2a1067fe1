"""Prepare text for matplotlib: mathematics, line breaks, and fonts for other scripts."""

import functools
import re
import textwrap
from collections.abc import Iterable, Mapping
from contextlib import suppress

from matplotlib import font_manager, mathtext
from matplotlib.artist import Artist
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from simlab.core.errors import InputError
from simlab.show.text.catalogue import ENGLISH
from simlab.show.text.wording import Wording

MATH = re.compile(r"(?<!\\)\$.+?(?<!\\)\$", re.DOTALL)


def literal(text: str) -> str:
    """Escape dollar signs, so that matplotlib does not read the text as mathematics."""
    return text.replace("$", r"\$")


def with_math(text: str) -> str:
    """Keep $…$ as mathematics. If a `$` has no partner, escape every dollar sign."""
    return literal(text) if len(re.findall(r"(?<!\\)\$", text)) % 2 else text


def figure_wording(labels: Mapping[str, str], math: bool, lang: str = ENGLISH) -> Wording:
    """Return the wording of a figure: the user's labels, escaped for matplotlib."""
    return Wording(labels, literal, with_math if math else literal, lang=lang)


def check_math(key: str, texts: Iterable[str | None]) -> None:
    """Raise an InputError for the option `key` if its texts have mathematics that is invalid."""
    for formula in (each for text in texts for each in MATH.findall(with_math(text or ""))):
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
    """Estimate the drawn width of a text, in characters."""
    return len(_with_placeholders(text))


def wrapped(text: str, width: float) -> str:
    """Break a text into lines of about `width` characters. A formula is never broken."""
    if "\n" in text:
        return text
    formulas = iter(MATH.findall(text))
    short = _with_placeholders(text)
    lines = textwrap.fill(
        short, max(int(width), 10), break_on_hyphens=False, break_long_words=short == text
    )
    # An escaped dollar sign stays on one line.
    return re.sub("\1\0*", lambda _: next(formulas, ""), lines.replace("\\\n$", "\n\\$"))


def _with_placeholders(text: str) -> str:
    """Replace each formula by a word of about the same drawn width."""
    return MATH.sub(lambda found: "\1" + "\0" * len(re.sub(r"\\\w+|[$^_{}]", "", found[0])), text)


@functools.cache
def installed_fonts() -> dict[str, str]:
    """Return a file for each font family, including families that matplotlib has not cached."""
    manager = font_manager.fontManager
    for file in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError, NotImplementedError):
            manager.addfont(file)
    files = {f.name: f.fname for f in manager.ttflist if "Last Resort" not in f.name}
    # Sans-serif TrueType first: it matches the default font, and embeds best in a PDF.
    sans = {name for name in files if "Sans" in name or "Gothic" in name}
    order = sorted(files, key=lambda n: (not files[n].endswith(".ttf"), n not in sans, len(n), n))
    return {name: files[name] for name in order}


def families_for(characters: Iterable[str]) -> tuple[list[str], set[str]]:
    """Return font families that cover these characters, and the characters that none covers."""
    families = []
    missing = set(characters)
    for name, file in installed_fonts().items() if missing else []:
        if missing and (found := missing & _characters_in_font(file)):
            families.append(name)
            missing -= found
    return families, missing


def add_fallback_fonts(artist: Artist) -> set[str]:
    """Give each text the fonts that it needs, and return the characters left without one."""
    missing_glyphs: set[str] = set()
    for text in artist.findobj(Text):
        if not text.get_text().isascii():
            families, missing = _fallbacks(text.get_text(), text.get_fontproperties())
            own = [family for family in text.get_fontfamily() if family not in families]
            # Beside mathematics, matplotlib uses only the first family.
            first = MATH.search(text.get_text()) and families
            text.set_fontfamily([*families, *own] if first else [*own, *families])
            missing_glyphs |= missing
    return missing_glyphs


def _fallbacks(text: str, font: font_manager.FontProperties) -> tuple[list[str], set[str]]:
    own = _characters_in_font(font_manager.findfont(font))
    return families_for(set(filter(str.isprintable, text)) - own)


def has_minus_sign(font: font_manager.FontProperties) -> bool:
    """Return whether a font has the minus sign that matplotlib puts on ticks."""
    return "−" in _characters_in_font(font_manager.findfont(font))


def missing_glyph_notes(characters: set[str]) -> list[str]:
    """Return one note on all the characters that no installed font has, if there are any."""
    if not characters:
        return []
    return [
        f"No installed font has {' '.join(sorted(characters)[:8])}, so the figures show boxes. "
        "Install a Noto font for that script (on Debian: fonts-noto-cjk for Korean, Japanese and "
        "Chinese, fonts-noto-core for others), then run simlab plot."
    ]


@functools.cache
def _characters_in_font(file: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, FT2Font(file).get_charmap()))
    except (OSError, RuntimeError):
        return frozenset()
