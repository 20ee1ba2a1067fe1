"""The command that repeats a run or a sweep in any folder, whatever the defaults are."""

import itertools
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from simlab.core import shell
from simlab.core.component import Trait
from simlab.core.errors import InputError
from simlab.core.keys import flatten, same, show
from simlab.core.user_code import plugins
from simlab.study.config.job import files_of
from simlab.study.config.schema import defining_keys, keys_with
from simlab.study.config.sweeps import key_of
from simlab.study.config.values import as_word, read_choices
from simlab.study.storage.run import Run, RunSet


@dataclass(frozen=True)
class Repeat:
    """The `note` says what else the command needs, or why there is none."""

    command: str
    note: str = ""

    @classmethod
    def of(cls, result: Run | RunSet) -> "Repeat":
        """Build the command from the stored config alone."""
        settings = defining_keys(result.config)
        sweep = settings.pop("sweep", [])
        labels = keys_with(Trait.LABEL)
        named = {
            key: v for key, v in flatten(result.config).items() if key in labels and v is not None
        }
        settings |= {key: v for key, v in named.items() if (key, v) != ("name", "default")}
        given = [*settings.items(), *((k, v[0]) for point in sweep for k, v in point.items())]
        objects = dict.fromkeys(key for key, value in given if plugins.is_placeholder(value))
        if objects or not result.runs[0].problem.has_command:
            what = " and ".join(objects) or "data"
            return cls("", f"No command can repeat this, as its {what} came from Python.")
        swept = {key for point in sweep for key in point}
        shared = [as_word(key, value) for key, value in settings.items() if key not in swept]
        words = [*shared, *_sweep_words(sweep)]
        files = dict.fromkeys(name for run in result.runs for name in files_of(run.config))
        note = f"It needs {', '.join(files)}. Change the path if that lies elsewhere."
        return cls(shell.command("simlab", "run", *words), note if files else "")


def _sweep_words(sweep: list[dict[str, list[Any]]]) -> list[str]:
    """`-m N=10,20` if that gives the same jobs in the same order, and else each job's settings."""
    if not sweep:
        return []
    values = {
        key: list({repr(p[key]): p[key][0] for p in sweep if key in p}.values()) for key in sweep[0]
    }
    texts = {
        key: ",".join(as_word(key, v).partition("=")[2] for v in vs) for key, vs in values.items()
    }
    combined = (
        dict(zip(values, ([v] for v in each), strict=True))
        for each in itertools.product(*values.values())
    )
    with suppress(InputError):
        is_read_back = all(same(k, read_choices(k, texts[k], []), values[k]) for k in values)
        jobs = list(itertools.islice(combined, len(sweep) + 1))
        if is_read_back and list(map(key_of, jobs)) == list(map(key_of, sweep)):
            return ["-m", *(f"{key}={text}" for key, text in texts.items())]
    return [f"sweep={show(sweep, quoted=True)}"]
