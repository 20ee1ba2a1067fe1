"""Commands that are printed for the user to paste."""

import re
import shlex
import sys


def command(*words: object) -> str:
    """Join the words, with the quotes that this system's shell needs."""
    quoted = _for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quoted(str(word)) for word in words)


def _for_windows(word: str) -> str:
    """Quote for cmd.exe, which knows only double quotes. A backslash is special before one."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
