"""Categories, times and markers as people type them."""

import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, decompose, engine_for, on_file, study, table, term, warned

import simlab
from simlab.tables.reading.keys import InMemory

pytestmark = pytest.mark.usefixtures("short_checks")

RNG = np.random.default_rng(0)


def test_spellings_of_a_group_are_one_group():
    result = on_file("sites", "data.target=y", "data.group=site", "learner=knn", "grid=1")
    assert result.info["table"]["test_groups"] == 30
    assert term(result, "all_rows_loss") == pytest.approx(1.4, rel=0.15)


def test_spellings_of_a_class_are_one_class_and_are_listed():
    result = on_file("answers", "data.target=y", "loss=zero_one", "learner=tree", "grid=2")
    assert term(result, "all_rows_loss") < 0.02
    assert "'No' = 'no'; 'Yes' = 'yes'" in str(result)


def test_spellings_of_an_input_give_the_result_of_a_clean_table():
    (x, t), towns = table(90), np.tile(["St Ives", "Bath", "Bath"], 30)
    typed = towns.astype(object)
    typed[[30, 33, 64, 68, 83]] = "StIves", "st  ives ", "BATH", "Ｂath", "bath"
    frames = [pd.DataFrame({"x": x[:, 0], "town": each}) for each in (towns, typed)]
    clean, messy = (
        decompose("tree", X[:60], t[:60], X_test=X[60:], y_test=t[60:], grid=2, L=8) for X in frames
    )
    assert_same_numbers(messy, clean)
    assert "'Bath' = 'BATH'" in str(messy)


@pytest.mark.parametrize(
    ("codes", "keys", "count"),
    [
        (["AA", "Aa", "aa"], {}, 3),
        (["AA", "Aa", "B"], {}, 2),
        (["AA", "Aa", "B"], {"categorical": "g"}, 3),
    ],
)
def test_codes_are_never_merged_in_silence(codes, keys, count):
    x = pd.DataFrame({"g": np.tile(codes, 20)})
    result = decompose("ridge", x, RNG.random(60), grid=1, L=8, data=keys)
    assert result.info["table"]["columns"]["g"].startswith(f"{count} categories")
    assert "'Aa'" in " ".join(result.notes["text"])


def test_months_that_look_like_numbers_are_ordered_as_months():
    result = on_file("months", "data.target=y", "data.time=month", "grid=0.1")
    assert term(result, "all_rows_loss") == pytest.approx(10.15, rel=0.01)
    assert "dates of the form %m.%Y" in str(result)


DAYS = pd.date_range("2014-06-13", periods=60, freq="23D")
MONTHS = pd.date_range("2014-06-01", periods=60, freq="MS")


def saved(times, shuffled):
    frame = pd.DataFrame({"x": np.arange(60), "t": np.arange(60) ** 2, "when": times})
    rows = frame.sample(frac=1, random_state=0) if shuffled else frame
    rows.to_csv("a.csv", index=False)
    return "data.path=a.csv", "data.target=t", "data.time=when"


def is_in_true_order(problem):
    return (np.diff(problem.folds.times[np.argsort(problem.table.targets)]) > 0).all()


