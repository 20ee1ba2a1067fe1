"""`simlab play`."""

from pathlib import Path

from simlab.api.calls import run_and_draw
from simlab.api.playing import plan_to_play
from simlab.cli.flags import add_option_flags, read_option_flags
from simlab.cli.output import warn, with_results
from simlab.core.errors import InputError, Parser
from simlab.show.reports.playground.page import page
from simlab.study.storage import outputs
from simlab.study.storage.run import failure_notes


def main(parser: Parser, words: list[str]) -> int:
    """Compute a sweep, or read a stored one, and write its page."""
    parser.add_argument("words", metavar="STUDY | DIR | key=a,b", nargs="*", help="as for run -m")
    parser.add_argument(
        "--out", metavar="FILE", type=Path, default="play.html", help="default: play.html"
    )
    add_option_flags(parser, ["lang", "labels", "title"])
    arguments = parser.parse_intermixed_args([word for word in words if word != "-m"])
    options = read_option_flags(arguments)
    path = arguments.out.expanduser()
    notes = list[str]()
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out: {path} is no name for a page. Give a file, such as lesson.html.")
    given = arguments.words
    if len(given) == 1 and "=" not in given[0] and Path(given[0]).is_dir():
        result = with_results(Path(given[0]))
    else:
        plan = plan_to_play(given)
        result, notes = run_and_draw(plan, plan.out)
    notes += outputs.write(path, page(result, options))
    size = max(path.stat().st_size / 1e6, 0.1)
    print(f"{path} ({size:.1f} MB). Open it in a browser; it works offline.")
    # The page marks each unreliable mean, and a playground is meant to have some.
    warn(failure_notes(result) + notes)
    return 1 if result.failures else 0
