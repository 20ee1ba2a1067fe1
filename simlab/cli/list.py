"""`simlab list`."""

from pathlib import Path

from simlab.core.errors import InputError, Parser
from simlab.core.keys import CONFIG_GROUPS
from simlab.simulation.functions import NAMED
from simlab.study.config import catalog
from simlab.study.config.study import read_study
from simlab.study.storage import store
from simlab.study.storage.records import SweepRecord

_HEADINGS = ("Data", "Inputs", "Noise", "Bases", "Learners")
_RECENT = 10


def main(parser: Parser, words: list[str]) -> int:
    """Print what can be chosen, and what has been run."""
    parser.parse_args(words)
    studies = {name: read_study(path) for name, path in catalog.studies().items()}
    _section("Studies (simlab run NAME)", {n: s.settings["question"] for n, s in studies.items()})
    papers = {name: catalog.description(path) for name, path in catalog.papers().items()}
    _section("Paper files (simlab make NAME)", papers)
    _section("Functions (h=NAME, or any formula)", NAMED)
    for group, heading in zip(CONFIG_GROUPS, _HEADINGS, strict=True):
        options = catalog.options(group).items()
        _section(f"{heading} ({group}=NAME)", {n: catalog.description(p) for n, p in options})
    past = store.past_runs()
    count = f"the newest {_RECENT} of {len(past)}" if len(past) > _RECENT else len(past)
    _section(f"Past runs ({count})", {str(folder): _state(folder) for folder in past[:_RECENT]})
    return 0


def _section(heading: str, entries: dict[str, str]) -> None:
    width = max(map(len, entries), default=0)
    print(heading, *(f"  {name:{width}}  {text}" for name, text in entries.items()), "", sep="\n")


def _state(folder: Path) -> str:
    try:
        record = store.read_record(store.record_of(folder))
    except InputError:
        return "unreadable"
    if isinstance(record, SweepRecord):
        return f"{record.status}, sweep of {len(record.jobs)} jobs"
    return f"{record.status}, {record.datasets} datasets"
