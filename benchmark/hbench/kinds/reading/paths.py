"""The files that a task names, as they were typed on any system."""

import os
import unicodedata
from functools import cache
from itertools import islice
from pathlib import Path, PureWindowsPath

from hbench._util.errors import HbenchError, some_of
from hbench._util.folders import walk
from hbench.kinds.reading.labels import natural_order

MAX_FILES = 1_000_000
MAX_FILE_BYTES = 1_000_000_000


class Finder:
    """Takes backslashes, and the letter case or accents that Windows and macOS would take."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, dict[str, list[str]]] = {}

    def name_of(self, typed: str) -> str | None:
        """The path from the root with forward slashes, as it is spelt on the disk. None if nothing is there."""
        found = str(self.root)
        path = Path(os.path.normpath(os.path.expanduser(typed.replace("\\", "/"))))  # noqa: PTH111 (never raises)
        if path.is_absolute() and path.is_relative_to(self.root):
            path = path.relative_to(self.root)
        elif path.is_absolute() and os.path.exists(path):  # noqa: PTH110 (never raises)
            return path.as_posix()
        parts = []
        for part in path.parts:
            if part not in (path.anchor, ".."):
                spellings = self._listing(found).get(_plain(part), [])
                if part not in spellings and len(spellings) != 1:
                    return None
                part = part if part in spellings else spellings[0]
            parts.append(part)
            found = os.path.join(found, part)  # noqa: PTH118 (a Path for each part of each row is slow)
        return Path(*parts).as_posix()

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for entry in Path(folder).iterdir() if Path(folder).is_dir() else ():
                listing.setdefault(_plain(entry.name), []).append(entry.name)
        return self._listings[folder]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def named_path(root: Path, key: str, typed: str) -> Path:
    """What the task.toml's `table`, `folder` or `dataset` names."""
    exact = root / typed
    name = typed if os.path.exists(exact) else Finder(root).name_of(typed)  # noqa: PTH110 (never raises)
    if name is None:
        raise HbenchError(f"The {key} {typed} does not exist. {where_paths_start(root, typed)}")
    if (root / name).is_dir() != (key in ("folder", "dataset")):
        found = "a folder" if (root / name).is_dir() else "not a folder"
        raise HbenchError(f"`{key}` names {root / name}, which is {found}. Check the key.")
    return root / name


def where_paths_start(root: Path, typed: str) -> str:
    drive = "That path is of another computer. " if PureWindowsPath(typed).drive and os.name != "nt" else ""
    return f"{drive}Paths start from the folder {root}."


def files_under(folder: Path) -> list[Path]:
    """In natural order."""

    def refuse(error: OSError) -> None:
        raise HbenchError(f"The folder {error.filename} cannot be listed: {error.strerror}. Check its permissions.")

    files = list(islice((parent / name for parent, _, names in walk(folder, refuse) for name in names), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise HbenchError(f"{folder} holds more than {MAX_FILES:,} files, which is the limit.")
    for file in files:
        if not str(file).isprintable() and "\ufffd" in os.fsencode(file).decode(errors="replace"):
            raise HbenchError(f"The name of {os.fsencode(file)!r} is not UTF-8. Rename it.")
    order = cache(natural_order)
    return sorted(files, key=lambda file: [order(part) for part in file.parts])


def check_sizes(files: list[Path], limit: int = MAX_FILE_BYTES) -> list[Path]:
    if large := [file for file in files if file.stat().st_size > limit]:
        raise HbenchError(f"Larger than {limit // 10**9} GB, the limit for one file: {some_of(large, 3)}. Split it.")
    return files
