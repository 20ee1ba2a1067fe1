"""Reports as readers see them: on a phone, and in Korean."""

import re
from pathlib import Path

import pytest
from helpers import table

import simlab

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("short_checks")]

STUDIES = {
    "a grid with a warning": "basis=polynomial degree=9 N=14 grid=[0,1e-3,1] L=40",
    "a sweep": "-m N=15,30 basis=gaussian,spline grid=[0.1,1] L=40",
    "methods": "survival N=100 L=60",
    "sources": "engine=crossed grid=1 L=40",
    "a solution": "grid=1 solve.for=N solve.until=excess_loss<0.03 solve.within=[10,99] rtol=0.5",
}
# What is wrong at 360 px.
FAULTS = """(document) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const faults = [];
  for (const details of all("details")) details.open = true;
  if (document.documentElement.scrollWidth > 360) faults.push("the page scrolls sideways");
  for (const image of all("img, svg"))
    if (box(image).right > 361) faults.push("a figure is cut: " + image.alt);
  for (const warnings of all(".warnings").slice(0, 1))
    if (box(warnings).top > 500) faults.push("the warnings are below the first screen");
  for (const table of all("table")) {
    const [first, second] = table.rows[0].cells;
    if (second && box(second).right > 361) faults.push("no result in view: " + second.textContent);
    table.parentElement.scrollLeft = 999;
    if (box(first).left < 0) faults.push("the first column scrolls away: " + first.textContent);
  }
  return [all("img").length > 0, all("table").length > 0, faults];
}"""


@pytest.fixture(scope="module", params=[*STUDIES, "a table"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers") / "run"
    if request.param == "a table":
        simlab.decompose("ridge", *table(100), grid=[1, 9], L=30, n_jobs=1, out=folder)
    else:
        words = STUDIES[request.param].split()
        call = simlab.solve if "solution" in request.param else simlab.run
        call(*words, n_jobs=1, figures=False, out=folder)
    return folder


@pytest.mark.repeated
def test_a_report_is_whole_on_a_phone(folder, cli, new_page, firefox):
    assert cli("report", folder, "--out", ".").status == 0
    page = new_page(viewport={"width": 360, "height": 640})
    page.goto(Path("report.html").resolve().as_uri())
    assert page.evaluate(f"({FAULTS})(document)") == [True, True, []]
    # Firefox's window cannot be so narrow, and a frame can.
    report = f"'done?' + encodeURIComponent(JSON.stringify(({FAULTS})(frame.contentDocument)))"
    Path("phone.html").write_text(
        "<iframe id=frame src=report.html width=360 height=640></iframe>"
        f"<script>onload = () => setTimeout(() => location = {report}, 300)</script>"
    )
    assert firefox("phone.html") == [True, True, []]


@pytest.mark.repeated
def test_a_report_in_korean_has_no_english_phrase(folder, cli, page):
    assert cli("report", folder, "--lang", "ko", "--out", ".").status == 0
    page.goto(Path("report.html").resolve().as_uri())
    page.evaluate("document.querySelectorAll('code, pre, script').forEach(e => e.remove())")
    page.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
    alternatives = page.evaluate("[...document.images].map(image => image.alt).join('\\n')")
    # The name of the user's own key stays as it is.
    text = (page.inner_text("body") + alternatives).replace("data shape", "")
    assert re.findall(r".{0,30}\b[A-Za-z]{2,} [a-z]{2,}\b.{0,30}", text) == []
    assert "언어 모델이 번역" in text
