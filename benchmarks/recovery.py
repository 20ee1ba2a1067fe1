"""What a killed or moved run loses. Usage: python benchmarks/recovery.py [NAME ...]"""

import json
import os
import random
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
from measure import SIMLAB, Figure, command, main, seconds

import simlab
from simlab.study.config import catalog


def kills():
    """Kill one run at random moments until it finishes, and compare it with an unbroken one."""
    moments, lost = random.Random(0), []
    for words in (["L=400000"], ["learner=boosting", "L=1000"]):
        out = Path(words[0])
        run = [*SIMLAB, "run", *words, "figures=false"]
        while True:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([*run, f"out={out}"], **quiet) as process:
                start = time.time()
                try:
                    process.wait(moments.uniform(1, 12))
                    break
                except subprocess.TimeoutExpired:
                    process.kill()
            saves = [file.stat().st_mtime for file in out.glob("checkpoint.npz")]
            lost.append(time.time() - max([start, *saves]))
        assert json.loads((out / "run.json").read_text())["status"] == "complete"
        command(*run, f"out={out}-whole")
        resumed, whole = (simlab.load(f).decomposition["estimate"] for f in (out, f"{out}-whole"))
        gap = np.abs(resumed / whole - 1).max()
        yield Figure(f"`{' '.join(words)}`: resumed against unbroken", gap, "", most=1e-12)
    what = f"Longest time since a checkpoint or the start, over {len(lost)} kills"
    yield Figure(what, max(lost), " s", most=5)


def processors():
    """Extend a run under the kernels of an older x86 processor, on every basis."""
    gaps = []
    for basis in catalog.options("basis"):
        for problem in ("N=200", "N=200 inputs.dim=2 h=sin(3*x1)*x2"):
            words, out = [f"basis={basis}", "grid=[1,100]", *problem.split()], f"{len(gaps)}"
            try:
                simlab.run(*words, L=100, out=out, figures=False)
            except simlab.InputError:  # a basis for one input only
                continue
            command("env", "OPENBLAS_CORETYPE=Sandybridge", *SIMLAB, "resume", out, "L=200")
            moved, fresh = simlab.load(out).decomposition, simlab.run(*words, L=200).decomposition
            columns = ["estimate", "se", "ci_low", "ci_high"]
            size = fresh[columns].abs().max(axis=1)
            gaps.append(((moved[columns] - fresh[columns]).abs().max(axis=1) / size).max())
    what = f"Largest relative gap to a fresh run, of {len(gaps)} extended on another processor"
    yield Figure(what, max(gaps), "", most=1e-9)


METHODS = """import os, time
import numpy as np
def draw(rng, n): return None, rng.random(n)
def quick(x, t): return {"a": t[0] < float(os.environ["CUT"])}
def slow(x, t): return time.sleep(0.02) or quick(x, t)
"""


def reuse():
    """What the check by running costs, and how often it misses a moved threshold."""
    Path("m.py").write_text(METHODS)

    def run(method, L, cut, out, seed=0):
        os.environ["CUT"] = str(cut)
        keys = {"data": "m.py:draw", "learner": f"m.py:{method}", "L": L, "seed": seed}
        return simlab.run(**keys, out=out, n_jobs=1, figures=False)

    run("quick", 100, 0.3, None)
    for method, L in (("quick", 10_000), ("slow", 100), ("slow", 2_000)):
        first, again = (seconds(partial(run, method, L, 0.3, f"{method}{L}")) for _ in range(2))
        what = f"Reusing a job of {L:,} datasets that took {first:.2g} s"
        yield Figure(what, again, " s", most=max(1, round(first / 20, 1)))
    missed = 0
    for seed in range(200):
        for cut in (0.3, 0.29):
            run("quick", 2_000, cut, f"moved{seed}", seed)
        missed += not Path(f"moved{seed}/replaced").exists()
    yield Figure("A change to 1% of the answers is missed, in 200 runs", missed / 2, "%", most=8)


if __name__ == "__main__":
    main(kills, processors, reuse)
