"""Stored work is checked by running the user's code again."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_numbers, snapshot, table, term

import simlab
from simlab.study.jobs import verification

pytestmark = pytest.mark.usefixtures("short_checks")

SMALL = {"n_jobs": 1, "figures": False}
DRAW = "def draw(rng, n): return None, rng.random(n)\n"
CUTS = {
    "file": "float(open('cut.txt').read())",
    "variable": "float(os.environ['CUT'])",
    "file that Python does not open": "float(os.popen('cat cut.txt').read())",
}
POPULATION = """import functools, os, pathlib, numpy as np
{}
def population():
    return np.loadtxt(os.environ.get('ROWS') or pathlib.Path(__file__).with_name('rows.txt'))
def draw(rng, n): return None, rng.choice(population(), n)
def mean(x, t): return dict(a=t.mean())
"""
OF_POPULATION = {"data": "p/m.py:draw", "learner": "p/m.py:mean", "L": 3, **SMALL}


def write_population(path, last=0):
    Path(path).parent.mkdir(exist_ok=True)
    np.savetxt(path, [*range(499), last])


@pytest.mark.parametrize("L", [100, 150])
@pytest.mark.parametrize("source", CUTS)
def test_answers_of_0_or_1_follow_a_threshold_that_is_read_as_they_run(source, L, monkeypatch):
    method = f"def fit(x, t): return dict(a=t[0] < {CUTS[source]})\n"
    Path("m.py").write_text(f"import os\n{DRAW}{method}")
    keys = {"data": "m.py:draw", "learner": "m.py:fit", **SMALL}
    for cut, datasets in (("0.3", 100), ("0.1", L)):
        Path("cut.txt").write_text(cut)
        monkeypatch.setenv("CUT", cut)
        result = simlab.run(**keys, L=datasets, out="run")
    assert_same_numbers(result, simlab.run(**keys, L=L))
    assert term(result, "a.mean") < 0.2 < term(simlab.load("run/replaced/1"), "a.mean")


@pytest.mark.parametrize("decorator", ["", "@functools.cache"])
def test_one_mended_row_is_seen_though_no_dataset_holds_it(decorator):
    write_population("p/rows.txt")
    Path("p/m.py").write_text(POPULATION.format(decorator))
    keys = {"sweep": {"N": [2, 3]}, "out": "run", **OF_POPULATION}
    first = simlab.run(**keys)
    before = snapshot("run/0") | snapshot("run/1")
    simlab.run(**keys)
    assert snapshot("run/0") | snapshot("run/1") == before
    write_population("p/rows.txt", last=1)
    with pytest.warns(simlab.SimlabWarning, match="N=2 and N=3 .* the file rows.txt has changed"):
        assert simlab.run(**keys).decomposition.equals(first.decomposition)


def test_a_copy_reads_its_own_file_and_a_variable_may_name_another(cli, monkeypatch):
    write_population("p/rows.txt")
    Path("p/m.py").write_text(POPULATION.format(""))
    simlab.run(**OF_POPULATION, N=2, out="p/run")
    shutil.copytree("p", "copy")
    assert "out of date" not in cli("resume", "copy/run").err
    write_population("copy/rows.txt", last=1)
    assert "rows.txt has changed" in cli("resume", "copy/run").err
    write_population("other.txt", last=1)
    monkeypatch.setenv("ROWS", "other.txt")
    assert "now reads other.txt" in cli("resume", "p/run").err


def test_a_log_and_a_temporary_file_are_no_inputs(cli):
    Path("m.py").write_text(
        "import tempfile\ndef fit(x, t):\n    print(t[0], file=open('log.txt', 'a'))\n"
        "    with tempfile.NamedTemporaryFile() as file: open(file.name).read()\n"
        "    return dict(a=t.mean() + 0 * len(open('log.txt').read()))\n"
    )
    assert "files" not in simlab.run(learner="m.py:fit", L=20, out="run", **SMALL).info
    assert "out of date" not in cli("resume", "run", "L=40").err


def test_a_file_that_is_edited_during_the_run_gives_no_blend():
    Path("level.txt").write_text("1")

    def edit(fit):
        if fit.dataset == 5:
            os.system("echo 2 > level.txt")
        return float(Path("level.txt").read_text())

    with pytest.raises(simlab.RunError, match=r"level\.txt: changed while"):
        simlab.run(metrics=[edit], grid=1, L=60, **SMALL)


@pytest.mark.parametrize("on_a_table", [False, True])
def test_a_metric_whose_sign_flips_is_computed_again(monkeypatch, on_a_table):
    def size(fit):
        return float(os.environ["SIGN"]) * np.abs(fit.t).mean()

    keys, found = {"metrics": [size], "grid": 1, "L": 8, "out": "run", **SMALL}, []
    for sign in ("1", "1", "-1"):
        monkeypatch.setenv("SIGN", sign)
        run = simlab.decompose("ridge", *table(60), **keys) if on_a_table else simlab.run(**keys)
        found.append(term(run, "size"))
    assert found[0] == found[1] == -found[2]
    assert [path.name for path in Path("run/replaced").iterdir()] == ["1"]


@pytest.mark.parametrize("order", [("0.2", "0.9"), ("0.9", "0.2")])
def test_a_change_in_which_datasets_have_an_estimate_is_seen(monkeypatch, order):
    answer = "dict(a=1, b=t[0] if t[0] < float(os.environ['CUT']) else float('nan'))"
    Path("m.py").write_text(f"import os\n{DRAW}def fit(x, t): return {answer}\n")
    keys = {"data": "m.py:draw", "learner": "m.py:fit", "L": 50, **SMALL}
    for cut in order:
        monkeypatch.setenv("CUT", cut)
        result = simlab.run(**keys, out="run")
    assert result.records.equals(simlab.run(**keys).records)


def test_a_method_that_seldom_draws_from_a_global_generator_is_reused(cli):
    answer = (
        "dict(a=np.random.rand() if t[0] < 0.1 else 0, predict=lambda x: np.random.rand(len(x)))"
    )
    Path("m.py").write_text(f"import numpy as np\ndef fit(x, t): return {answer}\n")
    keys = {"learner": "m.py:fit", "nodes": 64, **SMALL}
    simlab.run(**keys, L=37, out="run")
    for L in (37, 90, 90):
        assert "out of date" not in cli("resume", "run", f"L={L}").err
    assert_same_numbers(simlab.load("run"), simlab.run(**keys, L=90), rtol=1e-9)


@pytest.mark.parametrize("count", [1, 2, 29, 300, 301, 1_000, 10_000])
def test_the_repeated_draws_are_distinct_and_spread_over_the_run(count):
    draws = [draw for block in verification._blocks(count) for draw in block]
    assert len(draws) == len(set(draws)) == min(count, verification.MOST_DRAWS)
    assert (draws[0], max(draws) >= 0.95 * (count - 1)) == (0, True)


def test_a_job_that_no_longer_has_estimates_loses_its_records():
    for answer, has_records in (("dict(a=1, predict=f)", True), ("f", False)):
        Path("m.py").write_text(f"def f(x): return x[:, 0]\ndef fit(x, t): return {answer}\n")
        simlab.run(learner="m.py:fit", L=4, out="run", **SMALL)
        assert Path("run/records.csv").exists() == has_records
    assert Path("run/replaced/1/records.csv").exists()


def test_a_set_that_holds_its_own_function_is_read():
    source = "def h(x): return x * len(S) * max(v for v in S if v is not h)\nS = {{h, {}}}\n"
    for factor in (1, 2):
        Path("m.py").write_text(source.format(factor))
        result = simlab.run(h="m.py:h", grid=1, L=4, out="run", **SMALL)
        assert_same_numbers(result, simlab.run(h=f"{2 * factor}*x", grid=1, L=4), rtol=1e-9)
