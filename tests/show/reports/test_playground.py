"""The page of `simlab play`, in real browsers."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simlab
from simlab.cli import main

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("short_checks")]

WORDS = "N=10,40", "basis=gaussian,spline", "grid=[0.001,0.5,100]", "L=60"
READ = """Object.fromEntries(
    [...document.querySelectorAll('dd')].map(d => [d.dataset.term, +d.dataset.value]))"""
TERMS = "bias2", "variance", "noise", "expected_loss"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play")
    assert main(["play", *WORDS, f"out={folder / 'runs'}", "--out", str(folder / "play.html")]) == 0
    return folder


@pytest.fixture
def address(folder):
    return (folder / "play.html").as_uri()


def stored(folder, N, basis, value):
    rows = pd.read_csv(folder / "runs/sweep.csv")
    rows = rows[(rows["N"] == N) & (rows["basis"] == basis) & (rows["value"] == value)]
    return pytest.approx(rows.set_index("term")["estimate"][list(TERMS)].to_dict(), rel=1e-5)


def move(page, slider, to_end, by):
    if by == "keyboard":
        slider.press("End" if to_end else "Home")
        return
    box = slider.bounding_box()
    place = {"x": box["width"] - 3 if to_end else 3, "y": box["height"] / 2}
    (slider.tap if by == "touch" else slider.click)(position=place)


def press(control, by):
    {"keyboard": lambda: control.press("Enter"), "touch": control.tap, "mouse": control.click}[by]()


def curves(page, name):
    """The heights of each drawn curve, in pixels."""
    paths = page.locator(f".picture [data-name='{name}']").all()
    return np.array([re.findall(r" (-?[\d.]+)", path.get_attribute("d")) for path in paths], float)


@pytest.mark.parametrize(
    ("by", "width", "scheme"),
    [
        ("touch", 390, "light"),
        ("touch", 1280, "dark"),
        ("mouse", 390, "dark"),
        ("mouse", 1280, "light"),
        ("keyboard", 390, "light"),
        ("keyboard", 1280, "dark"),
    ],
)
@pytest.mark.repeated
def test_every_control_leads_to_the_numbers_of_the_sweep(
    folder, address, new_page, by, width, scheme
):
    page = new_page(
        viewport={"width": width, "height": 800}, color_scheme=scheme, has_touch=by == "touch"
    )
    page.goto(address)
    size, penalty, basis = (
        page.get_by_label("dataset, N"),
        page.get_by_label("λ"),
        page.get_by_label("basis"),
    )
    for high, N, name, value in ((True, 40, "spline", 100), (False, 10, "gaussian", 0.001)):
        move(page, size, high, by)
        move(page, penalty, high, by)
        # The list of a select belongs to the system, and a test can reach it only by keys.
        basis.press("End" if high else "Home")
        assert page.evaluate(READ) == stored(folder, N, name, value)
        assert ("underfits" if high else "overfits") in page.locator(".verdict").inner_text()
    for _ in range(2):
        press(page.get_by_text("New dataset"), by)
    assert len(curves(page, "earlier fits")) == 2
    press(page.get_by_text("Play"), by)
    page.locator(".count", has_text="4 / 20").wait_for()
    press(page.get_by_text("Clear"), by)
    assert len(curves(page, "earlier fits")) == 0
    assert page.get_by_text("Play").is_visible()

    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".picture").bounding_box()["y"] < 80
    ink, paper = (
        int(
            re.findall(
                r"\d+", page.evaluate(f"getComputedStyle(document.querySelector('{part}')).{what}")
            )[0]
        )
        for part, what in ((".picture text", "fill"), ("body", "backgroundColor"))
    )
    assert (ink - paper if scheme == "dark" else paper - ink) > 150


def test_the_picture_shows_the_stored_fits_and_their_mean(folder, address, page):
    page.goto(f"{address}#N=40&basis=spline&grid.lambda=0.5&datasets=3")
    result = next(run for run in simlab.load(folder / "runs") if run.name == "N=40 basis=spline")
    y = result.fits.query("value == 0.5 and dataset < 3")["y"].to_numpy().reshape(3, -1)[:, ::2]
    scale = np.polynomial.Polynomial.fit(
        np.sin(np.linspace(0, 2 * np.pi, 101)), curves(page, "h(x)")[0], 1
    )
    drawn = np.vstack([curves(page, "earlier fits"), curves(page, "this fit")])
    assert np.abs(drawn - scale(y)).max() < 0.5
    assert np.abs(curves(page, "mean of these fits") - scale(y.mean(axis=0))).max() < 0.5
    assert page.locator(".points").get_attribute("d").count("M") == 40


def test_the_address_keeps_the_state_and_another_run_keeps_lambda(folder, address, page, new_page):
    page.goto(address)
    page.get_by_label("λ").press("End")
    page.get_by_label("basis").select_option(label="spline")
    page.get_by_label("dataset, N").press("End")
    page.get_by_text("New dataset").click()
    linked = new_page()
    linked.goto(page.url)
    page.goto((folder / "runs/sweep.json").as_uri())
    page.go_back()
    for each in (page, linked):
        assert each.evaluate(READ) == stored(folder, 40, "spline", 100)
        assert each.get_by_label("λ").get_attribute("aria-valuetext") == "λ = 100"
        assert "2 / 20" in each.locator(".count").inner_text()
    linked.goto(f"{address}#N=7&grid.lambda=x&datasets=-3&along=<b>")
    assert set(linked.evaluate(READ)) == set(TERMS)


# Firefox needs no driver: this script moves the controls, leaves, comes Back, reloads, and reports.
TOUR = """<script>
addEventListener("pageshow", (event) => setTimeout(() => {
  const controls = [...document.querySelectorAll("input, select")];
  const seen = JSON.parse(sessionStorage.seen ?? "[]");
  if (!seen.length) {
    for (const control of controls) {
      control.value = control.max ?? control.length - 1;
      control.dispatchEvent(new Event("input"));
    }
    document.querySelector(".new").click();
  }
  const count = document.querySelector(".count").textContent;
  seen.push([event.persisted, controls.map((control) => control.value), count, %s]);
  sessionStorage.seen = JSON.stringify(seen);
  if (seen.length === 2) location.reload();
  else if (seen.length === 1) location = "back.html";
  else location = "done?" + encodeURIComponent(sessionStorage.seen);
}, 200));
</script>"""


def test_firefox_keeps_the_state_through_back_and_its_cache_of_pages(folder, firefox):
    Path("tour.html").write_text((folder / "play.html").read_text("utf-8") + TOUR % READ, "utf-8")
    Path("back.html").write_text("<script>setTimeout(() => history.back(), 300)</script>")
    seen = firefox("tour.html")
    assert [from_cache for from_cache, *_ in seen] == [False, True, False]
    for _, values, count, numbers in seen:
        assert (values, count) == (["1", "1", "2"], "dataset 2 / 20")
        assert numbers == stored(folder, 40, "spline", 100)


@pytest.mark.parametrize(
    ("words", "has_picture"),
    [
        ("h=x loss=zero_one learner=tree grid=[1,5]", True),
        ("h=x1 inputs.dim=2 loss=brier learner=tree grid=[1,5]", True),
        ("h=x1*x2 inputs.dim=2 grid=[0.1,10] engine=integrated", True),
        ("h=linear inputs.dim=4 basis=linear grid=[0.1,10]", True),
        ("learner=tuned N=10,20", True),
        ("data.path=rows.csv data.target=t grid=[0.1,1000]", False),
        ("intervals", False),
    ],
)
def test_every_kind_of_run_can_be_played(cli, page, words, has_picture):
    pd.DataFrame(np.random.default_rng(0).random((80, 2)), columns=["x", "t"]).to_csv(
        "rows.csv", index=False
    )
    assert cli("play", *words.split(), "L=24", "n_jobs=1").status == 0
    page.goto(Path("play.html").resolve().as_uri() + "#datasets=3")
    control, seen = page.locator("input, select").last, []
    for key in ("Home", "End"):
        control.press(key)
        seen.append(
            [page.locator(part).inner_html() for part in [".readouts", *[".picture"] * has_picture]]
        )
    assert all(old != new for old, new in zip(*seen, strict=True))
    assert page.locator(".picture").is_visible() == has_picture
    assert "NaN" not in page.locator(".stage").inner_html() + page.locator(".terms").inner_html()


def test_users_text_stays_text_and_korean_leaves_no_english(page):
    names = ["</script><b>x</b>", "bias"]
    sweep = simlab.run(
        L=30, grid=[0.1, 1], sweep=[{"name": n, "basis.M": 5 + i} for i, n in enumerate(names)]
    )
    playground = simlab.play(sweep, lang="ko", title="<i>&", labels={"variance": "<u>"})
    page.set_content(playground._repr_html_())
    inner = page.frame_locator("iframe")
    assert inner.locator("option").all_inner_texts() == names
    assert inner.locator("h1").inner_text() == "<i>&"
    assert inner.locator("b, i, u").count() == 0
    inner.get_by_text("새 데이터셋").click()
    text = inner.locator(".playground").inner_text()
    assert "2 / 20" in text
    assert "<u>" in text
    assert set(re.findall("[A-Za-z]{2,}", text)) <= {"script", "bias"}


def test_a_sweep_that_is_too_large_is_refused_before_any_work(refused):
    message = refused("play", "N=range(10,110)", "L=1e8")
    assert "100 jobs with 61 grid values" in message
    jobs = int(re.search(r"room for (\d+) jobs", message)[1])
    assert len(simlab.api.playing.plan_to_play([f"N=range(10,{10 + jobs})"]).jobs) == jobs
    assert "lesson.html" in refused("play", "--out", ".")


@pytest.mark.exhaustive
def test_the_default_page_teaches_and_its_sentence_fits_its_bar_at_every_setting(cli, page):
    assert cli("play").status == 0
    assert Path("play.html").stat().st_size < 5e6
    page.goto(Path("play.html").resolve().as_uri())
    verdict = page.locator(".verdict")
    assert "underfits" in verdict.inner_text()
    page.get_by_label("degree").press("End")
    assert "overfits" in verdict.inner_text()
    settings = page.evaluate(
        f"""() => {{
      const visit = ([slider, ...others]) => {{
        if (!slider) return [[document.querySelector(".verdict").textContent, {READ}]];
        return [...Array(+slider.max + 1).keys()].flatMap((place) => {{
          slider.value = place;
          slider.dispatchEvent(new Event("input"));
          return visit(others);
        }});
      }};
      return visit([...document.querySelectorAll("input[type=range]")]);
    }}"""
    )
    assert len(settings) > 500
    for sentence, terms in settings:
        assert "underfits" not in sentence or terms["bias2"] > terms["variance"]
        assert "overfits" not in sentence or terms["variance"] > terms["bias2"]


def test_the_address_holds_the_grid_value_of_every_learner(cli, page, new_page):
    assert cli("play", "learner=ridge,knn", "N=5,25", "L=40").status == 0
    page.goto(Path("play.html").resolve().as_uri())
    for learner in ("ridge", "neighbours"):
        options = page.locator("option").all_inner_texts()
        page.get_by_label("learner").select_option(label=next(o for o in options if learner in o))
        page.locator("input[type=range]").last.press("End")
    linked = new_page()
    linked.goto(page.url)
    for each in (page, linked):
        each.get_by_label("learner").press("Home")
    for part in (".curve", ".verdict", ".readouts"):
        assert linked.locator(part).inner_html() == page.locator(part).inner_html()
