"""What a submission's folder may hold. This is checked before any of its files is opened."""

import hashlib
import re
import stat
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from hbench._util.documents import read_document
from hbench._util.errors import HbenchError
from hbench.submissions.format import INDEX, PREDICTIONS, SCORES, STEM, EntryRecord, Index

MAX_FILE_BYTES = 25_000_000
MAX_FOLDER_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_SEEDS = 100
MAX_FILES = 201
LONGEST_FOLDER_NAME = 80
MAX_NAME_BYTES = 200
ENTRY_FILE = re.compile(rf"({STEM})({re.escape(SCORES)}|{re.escape(PREDICTIONS)})")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def folder_name(name: str) -> str:
    """Latin letters lose their accents, and other scripts stay as they are. Symbols alone give a digest."""
    kept: list[str] = []
    for character in unicodedata.normalize("NFKD", name):
        category, after_ascii = unicodedata.category(character)[0], not kept or kept[-1].isascii()
        if not (category == "M" and after_ascii):
            kept.append(character if category in "LMN" or character in "_." else "-")
    folder = _tidy(unicodedata.normalize("NFC", "".join(kept)))
    return folder or f"model-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"


def belongs_in(name: str, folder: Path) -> bool:
    """Some file systems list a name with its accents apart."""
    return unicodedata.normalize("NFC", folder.name) in (folder_name(name), _first_folder_name(name))


def folder_for(name: str, root: Path) -> Path:
    """Where the submission of this name is, or else where it goes."""
    first = root / _first_folder_name(name)
    taken = first.name != folder_name(name) and (first / INDEX).is_file()
    return first if taken and read_document(first / INDEX, Index).description.name == name else root / folder_name(name)


def _first_folder_name(name: str) -> str:
    """Format 1 kept only ASCII, and its submissions stay where they are."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return _tidy(re.sub(r"[^A-Za-z0-9_.]", "-", unaccented)) or "unnamed"


def _tidy(text: str) -> str:
    short = re.sub("-+", "-", text).strip("-.")[:LONGEST_FOLDER_NAME]
    folder = short.encode()[:MAX_NAME_BYTES].decode(errors="ignore").rstrip("-.")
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
