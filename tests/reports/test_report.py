import csv
import shlex
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml
from markdown_it import MarkdownIt

import simlab
from simlab.cli import main

pytestmark = pytest.mark.system

NAMES = ["<b>50% & $x_1$ #1</b>", "=1+1", r"</script>[a](b) *c* \input{d} ^~|`e` 편향"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    sweep = [{"name": name, "N": 20 + index} for index, name in enumerate(NAMES)]
    (folder / "study.yaml").write_text(yaml.safe_dump({"L": 50, "grid": [0.1, 1], "sweep": sweep}))
    simlab.run(folder / "study.yaml", out=folder / "sweep", figures=False)
    simlab.run(
        "h=-x^2 + π",
        "grid=[0,logspace(-2,1,9)]",
        "L=50",
        name=NAMES[0],
        out=folder / "run",
        figures=False,
    )
    assert main(["report", str(folder / "run"), str(folder / "sweep"), "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def page(program):
    from playwright.sync_api import sync_playwright

    browser_path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path)
        yield browser.new_page()
        browser.close()


def test_the_slider_moves_the_fits_and_the_terms_offline(folder, page):
    # The page is one file, so it must work away from the others.
    alone = Path("alone.html").resolve()
    alone.write_bytes((folder / "report.html").read_bytes())
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(alone.as_uri())
    explorer = page.locator(".explorer").first

    def state():
        return [
            explorer.locator(part).inner_html()
            for part in (".fits", ".terms", ".readouts", "output")
        ]

    explorer.locator("input").press("Home")
    before = state()
    explorer.locator("input").press("End")
    assert all(old != new for old, new in zip(before, state(), strict=True))
    assert explorer.locator("output").inner_text().startswith("λ = 10 ")
    assert page.locator("h1").nth(1).inner_text() == NAMES[0]
    assert page.locator(".explorer select").last.locator("option").all_inner_texts() == NAMES
    assert page.locator("b").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert errors == []


def test_a_long_axis_label_keeps_its_minus_sign(cli, page):
    opened(cli, page, "h=-1.23e-5*x", "noise.sd=1e-7", "grid=[1,2]", "L=30")
    panel = page.locator(".fits")
    label = panel.locator("text", has_text="e−05").first
    assert label.text_content().startswith("−")
    assert label.bounding_box()["x"] >= panel.evaluate("svg => svg.getBoundingClientRect().x")


def test_the_latex_compiles_and_keeps_names_as_text(folder, program):
    (folder / "mine.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{report_files/1-terms}\end{document}"
    )
    for name in ("report.tex", "mine.tex"):
        done = subprocess.run(
            [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", name],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.check_output(
        [program("pdftotext"), "-layout", folder / "report.pdf", "-"], encoding="utf-8"
    )
    assert NAMES[0] in text
    assert r"\input{d}" in text


def test_markdown_keeps_names_as_text(folder):
    tokens = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .parse((folder / "report.md").read_text("utf-8"))
    )
    inline = [token.children for token in tokens if token.type == "inline"]
    assert set(NAMES) <= {
        "".join(child.content for child in line)
        for line in inline
        if all(child.type == "text" for child in line)
    }
    images = [child.attrs["src"] for line in inline for child in line if child.type == "image"]
    assert len(images) > 5
    assert all((folder / image).is_file() for image in images)


def test_a_spreadsheet_takes_no_cell_for_a_formula(folder, cli):
    cli("compare", folder / "run", folder / "sweep", "--out", ".")
    for path in (folder / "sweep/sweep.csv", Path("comparison.csv")):
        rows = list(csv.DictReader(path.read_text("utf-8").splitlines()))
        assert {NAMES[0], "'=1+1"} <= {row["run"].split(" h=")[0] for row in rows}
    assert rows[0]["h"] == "'-x^2 + π"


def test_the_command_in_the_report_repeats_the_run(folder):
    tokens = MarkdownIt().parse((folder / "report.md").read_text("utf-8"))
    command = next(t.content for t in tokens if t.type == "fence" and "simlab run" in t.content)
    again = simlab.run(*shlex.split(command)[2:])
    assert again.decomposition.equals(simlab.load(folder / "run").decomposition)


@pytest.mark.parametrize("name", ["run", "sweep"])
def test_a_notebook_shows_a_result(folder, name):
    html = simlab.load(folder / name)._repr_html_()
    assert all(part in html for part in ("<table>", "data:image/png", "&lt;b&gt;50%"))
    assert "<b>" not in html


def opened(cli, page, *words):
    simlab.run(*words, out="run", figures=False)
    # These tests are of the slider, and the figures would take most of their time.
    with patch("simlab.reports.document._pictures", return_value=[]):
        assert cli("report", "run").status == 0
    page.goto(Path("run/report.html").resolve().as_uri())


def test_the_slider_moves_over_a_swept_number_and_opens_on_the_best(cli, page):
    words = ("-m", "degree=range(12)", "basis=polynomial", "learner=least_squares", "L=100")
    opened(cli, page, *words)
    assert page.locator("output").inner_text() == "degree = 3"
    page.locator("input").press("End")
    assert page.locator("output").inner_text() == "degree = 11"
    assert {"0", "2", "10", "degree"} < set(page.locator(".terms text").all_text_contents())
    assert page.locator(".terms .unreliable").count() > 0
    assert page.locator(".fits .points").get_attribute("d").count("M") == 25


def test_a_long_sweep_keeps_its_best_run_and_states_the_cut(cli, page):
    opened(cli, page, "-m", "N=range(10,80)", "grid=[0.1,1]", "basis.M=5", "L=25")
    best = simlab.compare("run").query("verdict == 'best'")["run"].item()
    assert int(best.removeprefix("N=")) >= 70
    assert page.locator("select option:checked").inner_text() == best
    assert "leaves out 11 more" in page.locator(".explorer").inner_text()


def test_back_leaves_the_controls_and_the_numbers_in_agreement(folder, page):
    page.goto((folder / "report.html").as_uri())
    explorer = page.locator(".explorer").last

    def shown():
        controls = [explorer.locator(part).input_value() for part in ("select", "input")]
        return controls, explorer.locator(".readouts").inner_text()

    explorer.locator("select").select_option(index=0)
    explorer.locator("input").press("End")
    page.goto((folder / "report_files/1-tradeoff.png").as_uri())
    page.go_back()
    after = (name, step), _ = shown()
    explorer.locator("select").select_option(name)
    explorer.locator("input").fill(step)
    assert shown() == after


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_no_table_is_cut_in_print(folder, page, program, paper):
    page.goto((folder / "report.html").as_uri())
    last_cells = page.locator("tr > :last-child").all_inner_texts()
    page.pdf(path="printed.pdf", format=paper)
    text = subprocess.check_output([program("pdftotext"), "printed.pdf", "-"], encoding="utf-8")
    assert set(" ".join(last_cells).split()) <= set(text.split())
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_the_page_reads_on_a_phone(folder, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((folder / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".terms text").first.bounding_box()["height"] >= 11
    # The smallest text has 7 points, in images of 300 dots to the inch.
    scales = page.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
    assert min(scales) * 7 * 300 / 72 >= 10
