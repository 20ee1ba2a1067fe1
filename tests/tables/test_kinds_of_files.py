"""One table gives one result, whatever holds it."""

import gzip
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import decompose

import simlab
from simlab.core import limits

pytestmark = pytest.mark.usefixtures("short_checks")

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "area": rng.uniform(30, 120, 60).round(1),
        "rooms": rng.integers(1, 6, 60),
        "town": rng.choice(["Köln", "Bath"], 60),
    }
)
FRAME["price"] = (20 * FRAME["area"] + 50 * rng.normal(size=60)).round(2)
X, Y = FRAME.drop(columns="price"), FRAME["price"]


def run(path, *words, target="price"):
    return simlab.run(f"data.path={path}", f"data.target={target}", *words, grid=1, L=6)


def assert_is_the_frames(result):
    assert result.decomposition.equals(decompose("ridge", X, Y, grid=1, L=6).decomposition)


def text(content):
    return lambda path: Path(path).write_text(content, "utf-8")


def titled(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["House price", "2026"]]).to_excel(book, header=False, index=False)
        FRAME.to_excel(book, startrow=3, startcol=1, index=False)


ROWS = FRAME.astype(str).to_numpy().tolist()
FILES = {
    **{
        f"table.csv{ending}": lambda path: FRAME.to_csv(path, index=False)
        for ending in ("", ".gz", ".bz2", ".xz", ".zip")
    },
    "german.CSV.GZ": lambda path: FRAME.to_csv(path, sep=";", decimal=",", encoding="utf-16"),
    "table.parquet": FRAME.to_parquet,
    "indexed.parquet": FRAME.set_axis(range(100, 40, -1)).to_parquet,
    "table.xlsx": FRAME.to_excel,
    "titled.xlsx": titled,
    "numbers as text.xlsx": FRAME.astype(str).to_excel,
    "aligned.txt": text(FRAME.to_string(index=False)),
    "printed.txt": text("Prices\n\n" + FRAME.to_string() + "  \n\n"),
    "spaces and tabs.txt": text("".join(f"{a}   {b}\t{c}\t{d}\n" for a, b, c, d in [FRAME, *ROWS])),
    "two tabs.txt": text("area\trooms\ttown\tprice\n" + "\n".join(map("\t\t".join, ROWS))),
    "from R.tsv": lambda path: FRAME.to_csv(path, sep="\t", index_label=False, quoting=2),
    "from R.txt": lambda path: FRAME.to_csv(path, sep=" ", index_label=False, quoting=2),
    "from R.csv": lambda path: FRAME.to_csv(path, index_label=False),
    "saved twice.csv": lambda path: FRAME.reset_index(names="Unnamed: 0").to_csv(path),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.system
def test_a_file_gives_the_frames_result(name):
    FILES[name](name)
    assert_is_the_frames(run(name))


def test_polars_and_a_saved_index_give_it_too():
    result = decompose("ridge", pl.DataFrame(X.to_dict("list")), pl.Series(Y.tolist()), grid=1, L=6)
    assert_is_the_frames(result)
    assert "area, rooms: number" in str(result)
    result = decompose("ridge", X.reset_index(names="Unnamed: 0"), Y, grid=1, L=6)
    assert_is_the_frames(result)
    assert "Unnamed: 0: ignored, as a saved index" in str(result)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {}),
        ("a.csv", {"sep": ";", "decimal": ","}),
        ("a.txt", {"sep": " "}),
        ("a.xlsx", {}),
    ],
)
def test_a_file_without_a_header(name, options):
    write = FRAME.to_excel if name.endswith("xlsx") else FRAME.to_csv
    write(name, header=False, index=False, **options)
    for target in (4, FRAME["rooms"][0], "Bath", "price"):
        with pytest.raises(simlab.InputError, match=r"set data.header=false"):
            run(name, target=target)
    assert_is_the_frames(run(name, "data.header=false", target=4))


def test_a_separator_at_the_end_of_each_row_without_a_header():
    FRAME.assign(end="").to_csv("a.csv", header=False, index=False)
    assert_is_the_frames(run("a.csv", "data.header=false", target=4))


