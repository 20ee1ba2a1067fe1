"""The files that a stored config names, after its project was moved or copied."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CONFIG, RUN, SWEEP = "config.yaml", "run.json", "sweep.json"


@dataclass(frozen=True)
class StoredFolder:
    """The folder of a run or a sweep: where it is `now`, and where it was `then`, if that is known.

    Its config has absolute paths, which lead to the original even in a copy of the project.
    """

    now: Path
    then: Path | None

    @classmethod
    def at(cls, folder: Path) -> "StoredFolder | None":
        """Return the stored folder here, or None if there is no record of a run or a sweep."""
        for name in (SWEEP, RUN):
            with suppress(OSError, ValueError, AttributeError, TypeError):
                then = json.loads((folder / name).read_bytes()).get("folder")
                return cls(folder.resolve(), Path(then) if then else None)
        return None

    def find(self, path: Path) -> Path:
        """Return the file that lies to this folder as the file at `path` did when it was stored."""
        if self.then:
            # On Windows, there is no relative path between two drives.
            with suppress(ValueError):
                if (same_way := self.now / os.path.relpath(path, self.then)).is_file():
                    return same_way.resolve()
            if path.is_file():
                return path
        # Without the folder's earlier place, the end of the path is looked for above the folder.
        ends = (Path(*path.parts[start:]) for start in range(1, len(path.parts)))
        places = (above / end for end in ends for above in (self.now, *self.now.parents))
        if path.is_file():
            places = (place for place in places if not path.is_relative_to(place.parent))
        return next((place for place in places if place.is_file()), path)
