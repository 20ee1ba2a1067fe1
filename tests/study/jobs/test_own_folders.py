"""Each job runs its own code, as the files are now."""

import importlib
import itertools
import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest
from helpers import term

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

SMALL = {"L": 4, "figures": False}
NUMBERS = itertools.count()
IMPORTS = {
    "top": "import utils\ndef fit(x, t):\n    return {'a': utils.level()}\n",
    "inside": "def fit(x, t):\n    from utils import level\n    return {'a': level()}\n",
    "by name": (
        "import importlib\nNAME = 'utils'\n"
        "def fit(x, t):\n    return {'a': importlib.import_module(NAME).level()}\n"
    ),
    "package": "def fit(x, t):\n    import tools.inner\n    return {'a': tools.inner.level()}\n",
    "plain folder": "def fit(x, t):\n    from lib import deep\n    return {'a': deep.level()}\n",
    "added path": (
        "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parent / 'lib'))\n"
        "def fit(x, t):\n    import deep\n    return {'a': deep.level()}\n"
    ),
}


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def project(folder, level, source):
    write(f"{folder}/method.py", source)
    write(f"{folder}/constants.py", f"LEVEL = {level}\n")
    write(f"{folder}/utils.py", "def level():\n    import constants\n    return constants.LEVEL\n")
    write(f"{folder}/lib/deep.py", f"def level(): return {level}\n")
    write(f"{folder}/tools/__init__.py", "")
    write(f"{folder}/tools/value.py", f"LEVEL = {level}\n")
    write(f"{folder}/tools/inner.py", "def level():\n from .value import LEVEL\n return LEVEL\n")


def levels(result):
    return [term(run, "a.mean").item() for run in getattr(result, "runs", [result])]


@pytest.fixture(autouse=True)
def importing_from_here(in_empty_folder, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())


@pytest.mark.parametrize("how", IMPORTS)
def test_modules_of_one_name_in_several_folders_never_mix(how):
    for folder, level in (("old", 1), (".", 2), ("new", 3)):
        project(folder, level, IMPORTS[how])
    before = sys.path[:]
    words = "-m", "learner=old/method.py:fit,method.py:fit,new/method.py:fit"
    assert levels(simlab.run(*words, n_jobs=1, **SMALL)) == [1, 2, 3]
    assert (sys.path, sys.modules.keys() & {"utils", "tools", "deep"}) == (before, set())


@pytest.mark.system
def test_modules_of_one_name_never_mix_on_workers():
    references = []
    for level, source in enumerate([*IMPORTS.values()] * 2):
        project(f"v{level}", level, source)
        references.append(f"v{level}/method.py:fit")
    sweep = simlab.run(sweep={"learner": references}, n_jobs=2, **SMALL)
    assert levels(sweep) == list(range(len(references)))


def test_the_files_of_one_job_each_import_their_own():
    project("a", 1, IMPORTS["inside"])
    project(
        "b",
        5,
        "def draw(rng, n):\n import utils\n return None, rng.random(n), {'a': utils.level()}",
    )
    result = simlab.run(data="b/method.py:draw", learner="a/method.py:fit", n_jobs=1, **SMALL)
    assert term(result, "a.bias") == -4


def test_a_module_that_a_folder_lacks_is_not_taken_from_another():
    for folder in ("a", "b"):
        project(folder, 1, IMPORTS["top"])
    Path("b/utils.py").unlink()
    with pytest.raises(simlab.InputError, match="No module named 'utils'"):
        simlab.run("-m", "learner=a/method.py:fit,b/method.py:fit", **SMALL)


def test_the_callers_own_module_of_that_name_stays_its_own(monkeypatch):
    project(".", 1, IMPORTS["inside"])
    project("old", 2, IMPORTS["inside"])
    for name in ("method", "utils", "constants"):
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
    own, utils = importlib.import_module("method"), importlib.import_module("utils")
    sweep = simlab.run(sweep={"learner": ["old/method.py:fit", own.fit]}, n_jobs=1, **SMALL)
    assert (levels(sweep), sys.modules["utils"]) == ([2, 1], utils)


def test_a_pickle_finds_its_class_beside_the_file():
    write("p/shapes.py", "class Shape:\n    level = 7\n")
    Path("p/shape.pkl").write_bytes(b"cshapes\nShape\n" + pickle.EMPTY_TUPLE + b"R.")
    load = "pickle.loads(pathlib.Path(__file__).with_name('shape.pkl').read_bytes())"
    write("p/m.py", f"import pathlib, pickle, shapes\ndef fit(x, t): return dict(a={load}.level)")
    assert levels(simlab.run(learner="p/m.py:fit", n_jobs=1, **SMALL)) == [7]


@pytest.mark.parametrize("reference", ["m.py:fit", "inner.m:fit"])
def test_a_second_call_sees_the_file_that_an_imported_module_reads(reference):
    write("settings.py", "LEVEL = float(open('level.txt').read())\n")
    for path in ("m.py", "inner/m.py"):
        write(path, "import settings\ndef fit(x, t): return {'a': settings.LEVEL}\n")
    for level in (1, 2):
        write("level.txt", str(level))
        assert levels(simlab.run(learner=reference, n_jobs=1, **SMALL)) == [level]


def test_a_second_call_sees_a_file_that_a_cached_function_has_read():
    name = f"cached{next(NUMBERS)}"
    write(
        f"{name}.py",
        "import functools\n@functools.cache\ndef level(): return float(open('level.txt').read())\n"
        "def fit(x, t): return {'a': level()}\n",
    )
    module = importlib.import_module(name)
    for level in (1, 2):
        write("level.txt", str(level))
        assert levels(simlab.run(learner=module.fit, n_jobs=1, **SMALL)) == [level]