def test_numbers_as_names():
    for names, words in (([0, 1, 2, 3], []), ([7, 2020, 5, 3], ["data.header=true"])):
        FRAME.set_axis(names, axis=1).to_csv("a.csv", index=False)
        assert_is_the_frames(run("a.csv", *words, target=3))
    with pytest.raises(simlab.InputError, match=r"set data.header=true"):
        run("a.csv", target=3)
    FRAME.to_csv("a.csv", index=False)
    with pytest.raises(simlab.InputError, match=r"no column is named 3. Choose from: area"):
        run("a.csv", target=3)
    with pytest.raises(simlab.InputError, match="row 1, column 1: 'area' is not a number"):
        run("a.csv", "data.header=false", target=4)


def test_spaces_within_cells_separate_nothing():
    frame = pd.DataFrame({"home town": X["town"] + " Nord", "price": Y})
    frame.to_csv("a.tsv", sep="\t", index=False)
    assert list(run("a.tsv").info["table"]["columns"]) == ["home town"]


@pytest.mark.parametrize("cell", ["", "New York"])
def test_a_row_that_spaces_cannot_place_is_refused(cell):
    frame = FRAME.copy()
    frame.loc[7, "town"] = cell
    Path("a.txt").write_text(frame.to_string(index=False), "utf-8")
    with pytest.raises(simlab.InputError, match=r"(row|line) 9 has more or fewer cells"):
        run("a.txt", "data.missing=drop")


def test_sheets():
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"note": ["see"], "by": ["us"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="2026", index=False)
        FRAME.assign(rooms=X["rooms"].mask(X.index == 4, "many")).to_excel(book, sheet_name="Old")
    result = run("a.xlsx", "data.sheet=2026")
    assert_is_the_frames(result)
    assert "sheet    2026" in str(result)
    for words, message in (
        ([], "The sheets are About, 2026, Old; data.sheet picks one"),
        (["data.sheet=1"], "no sheet is named 1. Choose from: About"),
        (["data.sheet=old"], "row 6, column rooms: 'many'"),
    ):
        with pytest.raises(simlab.InputError, match=message):
            run("a.xlsx", *words)


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet", "table.csv.gz", "table.csv.zip"])
def test_a_file_that_is_cut_short_is_named(name, refused):
    FILES[name](name)
    Path(name).write_bytes(Path(name).read_bytes()[:200])
    assert "data.path: cannot read" in refused("run", f"data.path={name}", "data.target=price")


def test_the_limit_holds_for_the_unpacked_size(monkeypatch):
    Path("a.csv.gz").write_bytes(gzip.compress(b"a,price\n" + b"1,2\n" * 10_000))
    monkeypatch.setattr(limits, "TABLE_BYTES", 1_000)
    with pytest.raises(simlab.InputError, match="holds over 1,000 bytes"):
        run("a.csv.gz")


def test_parquet_says_what_to_install(monkeypatch):
    FRAME.to_parquet("a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(simlab.InputError, match="pip install pyarrow"):
        run("a.parquet")


def test_a_wrong_guess_at_the_encoding_names_its_key():
    numbers = FRAME.drop(columns="town").set_axis(["surface", "pièces", "coût"], axis=1)
    numbers.to_csv("a.csv", index=False, encoding="cp1252")
    expected = run("a.csv", "data.encoding=cp1252", target="coût")
    assert list(expected.info["table"]["columns"]) == ["surface", "pièces"]
    with pytest.raises(simlab.InputError, match=r"read as cp1250.*data.encoding=cp1252"):
        run("a.csv", "data.encoding=cp1250", target="coût")


def test_parquet_keeps_a_named_index_and_numbers_that_are_categories():
    FRAME.set_index("area").to_parquet("a.parquet.gzip", compression="gzip")
    assert_is_the_frames(run("a.parquet.gzip"))
    FRAME.astype({"rooms": "category"}).to_parquet("b.parquet")
    assert run("b.parquet").info["table"]["columns"]["rooms"].startswith("5 categories")


def test_numpys_header():
    np.savetxt("a.txt", FRAME[["area", "price"]], header="area price")
    assert list(run("a.txt").info["table"]["columns"]) == ["area"]


def test_row_names_do_not_make_up_for_a_name_of_two_words():
    Path("a.txt").write_text(FRAME.rename(columns={"area": "floor area"}).to_string(), "utf-8")
    with pytest.raises(simlab.InputError, match="Quote names"):
        run("a.txt")
