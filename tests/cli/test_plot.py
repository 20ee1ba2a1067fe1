import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")


@pytest.mark.system
def test_files_repeat_to_the_byte_and_embed_their_fonts(cli):
    simlab.run(h=lambda x: x, L=30, out="run", figures=False)
    Path("run").rename("moved")
    for out in ("one", "two"):
        assert (
            cli(
                "plot", "moved", "--only", "tradeoff", "--format", "png,pdf,svg", "--out", out
            ).status
            == 0
        )
    files = {path.suffix: path.read_bytes() for path in Path("one").glob("tradeoff.*")}
    assert files == {path.suffix: path.read_bytes() for path in Path("two").glob("tradeoff.*")}
    assert b"/FontFile2" in files[".pdf"]
    assert not re.search(b"Type3|CreationDate", files[".pdf"])


def test_a_users_style_and_the_newest_run(cli):
    cli("run", "L=30", "figures=false")
    Path("my.mplstyle").write_bytes(
        "figure.figsize: 4, 3  # größe\r\nsavefig.dpi: 50\r\n".encode("utf-8-sig")
    )
    status, out, _ = cli("plot", "--style", "my.mplstyle", "--only", "tradeoff", "--xlim", "-2,2")
    assert (status, plt.imread(out.strip()).shape[:2]) == (0, (150, 200))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--style papr", "Did you mean paper?"),
        ("--style bad.mplstyle", "font.sise"),
        ("--format jpg", "png, pdf, svg"),
        ("--font Nonesuch", "not installed"),
        ("--size 3,4x2,9", "3.4x2.9"),
        ("--size 900x900", "1 to 50"),
        ("--ylim 1,0", "lower one first"),
        ("--ylim 0,1 --logy", "log scale has no 0"),
        ("--only tradeof", "Did you mean tradeoff?"),
        ("--terms bias", "Did you mean bias2?"),
        ("--at -1", "exp("),
        ("--at 1000", "off the grid"),
    ],
)
@pytest.mark.system
def test_bad_options(cli, refused, words, message):
    cli("run", "L=30", "grid=[1,2]", "figures=false", "out=run")
    Path("bad.mplstyle").write_text("font.sise: 3\n")
    assert message in refused("plot", "run", *words.split())
    assert not Path("run/figures").exists()
