"""The manual's examples run, and its reference is complete."""

import os
import re
import runpy
import shlex
from pathlib import Path
from typing import get_args

import matplotlib.pyplot as plt
import nbformat
import pytest
import yaml
from helpers import ROOT, need_torch
from nbclient import NotebookClient

import simlab
from simlab.core.codes import Code
from simlab.core.keys import flatten
from simlab.core.losses import LOSSES
from simlab.core.terms import NAMES
from simlab.learners.criteria import CRITERIA
from simlab.show.figures.draw import RUN_FIGURES, SWEEP_FIGURES
from simlab.study.config import catalog
from simlab.study.storage.known_terms import TERMS

pytestmark = pytest.mark.system

PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
BLOCK = re.compile(r"^```(sh|python|yaml|text)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MANUAL = "\n".join(PAGES.values())


def named(pages):
    return pytest.mark.parametrize("page", sorted(pages), ids=lambda path: path.name)


@named(page for page, text in PAGES.items() if BLOCK.search(text))
@pytest.mark.repeated
def test_examples(page, cli):
    if page.name == "networks.md":
        need_torch()
    variables, out = {}, ""
    for language, code in BLOCK.findall(PAGES[page]):
        if file := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, variables)
        elif language == "text" and out:
            # The last digit of a number may depend on the processor.
            shown, printed = (
                " ".join(re.sub(r"[\d.]+", "0", each).split()) for each in (code, out)
            )
            assert shown in printed
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                program, *words = shlex.split(line)
                status, out, err = cli(*words)
                assert (program, status) == ("simlab", 0), f"{line}\n{err}"
                assert "no effect" not in err or "--dry-run" in words, f"{line}\n{err}"
    plt.close("all")


def test_the_readme_quotes_the_answer_of_its_first_command():
    quoted = re.findall("^> (.*)", PAGES[ROOT / "README.md"], re.MULTILINE)
    assert quoted == [finding.text for finding in simlab.run().findings[:2]]


@named(PAGES)
def test_links(page):
    for link in re.findall(r'(?:\]\(|src=")([\w./#-]+)[)"]', PAGES[page]):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in [each.lower().strip("?").replace(" ", "-") for each in headings], link


@pytest.mark.parametrize("study", sorted(catalog.studies()))
def test_the_gallery_shows_every_study(study):
    assert f"`simlab run {study}`" in PAGES[ROOT / "docs/gallery.md"]


def test_every_key_option_term_and_public_name_is_described():
    names = {name.partition(".")[0] for name in TERMS}
    names |= {*LOSSES, *CRITERIA, *RUN_FIGURES, *SWEEP_FIGURES}
    names |= {*(f"simlab.{name}" for name in simlab.__all__)}
    names |= flatten(yaml.safe_load((ROOT / "conf/config.yaml").read_bytes())).keys() - {"defaults"}
    for path in ROOT.glob("conf/*/*.yaml"):
        group, keys = path.parent.name, yaml.safe_load(path.read_bytes())
        names |= {path.stem, *flatten({group: keys.get(group, keys)})}
    names = {name for name in names if not name.startswith("learner.params.")}
    assert {name for name in names if not re.search(rf"`{re.escape(name)}\b", MANUAL)} == set()


def test_the_pages_of_keys_terms_and_notes_are_as_the_declarations_make_them():
    refreshed = runpy.run_path(str(ROOT / "docs/declared.py"))["refreshed"]
    assert [page.name for page, text in PAGES.items() if refreshed(text) != text] == []


def test_the_metrics_declare_every_term_that_has_a_place_in_the_tables():
    assert list(TERMS) == list(NAMES)


def test_every_code_of_a_note_is_an_anchor_with_a_cause_and_what_to_do():
    sections = re.findall(r"^### (.+)\n\n(.+)", PAGES[ROOT / "docs/notes.md"], re.MULTILINE)
    assert [code for code, _ in sections] == list(get_args(Code))
    assert all(". " in text for _, text in sections)


@pytest.mark.exhaustive
def test_the_notebook_for_a_class_runs_and_shows_each_plot():
    notebook = nbformat.read(ROOT / "docs/class.ipynb", as_version=4)
    # The user's own plots must go on too, though simlab's came first.
    notebook.cells.append(nbformat.v4.new_code_cell("import pylab; pylab.plot([1, 2]);"))
    NotebookClient(notebook, timeout=120).execute(
        env=os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    )
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        shown = [output.get("data", {}) for output in cell.outputs]
        assert (
            sum("image/png" in data or "<iframe" in data.get("text/html", "") for data in shown)
            == 1
        )
        assert not any("Warning" in output.get("text", "") for output in cell.outputs)
