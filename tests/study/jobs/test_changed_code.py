"""Stored work is reused only while it is right, and finished work always opens."""

import importlib
import itertools
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import QUIET, assert_same_numbers, plan, snapshot, study, table, term
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer

import simlab
from simlab.core.keys import to_yaml
from simlab.core.user_code import plugins
from simlab.engines.base import Engine
from simlab.study.config.provenance import Provenance
from simlab.study.jobs import execute

pytestmark = pytest.mark.usefixtures("short_checks")

SMALL = {"grid": 0.3, "n_jobs": 1, "figures": False, "nodes": 64}
H = "def f(x):\n    return x ** {}\n"
METRIC = "import numpy as np\ndef f(fit):\n    return np.quantile(fit.t, {} / 10)\n"
NOISE = """import numpy as np
def f(rng, x):
    e = rng.standard_normal(len(x))
    return np.where(np.abs(e) > 3, {} * e, e)
"""
LEARNER = """import numpy as np
from sklearn.linear_model import Ridge
class f(Ridge):
    def predict(self, X):
        return np.clip(super().predict(X), -9, 0.6 + {} / 100)
"""
BASIS = "def f(x):\n    return x[:, None] ** [1, 1 + {}]\n"
NUMBERS = itertools.count()


def in_file(source, settings):
    def write(name, version):
        Path(f"{name}.py").write_text(source.format(version))
        return settings(f"{name}.py:f")

    return write


def beside_the_file(name, version):
    Path(name).mkdir(exist_ok=True)
    Path(name, f"{name}_helper.py").write_text(H.format(version))
    Path(name, "f.py").write_text(f"import {name}_helper as m\ndef f(x): return m.f(x)\n")
    return {"h": f"{name}/f.py:f"}


def by_module_name(name, version):
    Path(f"{name}.py").write_text(METRIC.format(version))
    return {"metrics": [f"{name}:f"]}


def read_by_the_file(name, version):
    Path(f"{name}.txt").write_text(str(version))
    Path(f"{name}.py").write_text("import numpy as np\n" + H.format(f"np.loadtxt('{name}.txt')"))
    return {"h": f"{name}.py:f"}


def imported_as_it_runs(name, version):
    Path(f"{name}_helper.py").write_text(METRIC.format(version))
    call = f"importlib.import_module('{name}_helper').f(fit)"
    Path(f"{name}.py").write_text(f"import importlib\ndef f(fit): return {call}\n")
    return {"metrics": [f"{name}.py:f"]}


def as_an_argument(name, version):
    Path(f"{name}.py").write_text(LEARNER.format(version))
    wrapper = "sklearn.compose.TransformedTargetRegressor"
    return {
        "learner": wrapper,
        "learner.params.regressor": f"{name}.f",
        "learner.param": "regressor__alpha",
    }


def closure(_, version):
    def f(fit):
        return np.quantile(fit.t, version / 10)

    return {"metrics": [f]}


def in_a_list(_, version):
    steps = [FunctionTransformer(lambda x: x**version), Ridge()]
    return {"learner": steps, "learner.param": "ridge__alpha"}


KINDS = {
    "h": in_file(H, lambda f: {"h": f}),
    "metric": in_file(METRIC, lambda f: {"metrics": [f]}),
    "noise": in_file(NOISE, lambda f: {"noise": f}),
    "learner": in_file(LEARNER, lambda f: {"learner": f, "learner.param": "alpha"}),
    "basis": in_file(BASIS, lambda f: {"basis": f}),
    **{f.__name__: f for f in (beside_the_file, by_module_name, read_by_the_file)},
    **{f.__name__: f for f in (imported_as_it_runs, as_an_argument, closure, in_a_list)},
}


@pytest.fixture(autouse=True)
def importing_from_here(in_empty_folder, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())


def new_name():
    return f"mine{next(NUMBERS)}"


