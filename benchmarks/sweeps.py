"""Sweeps: how they use cores, disk and memory, and how they grow.

Usage: python benchmarks/sweeps.py [NAME ...]
"""

import random
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from measure import SIMLAB, Figure, command, main, seconds, time_ratio

import simlab

RUN = (*SIMLAB, "run", "figures=false")
SIXTY = ("-m", "N=range(10,70)")


def cores():
    one, two = (partial(command, *RUN, *SIXTY, f"n_jobs={n}") for n in (1, 2))
    yield Figure(
        "60 jobs, with start-up: one core, against two", time_ratio(one, two, 5), least=1.5
    )


def serial():
    """The workers are processes, so the parent's processor time is all that is serial."""
    simlab.run("-m", "N=range(10,30)", n_jobs=2)
    for what, words in (("240 jobs", (*SIXTY, "seed=0,1,2,3")), ("Ridge, L = 300,000", ("L=3e5",))):
        alone = seconds(partial(simlab.run, *words, n_jobs=1, out=f"{what} 1", figures=False))
        start = time.process_time()
        str(simlab.run(*words, n_jobs=2, out=f"{what} 2", figures=False))
        share = 100 * (time.process_time() - start) / alone
        yield Figure(f"{what}: the parent's time, of that on one core", share, "%", most=5)


def size():
    peak = command(*RUN, "-m", "N=range(10,60)", "seed=range(0,10)", "out=large")
    disk = sum(path.stat().st_size for path in Path("large").rglob("*")) / 500e6
    yield Figure("Disk for a default job, with its share of sweep.csv", disk, " MB", most=3.5)
    yield Figure("Memory of a sweep of 500 jobs", peak, " MB", most=500)
    for name in ("compare", "report"):
        yield Figure(f"… of its `{name}`", command(*SIMLAB, name, "large"), " MB", most=500)


def growth():
    command(*RUN, *SIXTY, "out=sixty")
    ratios = []
    for _ in range(5):
        shutil.rmtree("more", ignore_errors=True)
        shutil.copytree("sixty", "more")
        added = seconds(partial(command, *RUN, "-m", "N=range(10,71)", "out=more"))
        ratios.append(added / seconds(partial(command, *RUN, "N=70")))
    yield Figure("Adding a job to 60, against that job alone", sorted(ratios)[2], most=2)


def kills():
    moments, count = random.Random(0), 0
    for words in (("N=range(10,30)",), ("N=range(10,50)",), ("N=range(10,50)", "L=1500")):
        while True:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([*RUN, "-m", *words, "out=killed"], **quiet) as process:
                try:
                    assert process.wait(moments.uniform(0.8, 4)) == 0
                    break
                except subprocess.TimeoutExpired:
                    process.kill()
                    count += 1
    found, fresh = simlab.load("killed").decomposition, simlab.run("-m", *words).decomposition
    gap = ((found["estimate"] - fresh["estimate"]) / fresh["estimate"]).abs().max(skipna=False)
    what = f"A growing sweep, killed {count} times: largest relative gap to a fresh one"
    yield Figure(what, gap, "", most=1e-9)


if __name__ == "__main__":
    main(cores, serial, size, growth, kills)
