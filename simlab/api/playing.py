"""The playground, from Python."""

import html
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simlab.api.calls import run_and_warn
from simlab.api.results import Result, Sweep, unwrap
from simlab.core.errors import InputError
from simlab.show.figures.options import FigureOptions
from simlab.show.reports.playground.page import DEFAULT_WORDS, check_size, page
from simlab.study.config.command_line import read_words
from simlab.study.config.job import Plan
from simlab.study.config.plan import make_plan
from simlab.study.storage import outputs


class Playground:
    """The page of `simlab play`. A notebook shows it inline, and `html` is its text.

    Examples:
        >>> playground = simlab.play(simlab.run(grid=[0.1, 1], L=50))
        >>> playground.save("lesson.html")
    """

    def __init__(self, text: str) -> None:
        self.html = text

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one file, which works offline.

        Args:
            path: The name of the file.
        """
        outputs.write(Path(path).expanduser(), self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        look = "width:100%;height:720px;border:0"
        return f'<iframe title="simlab" style="{look}" srcdoc="{html.escape(self.html)}"></iframe>'


def play(
    *words: str | Result | Sweep,
    lang: str = "en",
    title: str | None = None,
    labels: Mapping[str, str] | None = None,
    **keys: Any,
) -> Playground:
    """Make an interactive page, with a control for each swept key and for the grid.

    Args:
        *words: One finished `Result` or `Sweep`, or the words of `simlab play`, such as "N=10,40".
        lang: The language of simlab's own words: "en" or "ko".
        title: The heading. By default it is the study's question.
        labels: Text in place of the names of terms and keys.
        **keys: Settings, as for `run`.

    Returns:
        The page, which a notebook shows inline.

    Examples:
        >>> playground = simlab.play("N=10,40", grid=[0.01, 1, 10], L=50, lang="ko")
        >>> "새 데이터셋" in playground.html
        True
    """
    options = FigureOptions.read({"lang": lang, "title": title, "labels": labels})
    if not any(map(unwrap, words)):
        texts = [*map(str, words)]
        result = run_and_warn(lambda: plan_to_play(texts, keys), warns_of_runs=False)
    elif len(words) > 1 or keys:
        raise InputError("play: takes one finished result, or else settings. Pass only the result.")
    else:
        result = words[0]
    inner = unwrap(result)
    assert inner is not None
    return Playground(page(inner, options))


def plan_to_play(words: list[str], keys: Mapping[str, Any] | None = None) -> Plan:
    """Return the plan for a page. Words with several values are swept without `-m`."""
    line, flags = read_words(["-m", *words], keys)
    of_resources = line.settings.keys() <= {"n_jobs", "cluster", "out", "figures"}
    if of_resources and not (line.sweeps or flags.study):
        line, flags = read_words(["-m", *DEFAULT_WORDS, *words], keys)
    flags.multirun = bool(line.sweeps)
    line.settings.setdefault("figures", False)
    plan = make_plan(line, flags)
    check_size(plan)
    return plan
