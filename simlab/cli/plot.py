"""`simlab plot`."""

import re
from argparse import ArgumentTypeError, BooleanOptionalAction, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from simlab.cli.output import destination, newest, warn, with_results
from simlab.config.values import read_value
from simlab.core.errors import InputError, Parser

_FORMATS = ("png", "pdf", "svg")


def main(parser: Parser, words: list[str]) -> int:
    """Draw the figures of a stored run or sweep."""
    parser.add_argument("folder", metavar="DIR", nargs="?", type=Path, help="default: the newest")
    parser.add_argument("--out", metavar="DIR", type=Path, help="default: DIR/figures")
    parser.add_argument("--format", type=_names, default=["png"], help="any of png,pdf,svg")
    parser.add_argument("--only", type=_names, default=[], metavar="NAMES", help="such as fits")
    parser.add_argument("--terms", type=_names, metavar="NAMES", help="such as bias2,variance")
    parser.add_argument("--at", metavar="VALUES", help="grid values of the fits, such as 0.1,1,10")
    parser.add_argument("--by", metavar="KEY", help="the swept key on the axis or in colour")
    add_look_options(parser)
    parser.add_argument("--title", metavar="TEXT")
    for axis in "xy":
        parser.add_argument(f"--{axis}label", metavar="TEXT")
        parser.add_argument(f"--{axis}lim", type=_limits, metavar="LOW,HIGH", help="or one of them")
        parser.add_argument(f"--log{axis}", action=BooleanOptionalAction)
    arguments = parser.parse_args(_joined(words))
    for kind in set(arguments.format) - set(_FORMATS):
        raise InputError(f"--format: there is no {kind}. Choose from: {', '.join(_FORMATS)}.")

    source = arguments.folder or newest()
    result = with_results(source)
    content = {key: value for key in ("terms", "by") if (value := getattr(arguments, key))}
    if arguments.at:
        content["at"] = read_value("--at", f"[{arguments.at}]")

    from simlab.views.figures.saving import save_figures

    with destination(arguments.out, [source], "") as folder:
        folder = arguments.out or folder / "figures"
        saved = save_figures(
            result, folder, arguments.format, look(arguments), arguments.only, **content
        )
    print(*saved.paths, sep="\n")
    warn(f"The job {name} is left out: {why}." for name, why in result.failures.items())
    warn(saved.notes)
    return 0


def add_look_options(parser: Parser) -> None:
    """The options that suit every figure at once."""
    parser.add_argument("--style", help="paper (default), slides, notebook or FILE.mplstyle")
    parser.add_argument("--size", type=_size, metavar="WxH", help="in inches, or as in 8.5x6cm")
    parser.add_argument("--font", metavar="FAMILY")
    parser.add_argument("--font-size", type=float, metavar="POINTS")


def look(arguments: Namespace) -> Any:
    """The `Look` that the options ask for."""
    from simlab.views.figures.look import Look

    given = {field.name: getattr(arguments, field.name, None) for field in fields(Look)}
    return Look(**{name: value for name, value in given.items() if value is not None})


def _joined(words: list[str]) -> list[str]:
    """argparse would take the -3,3 of `--xlim -3,3` for an option."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in ("--xlim", "--ylim", "--at"):
            word = f"{joined.pop()}={word}"
        joined.append(word)
    return joined


def _names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",")]


def _size(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(\d+\.?\d*) ?[x×,] ?(\d+\.?\d*) ?(in|cm|mm)?", text.strip())
    if match is None:
        raise ArgumentTypeError("write the width and the height, as in 3.4x2.9 or 8.5x6cm")
    per_inch = {"cm": 2.54, "mm": 25.4}.get(match[3], 1)
    return float(match[1]) / per_inch, float(match[2]) / per_inch


def _limits(text: str) -> tuple[float | None, float | None]:
    try:
        low, high = (float(end) if end.strip() else None for end in text.split(","))
    except ValueError:
        raise ArgumentTypeError("write two numbers with decimal points, as in 0,0.15") from None
    return low, high
