"""Flags, Python's keywords and the keys of a paper file all come from `FigureOptions`."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import ROOT

import simlab
from simlab import plots
from simlab.show.figures.draw import RUN_FIGURES, SWEEP_FIGURES, FigureKind
from simlab.show.figures.options import OPTIONS, FigureOptions
from simlab.show.reports.paper.paper import Paper

FIGURES = RUN_FIGURES | SWEEP_FIGURES
# For each option, a value that is not its default.
EXAMPLES = {
    "style": "slides",
    "size": "9x6cm",
    "font": "serif",
    "font_size": "9",
    "title": "a title",
    "xlabel": "across",
    "ylabel": "up",
    "labels": "bias2=b,N=n",
    "math": True,
    "legend": "right",
    "xlim": "-3,3",
    "ylim": "-1,",
    "logx": True,
    "logy": False,
    "curves": "theory=0.09/x",
    "terms": "bias2,variance",
    "term": "variance",
    "at": "0.1",
    "dataset": "3",
    "residuals": True,
    "x": "N",
    "hue": "N",
    "dash": "N",
    "col": "N",
    "row": "N",
    "by": "N",
    "y": "variance/noise",
    "slope": True,
    "maximize": True,
    "lang": "ko",
    "weights": "0,2",
    "along": "grid",
}


class Reached(Exception):
    """Stops a call where the drawing would begin, and holds the options that arrived there."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options") / "sweep"
    simlab.run("-m", "N=10,20", L=30, grid=[0.1, 1], n_jobs=1, out=folder, figures=False)
    return folder


def flag(name):
    return "--" + name.replace("_", "-")


def comparable(options):
    """Formulas have no equality, so a reference curve is compared by one of its values."""
    curves = {label: curve.evaluate({"x": 2.0}) for label, curve in options.curves.items()}
    return vars(options) | {"curves": curves}


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.system
def test_a_flag_a_keyword_and_a_key_give_the_same_option(name, folder, cli, monkeypatch):
    def stop(kind, result, options, **placement):
        raise Reached(options)

    monkeypatch.setattr(FigureKind, "draw", stop)
    value, figure = EXAMPLES[name], next(filter(OPTIONS[name].applies_to, SWEEP_FIGURES | FIGURES))
    folder = folder if figure in SWEEP_FIGURES else folder / "0"
    words = {True: [flag(name)], False: [flag(f"no_{name}")]}.get(value, [flag(name), value])
    panel = {"plot": figure, "of": "sweep", "math": False, name: value}
    content = {"runs": {"sweep": {"folder": str(folder)}}, "figures": {"one": panel}}
    Path("paper.yaml").write_text(yaml.safe_dump(content))
    expected = comparable(FigureOptions.read({name: value}))
    assert expected != comparable(FigureOptions())
    for way_in in (
        lambda: cli("plot", folder, "--only", figure, "--out", "out", *words),
        lambda: getattr(plots, figure)(simlab.load(folder), **{name: value}),
        lambda: Paper.read(Path("paper.yaml")).write({}, Path("out")),
    ):
        with pytest.raises(Reached) as reached:
            way_in()
        assert comparable(reached.value.args[0]) == expected


@pytest.mark.parametrize(
    ("command", "others", "names"),
    [
        ("plot", {"--help", "--out", "--format", "--only"}, OPTIONS),
        (
            "report",
            {"--help", "--out", "--lang", "--labels"},
            ["style", "size", "font", "font_size"],
        ),
    ],
)
@pytest.mark.system
def test_the_help_lists_just_the_options_and_loads_no_matplotlib(command, others, names):
    words = [sys.executable, "-X", "importtime", "-m", "simlab", command, "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert set(re.findall(r"--(?!no-)[\w-]+", done.stdout)) == others | set(map(flag, names))
    assert not re.search("matplotlib|seaborn", done.stderr)


def test_each_function_shows_the_options_that_it_takes():
    shown = {name: [*inspect.signature(getattr(plots, name)).parameters][2:] for name in FIGURES}
    assert set().union(*shown.values()) == set(OPTIONS)
    assert set(shown["heatmap"]) - set(shown["basis"]) == {"term", "x", "y", "by", "col", "row"}
    assert "draw the residuals" in plots.dataset.__doc__


def test_each_option_names_real_figures_and_is_in_the_manual():
    assert {name for option in OPTIONS.values() for name in option.figures} <= set(FIGURES)
    manual = (ROOT / "docs/figures.md").read_text("utf-8")
    table = manual.partition("## Options")[2].partition("## From Python")[0]
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(OPTIONS)
