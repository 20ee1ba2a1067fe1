import shutil
import sys
from collections import namedtuple

import matplotlib
import pytest

from simlab.cli import main

matplotlib.use("agg")
pytest.register_assert_rewrite("helpers", "legibility")

import helpers  # noqa: E402 (after the line above)

Outcome = namedtuple("Outcome", "status out err")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not {"statistical", "system"} & {mark.name for mark in item.iter_markers()}:
            item.add_marker("everyday")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""

    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def refused(cli):
    """Run a command that must be refused, and give its one-line message."""

    def run(*words):
        status, out, err = cli(*words)
        assert (status, out) == (2, "")
        assert err.count("\n") == 1
        assert len(err) < 600
        return err

    return run


@pytest.fixture
def program():
    """The path of an outside program."""

    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or helpers.lacking(names[0])

    return find


@pytest.fixture
def browser(program):
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def new_page(browser):
    """Open pages in Chromium. An error in a page's script fails the test."""
    errors = []

    def new(**options):
        page = browser.new_page(**options)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        return page

    yield new
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()
