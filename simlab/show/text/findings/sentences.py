"""A finding's values, put into the template of its kind. Runs are named as in legends."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab.core.inference.constants import Z_95
from simlab.core.keys import is_argument
from simlab.core.words import rounded, short, with_error
from simlab.results.comparison import Comparison
from simlab.show.text.catalogue import ENGLISH, catalogue
from simlab.show.text.findings.claims import Claim
from simlab.show.text.wording import Wording
from simlab.study.config.sweeps import label, telling_keys
from simlab.study.storage.run import Run

BLANK = re.compile(r"\{(\w+):(\w+)\}")
_OPTIONAL = re.compile(r"\[([^]]*)\]")
_MOST_LISTED = 4


@dataclass(frozen=True)
class Finding:
    """One sentence of an answer.

    Attributes:
        kind: What the sentence says, such as "best" or "bias". It is the same in every language.
        values: The numbers and the names that the sentence rests on. A number's standard error is
            under `se` for `estimate`, and else under the number's name with `_se`.
        text: The sentence.

    Examples:
        >>> finding = simlab.run(grid=[0.01, 1, 100], L=100).findings[0]
        >>> finding.kind, finding.values["at"]
        ('best-value', {'lambda': 1.0})
    """

    kind: str
    values: Mapping[str, Any]
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Sentences:
    """Writes the findings on the runs of a `comparison`, in the given `words`."""

    comparison: Comparison
    words: Wording

    def finding(self, claim: Claim) -> Finding:
        """Return the claim with its sentence."""
        text = self._filled(claim)
        values = {name: value for name, value in claim.items() if name != "kind"}
        # A term's label may be the user's own name, whose letters must stay as they are.
        is_ours = text.partition(" ")[0].strip(",") not in self._own_names
        if is_ours and self.words.lang == ENGLISH and text[0].isascii():
            text = text[0].upper() + text[1:]
        return Finding(claim["kind"], values, text)

    @cached_property
    def run_names(self) -> dict[str, str]:
        """How sentences call each run. In one of several contests, its rivals decide that."""
        found: dict[str, str] = {}
        for contest in self.comparison.every_contest:
            is_among = len(contest.runs) > 1 and len(self.comparison.every_contest) > 1
            named = _rival_names if is_among else _run_names
            own = named(contest.runs, self.words)
            found |= {run.name: name for run, name in zip(contest.runs, own, strict=True)}
        return found

    @cached_property
    def _run_with(self) -> dict[str, Run]:
        """A run with each term, in which a power is a power and no type I error, if possible."""
        pairs = [(term, run) for run in reversed(self.comparison.runs) for term in run.terms]
        return dict(sorted(pairs, key=lambda pair: pair[1].terms[pair[0]].target is None))

    @cached_property
    def _own_names(self) -> set[str]:
        return {term for term, run in self._run_with.items() if run.terms[term].label == term}

    def _filled(self, claim: Claim) -> str:
        def if_whole(part: re.Match[str]) -> str:
            values = (claim.get(name) for name, _ in BLANK.findall(part[1]))
            return "" if any(value in (None, [], {}) for value in values) else part[1]

        template = _OPTIONAL.sub(if_whole, self._template(claim["kind"]))
        return BLANK.sub(lambda blank: self._written(claim, blank[1], blank[2]), template)

    def _template(self, kind: str) -> str:
        return catalogue(self.words.lang).templates[kind]

    def _written(self, claim: Claim, name: str, form: str) -> str:
        value = claim[name]
        words = self.words
        se = claim.get("se" if name == "estimate" else f"{name}_se", 0.0)
        forms: dict[str, Callable[[], str]] = {
            "error": lambda: with_error(value, se),
            # Without its error, a number that could be 0 would look as if it were not.
            "number": lambda: (with_error if abs(value) < Z_95 * se else rounded)(value, se),
            "short": lambda: short(value),
            "setting_value": lambda: f"{value:,}" if isinstance(value, int) else f"{value:.4g}",
            "count": lambda: f"{value:,}",
            "percent": lambda: percent(value),
            "stored": lambda: words.prose(value),
            "words": lambda: self._listed([*map(words.say, np.atleast_1d(value).tolist())]),
            "key": lambda: words.key(value),
            "keys": lambda: self._listed([*map(words.key, value)]),
            "values": lambda: self._listed([words.value(claim["key"], each) for each in value], 9),
            "setting": lambda: _condition(value, self.comparison.runs, words),
            "term": lambda: self._term(value, claim),
            "terms": lambda: self._listed([self._term(each, claim) for each in value]),
            "run": lambda: self.run_names[value],
            "runs": lambda: self._listed(list(dict.fromkeys(self.run_names[n] for n in value))),
            "model": lambda: self._model(value),
            "clauses": lambda: self._listed([*map(self._filled, value)], pair="pair-of-clauses"),
        }
        return forms[form]()

    def _term(self, term: str, claim: Claim) -> str:
        # A power is a type I error in some runs only.
        own = next((run for run in self.comparison.runs if run.name == claim.get("of")), None)
        return self.words.term(term, own if own and term in own.terms else self._run_with[term])

    def _model(self, model: Mapping[str, Any]) -> str:
        run = self.run_names[model["run"]] if model.get("run") else ""
        at = _condition(model.get("at", {}), self.comparison.runs, self.words)
        return f"{run} ({at})" if run and at else run or at

    def _listed(self, items: Sequence[str], most: int = _MOST_LISTED, pair: str = "pair") -> str:
        if len(items) > most + 1:
            items = [*items[:most], self._template("more").format(len(items) - most)]
        *first, last = items
        comma = "; " if len(items) > 2 and any(", " in item for item in items) else ", "
        return self._template(pair).format(comma.join(first), last) if first else last


def _run_names(runs: Sequence[Run], words: Wording) -> list[str]:
    """Name each run, in quotes: “spline, N = 50”."""
    return _distinct([words.run(run) for run in runs], [run.name for run in runs])


def _rival_names(runs: Sequence[Run], words: Wording) -> list[str]:
    """Name some runs of a sweep, in quotes, by the settings that differ among them alone."""
    keys = telling_keys([run.point for run in runs])
    points = [{key: run.point[key] for key in keys} for run in runs]
    in_words = [", ".join(_settings(point, runs, words)) for point in points]
    return _distinct(in_words, [*map(label, points)] if keys else [run.name for run in runs])


def _condition(point: Mapping[str, Any], runs: Sequence[Run], words: Wording) -> str:
    """Put some settings of these runs into words: “lasso”, N = 50, SNR = 4."""
    return ", ".join(text if "=" in text else f"“{text}”" for text in _settings(point, runs, words))


def _settings(point: Mapping[str, Any], runs: Sequence[Run], words: Wording) -> list[str]:
    """To an estimator, null is a value. Any other null is a key that the run does not have."""
    return [
        label({key: value}) if value is None else words.setting(key, value, runs)
        for key, value in point.items()
        if value is not None or is_argument(key)
    ]


def _distinct(in_words: list[str], typed: list[str]) -> list[str]:
    """Words round their numbers, so two runs may share them. Both then go by what was typed."""
    are_distinct = all(in_words) and len(set(in_words)) == len(in_words)
    return [f"“{name}”" for name in (in_words if are_distinct else typed)]


def percent(share: float) -> str:
    """Write a share in percent, with a decimal only if it is small."""
    text = f"{share:z.1%}" if 0.0005 <= abs(share) < 0.02 else f"{share:z,.0%}"
    return text.replace("-", "−")
