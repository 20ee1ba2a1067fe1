"""The flags that several commands take."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterable

from simlab.core.errors import Parser
from simlab.show.figures.options import OPTIONS, FigureOptions


def add_reuse_flags(parser: Parser) -> None:
    """Add the flags that say what becomes of stored jobs."""
    parser.add_argument("--retry", action="store_true", help="fit again where datasets failed")
    parser.add_argument(
        "--keep", action="store_true", help="keep finished jobs that are out of date"
    )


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


def attach_negative_values(words: list[str]) -> list[str]:
    """Rewrite `--xlim -3,3` as `--xlim=-3,3`, because argparse would take -3,3 for a flag."""
    flags = [_flag(name) for name, option in OPTIONS.items() if option.may_be_negative]
    # The range of solve may begin with a minus sign too.
    flags.append("--within")
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in flags:
            word = f"{joined.pop()}={word}"
        joined.append(word)
    return joined
