"""The threads of the numerical libraries. The last bits of a result vary with their number."""

import functools
import importlib
import sys
from contextlib import ExitStack

from threadpoolctl import ThreadpoolController


def one_thread() -> ExitStack:
    """Limit the libraries to one thread from now on. Leaving the returned context undoes that."""
    # Only a library that is loaded can be limited, and scipy has a BLAS of its own.
    importlib.import_module("scipy.linalg")
    undo = ExitStack()
    if torch := sys.modules.get("torch"):
        # PyTorch copies the limit to its own MKL, which threadpoolctl cannot see or put back.
        undo.callback(torch.set_num_threads, torch.get_num_threads())
    undo.enter_context(_libraries(frozenset(sys.modules)).limit(limits=1))
    return undo


@functools.lru_cache(maxsize=1)
def _libraries(modules: frozenset[str]) -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small run, and only an import adds one."""
    return ThreadpoolController()
