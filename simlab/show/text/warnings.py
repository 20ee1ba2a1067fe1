"""The warnings of a result, as they are shown."""

from collections import defaultdict
from dataclasses import replace

from simlab.core.notes import coded
from simlab.core.words import listed
from simlab.results.solutions import nearest_run, solved_runs
from simlab.show.text.catalogue import ENGLISH
from simlab.show.text.wording import Wording
from simlab.study.config.sweeps import label
from simlab.study.storage.run import Run, RunSet, failure_notes, version_notes
from simlab.study.storage.solutions import SolutionRecord


def warnings_of(result: Run | RunSet, lang: str = ENGLISH) -> list[str]:
    """Return the warnings with their codes. In a sweep, those that say the same are given once."""
    prose = Wording.plain(lang).prose
    if isinstance(result, Run):
        return [prose(str(note)) for note in result.record.notes_of("warning")]
    of_searches: list[str] = []
    if result.solution:
        result, of_searches = _solution_warnings(result, result.solution)
    alike = defaultdict(list)
    for run in result.runs:
        for note in run.record.notes_of("warning"):
            alike[note.code, note.subject].append((run.name, note))
    found = [*map(prose, of_searches + failure_notes(result) + version_notes(result.runs))]
    for (name, note), *others in alike.values():
        names = [other for other, _ in others]
        shown = names if len(names) <= 3 else [*names[:2], f"+{len(names) - 2}"]
        likewise = [f"(Likewise {'; '.join(shown)}.)"] if others else []
        text = " ".join([f"{name}:", *map(prose, [note.text, *likewise])])
        found.append(str(note.model_copy(update={"text": text})))
    return found


def _solution_warnings(sweep: RunSet, solution: SolutionRecord) -> tuple[RunSet, list[str]]:
    """Return the runs whose warnings bear on the answers, and the warnings of the searches."""
    longest = []
    found = []
    for answer in solution.answers:
        runs = solved_runs(sweep, answer)
        if answer.outcome == "solved":
            longest.append(max(runs[::-1], key=lambda run: run.record.datasets))
        else:
            longest.append(nearest_run(runs, solution.key, answer))
        which = f" for {label(answer.point)}" if answer.point else ""
        if not answer.is_precise:
            text = (
                f"The interval{which} is wider than rtol={solution.rtol:g}. Either L is spent, or "
                "more datasets would not narrow it, as on a table."
            )
            found.append(coded("rtol-not-reached", text))
        if answer.failures:
            values = listed(list(answer.failures), 3)
            cause = next(iter(answer.failures.values()))
            text = (
                f"The search{which} could not run {solution.key} = {values} ({cause.rstrip('.')})."
            )
            found.append(coded("value-left-out", text))
    return replace(sweep, runs=longest), found
