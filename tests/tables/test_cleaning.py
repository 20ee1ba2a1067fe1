"""A table's problems come in one message, and its oddities as warnings."""

import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import decompose

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

rng = np.random.default_rng(0)
ROWS = np.arange(120)
HOUSES = pd.DataFrame({"area": rng.uniform(30, 120, 120).round(1), "flag": ROWS < 2})
HOUSES["town"] = rng.choice(["Bath", "A+", "A-", "<30", ">30", "1.5 km", "15 km"], 120)
HOUSES["price"] = (20 * HOUSES["area"] + 50 * rng.normal(size=120)).round()
PASSENGERS = pd.DataFrame(
    {
        "Name": [f"Person {i}" for i in ROWS],
        "Age": np.where(ROWS % 7, rng.integers(1, 80, 120), np.nan),
        "Ticket": [str(1000 + i) if i % 4 else f"A/{i}" for i in ROWS],
        "Fare": rng.random(120).round(2),
        "Deck": np.where(ROWS % 5, None, "C"),
        "Survived": rng.choice(["yes", "no"], 120),
    }
)


@pytest.mark.parametrize("more", [[], ["N=auto"], ["data.ignore=Age"]])
@pytest.mark.system
def test_all_problems_come_at_once_with_a_command_that_works(cli, more):
    PASSENGERS.to_csv("the ship.csv", index=False)
    words = ["data.path=the ship.csv", "data.target=Survived", "L=6", "figures=false", "n_jobs=1"]
    status, _, message = cli("run", *words, *more)
    assert (status, message.count("\n")) == (2, 1)
    assert all(text in message for text in ("4 problems", "Name", "Ticket", "Deck (96)", "is text"))
    status, out, _ = cli(*shlex.split(message.partition("This runs: simlab ")[2]))
    assert status == 0
    assert "Name, Ticket, Deck: ignored" in out.replace("Age, ", "")


def test_python_is_told_its_keywords():
    X, y = PASSENGERS.drop(columns="Survived"), ROWS % 3
    with pytest.raises(simlab.InputError) as error:
        decompose("ridge", X, y)
    keys = {"ignore": ["Name", "Ticket", "Deck"], "missing": "drop"}
    assert str(error.value).endswith(f"It runs with data={keys}")
    assert decompose("ridge", X, y, data=keys, L=4).info["table"]["dropped_rows"] == 18


def test_no_command_is_offered_that_would_fail(refused):
    PASSENGERS[["Name", "Survived"]].to_csv("a.csv", index=False)
    assert "runs" not in refused("run", "data.path=a.csv", "data.target=Survived")


def warnings_on(frame):
    frame.to_csv("a.csv", index=False)
    result = simlab.run("data.path=a.csv", "data.target=price", grid=1, L=60)
    return " ".join(result.warnings)


def test_a_sound_table_has_no_warning():
    assert warnings_on(HOUSES) == ""


@pytest.mark.parametrize(
    ("name", "ids"),
    [("Id", ROWS + 1), ("n", rng.permutation(ROWS)), ("customer_id", 7919 * ROWS + 10**6)],
)
def test_an_id_is_named(name, ids):
    found = warnings_on(HOUSES.assign(**{name: ids}))
    assert f"The column {name} has" in found
    assert "data.ignore" in found


def test_a_row_that_sums_up_is_named():
    numbers = HOUSES[["area", "price"]]
    total = numbers.sum().round().to_frame().T
    assert "Row 122 is the sum of the others in area, price" in warnings_on(
        pd.concat([numbers, total])
    )
    assert "Row 2 is the sum" in warnings_on(pd.concat([total, numbers]))
    mean = numbers.mean().to_frame().T.assign(town="Average", flag=False)
    assert "Row 122 is called 'Average'" in warnings_on(pd.concat([HOUSES, mean]))


def test_spellings_that_differ_in_punctuation_are_named():
    towns = rng.choice(["Bath", "Bath.", "St Ives", "St. Ives"], 120)
    found = warnings_on(HOUSES.assign(town=towns))
    assert all(f"'{town}'" in found for town in set(towns))
