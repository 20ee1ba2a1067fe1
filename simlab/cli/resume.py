"""`simlab resume`."""

import time
from dataclasses import replace
from pathlib import Path

from simlab.cli.output import warn
from simlab.cli.run import finish
from simlab.config.command_line import read_words
from simlab.config.plan import make_plan
from simlab.core.errors import InputError, Parser
from simlab.core.keys import defining_keys
from simlab.storage import store

_CHANGEABLE = ("L", "rtol", "n_jobs", "cluster", "figures")
_DERIVED = ("figures/*", "report.*", "comparison.csv")


def main(parser: Parser, words: list[str]) -> int:
    """Run the folder's own config into the folder again."""
    parser.add_argument("folder", metavar="DIR", type=Path)
    allowed = f"{', '.join(_CHANGEABLE)} or a launcher"
    parser.add_argument("settings", metavar="key=value", nargs="*", default=[], help=allowed)
    parser.add_argument("--retry", action="store_true", help="fit again where datasets failed")
    arguments = parser.parse_intermixed_args(words)
    folder = arguments.folder
    store.read_record(store.record_of(folder))
    config = store.read_config(folder)
    line, flags = read_words([str(folder.resolve() / store.CONFIG), *arguments.settings])
    for key in line.settings:
        if key not in _CHANGEABLE and not key.startswith("hydra"):
            raise InputError(
                f"{key}: resume can change only {', '.join(_CHANGEABLE)}. "
                f"For a new run: simlab run {folder / store.CONFIG} {key}=..."
            )
        if any(key in point for point in config.get("sweep", [])):
            raise InputError(f"{key}: is swept here. Extend one job: simlab resume {folder}/0 ...")
    plan, started = replace(make_plan(line, flags), retry=arguments.retry), time.time()
    status = finish(plan, folder, arguments.settings)
    if plan.retry or defining_keys(plan.config) != defining_keys(config):
        derived = [path for pattern in _DERIVED for path in sorted(folder.glob(pattern))]
        if old := [path.name for path in derived if path.stat().st_mtime < started]:
            warn([f"These show the results from before. Make them again: {', '.join(old)}."])
    return status