def runs_of(result):
    return getattr(result, "runs", [result])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_sweep", [False, True])
@pytest.mark.exhaustive
def test_any_sequence_of_steps_gives_a_fresh_runs_numbers(kind, is_sweep, monkeypatch):
    rng = np.random.default_rng([list(KINDS).index(kind), is_sweep])
    monkeypatch.setattr(execute, "CHECKPOINT_SECONDS", 0)
    name, version, L, sizes, fresh, complete = new_name(), 1, 10, [8], {}, {}

    def expected(version, L, N):
        # A file of its own for each version, so that nothing is shared with the run under test.
        if (version, L, N) not in fresh:
            settings = KINDS[kind](new_name(), version)
            fresh[version, L, N] = simlab.run(**settings, **SMALL, L=L, N=N)
        return fresh[version, L, N]

    for step in ["repeat", *rng.choice(["edit", "extend", "grow", "repeat"], 9)]:
        version = version % 3 + 1 if step == "edit" else version
        L += 7 * (step == "extend")
        sizes = [*sizes, sizes[-1] + 1] if step == "grow" and is_sweep else sizes
        words = ["-m"] * is_sweep + ["N=" + ",".join(map(str, sizes))]
        writes = iter(range(rng.choice([rng.integers(25), 10**6]), -1, -1))

        def interrupting(source, target, replace=os.replace, writes=writes):
            if next(writes, None) == 0:
                raise KeyboardInterrupt
            replace(source, target)

        try:
            with monkeypatch.context() as patch:
                patch.setattr(os, "replace", interrupting)
                result = simlab.run(*words, **KINDS[kind](name, version), **SMALL, L=L, out="run")
        except KeyboardInterrupt:
            pass
        else:
            for N, run in zip(sizes, runs_of(result), strict=True):
                assert_same_numbers(run, expected(version, L, N), rtol=1e-9)
        for index, N in enumerate(sizes):
            folder = Path("run", str(index)) if is_sweep else Path("run")
            try:
                stored = simlab.load(folder)
            except simlab.InputError:
                assert N not in complete
                continue
            # A stored run is what it was, or else what was asked for now.
            if N not in complete or not stored.decomposition.equals(complete[N]):
                assert_same_numbers(stored, expected(version, L, N), rtol=1e-9)
            complete[N] = stored.decomposition


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.system
def test_an_edit_is_named_and_the_earlier_run_is_kept(kind):
    name = new_name()
    first = simlab.run(**KINDS[kind](name, 1), **SMALL, L=40, out="run")
    with pytest.warns(UserWarning, match="is out of date: .*(has changed|other numbers)"):
        second = simlab.run(**KINDS[kind](name, 3), **SMALL, L=40, out="run")
    assert not second.decomposition.equals(first.decomposition)
    assert_same_numbers(second, simlab.run(**KINDS[kind](new_name(), 3), **SMALL, L=40))
    assert simlab.load("run/replaced/1").decomposition.equals(first.decomposition)


def test_comments_and_other_functions_recompute_nothing(cli):
    Path("m.py").write_text(H.format(2) + "def other(): return 1\n")
    cli("run", "h=m.py:f", "L=30", *QUIET)
    before = snapshot("run")
    Path("m.py").write_text("# A comment.\n\n" + H.format(2) + "def other(): return 2\n")
    Path("unrelated.py").write_text("# Another.")
    assert "out of date" not in cli("resume", "run").err
    assert snapshot("run") == before


@pytest.mark.parametrize("learner", ["tree", "knn", "tuned learner.of=tree", "forest"])
@pytest.mark.parametrize("loss", ["loss=zero_one h=x", "loss=brier h=x"])
def test_a_stored_config_has_the_provenance_of_the_words_that_made_it(learner, loss):
    (job,) = plan(*f"learner={learner} {loss}".split()).jobs
    assert plan(study(to_yaml(job.config))).jobs[0].provenance == job.provenance


