"""`simlab solve`."""

from simlab.cli import run
from simlab.cli.flags import attach_negative_values
from simlab.core.errors import Parser


def main(parser: Parser, words: list[str]) -> int:
    """Find the value of a key at which a term reaches a number. Other words are those of `run`."""
    parser.usage = (
        "simlab solve [STUDY] [key=value ...] --for KEY --until CONDITION [--within LOW,HIGH]"
    )
    parser.allow_abbrev = False
    parser.add_argument("--for", metavar="KEY", help="the key whose value is wanted, such as N")
    parser.add_argument("--until", metavar="CONDITION", help="such as 'effect.power>=0.8'")
    parser.add_argument("--within", metavar="LOW,HIGH", help="the range; for N, 10 to 10,000")
    arguments, others = parser.parse_known_args(attach_negative_values(words))
    asked = [
        f"solve.{name}={value}" for name, value in vars(arguments).items() if value is not None
    ]
    return run.run_words(["-m", *others, *asked], must_solve=True)
