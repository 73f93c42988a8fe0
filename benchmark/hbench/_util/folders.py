"""The walk through a user's folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

LITTER = frozenset(["__macosx", "thumbs.db", "desktop.ini", "__pycache__"])


def walk(
    folder: Path, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Like os.walk, in a fixed order, without hidden entries and the litter of operating systems.

    Links are followed, unless they lead back up.
    """
    real: dict[Path, Path] = {}
    for name, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        parent = Path(name)
        real[parent] = parent.resolve()
        if any(real.get(above) == real[parent] for above in parent.parents):
            folders.clear()
        else:
            folders[:] = _wanted(folders)
            yield parent, folders, _wanted(files)


def _wanted(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(".") and name.lower() not in LITTER)
