"""`simlab make`."""

import sys
from pathlib import Path

from simlab.cli.output import warn
from simlab.common.errors import InputError, Parser
from simlab.common.shell import command
from simlab.config import catalog
from simlab.jobs import paper_jobs
from simlab.reports.paper.paper import Paper
from simlab.storage import folders, store
from simlab.text.summary import warnings_of


def main(parser: Parser, words: list[str]) -> int:
    """Compute what a paper file lacks, and write its figures and tables."""
    parser.add_argument("file", metavar="FILE", help="a paper file, or the name of a shipped one")
    parser.add_argument("--out", metavar="DIR", type=Path, help="default: outputs/NAME beside FILE")
    parser.add_argument("--dry-run", action="store_true", help="check, and list what is missing")
    arguments = parser.parse_intermixed_args(words)
    path, home = _find(arguments.file)
    folder = arguments.out or home / store.OUTPUTS / path.stem
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out: {folder} is a file. Name a folder.")
    paper, jobs = Paper.read(path), folder / "jobs"
    missing = paper_jobs.missing(paper.plans, jobs)
    total = len(
        {paper_jobs.place_of(job, jobs) for plan in paper.plans.values() for job in plan.jobs}
    )
    warn(note for plan in paper.plans.values() for note in plan.notes)
    if arguments.dry_run:
        print(*(f"  {job.name}\n" for job in missing.values()), sep="", end="")
        print(f"Jobs to compute: {len(missing)} of {total}. The file is valid; nothing was run.")
        return 0
    with folders.locked(jobs):
        try:
            results = paper_jobs.results_of(paper.plans, jobs)
        except KeyboardInterrupt:
            again = command("simlab", "make", *words)
            print(f"simlab: finished work is saved. To go on: {again}", file=sys.stderr)
            raise
        saved = paper.write(results, folder)
    print(f"Jobs computed: {len(missing)} of {total}.", *saved.paths, sep="\n")
    warn(f"runs.{name}: {text}" for name, each in results.items() for text in warnings_of(each))
    warn(saved.notes)
    return 0


def _find(name: str) -> tuple[Path, Path]:
    """The file, and the folder that its outputs go under."""
    path = Path(name).expanduser()
    for candidate in (path, Path(f"{path}.yaml"), Path(f"{path}.yml")):
        if candidate.is_file():
            return candidate, candidate.parent
    if name not in catalog.papers():
        raise InputError(
            f"{name}: is no file. Name a paper file, or one of: {', '.join(catalog.papers())}."
        )
    return catalog.papers()[name], Path()
