import pytest
from helpers import PANELS, term

import simlab


@pytest.mark.system
def test_rtol_stops_at_the_precision():
    result = simlab.run(PANELS, rtol=0.01, L=100_000)
    assert 1000 < result.info["datasets"] < 10_000
    assert (term(result, "excess_loss", "se") < 0.01 * term(result, "excess_loss")).all()
    assert f"was reached after {result.info['datasets']:,}" in str(result)
    assert simlab.run(PANELS, rtol=0.01, L=100_000, n_jobs=1).decomposition.equals(
        result.decomposition
    )


@pytest.mark.system
def test_rtol_says_what_it_would_take():
    short = simlab.run(PANELS, rtol=0.01, L=1000)
    needed = simlab.run(PANELS, rtol=0.01, L=100_000).info["datasets"]
    assert needed / 2 < short.info["rtol"]["datasets_needed"] < needed * 2
    assert any("rtol=0.01 was not reached" in warning for warning in short.warnings)
