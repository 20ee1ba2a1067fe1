"""`simlab make`."""

import sys
from pathlib import Path

from simlab.cli.flags import add_option_flags, add_reuse_flags
from simlab.cli.output import check_out_folder, warn
from simlab.core.errors import InputError, Parser
from simlab.core.shell import command
from simlab.engines.diagnostics import RESUME
from simlab.show.figures.options import read_option
from simlab.show.reports.paper.paper import Paper
from simlab.show.text.summary import warnings_of
from simlab.study.config import catalog
from simlab.study.jobs.paper_jobs import PaperJobs
from simlab.study.storage import folders, store


def main(parser: Parser, words: list[str]) -> int:
    """Compute what a paper file lacks, and write its figures and tables."""
    parser.add_argument("file", metavar="FILE", help="a paper file, or the name of a shipped one")
    parser.add_argument("--out", metavar="DIR", type=Path, help="default: outputs/NAME beside FILE")
    parser.add_argument("--dry-run", action="store_true", help="check, and list what is missing")
    add_reuse_flags(parser)
    add_option_flags(parser, ["lang"])
    arguments = parser.parse_intermixed_args(words)
    path, home = _find(arguments.file)
    folder = arguments.out or home / store.OUTPUTS / path.stem
    check_out_folder(folder)
    paper = Paper.read(path, arguments.lang and read_option("lang", arguments.lang))
    plans = {name: p.with_flags(arguments.keep, arguments.retry) for name, p in paper.plans.items()}
    warn(note for plan in plans.values() for note in plan.notes)
    if arguments.dry_run:
        jobs = PaperJobs(plans, folder / "jobs", path.parent)
        for job in jobs.missing:
            print(f"  {job.name}")
        count = f"{len(jobs.missing)} of {len(jobs.jobs)}"
        print(f"Jobs to compute: {count}. The file is valid; nothing was run.")
        return 0
    again = command("simlab", "make", *(word for word in words if word != "--retry"))
    with folders.locked(folder / "jobs"):
        jobs = PaperJobs(plans, folder / "jobs", path.parent)
        try:
            results = jobs.results()
        except KeyboardInterrupt:
            print(f"simlab: finished work is saved. To go on: {again}", file=sys.stderr)
            raise
        saved = paper.write(results, folder)
    print(f"Jobs computed: {len(jobs.missing)} of {len(jobs.jobs)}.", *saved.paths, sep="\n")
    found = (f"runs.{name}: {text}" for name, each in results.items() for text in warnings_of(each))
    warn([*(text.replace(RESUME, again) for text in found), *jobs.notes, *saved.notes])
    return 0


def _find(name: str) -> tuple[Path, Path]:
    """Return the paper file of this name, and the folder that its outputs go under."""
    path = Path(name).expanduser()
    for candidate in (path, Path(f"{path}.yaml"), Path(f"{path}.yml")):
        if candidate.is_file():
            return candidate, candidate.parent
    if name not in catalog.papers():
        raise InputError(
            f"{name}: is no file. Name a paper file, or one of: {', '.join(catalog.papers())}."
        )
    return catalog.papers()[name], Path()
