"""Which rows are tested and which are trained on: rotating folds, periods, and copies."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, decompose, engine_for, table, term, warned
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import simlab
from simlab.tables.reading.keys import InMemory

pytestmark = pytest.mark.usefixtures("short_checks")


def problem_of(rows, *words, **roles):
    return engine_for(*words, data={"path": InMemory(*table(rows), roles)}).experiment.problem


def all_rounds(problem, count):
    """Every kind of round that a run fits."""
    for i in range(count):
        yield from (problem.round(i), *problem.in_halves(i))
        yield from (problem.pool_cut_in(parts, i) for parts in (1, 2))


@pytest.mark.parametrize("seed", range(12))
def test_each_repeat_tests_every_row_once_and_no_fit_has_seen_its_test_rows(seed):
    rng = np.random.default_rng(seed)
    rows, folds = rng.integers(60, 200), rng.integers(2, 7)
    groups = rng.integers(0, 30, rows) if seed % 2 else np.arange(rows)
    problem = problem_of(rows, f"data.folds={folds}", **({"group": groups} if seed % 2 else {}))
    repeats = [[problem.round(r * folds + i).test for i in range(folds)] for r in range(2)]
    for tests in repeats:
        assert sorted(np.concatenate(tests)) == list(range(rows))
    assert not np.array_equal(repeats[0][0], repeats[1][0])
    for sets, test in all_rounds(problem, folds):
        units = [set(groups[each]) for each in (*sets, test)]
        assert len(set.union(*units)) == sum(map(len, units))
    (whole,), test = problem.pool_cut_in(1, 0)
    assert len(whole) + len(test) == rows


def test_the_losses_are_those_of_plain_loops_over_the_same_rows():
    x, t = table(103)
    result, problem = decompose(Ridge(), x, t, L=24), problem_of(103)
    predictions = np.full((3, 3, 103), np.nan)
    for i in range(12):
        sets, test = problem.round(i)
        for place, rows in enumerate([*sets, *problem.pool_cut_in(1, i).sets]):
            predictions[place, i // 4, test] = Ridge().fit(x[rows], t[rows]).predict(x[test])
    a, b, whole = predictions - t
    expected = {"variance": (a - b) ** 2 / 2, "loss": (a**2 + b**2) / 2}
    for column, by_repeat in expected.items():
        assert result.rows[column].to_numpy() == pytest.approx(by_repeat.mean(axis=0))
    assert result.rows["prediction"].to_numpy() == pytest.approx(predictions[:2].mean(axis=(0, 1)))
    assert term(result, "expected_loss") == pytest.approx(expected["loss"].mean())
    assert term(result, "bias2_plus_noise") == pytest.approx(np.mean(a * b))
    assert term(result, "all_rows_loss") == pytest.approx(np.mean(whole**2))
    assert term(result, "gain") == pytest.approx(expected["loss"].mean() - np.mean(whole**2))


def test_the_error_of_a_fixed_prediction_is_that_of_a_mean_over_all_rows():
    x, t = table(2000)
    result = decompose(DummyRegressor(strategy="constant", constant=0), x, t, L=80)
    assert term(result, "all_rows_loss") == pytest.approx(np.mean(t**2))
    assert term(result, "all_rows_loss", "se") == pytest.approx(np.std(t**2) / 2000**0.5, rel=0.3)


def test_a_very_large_table_tests_a_sample_and_trains_on_the_rest():
    problem = problem_of(30_000)
    assert (len(problem.folds.tested), problem.folds.pool_rows) == (10_000, 27_500)


def test_a_fixed_split_has_one_fold_and_says_that_folds_has_no_effect():
    result = decompose(Ridge(), *table(80), test_size=20, L=26, data={"folds": 5})
    assert (result.info["table"]["folds"], len(result.rows)) == (1, 20)
    assert warned(result, "data.folds has no effect")


@pytest.mark.parametrize("size", [None, 0.2])
def test_a_fit_is_tested_only_on_later_rows(size):
    times = np.random.default_rng(0).integers(0, 40, 150)
    problem = problem_of(150, *[f"data.test_size={size}"] * bool(size), time=times)
    assert problem.folds.count == (1 if size else 4)
    for sets, test in all_rounds(problem, 8):
        assert times[np.concatenate(sets)].max() < times[test].min()
    (whole,), test = problem.pool_cut_in(1, 3)
    assert len(whole) == (times < times[test].min()).sum()


def daily(days=240):
    rng = np.random.default_rng(0)
    level = np.cumsum(rng.normal(0.3, 1, days))
    dates = pd.date_range("2023-01-01", periods=days)
    return pd.DataFrame({"day": dates, "x": np.arange(days) + rng.random(days), "t": level})


def test_a_column_of_dates_gets_the_advice_to_name_it_and_the_future_is_harder(refused):
    daily().to_csv("a.csv", index=False)
    words = "data.path=a.csv", "data.target=t", "learner=tree", "grid=20", "L=26", "n_jobs=1"
    message = refused("run", *words)
    assert "This runs:" in message
    assert message.strip().endswith("data.time=day")
    future, mixed = (simlab.run(*words, w) for w in ("data.time=day", "data.ignore=[day]"))
    assert term(future, "all_rows_loss") > 10 * term(mixed, "all_rows_loss")
    assert future.by("day")["segment"][0].startswith("2023-05-01 to ")


@pytest.mark.parametrize(
    "form", ["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%Y/%m/%d", "%d %b %Y", "%Y-%m-%dT%H:%M:%S+01:00"]
)
def test_dates_in_any_form_and_order_give_the_same_numbers(form):
    frame = daily(60).sample(frac=1, random_state=0)
    expected = decompose("least_squares", frame[["x"]], frame["t"], time=frame["day"], L=8)
    frame.assign(day=frame["day"].dt.strftime(form)).to_csv("a.csv", index=False)
    words = "data.path=a.csv", "data.target=t", "data.time=day", "learner=least_squares"
    assert_same_numbers(simlab.run(*words, L=8, n_jobs=1), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([f"{d:02}/{m:02}/2020" for m in range(1, 7) for d in range(1, 7)], "two orders"),
        (["2020-01-01"] * 35 + ["soon"], "row 35, column time: 'soon' is no date"),
        ([7] * 36, "all rows have the same time"),
        ([*range(35), None], "values are missing in time"),
    ],
)
def test_times_that_give_no_order_are_refused(times, message):
    with pytest.raises(simlab.InputError, match=message):
        decompose(Ridge(), *table(36), time=times)


def test_given_test_rows_must_be_later_and_groups_must_end():
    frame = daily(80)
    x, t = frame[["day", "x"]], frame["t"]
    with pytest.raises(simlab.InputError, match="Give only later test rows"):
        decompose(Ridge(), x[20:], t[20:], X_test=x[:20], y_test=t[:20], time="day")
    with pytest.raises(simlab.InputError, match="future of known groups"):
        decompose(Ridge(), x, t, time="day", groups=np.arange(80) % 4)


@pytest.mark.statistical
def test_a_file_and_a_frame_are_paired():
    x, t = table(80)
    frame = pd.DataFrame({"x": x[:, 0].round(3), "flag": x[:, 0] > 0.5, "t": t.round(3)})
    Path("a.csv").write_text(frame.to_csv(index=False), "utf-8")
    of_file = simlab.run("data.path=a.csv", "data.target=t", grid=1, L=8)
    of_frame = decompose("ridge", frame[["x", "flag"]], frame["t"], grid=1, L=8)
    assert_same_numbers(of_file, of_frame)
    found = simlab.compare(of_file, of_frame)
    assert found["paired"].all()
    assert found["diff_se"].max() < 1e-12