@pytest.mark.parametrize(
    "source",
    [
        "import pydantic\nclass C(pydantic.BaseModel):\n k: int = {}\ndef f(x): return C().k",
        "import functools\nclass C:\n @functools.cache\n def __call__(s): return {}\nf = C()",
        "class C:\n @staticmethod\n def __call__(x): return {}\nf = C()",
        "class C:\n p = property(None, lambda s, v: {})\ndef f(x): return C",
        "import types\nK = types.MappingProxyType(dict(k={}))\ndef f(x): return K",
        "class C(dict):\n __getattr__ = dict.__getitem__\nK = C(k={})\ndef f(x): return K.k",
        "K = dict(k={}).values()\ndef f(x): return K",
        "import numpy as np\nf = np.frompyfunc(lambda x: {}, 1, 1)",
        "K = {}\ndef f(x): return globals()['K']",
        "K = {}\ndef f(x): return eval('K')",
    ],
)
def test_a_value_is_seen_wherever_the_code_holds_it(source):
    def code(value):
        Path("m.py").write_text(source.format(value))
        plugins.begin_plan()
        return Provenance.of({"h": "m.py:f"}).code

    assert code(1) == code(1) != code(2)


@pytest.mark.parametrize(
    "source",
    [
        "import logging\nK = logging.getLogger(__name__)",
        "import dataclasses\n@dataclasses.dataclass\nclass K:\n k: int = 1",
        "import pathlib\nK = pathlib.Path(__file__).parent / 'data', __file__",
        "import pydantic\nclass K(pydantic.BaseModel):\n k: int = 1",
        "from os import environ as K",
    ],
)
def test_code_is_the_same_in_another_folder(source, monkeypatch):
    codes = []
    for folder in (Path("a").resolve(), Path("b").resolve()):
        folder.mkdir()
        monkeypatch.setenv("FOLDER", str(folder))
        (folder / "m.py").write_text(source + "\ndef f(x): return K")
        codes.append(Provenance.of({"h": f"{folder}/m.py:f"}).code)
    assert codes[0] == codes[1] != {}


def test_a_module_that_was_edited_and_not_reloaded_is_named():
    name = new_name()
    Path(f"{name}.py").write_text(H.format(1))
    module = importlib.import_module(name)
    simlab.run(h=module.f, L=10, **SMALL, out="run")
    Path(f"{name}.py").write_text(H.format(22))
    with pytest.warns(UserWarning, match=rf"call importlib.reload\({name}\)"):
        simlab.run(h=module.f, L=10, **SMALL, out="run")
    assert plan(h=importlib.reload(module).f).jobs[0].provenance.notes == ()


def test_a_global_generator_is_named(cli):
    Path("m.py").write_text(
        "import numpy as np\nrng = np.random.default_rng(0)\ndef f(fit): return rng.normal()"
    )
    assert "global random generator" in cli("run", "metrics=[m.py:f]", "L=10", "grid=1", *QUIET).err


def test_keep_leaves_a_finished_job_and_says_that_it_is_out_of_date(cli):
    Path("m.py").write_text(H.format(2))
    cli("run", "h=m.py:f", "L=30", *QUIET)
    before = snapshot("run")
    Path("m.py").write_text(H.format(3))
    for words in (("resume", "run"), ("run", "h=m.py:f", "L=60", *QUIET)):
        status, _, err = cli(*words, "--keep")
        assert (status, "h has changed. It is left as it was" in err) == (0, True)
        assert snapshot("run") == before


