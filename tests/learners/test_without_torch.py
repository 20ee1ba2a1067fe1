"""PyTorch is optional."""

import subprocess
import sys

import pytest


def test_the_network_says_what_to_install(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install torch" in refused("run", "learner=network")


@pytest.mark.system
def test_nothing_else_imports_it():
    code = "from simlab.cli import main; main(['list']); main(['run', 'L=30', 'figures=false'])"
    subprocess.run(
        [sys.executable, "-c", f"import sys; {code}; sys.exit('torch' in sys.modules)"], check=True
    )
