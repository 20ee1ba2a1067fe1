"""The words in figures and tables: simlab's own, unless the user's `labels` replace them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from simlab.core.keys import CONFIG_GROUPS, show
from simlab.core.terms import NAMES, summands
from simlab.core.user_code.plugins import is_reference
from simlab.show.text.catalogue import ENGLISH, catalogue
from simlab.show.text.labels import key_label, loss_label, term_label, value_label
from simlab.study.config.sweeps import label
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run


class Final(str):
    """Text that is the user's own or is translated already, and so is left as it is."""


@dataclass(frozen=True)
class Wording:
    """`literal` makes any text stay text in the medium, and `own` prepares what the user wrote.

    `used` gathers the labels that were asked for. simlab's own words are in the language `lang`.
    """

    labels: Mapping[str, str]
    literal: Callable[[str], str]
    own: Callable[[str], str]
    used: set[str] = field(default_factory=set)
    lang: str = ENGLISH

    @classmethod
    def plain(cls, lang: str = ENGLISH, labels: Mapping[str, str] | None = None) -> "Wording":
        """Return the words for text that needs no escaping."""
        return cls(labels or {}, str, str, lang=lang)

    def prose(self, text: str) -> str:
        """Some of simlab's own sentences in the chosen language."""
        return catalogue(self.lang).translate_prose(text)

    def translated(self, text: str) -> str:
        """One of simlab's own phrases in the chosen language."""
        return text if isinstance(text, Final) else Final(catalogue(self.lang).translate(text))

    def replaced(self, *names: str) -> str | None:
        """The user's label for the first of these names that has one."""
        name = next((name for name in names if name in self.labels), None)
        if name is None:
            return None
        self.used.add(name)
        return Final(self.own(self.labels[name]))

    def say(self, usual: str, *names: str) -> str:
        """The label for one of the names or for the usual text, or else that text."""
        found = self.replaced(*names, usual)
        return Final(self.literal(self.translated(usual))) if found is None else found

    def term(self, term: str, run: Run, beside: Collection[str] = ()) -> str:
        """A term of a run."""
        usual = term_label(term, run, beside)
        parts = summands(run.terms)
        is_sum = term == "excess_loss" and usual != declared(term, [run]).label
        if is_sum and self.labels.keys() & parts and not self.labels.keys() & {term, usual}:
            return " + ".join(self.term(part, run) for part in parts if part != "noise")
        is_own_name = usual == term and term not in NAMES
        return self.say(Final(usual) if is_own_name else usual, term)

    def unit(self, terms: Iterable[str], runs: Sequence[Run]) -> str:
        """What an axis with these terms shows."""
        terms = list(terms)
        if any(declared(term, runs).is_loss for term in terms):
            units = (self.say(unit) for unit in dict.fromkeys(map(loss_label, runs)))
            return self.translated(" or ".join(units))
        return ", ".join(self.term(term, runs[0]) for term in terms)

    def key(self, key: str, on_axis: bool = False) -> str:
        """A setting, or the parameter of a grid."""
        return self.say(key_label(key, on_axis), key)

    def value(self, key: str, value: Any, runs: Sequence[Run] = ()) -> str:
        """A setting's value alone."""
        text = value_label(key, value, runs)
        is_option = key in (*CONFIG_GROUPS, "learner.by", "learner.of") and not is_reference(value)
        is_ours = is_option or value is None or (value == "best" and key != "name")
        return self.say(text if is_ours else Final(text), f"{key}={show(value)}", show(value))

    def setting(self, key: str, value: Any, runs: Sequence[Run] = ()) -> str:
        """`N = 25`, `spline` or `Laplace noise`."""
        if (whole := self.replaced(f"{key}={show(value)}")) is not None:
            return whole
        if value is None:
            return self.translated(f"no {self.key(key)}")
        text = self.value(key, value, runs)
        is_named = isinstance(value, str) and show(value) in self.labels
        if is_named or key in ("basis", "learner", "learner.by", "learner.of", "data", "name"):
            return text
        return Final(
            f"{text} {self.key(key)}" if key in ("noise", "inputs") else f"{self.key(key)} = {text}"
        )

    def run(self, run: Run, name: str | None = None) -> str:
        """Return a run's name as text. A name that is made of settings is put in words."""
        name = name or run.name
        settings = settings_in_name(run) if name == run.name and name not in self.labels else {}
        in_words = ", ".join(self.setting(*each, [run]) for each in settings.items())
        return Final(in_words or self.say(Final(name)))


def settings_in_name(run: Run) -> dict[str, Any]:
    """The swept settings that a run's name consists of; none if the user named it."""
    words = f" {run.name} "
    settings = {k: v for k, v in run.point.items() if f" {label({k: v})} " in words}
    # Namesakes from several folders have their settings after the name that they share.
    return settings if label(settings) == run.name.removeprefix("default ") else {}
