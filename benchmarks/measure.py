"""What the benchmarks share: timing, peak memory, and the table that they print."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from typing import NamedTuple

SIMLAB = [sys.executable, "-m", "simlab"]


class Figure(NamedTuple):
    """A measurement, and the range that it should lie in."""

    what: str
    value: float
    unit: str = "×"
    least: float | None = None
    most: float | None = None

    @property
    def met(self):
        return (self.least is None or self.value >= self.least) and (
            self.most is None or self.value <= self.most
        )

    def __str__(self):
        bounds = [f"{s} {b:,g}" for s, b in (("≥", self.least), ("≤", self.most)) if b is not None]
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        missed = "" if self.met else " **missed**"
        return f"| {self.what} | {value}{self.unit} | {', '.join(bounds)}{missed} |"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def repeated(usual):
    """The range of repeats. Set REPEATS for fewer, and so for quicker and noisier figures."""
    return range(min(usual, int(os.environ.get("REPEATS", usual))))


def time_ratio(work, baseline, repeats=9):
    """The median over back-to-back pairs, so that a machine's drift falls on both alike."""
    return statistics.median(seconds(work) / seconds(baseline) for _ in repeated(repeats))


def command(*words):
    """Run a program to its end, and give its peak memory in MB."""
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(errors.decode())
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(*benchmarks):
    """Run the benchmarks that the command line names, or all. A missed target gives status 1."""
    known = {benchmark.__name__: benchmark for benchmark in benchmarks}
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {', '.join(known)}.")
    warnings.simplefilter("ignore")
    print("| | measured | target |\n|---|---|---|")
    met = True
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in sys.argv[1:] or known:
            for figure in known[name]():
                print(figure, flush=True)
                met &= figure.met
    sys.exit(not met)
