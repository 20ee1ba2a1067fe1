import compileall
import gc
import json
import os
import shutil
import subprocess
import sys
from collections import namedtuple
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from threading import Thread
from urllib.parse import unquote

import pytest

# pytest runs a process on each core, so further threads and processes would only wait for each
# other. A test that needs several sets n_jobs. The libraries read these as they load.
ONE_CORE = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")
os.environ |= dict.fromkeys(ONE_CORE, "1") | {"MPLBACKEND": "agg"}
pytest.register_assert_rewrite("helpers", "legibility")

import helpers  # noqa: E402 (after the lines above)

from simlab.cli import main  # noqa: E402
from simlab.core.inference import constants  # noqa: E402

OTHER_TIERS = {"statistical", "system", "exhaustive"}
Outcome = namedtuple("Outcome", "status out err")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in items:
        if item.get_closest_marker("repeated"):
            if item.function in seen:
                item.add_marker("exhaustive")
            seen.add(item.function)
        if "program" in item.fixturenames:
            item.add_marker("exhaustive")
        if OTHER_TIERS.isdisjoint(mark.name for mark in item.iter_markers()):
            item.add_marker("everyday")


def pytest_configure(config):
    # Where Python is told to write no bytecode, each process would compile the package again.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(helpers.ROOT / "simlab", quiet=2)


def pytest_collection_finish():
    # The garbage collector would search every imported library, many times in each test.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def all_cores(monkeypatch):
    """Let a run choose its number of workers, as it does for a user."""
    for name in ONE_CORE:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def not_waiting_for_the_disk(monkeypatch):
    """Only a power cut would show the difference."""
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture
def short_checks(monkeypatch):
    """For tests of other things. The further fits that check a small run are most of its work."""
    monkeypatch.setattr(constants, "HALVED_FITS", 0)
    monkeypatch.setattr(constants, "FIRST_LOOK", 100)
    monkeypatch.setattr(constants, "SECOND_LOOK", 100)


@pytest.fixture
def unsaved_figures(monkeypatch):
    """Each figure is still drawn from its run. Turning a figure into a file is tested elsewhere."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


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


@pytest.fixture(scope="session")
def program():
    """The path of an outside program."""

    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or helpers.lacking(names[0])

    return find


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def new_page(browser):
    """Open pages in Chromium. An error in a page's script fails the test."""
    errors, pages = [], []

    def new(**options):
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        return page

    yield new
    for page in pages:
        page.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def firefox(program):
    """Open a file in Firefox, which needs no driver. Its script reports by opening done?JSON."""
    reports = Queue()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            if self.path.startswith("/done?"):
                reports.put(json.loads(unquote(self.path.removeprefix("/done?"))))

    def visit(name):
        Path("profile").mkdir(exist_ok=True)
        words = "--headless", "--no-remote", "--profile", "profile"
        address = f"http://127.0.0.1:{server.server_port}/{name}"
        with subprocess.Popen([program("firefox-esr", "firefox"), *words, address]) as process:
            try:
                return reports.get(timeout=90)
            finally:
                process.terminate()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield visit
        server.shutdown()