@pytest.mark.system
def test_workers_forget_a_module_that_was_reloaded():
    name = new_name()
    source = (
        "from sklearn.linear_model import LinearRegression as Base\n"
        "class Model(Base):\n"
        "    def fit(self, X, y): return super().fit(X ** range(1, {0} + 1), y)\n"
        "    def predict(self, X): return super().predict(X ** range(1, {0} + 1))\n"
    )
    Path(f"{name}.py").write_text(source.format(1))
    module = importlib.import_module(name)
    assert term(simlab.run(learner=module.Model(), L=200, n_jobs=2), "bias2") > 0.19
    Path(f"{name}.py").write_text(source.format(3) + "# Python goes by a file's size and second.")
    importlib.reload(module)
    here, there = (simlab.run(learner=module.Model(), L=200, n_jobs=n) for n in (1, 2))
    assert_same_numbers(there, here)
    assert term(there, "bias2") < 0.01
    del sys.modules[name]


@pytest.mark.system
def test_a_file_imports_from_its_own_folder_on_workers_too():
    for version in (1, 2):
        Path(f"v{version}").mkdir()
        Path(f"v{version}/helper.py").write_text(LEARNER.format(-30 * version))
        Path(f"v{version}/m.py").write_text("from helper import f as Base\nclass f(Base): pass\n")
    sweep = simlab.run("-m", "learner=v1/m.py:f,v2/m.py:f", L=200, n_jobs=2)
    assert [run.fits["y"].max() for run in sweep.runs] == pytest.approx([0.3, 0.0])


def test_equal_files_each_read_what_is_beside_them():
    source = "from pathlib import Path\nK = int(Path(__file__).with_name('k').read_text())\n"
    for version in (1, 2):
        Path(f"v{version}").mkdir()
        Path(f"v{version}/k").write_text(str(version))
        Path(f"v{version}/m.py").write_text(source + H.format("K"))
    sweep = simlab.run("-m", "h=v1/m.py:f,v2/m.py:f", L=20, **SMALL)
    for run, h in zip(sweep.runs, ("x", "x**2"), strict=True):
        assert_same_numbers(run, simlab.run(h=h, L=20, **SMALL), rtol=1e-9)


def test_two_lambdas_in_lists_are_two_learners():
    x, t = table(60)
    learners = {
        "a": [FunctionTransformer(lambda x: x), Ridge()],
        "b": [FunctionTransformer(lambda x: x**2), Ridge()],
    }
    a, b = simlab.decompose(learners, x, t, L=10, n_jobs=1).runs
    assert term(a, "expected_loss") != term(b, "expected_loss")


def test_a_config_that_was_edited_does_not_relabel_the_numbers(cli, refused):
    cli("run", "L=30", "grid=1", *QUIET)
    true, path = simlab.load("run"), Path("run/config.yaml")
    assert "sd: 0.3" in path.read_text()
    path.write_text(path.read_text().replace("sd: 0.3", "sd: 3.0"))
    before = snapshot("run")
    for words in ((), ("L=60",)):
        message = refused("resume", "run", *words)
        assert "noise.sd=0.3" in message
        assert "simlab run run/config.yaml" in message.replace(os.sep, "/")
    assert simlab.load("run").config == true.config
    assert snapshot("run") == before
    assert "kept as config.backup-1.yaml" in cli("run", "L=30", "grid=1", *QUIET).err
    assert Path("run/config.backup-1.yaml").read_bytes() == before[path]
    for words in (("L=30", "name=other"), ("L=60",)):
        assert "backup" not in cli("run", "grid=1", *words, *QUIET).err
        assert simlab.load("run").name == ("other" if "name=other" in words else "default")


@pytest.mark.parametrize(
    ("library", "version", "is_outdated"),
    [("numpy", "1.0.0", True), ("simlab", "0.0.1", True), ("python", "3.0.0", False)],
)
@pytest.mark.system
def test_the_work_of_other_versions_is_never_blended(cli, library, version, is_outdated):
    cli("run", "L=30", "grid=1", *QUIET)
    record = json.loads(Path("run/run.json").read_bytes())
    now, record["versions"][library] = record["versions"][library], version
    Path("run/run.json").write_text(json.dumps(record))
    assert (f"{library} was {version}" in cli("resume", "run", "L=60").err) == is_outdated
    assert (simlab.load("run").info["versions"][library] == now) == is_outdated


