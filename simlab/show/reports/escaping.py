"""Escape text, so that Markdown and LaTeX do not read it as markup."""

import re
import unicodedata

_LATEX_TEXT = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    # Braced, so that none joins its neighbour in a ligature or is taken for an option of \\.
    **{character: f"{{{character}}}" for character in '[]*-"'},
    "–": "--",
    "—": "---",
    "…": r"\dots{}",
    "\n": " ",
    "\r": " ",
    "\t": " ",
}
_LATEX_MATH = {
    **{"±": r"\pm", "−": "-", "×": r"\times", "·": r"\cdot", "≈": r"\approx", "≤": r"\le"},
    **{"≥": r"\ge", "∫": r"\int", "Σ": r"\Sigma", "‖": r"\|", "∞": r"\infty", "√": r"\surd"},
    **{"²": "{}^2", "³": "{}^3", "ᵀ": r"{}^{\top}", "ⱼ": "{}_j", "ₙ": "{}_n", "ȳ": r"\bar{y}"},
    **{character: f"{{}}_{digit}" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    # Unicode's names for Greek letters are LaTeX's, but for the spelling of one.
    **{c: "\\" + unicodedata.name(c).split()[-1].lower() for c in "αβγδεζηθικμνξπρστυφχψω"},
    **{c: "\\" + unicodedata.name(c).split()[-1].title() for c in "ΓΔΘΞΠΦΨΩ"},
    **{"λ": r"\lambda", "Λ": r"\Lambda"},
}
_LATEX = str.maketrans(_LATEX_TEXT | {k: rf"\ensuremath{{{v}}}" for k, v in _LATEX_MATH.items()})
_PDFTEX_LETTERS = "ĄąĆćČčĎďĘęĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŹźŻżŽž‘’“”€"


def latex(text: object) -> str:
    """Escape text for LaTeX's text mode. The result needs no package."""
    composed = unicodedata.normalize("NFC", str(text))
    escaped = "".join(c for c in composed if c.isprintable() or c.isspace()).translate(_LATEX)
    # A minus before a number is a minus sign, not a hyphen.
    return re.sub(r"(?<![\w}])\{-\}(?=\d)", r"\\ensuremath{-}", escaped)


def latex_math(formula: str) -> str:
    """Write a formula that matplotlib has accepted as LaTeX.

    Text inside the formula is escaped, because only there could it hold other LaTeX commands.
    """
    checked = re.sub(r"\\text\{([^}]*)\}", lambda text: rf"\mbox{{{latex(text[1])}}}", formula)
    symbols = {ord(symbol): f"{command} " for symbol, command in _LATEX_MATH.items()}
    return "$" + re.sub(r"(?<!\\)[&#%]", r"\\\g<0>", checked).translate(symbols) + "$"


def markdown_math(formula: str) -> str:
    """Write a formula for a Markdown table, with nothing that would end the cell or open a tag."""
    names = {"<": r"\lt ", ">": r"\gt ", "|": r"\vert ", "\n": " "}
    return "$" + formula.replace(r"\|", r"\Vert ").translate(str.maketrans(names)).strip() + "$"


def unsupported_by_pdftex(source: str) -> list[str]:
    """Return the characters of a LaTeX file that need a Unicode engine, such as lualatex."""
    return sorted({c for c in source if c > "ÿ" and c not in _PDFTEX_LETTERS})


def markdown(text: object) -> str:
    """Escape text for a Markdown paragraph, heading or table cell."""
    line = " ".join(str(text).split())
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore inside a word has no meaning, and a number's point or sign has none mid-line.
    line = re.sub(
        r"[\\`*\[\]#|$~^{}@]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|:(?=/)", r"\\\g<0>", line
    )
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", line)


def fenced(code: str) -> str:
    """Return a Markdown code block that nothing in the code can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}sh\n{code}\n{fence}"
