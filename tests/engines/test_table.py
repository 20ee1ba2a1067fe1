"""What a table's terms owe to the table being one sample."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import decompose, term, warned
from sklearn.neighbors import KNeighborsRegressor

import simlab


def linear(seed, rows=400):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 5))
    return x, x.sum(axis=1) + rng.normal(size=rows)


@pytest.mark.slow
def test_the_variances_error_is_its_spread_over_tables():
    runs = [
        decompose("least_squares", *linear(seed), N=150, L=400, seed=seed) for seed in range(30)
    ]
    values, errors = (
        np.array([term(r, "variance", c)[0] for r in runs]) for c in ("estimate", "se")
    )
    truth = (1 + 1 / 150) * 5 / (150 - 5 - 2) + 1 / 150
    assert 0.6 < np.sqrt(np.mean((values - truth) ** 2) / np.mean(errors**2)) < 1.3
    assert all(run.decomposition["reliable"].all() for run in runs)


def test_a_fit_that_half_the_table_is_too_small_for_still_has_an_error():
    result = decompose(KNeighborsRegressor(120), *linear(0), N=150, L=30)
    assert result.decomposition["reliable"].all()
    assert np.isfinite(result.decomposition["se"]).all()
    assert not result.warnings


@pytest.mark.parametrize("row", [3, 4, 5, 6, 7, 8])
def test_a_mistyped_row_is_named_wherever_it_falls(row):
    x, t = linear(0, 200)
    t[row] = 999
    pd.DataFrame(x).assign(t=t).to_csv("typo.csv", index=False)
    result = simlab.run("data=table", "data.path=typo.csv", "data.target=t", grid=1, L=30)
    assert Path("typo.csv").read_text().splitlines()[row + 1].endswith("999.0")
    assert warned(result, f"is in row {row + 2}.")
    assert not result.decomposition["reliable"].any()
    assert (result.decomposition["ci_low"] >= 0).all()


def test_no_mistake_on_the_test_rows_is_not_an_exact_zero():
    x = np.tile([0.0, 1.0], 200)
    result = decompose("tree", x, x.astype(int), loss="zero_one", grid=1, L=30)
    assert term(result, "expected_loss")[0] == 0
    assert term(result, "expected_loss", "ci_high")[0] == pytest.approx(3 / 100)


def test_a_tie_that_the_test_rows_keep_open_gets_no_L():
    x, t = linear(0)
    runs = [decompose("ridge", x, t, grid=value, L=400) for value in (1, 3)]
    tied = simlab.compare(*runs).set_index("verdict").loc["tie"]
    assert (np.isnan(tied["L_to_settle"]), tied["to_settle"]) == (True, "more test rows")
    assert "raise data.test_size" in str(runs[0])
