"""A chunk of a job's draws, as any worker computes it. A worker needs no other part of jobs/."""

from typing import NamedTuple

from simlab.core.user_code import opened_files
from simlab.core.user_code.opened_files import Files
from simlab.engines.accumulator import Accumulator
from simlab.engines.base import Engine


class Chunk(NamedTuple):
    """What some draws gave, and the data files that the user's code opened for them."""

    accumulator: Accumulator
    files: Files


def compute_chunk(engine: Engine, watches_files: bool, draws: range, position: int) -> Chunk:
    """Observe consecutive draws, which start at `position` in their run."""
    with opened_files.watching(watches_files) as files:
        accumulator = engine.accumulate(draws, position)
    return Chunk(accumulator, files)
