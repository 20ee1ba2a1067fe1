import warnings

import pytest
from matplotlib.backends.backend_agg import RendererAgg

import simlab
from simlab import plots
from simlab.show.figures import text


@pytest.fixture(scope="module")
def result():
    return simlab.run("grid=[0,exp(linspace(-3,3,13))]", "inputs=stratified", "basis.M=10")


def test_korean_uses_an_installed_font(result, program):
    if text.families_for("편")[1]:
        program("a font with Hangul")
    figure = plots.tradeoff(result, title="편향과 분산")
    # matplotlib warns of a missing glyph.
    with warnings.catch_warnings(action="error"):
        figure.texts[0].draw(RendererAgg(100, 100, 72))
    assert len(figure.texts[0].get_fontfamily()) == 2


@pytest.mark.system
def test_a_script_without_a_font_gets_one_message(cli, monkeypatch):
    monkeypatch.setattr(text, "installed_fonts", dict)
    cli("run", "L=30", "figures=false", "out=run")
    status, _, err = cli("plot", "run", "--title", "편향과 분산", "--only", "tradeoff,losses")
    assert (status, err.count("\n")) == (0, 1)
    assert "fonts-noto-cjk" in err