@pytest.mark.parametrize(
    ("times", "shuffled"),
    [
        *((MONTHS.strftime(form), True) for form in ("%m.%Y", "%m%Y", "%Y%m", "%Y.%m", "%m/%Y")),
        *((DAYS.strftime(form), True) for form in ("%d%m%Y", "%m%d%Y", "%Y%m%d")),
        *((DAYS.strftime(form), False) for form in ("%d%m%y", "%y%m%d", "%y-%m-%d")),
        (MONTHS.strftime("%m.%y"), False),
        *((DAYS.strftime(form), True) for form in ("%V.%G", "%V%G", "%G-W%V", "%d%m%Y%H%M")),
        *((MONTHS.strftime(form), True) for form in ("%B %Y", "%YM%m")),
        (DAYS.strftime("%m/%d/%Y %I:%M %p"), True),
        (pd.date_range("2020-01-02", periods=60, freq="2D").strftime("%d.%m"), False),
        (pd.period_range("1997Q1", periods=60, freq="Q").astype(str), True),
        ([f"{each.year}.{each.month}" for each in MONTHS], True),
        ([f"{each.year}{each.month}" for each in MONTHS], True),
        ([f"{each.month}.{each.year}" for each in MONTHS], True),
        (np.arange(60) * 0.17 + 1, True),
        (2000 + np.arange(60) / 4, True),
        (np.arange(60) + 101, True),
    ],
    ids=lambda value: str(value[7] if np.iterable(value) else value),
)
def test_each_way_to_write_a_time_gives_its_true_order(times, shuffled):
    assert is_in_true_order(engine_for(*saved(times, shuffled)).experiment.problem)


@pytest.mark.parametrize(
    ("times", "form"),
    [
        (MONTHS.strftime("%m.%y"), "%m.%y"),
        (DAYS.strftime("%d%m%y"), "%d%m%y"),
        ([f"{day}/{month}/2015" for month in range(1, 7) for day in range(1, 11)], "%d/%m/%Y"),
    ],
    ids=["months", "days", "day or month first"],
)
def test_a_time_with_two_orders_is_refused_with_a_command_that_runs(times, form, refused, cli):
    words = saved(times, shuffled=True)
    message = refused("run", *words)
    assert "the times in when" in message
    assert form in message
    assert cli(*shlex.split(message.partition("This runs: simlab ")[2]), "--dry-run").status == 0
    assert is_in_true_order(engine_for(*words, f"data.time_format={form}").experiment.problem)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (pd.date_range("1965-01-20", periods=60, freq="60D").strftime("%d/%m/%y"), "century"),
        ([float(f"{each.year}.{each.month}") for each in MONTHS], "January and October"),
    ],
    ids=["century", "floats"],
)
def test_times_that_have_lost_their_order_are_refused(times, message):
    with pytest.raises(simlab.InputError, match=message):
        decompose("ridge", *table(60), time=times)


@pytest.mark.parametrize("size", [None, 0.3])
def test_a_gap_leaves_out_the_last_times_before_each_period(size):
    times = RNG.integers(0, 40, 300) * 7
    data = {"path": InMemory(*table(300), {"time": times}), "gap": 3, "test_size": size}
    folds = engine_for(data=data).experiment.problem.folds
    for pool, test in map(folds.split, range(folds.count)):
        assert np.array_equal(pool, np.flatnonzero(times < times[test].min() - 21))
    with pytest.raises(simlab.InputError, match=r"data\.gap: needs .* data\.time"):
        decompose("ridge", *table(60), data={"gap": 1})


@pytest.mark.parametrize("where", ["command", "file"])
def test_markers_by_column_leave_the_other_columns_alone(where):
    frame = pd.DataFrame({"blood sugar": RNG.integers(0, 6, 200), "age": RNG.integers(-1, 9, 200)})
    frame.assign(ill=RNG.integers(2, size=200)).to_csv("a.csv", index=False)
    keys = "data.path=a.csv", "data.target=ill", "data.missing=drop", "grid=1", "L=8"
    study("data:\n  na:\n    blood sugar: [0]\n    age: -1\n  path: a.csv\n")
    given = "study.yaml" if where == "file" else "data.na={blood sugar: [0], age: [-1]}"
    result = simlab.run(given, *keys, out="run", figures=False)
    kept = ((frame["blood sugar"] != 0) & (frame["age"] != -1)).sum()
    assert (result.info["table"]["rows"], set(result.rows["target"])) == (kept, {0, 1})
    assert_same_numbers(simlab.run("run/config.yaml"), result)
    assert warned(simlab.run("data.na=[0]", *keys), "also marks the target 0")
    with pytest.raises(simlab.InputError, match=r"data\.na: .* Did you mean age"):
        simlab.run("data.na={agee: [0]}", *keys)
