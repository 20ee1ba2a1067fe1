"""What was found, in sentences. The terminal, a notebook and the reports all use them."""

import re
from collections import defaultdict
from typing import NamedTuple

from simlab.core.inference.estimate import NODES, TABLE, TEST_ROWS
from simlab.core.words import listed
from simlab.results.comparison import Comparison
from simlab.results.sweep_ranking import SweepRanking
from simlab.show.text import contests, of_runs, of_sweeps
from simlab.study.storage.run import Run, RunSet

_MOST_SENTENCES = 5
_ADVICE = {
    NODES: "the nodes of the integrals. To narrow it, raise nodes above {:,}.",
    TEST_ROWS: "the {:,} test rows. Only more test rows would narrow it.",
    TABLE: "the table being one sample. Only more rows would narrow it.",
}


class Findings(NamedTuple):
    """The `answer`, in at most five sentences, and further `details`."""

    answer: list[str]
    details: list[str]

    @classmethod
    def of(
        cls, result: Run | RunSet | Comparison, ranking: SweepRanking | None = None
    ) -> "Findings":
        """Describe a result. A sweep's `ranking` is computed here, unless it is given."""
        if isinstance(result, Run):
            return cls._cut([*of_runs.answer(result)], [*of_runs.details(result)])
        if isinstance(result, Comparison):
            told = (contests.verdicts, contests.margins, contests.reasons, contests.saving)
            return cls._cut([line for sentences in told for line in sentences(result)], [])
        total = len(result.runs) + len(result.failures)
        done = (
            [f"Only {len(result.runs)} of the {total} jobs have finished."]
            if result.failures
            else []
        )
        if not result.runs:
            return cls(done, [])
        ranking = ranking or SweepRanking.of(result)
        return cls._cut(done + of_sweeps.answer(ranking), [*of_sweeps.details(ranking)])

    @classmethod
    def _cut(cls, lines: list[str], details: list[str]) -> "Findings":
        """Move what does not fit into the answer to the details."""
        count = 1
        while count < len(lines) and _sentences(lines[: count + 1]) <= _MOST_SENTENCES:
            count += 1
        return cls(lines[:count], lines[count:] + details)


def _sentences(lines: list[str]) -> int:
    return len(re.findall(r"\.(?= [A-Z]|$)", " ".join(lines)))


def remarks(runs: list[Run]) -> list[str]:
    """What a reader should know about the fits, and in a sweep, about which runs."""
    named = defaultdict(list)
    for run in runs:
        for remark in run.record.notes_of("remark"):
            named[str(remark)].append(run.name)
    return [
        text if len(names) == len(runs) else f"{listed(names, 3)}: {text}"
        for text, names in named.items()
    ]


def what_to_raise(runs: list[Run]) -> list[str]:
    """Where the draws are not the main error, a larger L would be wasted."""
    lines = []
    for source, advice in _ADVICE.items():
        if limited := [run for run in runs if run.record.main_error.source == source]:
            which = "" if len(runs) == 1 else f" for {listed([run.name for run in limited], 3)}"
            points = max(run.record.main_error.points for run in limited)
            lines.append(f"Most of the ± of the loss{which} comes from {advice.format(points)}")
    return lines
