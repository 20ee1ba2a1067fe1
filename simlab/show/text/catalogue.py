"""simlab's own words in other languages. Each file in languages/ is one language."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

ENGLISH = "en"
_FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("languages/*.yaml"))}
LANGUAGES = (ENGLISH, *_FILES)
# What stands between the parts of a compound label, from the loosest bond to the tightest.
_JOINS = (" = ", ", ", " + ")
_BLANK = re.compile(r"\{\d\}")


@dataclass(frozen=True)
class Catalogue:
    """English `phrases` with their translations. {0}, {1}, … stand for any text.

    >>> catalogue("ko").translate("best fixed λ"), catalogue("ko").translate("bias² + variance")
    ('가장 좋은 고정 λ', '편향² + 분산')
    """

    phrases: dict[str, str]

    @functools.cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        """The phrases with blanks, the longest first."""
        with_blanks = sorted(filter(_BLANK.search, self.phrases), key=len, reverse=True)
        return [
            (re.compile("(.+)".join(map(re.escape, _BLANK.split(each)))), self.phrases[each])
            for each in with_blanks
        ]

    def translate(self, text: str) -> str:
        """Return the translation. Parts that the catalogue lacks stay as they are."""
        if text in self.phrases or not self.phrases:
            return self.phrases.get(text, text)
        for pattern, translation in self._patterns:
            if found := pattern.fullmatch(text):
                return translation.format(*map(self.translate, found.groups()))
        join = next((join for join in _JOINS if join in text), None)
        return join.join(map(self.translate, text.split(join))) if join else text


@functools.cache
def catalogue(language: str) -> Catalogue:
    """Return the catalogue of one of the `LANGUAGES`."""
    if language == ENGLISH:
        return Catalogue({})
    return Catalogue(yaml.load(_FILES[language].read_text("utf-8"), yaml.BaseLoader))
