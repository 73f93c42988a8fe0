"""The user's files that a model is made of, such as weights, and whether they are still the same."""

import os
import re
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from hbench._util.files import checksum
from hbench._util.shuffling import opaque
from hbench.models.file_use import FileUse, changed_at, file_status
from hbench.models.origins import Origin

FLAG_BYTES = 64
"""A smaller file that is looked for and never opened is a flag, such as one that asks to stop, and no weights."""
MOST_FILES_OF_A_SETTING = 10_000
COARSEST_CLOCK_SECONDS = 2
_PATH = re.compile(r"(?!~[^/])[^\x00-\x1f]{1,200}")
_FILE_NAME = re.compile(r".+\.\w{1,12}")


class GivenFiles:
    """Compiled code reads files unseen, so those that the code or the settings name count too."""

    def __init__(self, origin: Origin, settings: Iterable[str]) -> None:
        constants = [text for text in origin.constants() if _PATH.fullmatch(text)]
        given = [Path(text).expanduser() for text in (*settings, *origin.arguments()) if _PATH.fullmatch(text)]
        places = [
            base / Path(text).expanduser() for base in {Path.cwd(), origin.folder.absolute()} for text in constants
        ]
        self._folders = list(filter(_is_own_folder, given))
        names = [text.lstrip("/") for text in constants if _FILE_NAME.fullmatch(text)]
        paths = [
            *given,
            *(path for path in places if path.suffix),
            *(folder / name for folder in filter(_is_own_folder, places) for name in names),
            *(path for folder in self._folders for path in islice(folder.rglob("*"), MOST_FILES_OF_A_SETTING)),
        ]
        self.named = set(map(os.path.normpath, paths))
        self._scratch: set[str] = set()
        self._reported: set[str] = set()

    def newly_read(
        self, uses: Collection[FileUse], scratch: Collection[str], read: Mapping[str, str]
    ) -> dict[str, str]:
        """The state of each source that no earlier call has given.

        `scratch` is what models wrote. `read` has the checksums of files as they were opened, by absolute path.
        """
        self._scratch |= {*scratch, *(os.path.dirname(path) or "." for path in scratch)}  # noqa: PTH120
        opened = {path for use in uses for path in use.opened}
        named = (path for path in self.named if changed_at(path) and path not in self._scratch)
        files = {*opened, *named, *(path for use in uses for path in use.examined)} - self._scratch
        sources = {path if path in opened else f"?{path}" for path in files}
        suffixes = {os.path.splitext(path)[1] for path in filter(changed_at, files)}  # noqa: PTH122
        folders = {*(folder for use in uses for folder in use.listed), *map(str, self._folders)} - self._scratch
        sources |= {f"*{suffix}|{folder}" for folder in folders for suffix in suffixes if suffix}
        new, self._reported = sources - self._reported, self._reported | sources
        return {source: read.get(os.path.abspath(source)) or state_of(source) for source in new}  # noqa: PTH100


def state_of(source: str) -> str:
    """Of PATH, which was opened; of ?PATH, which was looked for; or of *SUFFIX|FOLDER, which was listed."""
    path = Path(path_of(source))
    with suppress(OSError, ValueError):
        if source.startswith("*"):
            return opaque(*sorted(file.name for file in path.glob(source.partition("|")[0])))
        if path.is_file() and not (source.startswith("?") and path.stat().st_size < FLAG_BYTES):
            return content_of(str(path))
    return ""


def content_of(path: str) -> str:
    """Its checksum, or "" if it cannot be read. Large weights are read only once."""
    with suppress(OSError):
        if status := file_status(path):
            # Two writes within a tick of the file system's clock leave the same time.
            is_settled = time.time() - status.st_mtime > COARSEST_CLOCK_SECONDS
            version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            return _checksum(os.path.abspath(path), version) if is_settled else checksum(Path(path))  # noqa: PTH100
    return ""


@lru_cache(maxsize=100_000)
def _checksum(path: str, version: tuple[int, ...]) -> str:
    return checksum(Path(path))


def path_of(source: str) -> str:
    return source.partition("|")[2] if source.startswith("*") else source.removeprefix("?")


def _is_own_folder(path: Path) -> bool:
    """Not one that holds the whole working folder, as "." and "/" do."""
    return os.path.isdir(path) and not Path.cwd().is_relative_to(path.resolve())  # noqa: PTH112 (never raises)
