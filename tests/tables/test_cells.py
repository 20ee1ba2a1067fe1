"""Cells and columns as people really write them."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, decompose, table_for, term, warned
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline

import simlab

rng = np.random.default_rng(0)
ROWS = np.arange(80)
PLAIN = pd.DataFrame({"x": rng.normal(size=80).round(2), "p": rng.uniform(-900, 3000, 80).round(2)})
PLAIN["y"] = (PLAIN["x"] + PLAIN["p"] / 1000 + rng.normal(size=80)).round(2)


def run(frame, *words, **written):
    frame.to_csv("a.csv", index=False, **written)
    return simlab.run("data.path=a.csv", "data.target=y", "grid=1", "L=8", *words)


def refusal(frame, *words):
    with pytest.raises(simlab.InputError) as error:
        run(frame, *words)
    return str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("word", ["Δt", "≤5", "é", "µ", "✓", "m²", "a"])
@pytest.mark.system
def test_unicode_is_never_taken_for_a_code_page(word, encoding):
    frame = pd.DataFrame({word: np.where(ROWS % 3, word, "b"), "y": ROWS**2})
    frame.to_csv("a.csv", index=False, encoding=encoding)
    columns = table_for("data.path=a.csv", "data.target=y").record.columns
    assert columns == {word: f"2 categories (b, {word}), one-hot"}


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp949", ["지역", "서울", "부산"]), ("cp932", ["地域", "東京", "大阪"])],
)
def test_korean_and_japanese_code_pages_are_read(encoding, words):
    frame = pd.DataFrame({words[0]: np.where(ROWS % 3, *words[1:]), "y": ROWS**2})
    assert words[1] in run(frame, encoding=encoding).info["table"]["columns"][words[0]]


@pytest.mark.parametrize(
    ("write", "separator"),
    [
        ("${:,.2f}".format, ","),
        (lambda v: "-" * (v < 0) + f"£{abs(v):,.2f}", ","),
        ("{}%".format, ","),
        ("{} ₽".format, ","),
        (lambda v: f"{v:_.2f} €".replace(".", ",").replace("_", "."), ";"),
    ],
)
def test_numbers_that_all_have_one_unit_are_numbers(write, separator):
    decimal = "," if separator == ";" else "."
    written = run(PLAIN.assign(p=PLAIN["p"].map(write)), sep=separator, decimal=decimal)
    assert_same_numbers(written, run(PLAIN))


@pytest.mark.parametrize("other", ["€{}", "{}", "{}%"])
def test_numbers_with_different_units_are_refused(other):
    cells = [("${}" if row % 4 else other).format(v) for row, v in enumerate(PLAIN["p"].abs())]
    assert "column p" in refusal(PLAIN.assign(p=cells))


@pytest.mark.parametrize("usual", ["${}", "₹{}", "−₹{}", "{} ₽", "{}‰"])
def test_a_few_amounts_with_different_units_are_not_taken_for_categories(usual):
    cells = [(usual if row else "€{}").format(row % 6) for row in ROWS]
    assert "different units" in refusal(PLAIN.assign(p=cells))


@pytest.mark.parametrize("marker", ["-", "--", "missing"])
@pytest.mark.parametrize("every", [1.25, 5])
@pytest.mark.system
def test_a_marker_among_numbers_is_named_and_can_be_declared(marker, every):
    is_missing = 80 / every > ROWS
    frame = PLAIN.assign(p=PLAIN["p"].astype(object).mask(is_missing, marker))
    assert all(text in refusal(frame) for text in (f"'{marker}'", "data.na"))
    declared = run(frame, f"data.na=[-200,{marker}]", "data.missing=drop")
    assert_same_numbers(declared, run(PLAIN[~is_missing]))


def test_a_few_numbered_categories_stay_categories():
    frame = PLAIN.assign(p=np.where(ROWS % 3, "none", ROWS % 4))
    assert run(frame).info["table"]["columns"]["p"].startswith("5 categories")


@pytest.mark.parametrize(("column", "marker"), [("x", -200), ("y", -99), ("p", 99999)])
def test_a_far_repeated_value_gets_a_warning(column, marker):
    frame = PLAIN.copy()
    frame.loc[ROWS % 9 == 0, column] = marker
    assert warned(run(frame), f"'data.na={{{column}: [{marker}]}}'")
    expected = run(PLAIN[ROWS % 9 > 0])
    assert_same_numbers(run(frame, f"data.na=[{marker}]", "data.missing=drop"), expected)
    keys = {"data": {"na": marker}, "missing": "drop", "grid": 1, "L": 8}
    assert_same_numbers(decompose("ridge", frame[["x", "p"]], frame["y"], **keys), expected)


def test_zeros_and_a_ceiling_are_no_markers():
    frame = PLAIN.assign(x=np.where(ROWS % 2, 0, 50 + PLAIN["x"]), p=PLAIN["p"].clip(upper=2500))
    assert not warned(run(frame), "data.na")


def test_ignored_columns_may_share_a_name_or_hold_lists():
    twice = pd.concat([PLAIN, PLAIN[["x", "p"]].set_axis(["a", "a"], axis=1)], axis=1)
    assert refusal(twice).count("two columns are named a") == 1
    expected = run(PLAIN)
    assert_same_numbers(run(twice, "data.ignore=[a]"), expected)
    X = twice.drop(columns="y").assign(tags=[[row] for row in ROWS])
    keys = {"data": {"ignore": ["a", "tags"]}, "grid": 1, "L": 8}
    assert_same_numbers(decompose("ridge", X, PLAIN["y"], **keys), expected)


def test_rows_with_gaps_cause_no_second_problem():
    frame = PLAIN.assign(p=PLAIN["p"].where(ROWS % 2 == 1), y=ROWS % 2)
    message = refusal(frame, "loss=zero_one", "learner=knn")
    assert "missing in p (40)" in message
    assert "single class" not in message


def test_the_suggested_settings_keep_most_rows():
    gaps = {f"g{j}": PLAIN["x"].mask(j == ROWS % 4) for j in range(4)}
    message = refusal(PLAIN.assign(**gaps))
    assert "loses 80 of 80, or 20 if the 3 emptiest" in message
    assert "data.ignore=[g0,g1,g2]" in message


def test_ids_are_noticed_though_rows_are_dropped():
    ids = {
        "Order": ROWS + 1,
        "PID": 526_000_000 + 7919 * ROWS**2,
        "x": PLAIN["x"].mask(ROWS % 2 > 0),
    }
    result = run(PLAIN.assign(**ids), "data.missing=drop")
    assert warned(result, "column Order has")
    assert warned(result, "column PID has")


def test_a_long_name_is_suggested_whole():
    name = "Compressive strength of concrete (in megapascals)"
    wide = PLAIN.assign(**{f"c{j}": ROWS % 7 for j in range(40)}, **{name: ROWS % 5})
    assert f"Did you mean {name}?" in refusal(wide, f"data.ignore=['{name.replace('ss', 's')}']")


def test_a_format_that_is_not_read_is_named():
    Path("a.arff").write_text("@relation a\n@attribute x numeric\n@attribute y numeric\n@data\n1,2")
    with pytest.raises(simlab.InputError, match="is an ARFF file"):
        simlab.run("data.path=a.arff", "data.target=y")


def test_true_and_false_are_one_number_in_a_file_and_in_a_frame():
    frame = PLAIN.assign(p=PLAIN["p"] > 900)
    assert_same_numbers(run(frame), decompose("ridge", frame[["x", "p"]], frame["y"], grid=1, L=8))


def test_a_pipeline_takes_a_list_of_texts():
    texts = [f"{'good' if row % 2 else 'bad'} film number n{row}" for row in ROWS]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100))
    result = decompose(model, texts, ROWS % 2, loss="zero_one", N=20, L=6)
    assert term(result, "expected_loss") == 0


@pytest.mark.parametrize("search", [GridSearchCV, partial(RandomizedSearchCV, n_iter=1)])
def test_a_search_over_a_pipeline_takes_a_list_of_texts(search):
    texts = [f"{'good' if row % 2 else 'bad'} film" for row in ROWS]
    model = search(make_pipeline(TfidfVectorizer(), Ridge()), {"ridge__alpha": [1e-9]}, cv=2)
    result = decompose(model, texts, ROWS % 2, N=30, L=2, test_size=0.25)
    assert term(result, "expected_loss") < 1e-6


@pytest.mark.parametrize("keys", [{"grid": 0}, {"grid": 0.05}])
def test_one_hot_columns_are_no_lost_rank(keys):
    X = PLAIN[["x"]].assign(kind=[f"k{row % 5}" for row in ROWS], large=3e6 * PLAIN["p"])
    assert not warned(decompose("ridge", X, PLAIN["y"], L=8, **keys), "rank")


def test_a_column_that_rounding_loses_is_lost_rank():
    X = PLAIN[["x"]].assign(nanoseconds=1.7e18 + 1e14 * PLAIN["p"])
    assert warned(decompose("least_squares", X, PLAIN["y"], L=8), "lost rank")


@pytest.mark.statistical
def test_the_order_of_the_rows_does_not_shrink_the_errors():
    errors = {"shuffled": [], "sorted": []}
    for seed in range(6):
        x, t = np.random.default_rng(seed).normal(size=(2, 4000))
        for name, rows in (("shuffled", np.arange(4000)), ("sorted", np.argsort(t))):
            result = decompose("least_squares", x[rows], t[rows], L=20, seed=seed)
            errors[name].append(term(result, "all_rows_loss", "se")[0])
    # The loss of a row is χ² with one degree of freedom, and all 4,000 rows are tested.
    for found in errors.values():
        assert np.mean(found) == pytest.approx(np.sqrt(2 / 4000), rel=0.2)
