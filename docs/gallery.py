"""Run the studies that gallery.md shows, and draw its figures again."""

import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from simlab.cli import main as simlab

DOCS = Path(__file__).parent

page = (DOCS / "gallery.md").read_text(encoding="utf-8")
shown = defaultdict(list)
for study, figure in re.findall(r"figures/(\w+)-(\w+)\.png", page):
    shown[study].append(figure)

for study, figures in shown.items():
    with tempfile.TemporaryDirectory() as folder:
        if status := simlab(["run", study, f"out={folder}"]):
            sys.exit(status)
        for figure in figures:
            drawn = Path(folder, "figures", f"{figure}.png")
            (DOCS / "figures" / f"{study}-{figure}.png").write_bytes(drawn.read_bytes())
