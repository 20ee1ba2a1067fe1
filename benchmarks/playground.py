"""The page of `simlab play`. Usage: python benchmarks/playground.py. It needs Chromium."""

import shutil
from functools import partial
from pathlib import Path

from measure import SIMLAB, Figure, command, main, seconds
from playwright.sync_api import sync_playwright

# Moves each control through all its levels. Asking for a size makes the browser lay the page out.
SLOWEST_MOVE = """() => Math.max(...[...document.querySelectorAll("input")].flatMap((input) =>
    Array.from({ length: Number(input.max) + 1 }, (_, level) => {
        const start = performance.now();
        input.value = level;
        input.dispatchEvent(new Event("input"));
        document.querySelector(".picture").getBoundingClientRect();
        return performance.now() - start;
    })))"""
PLANE = "h=x1*x2", "inputs.dim=2", "loss=brier", "learner=tree", "N=50,200", "L=30"


def page():
    yield Figure("`simlab play`", seconds(partial(command, *SIMLAB, "play")), " s", most=30)
    yield Figure("Its page", Path("play.html").stat().st_size / 1e6, " MB", most=5)
    command(*SIMLAB, "play", *PLANE, "--out", "plane.html")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for what, name in (("on that page", "play.html"), ("with two inputs", "plane.html")):
            tab.goto(f"{Path(name).resolve().as_uri()}#datasets=20")
            slowest = tab.evaluate(SLOWEST_MOVE)
            yield Figure(f"The slowest move of a control {what}", slowest, " ms", most=50)


if __name__ == "__main__":
    main(page)