@pytest.mark.parametrize("metric", ["m.py:f", "{}:f"])
@pytest.mark.system
def test_make_sees_an_edit_to_an_imported_module(cli, metric):
    name = new_name()
    Path("m.py").write_text(f"import {name}\ndef f(fit): return {name}.f(fit)\n")
    Path("paper.yaml").write_text(
        f"runs:\n  a: {{L: 10, grid: 1, metrics: ['{metric.format(name)}']}}\n"
        "tables:\n  t: {compare: [a]}\n"
    )
    for version, flags, computed in ((1, (), 1), (1, (), 0), (9, ("--keep",), 0), (9, (), 1)):
        Path(f"{name}.py").write_text(METRIC.format(version))
        assert f"Jobs computed: {computed} of 1" in cli("make", "paper.yaml", *flags).out


@pytest.mark.system
def test_an_interrupted_extension_leaves_a_sweep_whole_and_L_can_go_back(cli, monkeypatch):
    cli("run", "-m", "N=10,20", "grid=1", "L=30", "n_jobs=1", *QUIET)
    before, accumulate = simlab.load("run").decomposition, Engine.accumulate

    def stopping(self, draws, position=0):
        if draws[0] > 500:
            raise KeyboardInterrupt
        return accumulate(self, draws, position)

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "accumulate", stopping)
        assert cli("resume", "run", "L=1e5", "n_jobs=1").status == 130
    assert simlab.load("run").decomposition.equals(before)
    assert cli("resume", "run", "L=40").status == 0
    assert [run.info["datasets"] for run in simlab.load("run").runs] == [40, 40]


@pytest.mark.parametrize("typo", ["raise NameError", "(("])
@pytest.mark.system
def test_a_typo_in_the_learner_leaves_a_sweep_whole(cli, typo):
    source = (
        "from sklearn.linear_model import Ridge\nclass f(Ridge):\n    def fit(self, X, y):\n"
        "        if X[0, 0] < 0.1: raise ValueError\n        {}\n"
    )
    Path("m.py").write_text(source.format("return super().fit(X, y)"))
    cli("run", "-m", "learner=m.py:f", "N=10,20", "L=40", "n_jobs=1", *QUIET)
    before, rows = simlab.load("run").decomposition, Path("run/sweep.csv").read_bytes()
    Path("m.py").write_text(source.format(typo))
    assert cli("resume", "run", "--retry", "n_jobs=1").status != 0
    assert simlab.load("run").decomposition.equals(before)
    assert Path("run/sweep.csv").read_bytes() == rows


@pytest.mark.system
def test_make_names_a_full_disk_and_can_retry(cli, monkeypatch):
    Path("flag").touch()
    Path("m.py").write_text(
        "import os\nfrom sklearn.linear_model import Ridge\nclass f(Ridge):\n"
        "    def fit(self, X, y):\n"
        "        if X[0, 0] < 0.1 and os.path.exists('flag'): raise ValueError\n"
        "        return super().fit(X, y)\n"
    )
    paper = "runs:\n  a: {{L: {}, learner: 'm.py:f', n_jobs: 1}}\ntables:\n  t: {{compare: [a]}}\n"
    Path("paper.yaml").write_text(paper.format(40))
    assert "simlab make paper.yaml --retry" in cli("make", "paper.yaml").err
    Path("flag").unlink()
    status, out, err = cli("make", "paper.yaml", "--retry")
    assert (status, "Jobs computed: 1 of 1" in out, "failed" in err) == (0, True, False)

    def full(_):
        raise OSError(28, "No space left on device")

    Path("paper.yaml").write_text(paper.format(60))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        status, _, err = cli("make", "paper.yaml")
    assert (status, "No space left" in err) == (1, True)
    assert cli("make", "paper.yaml").status == 0
