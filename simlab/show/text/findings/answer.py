"""The answer to a study: at most five findings, and a table where the winner varies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from simlab.results.comparison import Comparison, compare
from simlab.results.merging import merge_results
from simlab.results.solutions import with_solved_term
from simlab.show.text.catalogue import ENGLISH
from simlab.show.text.findings import of_contests, of_runs, of_solutions, of_sweeps
from simlab.show.text.findings.sentences import Finding, Sentences
from simlab.show.text.wording import Wording
from simlab.study.storage.run import Run, RunSet

_MOST_SENTENCES, _MOST_ROWS = 5, 24


@dataclass(frozen=True)
class Answer:
    """The `findings` that answer a study, and the `further` ones for which there was no room.

    Where the best run varies over several keys, `winners` has it for each of their values.
    """

    findings: list[Finding]
    further: list[Finding] = field(default_factory=list)
    winners: pd.DataFrame | None = None

    @classmethod
    def of(cls, result: Run | RunSet | Comparison, lang: str = ENGLISH) -> "Answer":
        """Describe a result, or a comparison that has been made of one."""
        if isinstance(result, Comparison):
            comparison = result
        elif isinstance(result, RunSet) and result.solution:
            comparison = Comparison(with_solved_term(result), [])
        else:
            comparison = (
                compare([result]) if result.runs else Comparison(merge_results([result]), [])
            )
        sentences = Sentences(comparison, Wording.plain(lang))
        runs, failures = comparison.runs, comparison.sweep.failures
        claims = []
        if failures:
            claims.append(
                {"kind": "unfinished", "done": len(runs), "jobs": len(runs) + len(failures)}
            )
        if comparison.sweep.solution and not comparison.every_contest:
            claims += of_solutions.claims(comparison.sweep)
        elif len(runs) == 1:
            claims += of_runs.claims(comparison)
        elif runs:
            claims += of_sweeps.claims(comparison, sentences.run_names)
        findings = [*map(sentences.finding, claims)]
        # The answer of a search rests on all its runs together, and not on the shortest one.
        texts = [] if comparison.sweep.solution else _limits(runs)
        limits = [sentences.finding({"kind": "doubt", "text": text}) for text in texts]
        kinds = [each.kind for each in findings]
        count = _MOST_SENTENCES - len(limits)
        # The first sentence of the advice is its evidence, and must not stand without its end.
        if kinds[count - 1 : count + 1] == ["advice"] * 2 and kinds.index("advice") == count - 1:
            count -= 1
        winners = _winners(comparison, sentences) if "best-varies" in kinds[:count] else None
        return cls(findings[:count] + limits, findings[count:], winners)

    @property
    def terms(self) -> list[str]:
        """The terms whose numbers the findings give, which the tables must then have too."""
        clauses = (clause for each in self.findings for clause in _clauses(each.values))
        cited = (
            clause.get("number") or clause.get(name)
            for clause in clauses
            for name in ("term", "other_term")
        )
        terms = [term for term in cited if term]
        if any(each.kind == "training-error" for each in self.findings):
            terms += ["train_error", "expected_loss"]
        return list(dict.fromkeys(terms))

    def values_of(self, key: str) -> list[float]:
        """Return the values of a grid's parameter at which the findings give numbers."""
        clauses = (clause for each in self.findings for clause in _clauses(each.values))
        return [clause[key] for clause in clauses if isinstance(clause.get(key), float)]


def _limits(runs: list[Run]) -> list[str]:
    """Return what the shortest of the runs says that it cannot show, if anything."""
    by_length = sorted(runs, key=lambda run: run.record.datasets)
    remarks = (note for run in by_length for note in run.record.notes_of("remark"))
    return [note.text for note in remarks if note.qualifies_the_answer][:1]


def _clauses(values: Any) -> Iterator[Mapping[str, Any]]:
    """Yield a finding's values, and every mapping inside them."""
    if isinstance(values, Mapping):
        yield values
        values = list(values.values())
    if isinstance(values, list):
        for each in values:
            yield from _clauses(each)


def _winners(comparison: Comparison, sentences: Sentences) -> pd.DataFrame | None:
    """Tabulate the best runs. The last of several keys gets a column for each of its values."""
    words, runs = sentences.words, comparison.runs
    *down, across = comparison.among if len(comparison.among) > 1 else [*comparison.among, None]
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for contest in comparison.contests:
        point = contest.runs[0].point
        labels = {words.key(key): words.value(key, point[key], runs) for key in down if key}
        column = words.setting(across, point[across], runs) if across else words.say("best run")
        names = (sentences.run_names[name].strip("“”") for name in of_contests.leaders_of(contest))
        rows.setdefault(tuple(labels.values()), labels)[column] = " | ".join(names) or "–"
    return pd.DataFrame(rows.values()).fillna("") if len(rows) <= _MOST_ROWS else None
