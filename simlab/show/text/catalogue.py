"""simlab's own words in each language. Each folder in languages/ is one language.

`findings.yaml` has the template of each kind of finding. The other files map English phrases to
their translations, since a stored run has its labels and its warnings as English text.
"""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

ENGLISH = "en"
_FOLDER = Path(__file__).parent / "languages"
_FINDINGS = "findings.yaml"
LANGUAGES = tuple(sorted(path.parent.name for path in _FOLDER.glob(f"*/{_FINDINGS}")))
# What stands between the parts of a compound label, from the loosest bond to the tightest.
_JOINS = ("; ", ", ", " = ", " + ")
_BLANK = re.compile(r"\{(\w+)\}")
_NUMBERS = {"count": r"[\d,]+", "total": r"[\d,]+", "share": r"[\d.e+-]+%?"}
# A sentence ends at a point and a space, and the code of a note stands alone.
_END = re.compile(r"(?<=[^\s.]\.) |(?<=\.\)) (?=\[)| (?=\[[a-z-]+\]$)")


def sentences_of(text: str) -> list[str]:
    """Split a text into its sentences.

    >>> sentences_of("It is 0.5. Set L=100. [too-few-datasets]")
    ['It is 0.5.', 'Set L=100.', '[too-few-datasets]']
    """
    return _END.split(text)


@dataclass(frozen=True)
class Catalogue:
    """The `templates` of findings by their kind, and English `phrases` with their translations.

    In a phrase, {0}, {1}, … stand for text that is translated too. A blank with a name, such as
    {column}, stands for text that stays as it is. {count}, {total} and {share} are numbers.

    >>> catalogue("ko").translate("best fixed λ"), catalogue("ko").translate("bias² + variance")
    ('가장 좋은 고정 λ', '편향² + 분산')
    """

    templates: dict[str, str]
    phrases: dict[str, str]

    @functools.cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        """The phrases with blanks. Those with the most words of their own come first."""
        with_blanks = filter(_BLANK.search, self.phrases)
        patterns = []
        for phrase in sorted(with_blanks, key=lambda each: -len(_BLANK.sub("", each))):
            # A label must not take in the whole of a list of labels.
            is_label = not (phrase.endswith((".", ")")) or re.search("[,:]", phrase))
            anything = "(?:(?![,;] ).)*?" if is_label else ".*?"
            parts = _BLANK.split(phrase)
            parts[::2] = map(re.escape, parts[::2])
            parts[1::2] = (f"({_NUMBERS.get(name, anything)})" for name in parts[1::2])
            patterns.append((re.compile("".join(parts), re.DOTALL), phrase))
        return patterns

    def lookup(self, text: str) -> str | None:
        """Return the translation of a whole phrase, if the catalogue has one."""
        if text in self.phrases:
            return self.phrases[text]
        for pattern, phrase in self._patterns:
            # A phrase that is no sentence must not swallow one.
            if phrase.endswith(".") >= text.endswith(".") and (found := pattern.fullmatch(text)):
                return self._filled(phrase, found.groups())
        return None

    def _filled(self, phrase: str, texts: tuple[str, ...]) -> str:
        given = dict(zip(_BLANK.findall(phrase), texts, strict=True))
        own = {name: self.translate(t) if name.isdigit() else t for name, t in given.items()}
        return _BLANK.sub(lambda blank: own[blank[1]], self.phrases[phrase])

    def translate(self, text: str) -> str:
        """Return the translation of a label. Parts that the catalogue lacks stay as they are."""
        if not (text and self.phrases):
            return text
        if (found := self.lookup(text)) is not None:
            return found
        join = next((join for join in _JOINS if join in text), None)
        return join.join(map(self.translate, text.split(join))) if join else text

    def translate_prose(self, text: str) -> str:
        """Return the translation of some sentences. Any that the catalogue lacks stay."""
        if not self.phrases:
            return text
        return " ".join(self.lookup(each) or each for each in self._pieces(text))

    def _pieces(self, text: str) -> list[str]:
        """Split a text into sentences. One may quote an error that has sentences of its own."""
        pieces: list[str] = []
        for each in sentences_of(text):
            if pieces and pieces[-1].count("(") > pieces[-1].count(")"):
                pieces[-1] += f" {each}"
            else:
                pieces.append(each)
        return pieces


@functools.cache
def catalogue(language: str) -> Catalogue:
    """Return the catalogue of one of the `LANGUAGES`."""
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    paths = sorted((_FOLDER / language).glob("*.yaml"))
    files = {path.name: yaml.load(path.read_text("utf-8"), loader) for path in paths}
    templates = files.pop(_FINDINGS)
    return Catalogue(templates, {k: v for phrases in files.values() for k, v in phrases.items()})
