"""A table as people save it gives the clean file's result, or a message."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import table_for, term

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

rng = np.random.default_rng(0)


FRAME = pd.DataFrame(
    {
        "Größe": rng.normal(size=60).round(3),
        "age": rng.integers(900, 3000, 60),
        "city": rng.choice(["Köln", "São Paulo", "None"], 60),
    }
)


FRAME["Sale price"] = (FRAME["Größe"] + (FRAME["city"] == "Köln") + rng.normal(size=60)).round(2)


CLEAN, GERMAN = (
    FRAME.to_csv(index=False, lineterminator="\n"),
    FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\n"),
)


WORDS = ("data=table", "data.path=my table.csv", "data.target=Sale price", "grid=1", "L=10")


def run(content, *words):
    return simlab.run(*saved(content, *words))


def saved(content, *words):
    """Save a file, and give the words of a run on it."""
    Path("my table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    given = {word.partition("=")[0]: word for word in (*WORDS, *words)}
    return given.values()


def with_cell(column, text, row=3):
    frame = FRAME.astype(object)
    frame.loc[row, column] = text
    return frame.to_csv(index=False)


VARIANTS = {
    "semicolon and decimal comma": GERMAN,
    "quoted decimal comma": FRAME.to_csv(index=False, decimal=","),
    "tab": FRAME.to_csv(index=False, sep="\t"),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "code page": GERMAN.encode("cp1252"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n", 3) + ",,,\n\n",
    "title": "Sales, by city\nSale price,,,\n\n" + CLEAN,
    "Excel's hint": "sep=;\n" + GERMAN,
    "name": CLEAN.replace("Sale price", " SALE  Price "),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "index": FRAME.to_csv(),
    "thousands": FRAME.assign(age=FRAME["age"].map("{:,}".format)).to_csv(index=False),
    "German thousands": FRAME.assign(age=FRAME["age"].map("{:_}".format))
    .to_csv(index=False, sep=";", decimal=",")
    .replace("_", "."),
    "no-break space": CLEAN.replace("São Paulo", "São\u00a0Paulo", 1),
    "decomposed accent": CLEAN.replace("Köln", "Ko\u0308ln", 1),
    "minus sign": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_table(variant):
    found, clean = (table_for(*saved(content)) for content in (VARIANTS[variant], CLEAN))
    np.testing.assert_array_equal(found.inputs, clean.inputs)
    np.testing.assert_array_equal(found.targets, clean.targets)
    np.testing.assert_array_equal(found.folds.tested, clean.folds.tested)


def test_a_file_gives_the_result_of_its_numbers():
    categories = pd.get_dummies(FRAME["city"]).to_numpy(float)
    X = np.c_[FRAME[["Größe", "age"]], categories]
    expected = simlab.decompose("ridge", X, FRAME["Sale price"], grid=1, L=10)
    pd.testing.assert_frame_equal(run(CLEAN).decomposition, expected.decomposition, rtol=1e-9)


def test_the_summary_says_how_each_column_was_read():
    summary = str(run(GERMAN))
    assert all(
        text in summary
        for text in (
            "Größe, age: number",
            "city: 3 categories",
            "decimal comma",
            "N = 22",
            "take its rows to be independent",
        )
    )


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        (with_cell("age", "unknown"), (), "row 5, column age: 'unknown' is not a number"),
        ("Title\n\n" + with_cell("age", "12 kg"), (), "row 7, column age"),
        (with_cell("Größe", "0,5"), (), "row 5, column Größe"),
        (with_cell("Größe", "inf"), (), "not finite"),
        (with_cell("age", ""), (), r"missing in age \(1\), first in row 5 .*loses 1 of 60"),
        (with_cell("city", "N/A"), (), "missing in city"),
        (with_cell("Sale price", "NA"), (), "missing in Sale price"),
        ("a;Sale price\n" + "1,234;5\n" * 9, (), "data.decimal: 1,234 could be"),
        ("a;Sale price\n" + "1.234;5\n" * 9, (), "data.decimal: 1.234 could be"),
        ("a\tb\tSale price\n" + "4.217\t1,2\t5\n" * 9, (), "data.decimal: 4.217 could be"),
        (with_cell("age", "?"), (), "missing in age"),
        (CLEAN, ("data.ignore=Sale price",), "is the target"),
        (CLEAN, ("data.ignore=age,city",), r"write 'data.ignore=\[age,city\]'"),
        (GERMAN.replace(";", ","), (), "more cells than the header"),
        (CLEAN + "1,2,3,4,5\n", (), "more cells than the header"),
        (
            FRAME.assign(age=FRAME["age"].mod(3).map("({})".format)).to_csv(),
            (),
            "or in brackets",
        ),
        (FRAME.assign(id=[f"n{i}" for i in range(60)]).to_csv(), (), "column id has 60 different"),
        (CLEAN.replace("age", "city"), (), "two columns are named city"),
        (CLEAN, ("data.target=sale prise",), "Did you mean Sale price"),
        (CLEAN, ("data.ignore=citty",), "Did you mean city"),
        (CLEAN, ("data.path=none.csv",), "cannot read"),
        (CLEAN, ("data.encoding=nonsense",), "data.encoding"),
        (CLEAN, ("data.target=city",), "is text, and the loss is squared"),
        (CLEAN, ("loss=zero_one", "learner=tree"), "is continuous"),
        (CLEAN, ("N=46",), "N=45 or less"),
        (CLEAN, ("engine=integrated",), "true noise"),
        (b"PK\x03\x04", (), "needs its ending"),
        ("", (), "is empty"),
        (" \r\n\n", (), "is empty"),
        (CLEAN[: CLEAN.index("\n")], (), "has no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_cannot_be_read_is_named(content, words, message):
    with pytest.raises(simlab.InputError, match=message):
        run(content, *words)


def test_the_keys_that_settle_doubts():
    dropped = run(with_cell("age", ""), "data.missing=drop")
    assert dropped.decomposition.equals(run(FRAME.drop(index=3).to_csv()).decomposition)
    assert "1 more dropped" in str(dropped)
    assert "age: ignored" in str(run(with_cell("age", "unknown"), "data.ignore=age"))
    assert "age: 60 categories" in str(
        run(FRAME.assign(age=range(60)).to_csv(), "data.categorical=[age]")
    )
    rows = "".join(f"{i}|{i % 7 + 1},234\n" for i in range(40))
    decimals, thousands = (
        run("a|Sale price\n" + rows, f"data.decimal={mark}") for mark in ("comma", "point")
    )
    assert term(thousands, "expected_loss") == pytest.approx(1e6 * term(decimals, "expected_loss"))
    assert term(thousands, "variance") == pytest.approx(1e6 * term(decimals, "variance"))


def test_the_users_own_test_rows():
    FRAME[40:].iloc[:, ::-1].to_csv("test.csv", sep=";", decimal=",", index=False)
    result = run(FRAME[:40].to_csv(), "data.test_path=test.csv")
    X, y = FRAME.drop(columns="Sale price"), FRAME["Sale price"]
    expected = simlab.decompose("ridge", X[:40], y[:40], X_test=X[40:], y_test=y[40:], grid=1, L=10)
    assert result.decomposition.equals(expected.decomposition)
    assert (result.info["table"]["N"], result.info["table"]["test_rows"]) == (20, 20)


@pytest.mark.system
def test_a_run_extends_only_on_the_same_table(cli, refused):
    result = run(CLEAN, "out=run", "figures=false")
    assert result.info["table"]["sha256"] == hashlib.sha256(CLEAN.encode()).hexdigest()
    assert cli("resume", "run", "L=20").status == 0
    pd.testing.assert_frame_equal(
        simlab.load("run").decomposition, run(CLEAN, "L=20").decomposition, rtol=1e-12
    )
    Path("my table.csv").write_bytes(with_cell("age", 1).encode())
    assert "the table has changed" in refused("resume", "run", "L=30")


def test_a_column_that_is_no_number_has_no_say_in_the_decimal_mark():
    frame = pd.DataFrame({"x": 1.125 + np.arange(20) / 4, "Sale price": range(20)})
    tagged = run(frame.assign(tags="1,2").to_csv(sep="\t"), "data.ignore=tags")
    assert tagged.decomposition.equals(run(frame.to_csv()).decomposition)


@pytest.mark.parametrize("city", ["서울", "Évry"])
@pytest.mark.system
def test_a_large_file_is_decoded_whole(city):
    rows = "".join(f"{city},{i % 7},{i % 5}\n" for i in range(120_000))
    for padding in ("", "x"):
        table = table_for(*saved(f"city{padding},age,Sale price\n{rows}", "N=20"))
        assert city in table.record.columns[f"city{padding}"]
