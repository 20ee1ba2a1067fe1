"""Copies of rows, and separate cases that happen to be equal."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import assert_within_errors, decompose, engine_for, on_file, table, term, warned
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from simlab.tables.reading.copies import find_copies


def test_copies_stay_together():
    x, t = load_diabetes(return_X_y=True)
    once, thrice = (
        decompose(DecisionTreeRegressor(), np.tile(x, (n, 1)), np.tile(t, n), L=40) for n in (1, 3)
    )
    assert term(thrice, "all_rows_loss") == pytest.approx(term(once, "all_rows_loss"), rel=0.1)
    assert "884 rows are taken to be copies of other rows" in str(thrice)
    assert "copies" not in str(once)


@pytest.mark.parametrize(
    ("words", "loss"),
    [
        ("idle data.target=churn grid=4", 0.049),
        ("twice data.target=y grid=30", 0.5),
        ("idle data.target=churn grid=4 data.copies=group", 0.34),
        ("twice data.target=y grid=30 data.copies=keep", 0.12),
    ],
)
def test_idle_customers_are_separate_cases_and_doubled_rows_are_copies(words, loss):
    result = on_file(*words.split(), "loss=zero_one", "learner=tree")
    assert term(result, "all_rows_loss") == pytest.approx(loss, rel=0.15)
    assert "unclear-copies" not in set(result.notes["code"])


@pytest.mark.parametrize("seed", range(10))
def test_equal_rows_that_chance_explains_are_no_copies(seed):
    rng = np.random.default_rng(seed)
    # Answers to a survey, which agree with each other.
    answers = np.round(rng.normal(size=(1000, 1)) + 0.5 * rng.normal(size=(1000, 2 + seed)))
    frame = pd.DataFrame(answers)
    assert frame.duplicated().any()
    assert not find_copies(frame.iloc[:, 1:], frame[0], None).are_copies


def test_a_few_rows_that_are_copied_are_found():
    # Two of these flowers have the same measurements by chance.
    assert not find_copies(*load_iris(return_X_y=True, as_frame=True), None).are_copies
    (x, t), rows = load_diabetes(return_X_y=True, as_frame=True), np.r_[0:150, 0:150:15]
    found = find_copies(x.iloc[rows], t.iloc[rows], None)
    assert found.are_copies
    assert np.array_equal(found.sets[150:], found.sets[0:150:15])


def test_copies_are_found_beside_a_common_case():
    x = np.random.default_rng(0).normal(size=(100, 3))
    x = np.vstack([x, x[:40], np.zeros((90, 3))])
    found = find_copies(pd.DataFrame(x), pd.Series(x[:, 0] > 0), None)
    assert found.are_copies
    assert np.bincount(np.bincount(found.sets)).tolist() == [0, 60 + 90, 40]


@pytest.mark.parametrize("role", ["groups", "time"])
def test_copies_in_other_groups_or_at_later_times_do_not_leak(role):
    rng = np.random.default_rng(0)
    x, t = np.tile(rng.normal(size=(300, 3)), (2, 1)), np.tile(rng.normal(size=300), 2)
    result = decompose(KNeighborsRegressor(1), x, t, L=40, **{role: np.arange(600) // 5})
    # The nearest other row has a noise of its own.
    assert_within_errors(result, "all_rows_loss", 2 * t.var(), errors=3)
    assert term(result, "all_rows_loss") > 1.5
    assert "300 rows are taken to be copies" in str(result)


def test_unclear_evidence_gives_both_losses():
    # The parity of eight switches. Equal inputs always agree, and their neighbours never do.
    x = np.random.default_rng(0).integers(2, size=(300, 8))
    keys = {"X": x, "y": x.sum(axis=1) % 2, "loss": "zero_one", "L": 40}
    result = decompose(DecisionTreeClassifier(), **keys)
    told = r"data.copies=(\w+), with which the loss is ([\d.]+), and not ([\d.]*\d)"
    setting, other, own = re.search(told, str(result).split("\n\n")[1]).groups()
    assert float(own) == pytest.approx(term(result, "all_rows_loss"), rel=0.01)
    decided = decompose(DecisionTreeClassifier(), **keys, data={"copies": setting})
    assert_within_errors(decided, "all_rows_loss", float(other), errors=1)
    assert warned(result, "data.copies")
    assert not warned(decided, "data.copies")


def test_test_rows_that_copy_training_rows_get_a_warning():
    x, t = table(60)
    result = decompose(Ridge(), x, t, X_test=x[:20], y_test=t[:20], L=8)
    assert warned(result, "20 of your test rows are copies of training rows")


def test_copies_are_found_although_each_row_has_a_number_of_its_own():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["a", "b", "t"])
    pd.concat([rows, rows[:40]], ignore_index=True).rename_axis("id").to_csv("a.csv")
    problem = engine_for("data.path=a.csv", "data.target=t").experiment.problem
    assert problem.record.test_groups == 80


def test_copies_do_not_make_every_column_give_the_target_away():
    *inputs, t = np.random.default_rng(0).normal(size=(4, 100))
    x = np.column_stack(inputs)
    result = decompose(Ridge(), np.tile(x, (2, 1)), np.tile(t, 2), L=8)
    assert {"copies", "target-leak"} & set(result.notes["code"]) == {"copies"}
