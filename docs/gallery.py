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
# An image's title holds its options.
for study, *figure in re.findall(r'figures/(\w+)-(\w+)(-\w+)?\.png"(?: title="(.*?)")?', page):
    shown[study].append(figure)

for study in sys.argv[1:] or shown:
    with tempfile.TemporaryDirectory() as folder:
        if status := simlab(["run", study, f"out={folder}", "figures=false"]):
            sys.exit(status)
        for figure, variant, options in shown[study]:
            simlab(["plot", folder, "--only", figure, *options.split()])
            drawn = Path(folder, "figures", f"{figure}.png")
            (DOCS / "figures" / f"{study}-{figure}{variant}.png").write_bytes(drawn.read_bytes())
