"""Fonts for text that the figure's own font cannot write."""

import functools
from collections.abc import Iterable
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from simlab.figures.text import MATH


@functools.cache
def installed_fonts() -> dict[str, str]:
    """A file of each family, even one installed since matplotlib made its list."""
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
    """Families that hold these characters, and the characters that no installed font holds."""
    families, missing = [], set(characters)
    for name, file in installed_fonts().items() if missing else []:
        if missing and (found := missing & _characters(file)):
            families.append(name)
            missing -= found
    return families, missing


def add_fallbacks(artist: Artist) -> set[str]:
    """Give each text the fonts that it needs, and return the characters left without one."""
    unwritable: set[str] = set()
    for text in artist.findobj(Text):
        if not text.get_text().isascii():
            families, missing = _fallbacks(text.get_text(), text.get_fontproperties())
            own = [family for family in text.get_fontfamily() if family not in families]
            # Beside mathematics, matplotlib uses only the first family.
            first = MATH.search(text.get_text()) and families
            text.set_fontfamily([*families, *own] if first else [*own, *families])
            unwritable |= missing
    return unwritable


def _fallbacks(text: str, font: font_manager.FontProperties) -> tuple[list[str], set[str]]:
    own = _characters(font_manager.findfont(font))
    return families_for(set(filter(str.isprintable, text)) - own)


def advice(characters: set[str]) -> list[str]:
    """One message about all the characters without a font, if there are any."""
    if not characters:
        return []
    return [
        f"No installed font has {' '.join(sorted(characters)[:8])}, so the figures show boxes. "
        "Install a Noto font for that script (on Debian: fonts-noto-cjk for Korean, Japanese and "
        "Chinese, fonts-noto-core for others), then run simlab plot."
    ]


@functools.cache
def _characters(file: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, FT2Font(file).get_charmap()))
    except (OSError, RuntimeError):
        return frozenset()
