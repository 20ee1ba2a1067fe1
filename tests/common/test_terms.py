import pytest
from helpers import term

import simlab
from simlab.common.terms import TERMS, Term
from simlab.learners.linear.ridge import Ridge


def test_a_measure_that_is_no_term_is_an_error(monkeypatch):
    monkeypatch.setattr(
        Ridge, "annotate", lambda _, fits: fits.terms.update(w0=fits.weights[..., 0])
    )
    with pytest.raises(simlab.RunError, match="w0"):
        simlab.run(grid=1, L=30)
    monkeypatch.setitem(TERMS, "w0", Term("w₀", ("blue", 0)))
    result = simlab.run("h=3", "noise.sd=0", grid=1, L=30)
    assert term(result, "w0") == pytest.approx(3)
    assert (
        simlab.plots.tradeoff(result, terms=["w0"]).axes[0].get_yticklabels()[0].get_text() == "w₀"
    )
