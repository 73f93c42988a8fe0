"""Files in a user's download, found by name at any depth and in any letter case."""

import filecmp
from collections import defaultdict
from pathlib import Path

from hbench import HbenchError
from hbench.sdk import UnavailableError, mirror, walk


def files_by_name(folder: Path) -> dict[str, list[Path]]:
    """By lower-case name."""
    found = defaultdict(list)
    for parent, _, names in walk(folder):
        for name in names:
            found[name.lower()].append(parent / name)
    return dict(found)


def only_one(paths: list[Path], what: str) -> Path:
    """Copies of one file are that file. Files that differ are the user's to choose between."""
    for other in paths[1:]:
        if not filecmp.cmp(paths[0], other, shallow=False):
            raise HbenchError(
                f"Two different files could be {what}: {paths[0]} and {other}. Move one out of the folder."
            )
    return paths[0]


def given_folder(source: Path | None, place_in_mirror: str) -> Path | None:
    """The folder named with --from, or else the data set's folder in the mirror, if there is one."""
    if source is not None:
        if not source.is_dir():
            raise HbenchError(f"The folder {source} is gone. Give its new place with --from.")
        return source
    root = mirror()
    return root / place_in_mirror if root and (root / place_in_mirror).is_dir() else None


def unavailable(task: str, reason: str, needed: str, place_in_mirror: str) -> UnavailableError:
    place = (mirror() or Path("$HBENCH_MIRROR")) / place_in_mirror
    return UnavailableError(
        f"{reason}\nNeeded: {needed}.\n"
        f"Put them in any folder and run `hbench data prepare {task} --from FOLDER`, or put them in {place}. "
        "`--suite demo` runs now, without any download."
    )
