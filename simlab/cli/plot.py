"""`simlab plot`."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterable
from pathlib import Path

from simlab.cli.output import destination, newest, warn, with_results
from simlab.common.errors import Parser
from simlab.figures import parse
from simlab.figures.options import OPTIONS, FigureOptions, read_formats
from simlab.results.merging import merge_results


def main(parser: Parser, words: list[str]) -> int:
    """Draw the figures of a stored run or sweep, or of several as one sweep."""
    parser.add_argument("folders", metavar="DIR", nargs="*", type=Path, help="default: the newest")
    parser.add_argument("--out", metavar="DIR", type=Path, help="default: DIR/figures")
    parser.add_argument("--format", default="png", help="any of png,pdf,svg,gif")
    parser.add_argument("--only", metavar="NAMES", default=[], help="such as fits")
    add_option_flags(parser, OPTIONS)
    parser.add_argument("--no-legend", dest="legend", action="store_const", const=False)
    arguments = parser.parse_intermixed_args(_attach_negative_values(words))
    sources = arguments.folders or [newest()]
    formats, options = read_formats(arguments.format), read_option_flags(arguments)

    from simlab.figures.saving import save_figures

    results = [with_results(source) for source in sources]
    result = merge_results(results) if len(results) > 1 else results[0]
    with destination(arguments.out, sources, "figures") as folder:
        folder = arguments.out or folder / "figures"
        saved = save_figures(result, folder, formats, options, parse.names(arguments.only))
    print(*saved.paths, *saved.findings, sep="\n")
    warn(f"The job {name} is left out: {why}." for name, why in result.failures.items())
    warn(saved.notes)
    return 0


def add_option_flags(parser: Parser, names: Iterable[str]) -> None:
    """Add a flag for each of the named figure options."""
    for name in names:
        option = OPTIONS[name]
        if option.metavar is None:
            parser.add_argument(_flag(name), action=BooleanOptionalAction, help=option.help)
        else:
            action = "append" if option.repeatable else "store"
            parser.add_argument(
                _flag(name), action=action, metavar=option.metavar, help=option.help
            )


def read_option_flags(arguments: Namespace) -> FigureOptions:
    """Return the figure options among the parsed arguments."""
    given = {k: v for k, v in vars(arguments).items() if k in OPTIONS and v is not None}
    repeated = {name: ",".join(given[name]) for name in given if OPTIONS[name].repeatable}
    return FigureOptions.read(given | repeated)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _attach_negative_values(words: list[str]) -> list[str]:
    """Rewrite `--xlim -3,3` as `--xlim=-3,3`, because argparse would take -3,3 for a flag."""
    flags = [_flag(name) for name, option in OPTIONS.items() if option.may_be_negative]
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in flags:
            word = f"{joined.pop()}={word}"
        joined.append(word)
    return joined
