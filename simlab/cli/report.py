"""`simlab report`."""

from pathlib import Path

from simlab.cli.output import destination, newest, warn, with_results
from simlab.cli.plot import add_look_options
from simlab.common.errors import Parser


def main(parser: Parser, words: list[str]) -> int:
    """Write the reports on stored runs and sweeps."""
    parser.add_argument("folders", metavar="DIR", nargs="*", type=Path, help="default: the newest")
    parser.add_argument("--out", metavar="DIR", type=Path, help="default: a lone DIR, or a new one")
    add_look_options(parser)
    arguments = parser.parse_intermixed_args(words)
    sources = arguments.folders or [newest()]
    results = [with_results(source) for source in sources]

    from simlab.figures.options import read_options
    from simlab.reports.report import write_report

    look, _ = read_options(
        {k: v for k, v in vars(arguments).items() if k not in ("folders", "out")}
    )
    with destination(arguments.out, sources, "report") as folder:
        saved = write_report(results, folder, look)
    print(*saved.paths, sep="\n")
    warn(saved.notes)
    return 0
