"""`simlab plot`."""

from argparse import BooleanOptionalAction
from pathlib import Path

from simlab.cli.output import destination, newest, warn, with_results
from simlab.common.errors import Parser
from simlab.results.merging import merge_results

_TEXT_OPTIONS = {
    "--terms": ("NAMES", "such as bias2,variance"),
    "--at": ("VALUES", "grid values of the fits, such as 0.1,1,10"),
    "--dataset": ("NUMBER", "the dataset to show"),
    "--x": ("KEY", "the swept key on the x axis, or a formula of keys"),
    "--hue": ("KEY", "the swept key in colour"),
    "--dash": ("KEY", "the swept key in dashes"),
    "--col": ("KEY", "the swept key in columns of panels"),
    "--row": ("KEY", "the swept key in rows of panels"),
    "--by": ("KEY", "the main swept key of each figure"),
    "--title": ("TEXT", None),
    "--xlabel": ("TEXT", None),
    "--ylabel": ("TEXT", None),
    "--labels": ("PAIRS", "text for terms, keys, values or runs: bias2=bias,N=size"),
    "--legend": ("PLACE", "inside, below or right"),
    "--curves": ("PAIRS", "reference curves: theory=0.09/x"),
    "--xlim": ("LOW,HIGH", "or one of them"),
    "--ylim": ("LOW,HIGH", "or one of them"),
}


def main(parser: Parser, words: list[str]) -> int:
    """Draw the figures of a stored run or sweep, or of several as one sweep."""
    parser.add_argument("folders", metavar="DIR", nargs="*", type=Path, help="default: the newest")
    parser.add_argument("--out", metavar="DIR", type=Path, help="default: DIR/figures")
    parser.add_argument("--format", default="png", help="any of png,pdf,svg")
    parser.add_argument("--only", metavar="NAMES", help="such as fits")
    add_look_options(parser)
    for flag, (metavar, purpose) in _TEXT_OPTIONS.items():
        parser.add_argument(
            flag, metavar=metavar, help=purpose, action="append" if metavar == "PAIRS" else "store"
        )
    parser.add_argument("--no-legend", dest="legend", action="store_const", const=False)
    parser.add_argument("--math", action=BooleanOptionalAction, help="read $...$ as mathematics")
    parser.add_argument("--residuals", action=BooleanOptionalAction, help="in the figure dataset")
    for axis in "xy":
        parser.add_argument(f"--log{axis}", action=BooleanOptionalAction)
    given = vars(parser.parse_intermixed_args(_joined(words)))
    given |= {key: ",".join(given[key]) for key in ("labels", "curves") if given[key]}
    sources, out, only = given.pop("folders") or [newest()], given.pop("out"), given.pop("only")

    from simlab.figures.options import names, read_formats, read_options
    from simlab.figures.saving import save_figures

    formats = read_formats(given.pop("format"))
    look, content = read_options(given)
    results = [with_results(source) for source in sources]
    result = merge_results(results) if len(results) > 1 else results[0]
    with destination(out, sources, "figures") as folder:
        folder = out or folder / "figures"
        saved = save_figures(result, folder, formats, look, names(only or []), **content)
    print(*saved.paths, sep="\n")
    warn(f"The job {name} is left out: {why}." for name, why in result.failures.items())
    warn(saved.notes)
    return 0


def add_look_options(parser: Parser) -> None:
    """The options that suit every figure at once."""
    parser.add_argument("--style", help="paper (default), slides, notebook or FILE.mplstyle")
    parser.add_argument("--size", metavar="WxH", help="in inches, or as in 8.5x6cm")
    parser.add_argument("--font", metavar="FAMILY")
    parser.add_argument("--font-size", metavar="POINTS")


def _joined(words: list[str]) -> list[str]:
    """argparse would take the -3,3 of `--xlim -3,3` for an option."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in ("--xlim", "--ylim", "--at"):
            word = f"{joined.pop()}={word}"
        joined.append(word)
    return joined