@pytest.mark.system
def test_workers_see_the_environment_and_the_folder_as_they_are_now(monkeypatch):
    write("m.py", "import os\ndef fit(x, t): return {'a': float(os.environ['LEVEL'])}\n")
    for level in (1, 2):
        monkeypatch.setenv("LEVEL", str(level))
        sweep = simlab.run(learner="m.py:fit", sweep={"seed": [*range(10)]}, n_jobs=2, **SMALL)
        assert set(levels(sweep)) == {level}


@pytest.mark.parametrize("writes_no_cache", [False, True])
@pytest.mark.parametrize(
    "source",
    ["def fit(x, t): return dict(a={})\n", "K = {}\ndef fit(x, t): return dict(a=K)\n"],
)
def test_an_edit_before_the_first_call_is_named(source, writes_no_cache, monkeypatch, recwarn):
    monkeypatch.setattr(sys, "dont_write_bytecode", writes_no_cache)
    name = f"edited{next(NUMBERS)}"
    write(f"{name}.py", source.format(1))
    module = importlib.import_module(name)
    write(f"{name}.py", source.format(22))
    later = Path(f"{name}.py").stat().st_mtime + 1
    os.utime(f"{name}.py", (later, later))
    with pytest.warns(simlab.SimlabWarning, match=rf"importlib.reload\({name}\)"):
        simlab.run(learner=module.fit, n_jobs=1, **SMALL)
    recwarn.clear()
    assert levels(simlab.run(learner=importlib.reload(module).fit, n_jobs=1, **SMALL)) == [22]
    assert not [each for each in recwarn if "reload" in str(each.message)]


def test_an_installed_package_that_is_edited_gives_its_new_answer(monkeypatch):
    name = f"mylab{next(NUMBERS)}"
    write(f"site-packages/{name}/__init__.py", "__version__ = '1'\nfrom .core import fit\n")
    monkeypatch.syspath_prepend(Path("site-packages").resolve())
    for level in (1, 2):
        write(f"site-packages/{name}/core.py", f"def fit(x, t): return dict(a={level})\n")
        assert levels(simlab.run(learner=f"{name}:fit", n_jobs=1, out="run", **SMALL)) == [level]


@pytest.mark.parametrize("sweep", [[], ["-m", "N=5,6"]])
@pytest.mark.parametrize("copy", ["copy", "p/backup", "."])
def test_a_copy_of_a_project_runs_its_own_code(cli, sweep, copy):
    project("p/code", 1, IMPORTS["top"])
    cli("run", *sweep, "learner=p/code/method.py:fit", "L=4", "figures=false", "out=p/run")
    shutil.copytree("p", "between")
    shutil.copytree("between", copy, dirs_exist_ok=True)
    assert "out of date" not in cli("resume", f"{copy}/run").err
    write(f"{copy}/code/constants.py", "LEVEL = 2\n")
    assert "learner has changed" in cli("resume", f"{copy}/run").err
    assert "out of date" not in cli("resume", "p/run").err
    assert [set(levels(simlab.load(f"{each}/run"))) for each in ("p", copy)] == [{1}, {2}]


def test_the_config_of_a_copy_repeats_with_the_copys_code():
    project("p", 1, IMPORTS["top"])
    simlab.run(learner="p/method.py:fit", out="p/run", n_jobs=1, **SMALL)
    shutil.copytree("p", "copy")
    write("copy/constants.py", "LEVEL = 2\n")
    assert levels(simlab.run("copy/run/config.yaml")) == [2]


def test_a_run_that_has_not_moved_keeps_its_code_though_a_file_of_that_name_is_nearer(cli):
    project("code", 1, IMPORTS["top"])
    project("results", 2, IMPORTS["top"])
    simlab.run(learner="code/method.py:fit", out="results/run", n_jobs=1, **SMALL)
    cli("resume", "results/run", "L=8")
    assert levels(simlab.load("results/run")) == [1]


@pytest.mark.system
def test_a_copy_of_a_paper_computes_nothing(cli):
    for folder, level in (("p", 1), ("p/old", 2)):
        project(folder, level, IMPORTS["top"])
    own = "{L: 30, sweep: {learner: ['method.py:fit', 'old/method.py:fit']}}"
    runs = f"runs:\n  a: {{study: intervals, L: 30}}\n  b: {own}\n"
    write("p/paper.yaml", runs + "tables:\n  t: {compare: [a]}\n")
    assert "Jobs computed: 11 of 11" in cli("make", "p/paper.yaml").out
    shutil.copytree("p", "one/deeper/p")
    assert "Jobs computed: 0 of 11" in cli("make", "one/deeper/p/paper.yaml").out


@pytest.mark.parametrize("n_jobs", [1, pytest.param(2, marks=pytest.mark.system)])
def test_a_pickle_names_the_classes_of_its_own_folder(n_jobs):
    source = (
        "import pickle, model\n"
        "def fit(x, t):\n"
        "    stored = pickle.loads(b'cmodel\\nP\\n)R.')\n"
        "    again = pickle.loads(pickle.dumps(model.P()))\n"
        "    return {'a': 10 * stored.level() + again.level()}\n"
    )
    for folder, level in (("old", 1), ("new", 2)):
        write(f"{folder}/method.py", source)
        write(f"{folder}/model.py", f"class P:\n    def level(self): return {level}\n")
    learners = ["old/method.py:fit", "new/method.py:fit"]
    result = simlab.run(sweep={"learner": learners}, n_jobs=n_jobs, **SMALL)
    assert levels(result) == [11, 22]
