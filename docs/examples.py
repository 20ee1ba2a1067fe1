"""Run the examples of the manual's pages, and put their output and their pictures into the pages.

A `text` block gets the answer that the command before it prints. An image gets the file that its
`data-from` names. Usage: python docs/examples.py [PAGE ...]
"""

import io
import re
import shlex
import sys
import tempfile
import textwrap
from contextlib import chdir, redirect_stdout
from pathlib import Path

from simlab.cli import main as simlab

DOCS = Path(__file__).resolve().parent
BLOCK = re.compile(r"^```(sh|python|yaml|text)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PICTURE = re.compile(r'src="(.*?)" data-from="(.*?)"')


def refreshed(page):
    printed, variables = io.StringIO(), {}

    def run(block):
        language, code = block.groups()
        if file := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, variables)
        elif language == "sh":
            printed.seek(printed.truncate(0))
            for line in code.replace("\\\n", "").splitlines():
                with redirect_stdout(printed):
                    if simlab(shlex.split(line)[1:]):
                        sys.exit(f"This failed: {line}")
        elif language == "text":
            answer = printed.getvalue().strip().split("\n\n")[:2][-1]
            lines = (textwrap.fill(line, 110) for line in answer.splitlines())
            return "\n".join(["```text", *lines, "```"])
        return block[0]

    return BLOCK.sub(run, page)


for path in [DOCS / f"{name}.md" for name in sys.argv[1:]] or DOCS.glob("*.md"):
    text = path.read_text(encoding="utf-8")
    if re.search("^```sh", text, re.MULTILINE) and ("```text" in text or PICTURE.search(text)):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            path.write_text(refreshed(text), encoding="utf-8")
            for target, source in PICTURE.findall(text):
                (DOCS / target).write_bytes(Path(source).read_bytes())
