"""Peak memory of whole commands. Usage: python benchmarks/memory.py [NAME ...]"""

import sys

from measure import SIMLAB, Figure, command, main

# Written by a process of its own: a child's peak starts from its parent's size.
WRITE_TABLE = """
import numpy as np
cells = np.random.default_rng(0).normal(size=(1_000_000, 20))
cells[:, -1] += cells[:, :-1].sum(axis=1)
header = ",".join([*(f"x{column}" for column in range(19)), "y"])
np.savetxt("table.csv", cells, fmt="%.6f", delimiter=",", header=header, comments="")
"""


def long():
    yield Figure("L = 1,000,000", command(*SIMLAB, "run", "L=1e6"), " MB", most=500)


def wide():
    peak = command(*SIMLAB, "run", "N=10000", "basis.M=500", "L=30")
    yield Figure("N = 10,000 and M = 500", peak, " MB", most=2000)


def many_inputs():
    words = ("h=linear", "inputs=normal", "inputs.dim=5000", "inputs.cov=0.5^abs(i-j)")
    peak = command(*SIMLAB, "run", *words, "N=500", "basis=linear", "L=60")
    yield Figure("N = 500 with 5,000 correlated inputs", peak, " MB", most=2000)


def smoothers():
    for name in ("kernel_ridge", "smoothing_spline", "local", "gp"):
        peak = command(*SIMLAB, "run", f"learner={name}", "N=2000", "L=2", "figures=false")
        yield Figure(f"`{name}` at N = 2,000", peak, " MB", most=2000)


def table():
    command(sys.executable, "-c", WRITE_TABLE)
    peak = command(*SIMLAB, "run", "data=table", "data.path=table.csv", "data.target=y", "L=30")
    yield Figure("Ridge on a table of 1,000,000 rows and 20 columns", peak, " MB", most=2000)


if __name__ == "__main__":
    main(long, wide, many_inputs, smoothers, table)
