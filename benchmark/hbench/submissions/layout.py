"""What a submission's folder may hold. This is checked before any of its files is opened."""

import re
import stat
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from hbench._util.errors import HbenchError
from hbench._util.files import safe_name
from hbench.submissions.format import INDEX, PREDICTIONS, SCORES, STEM, EntryRecord

MAX_FILE_BYTES = 25_000_000
MAX_FOLDER_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_SEEDS = 100
MAX_FILES = 201
ENTRY_FILE = re.compile(rf"({STEM})({re.escape(SCORES)}|{re.escape(PREDICTIONS)})")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def folder_name(name: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    folder = safe_name(unaccented).rstrip("-.")
    return f"_{folder}" if _WINDOWS_DEVICE.fullmatch(folder) else folder


def submission_folders(root: Path) -> list[Path]:
    """Links are listed too, so that they are refused and not overlooked."""
    if not root.is_dir():
        raise HbenchError(f"{root} is not a folder. Run this in a clone of hbench, or name the folder.")
    return sorted(
        path for path in root.iterdir() if not path.name.startswith(".") and (path.is_symlink() or path.is_dir())
    )


def check_name(folder: str, siblings: Iterable[str]) -> None:
    """A name decides its folder, so equal names meet here. macOS and Windows ignore letter case."""
    for other in siblings:
        if other != folder and other.casefold() == folder.casefold():
            raise HbenchError(
                f"The name {folder!r} clashes with the submission {other!r}: they differ only in letter case. "
                "Choose another with --name."
            )


def check_files(folder: Path) -> None:
    if folder.is_symlink():
        raise HbenchError(f"{folder} is a link, which may leave the folder. Put the files themselves there.")
    paths = sorted(folder.iterdir())
    if folder / INDEX not in paths:
        raise HbenchError(f"{folder} has no {INDEX}. `hbench submit RUN` makes a submission of a run.")
    if len(paths) > MAX_FILES:
        raise HbenchError(f"{folder} holds {len(paths):,} files, and the limit is {MAX_FILES}. Remove entries.")
    total = 0
    for path in paths:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            raise HbenchError(f"{path} is a link, which may leave the folder. Put the file itself there.")
        if not (stat.S_ISREG(status.st_mode) and (path.name == INDEX or ENTRY_FILE.fullmatch(path.name))):
            raise HbenchError(f"{path} is not a file that `hbench submit` writes. Remove it.")
        if status.st_size > MAX_FILE_BYTES:
            raise HbenchError(
                f"{path.name} is larger than {MAX_FILE_BYTES / 1e6:g} MB, which is the limit. Use fewer seeds, or "
                "submit its tracks from separate runs."
            )
        total += status.st_size
    if total > MAX_FOLDER_BYTES:
        raise HbenchError(
            f"{folder} is larger than {MAX_FOLDER_BYTES / 1e6:g} MB, which is the limit. Use fewer seeds."
        )


def unlisted_files(folder: Path, entries: Iterable[EntryRecord]) -> list[Path]:
    """Files of entries that were replaced, or never came to be listed."""
    stems = {entry.stem for entry in entries}
    return [path for path in folder.iterdir() if (named := ENTRY_FILE.fullmatch(path.name)) and named[1] not in stems]
