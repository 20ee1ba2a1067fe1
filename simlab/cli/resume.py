"""`simlab resume`."""

import time
from pathlib import Path

from simlab.cli import COMMANDS
from simlab.cli.output import warn
from simlab.cli.run import finish
from simlab.config.plan import make_plan
from simlab.config.words import Parser, read_request
from simlab.errors import InputError
from simlab.results import store
from simlab.settings import substance

_CHANGEABLE = ("L", "rtol", "n_jobs", "cluster", "figures")
_DERIVED = ("figures/*", "report.*", "comparison.csv")


def main(words: list[str]) -> int:
    """Run the folder's own config into the folder again."""
    parser = Parser(prog="simlab resume", description=COMMANDS["resume"])
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument(
        "settings",
        metavar="key=value",
        nargs="*",
        default=[],
        help=f"{', '.join(_CHANGEABLE)} or a launcher",
    )
    arguments = parser.parse_args(words)
    folder = arguments.folder
    store.read_record(store.record_of(folder))
    config = store.read_config(folder)
    request = read_request([str(folder.resolve() / store.CONFIG), *arguments.settings])
    for key in request.layer.settings:
        if key not in _CHANGEABLE and not key.startswith("hydra"):
            raise InputError(
                f"{key}: resume can change only {', '.join(_CHANGEABLE)}. "
                f"For a new run: simlab run {folder / store.CONFIG} {key}=..."
            )
        if any(key in point for point in config.get("sweep", [])):
            raise InputError(f"{key}: is swept here. Extend one job: simlab resume {folder}/0 ...")
    plan, started = make_plan(request), time.time()
    status = finish(plan, folder, extending=True)
    if substance(plan.work.config) != substance(config):
        derived = [path for pattern in _DERIVED for path in sorted(folder.glob(pattern))]
        if old := [path.name for path in derived if path.stat().st_mtime < started]:
            warn([f"These show the results from before. Make them again: {', '.join(old)}."])
    return status
