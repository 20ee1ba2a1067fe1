"""`simlab resume`."""

from pathlib import Path

from simlab.cli.flags import add_reuse_flags
from simlab.cli.run import finish
from simlab.core.component import Trait
from simlab.core.errors import InputError, Parser
from simlab.core.shell import command
from simlab.study.config.command_line import read_words
from simlab.study.config.plan import make_plan
from simlab.study.config.schema import keys_with
from simlab.study.jobs.job_store import OtherConfiguration
from simlab.study.storage import store

_CHANGEABLE = [k for k in keys_with(Trait.EXTENT, Trait.RESOURCE, Trait.TABLE) if k != "out"]


def main(parser: Parser, words: list[str]) -> int:
    """Run the folder's own config into the folder again."""
    parser.add_argument("folder", metavar="DIR", type=Path)
    allowed = f"{', '.join(_CHANGEABLE)} or a launcher"
    parser.add_argument("settings", metavar="key=value", nargs="*", default=[], help=allowed)
    add_reuse_flags(parser)
    parser.add_argument("--verbose", "-v", action="store_true", help="show every term")
    arguments = parser.parse_intermixed_args(words)
    folder = arguments.folder
    store.read_record(store.record_of(folder))
    config = store.read_config(folder)
    line, flags = read_words([str(folder.resolve() / store.CONFIG), *arguments.settings])
    flags.resuming = True
    flags.keep = arguments.keep
    flags.retry = arguments.retry
    for key in (*line.settings, *(f"~{key}" for key in line.removed)):
        if key not in _CHANGEABLE and not key.startswith("hydra"):
            raise InputError(
                f"{key}: resume can change only {', '.join(_CHANGEABLE)}. "
                f"For a new run: simlab run {folder / store.CONFIG} {key}=..."
            )
        if any(key in point for point in config.get("sweep", [])):
            resume = command("simlab", "resume", folder / "0")
            raise InputError(f"{key}: is swept here. Extend one job: {resume} ...")
    try:
        return finish(make_plan(line, flags), folder, arguments.verbose, arguments.settings)
    except OtherConfiguration as error:
        path = folder / store.CONFIG
        raise InputError(
            f"{path}: was edited, as the stored numbers are for {error.setting}. "
            f"Undo the edit, or run it into a new folder: {command('simlab', 'run', path)}"
        ) from None
