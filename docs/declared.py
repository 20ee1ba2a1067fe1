"""Make the manual's lists of keys, terms and notes from their declarations.

Each list stands between the marks <!-- NAME --> and <!-- end -->. Usage: python docs/declared.py
"""

import inspect
import re
from pathlib import Path

from simlab.core import codes
from simlab.study.storage.known_terms import TERMS

DOCS = Path(__file__).resolve().parent
# The seven effects differ only in the sources that their names list.
ANOVA = "the variance from one, two or all three [sources](problems.md#the-sources-of-the-variance)"


def keys():
    yield "| key | default | meaning |\n|---|---|---|"
    text = (DOCS.parent / "conf/config.yaml").read_text("utf-8")
    for key, default, meaning in re.findall(r"^([\w.]+): (.+?) # (.+)", text, re.MULTILINE):
        yield f"| `{key}` | `{default}` | {meaning} |"


def terms():
    """Terms with one sentence share a row."""
    names = {}
    for name, term in TERMS.items():
        sentence = ANOVA if name.startswith("anova_") else term.sentence.partition(": ")[0]
        names.setdefault(sentence, []).append(f"`{name}`")
    yield "| term | is |\n|---|---|"
    for sentence, own in names.items():
        yield f"| {', '.join(own)} | {sentence[0].upper()}{sentence[1:]}. |"


def notes():
    found = re.findall(r'    # == (.+)\n|((?:    # .+\n)+)    "(.+)",', inspect.getsource(codes))
    for heading, comment, code in found:
        text = " ".join(line.removeprefix("    # ") for line in comment.splitlines())
        yield f"\n## {heading}" if heading else f"\n### {code}\n\n{text}"


def refreshed(page):
    def filled(marks):
        lines = {"keys": keys, "terms": terms, "notes": notes}[marks[1]]()
        return f"<!-- {marks[1]} -->\n\n" + "\n".join(lines).strip() + "\n\n<!-- end -->"

    return re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, page, flags=re.DOTALL)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(refreshed(path.read_text("utf-8")), "utf-8")
