"""Names for files that do not depend on where a project lies."""

from collections.abc import Collection
from pathlib import Path


def distinct_ending(path: Path, paths: Collection[Path]) -> str:
    """Return the shortest end of a path that no other of the paths has.

    >>> distinct_ending(Path("/a/old/m.py"), [Path("/a/old/m.py"), Path("/a/new/m.py")])
    'old/m.py'
    """
    others = [other.parts for other in paths if other != path]
    length = 1
    while any(parts[-length:] == path.parts[-length:] for parts in others):
        length += 1
    return "/".join(path.parts[-length:])
