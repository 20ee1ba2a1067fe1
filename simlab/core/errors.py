"""What simlab raises and warns with."""

import argparse
import difflib
from collections.abc import Iterable
from typing import NoReturn

# How other people's code fails. A call of sys.exit in it must not end simlab.
FAILURES = (Exception, SystemExit)


class SimlabError(Exception):
    """A failure whose message says all that the user needs.

    Examples:
        >>> try:
        ...     simlab.load("nowhere")
        ... except simlab.SimlabError:
        ...     print("There is no such run.")
        There is no such run.
    """

    def _render_traceback_(self) -> list[str]:
        """IPython and Jupyter show this in place of a traceback."""
        return [f"{type(self).__name__}: {self}"]


class InputError(SimlabError, ValueError):
    """Bad input. The message names the key, the cause and the fix.

    Examples:
        >>> try:
        ...     simlab.run(N=-1)
        ... except simlab.InputError as error:
        ...     print(str(error).partition(":")[0])
        N
    """


class FixableError(InputError):
    """Bad input that these `settings` may get round."""

    def __init__(self, message: str, settings: dict[str, object] | None = None) -> None:
        super().__init__(message)
        self.settings = settings or {}


class RunError(SimlabError):
    """A run that started and could not finish.

    Examples:
        >>> def broken(fit):
        ...     return 1 / 0
        >>> try:
        ...     simlab.run(grid=1, L=2, metrics=[broken], n_jobs=1)
        ... except simlab.RunError as error:
        ...     print("failed on every fit" in str(error))
        True
    """


class Interrupted(RunError):
    """A run that was stopped from outside, and can go on when the cause is gone."""


class SimlabWarning(UserWarning):
    """A reason to doubt a result, or a setting that had no effect.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=simlab.SimlabWarning):
        ...     result = simlab.run(grid=[10, 20], L=50)
        >>> len(result.warnings)  # the best value is on the edge of the grid
        1
    """


class Parser(argparse.ArgumentParser):
    """Reports bad usage like any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for an unknown word: the near one, or else the whole choice."""
    choices = list(known)
    match = nearest(word, choices)
    return f"Did you mean {match}?" if match else f"Choose from: {', '.join(choices)}."


def describe(error: BaseException) -> str:
    """An exception in one line."""
    if isinstance(error, SimlabError):
        return str(error)
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}".removesuffix(": ")
