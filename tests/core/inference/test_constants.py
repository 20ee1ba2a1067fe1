import ast
import inspect
import re

from helpers import ROOT

from simlab.core.inference import constants

LINES = inspect.getsource(constants).splitlines()


def origins():
    """The first word of the comment above each constant."""
    for node in ast.parse("\n".join(LINES)).body:
        if isinstance(node, ast.Assign):
            first = node.lineno - 1
            while LINES[first - 1].startswith("#"):
                first -= 1
            yield node.targets[0].id, re.search(r"\w+", LINES[first])[0]


def test_every_constant_says_where_it_comes_from():
    assert {origin for _, origin in origins()} == {"Derived", "Conventional", "Calibrated"}


def test_every_calibrated_constant_is_in_the_ablation():
    ablated = re.findall(r'"([A-Z_]{2,})": ', (ROOT / "benchmarks/ablation.py").read_text("utf-8"))
    assert {name for name, origin in origins() if origin == "Calibrated"} == set(ablated)
