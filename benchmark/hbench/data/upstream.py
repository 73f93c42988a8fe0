"""Pinned upstream files: from HBENCH_MIRROR, or else from the network."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import requests
from filelock import FileLock
from rich.filesize import decimal

from hbench._util.errors import HbenchError, UnavailableError, some_of
from hbench._util.files import sha256_of, write_atomically
from hbench._util.home import home, mirror
from hbench._util.progress import say
from hbench._util.shuffling import opaque
from hbench._util.wording import counted
from hbench.data import archives
from hbench.data.transfer import TransferError, cause_of, extend, patient_session, size_of

GITHUB_RAW = "https://raw.githubusercontent.com"
GITHUB_ARCHIVES = "https://codeload.github.com"
MOST_SINGLE_FILES = 4
"""GitHub throttles anonymous requests, so more files than these come in one archive."""
FRUITLESS_ATTEMPTS = 3
_may_download = ContextVar("may_download", default=True)


@dataclass(frozen=True, eq=False)
class Archive:
    """A repository's .tar.gz. Its own bytes vary, so only its files are pinned."""

    name: str
    url: str
    digests: Mapping[str, str]
    """Of every pinned file, by its place. One download keeps them all."""


@dataclass(frozen=True)
class Upstream:
    """One file of a data set as its authors publish it, pinned by its SHA-256."""

    path: str
    """Its place in a mirror."""
    url: str | None
    """None if the file's name is not pinned. It is then found by its content, in the folder of `path`."""
    sha256: str
    archive: Archive | None = None

    @property
    def shown(self) -> str:
        return self.path if self.url else f"the folder {self.path.rpartition('/')[0]}"


def on_github(repository: str, commit: str, digests: Mapping[str, str], named: bool = True) -> list[Upstream]:
    """Pinned files of one commit of a GitHub repository, for `fetch`.

    Unless `named`, the last part of each path is ours, and upstream has the file under another name.
    """
    places = {f"{repository}/{path}": digest for path, digest in digests.items()}
    archive = Archive(repository, f"{GITHUB_ARCHIVES}/{repository}/tar.gz/{commit}", places)
    raw = f"{GITHUB_RAW}/{repository}/{commit}"
    return [
        Upstream(f"{repository}/{path}", f"{raw}/{quote(path)}" if named else None, digest, archive)
        for path, digest in digests.items()
    ]


def http_session() -> requests.Session:
    """A session that retries, for an importer that asks a host's API. It raises where downloads are not allowed."""
    if not _may_download.get():
        raise UnavailableError("The mirror lacks a file.")
    return patient_session()


@contextmanager
def without_downloads() -> Iterator[None]:
    """Within this, whatever needs the network raises UnavailableError."""
    token = _may_download.set(False)
    try:
        yield
    finally:
        _may_download.reset(token)


def downloads() -> Path:
    return home() / "downloads"


def fetch(files: Sequence[Upstream]) -> list[Path]:
    """The local path of each file, its SHA-256 checked."""
    by_digest = cache(_by_digest)
    found = {file: _mirrored(file, by_digest) for file in files}
    if missing := _lacking([file for file, path in found.items() if path is None]):
        with http_session() as session:
            _download_all(session, missing)
    return [found[file] or downloads() / file.path for file in files]


def _by_digest(folder: Path, suffix: str) -> dict[str, Path]:
    return {sha256_of(path): path for path in folder.glob(f"*{suffix}") if path.is_file()}


def _mirrored(file: Upstream, by_digest: Callable[[Path, str], Mapping[str, Path]]) -> Path | None:
    if (folder := mirror()) is None:
        return None
    path = folder / file.path
    if file.url is None:
        return by_digest(path.parent, path.suffix).get(file.sha256)
    if not path.is_file():
        return None
    if sha256_of(path) != file.sha256:
        raise HbenchError(f"{path} is not the pinned file: its SHA-256 differs. Replace it with {file.url}.")
    return path


def _lacking(files: Sequence[Upstream]) -> list[Upstream]:
    root = downloads()
    return [file for file in files if not ((path := root / file.path).is_file() and sha256_of(path) == file.sha256)]


def _download_all(session: requests.Session, missing: Sequence[Upstream]) -> None:
    per_archive = Counter(file.archive for file in missing)
    by_url = defaultdict(list)
    for file in missing:
        whole = file.archive and (file.url is None or per_archive[file.archive] > MOST_SINGLE_FILES)
        by_url[file.archive.url if file.archive and whole else str(file.url)].append(file)
    for url, files in by_url.items():
        part = downloads() / ".parts" / opaque(url, *([files[0].sha256] if url == files[0].url else []))
        part.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(home() / "locks" / part.name):
                if _lacking(files):  # Another process may have held the lock.
                    _download(session, url, files, part)
        except requests.RequestException as error:
            raise _unreachable(url, cause_of(error), missing, size_of(part)) from error


def _download(session: requests.Session, url: str, files: Sequence[Upstream], part: Path) -> None:
    """Goes on for as long as each attempt gets further than all before it."""
    archive = files[0].archive if url != files[0].url else None
    label = archive.name if archive else files[0].path
    keep = partial(_keep_members, archive, files) if archive else partial(_keep_whole, files[0])
    furthest, fruitless = size_of(part), 0
    say(f"Downloading {label}" + (f", of which {decimal(furthest)} came earlier" if furthest else ""))
    while fruitless < FRUITLESS_ATTEMPTS:
        ended = extend(session, url, part, label, archives.LARGEST_ARCHIVE if archive else None)
        size = size_of(part)
        done = keep(part)
        # Some hosts send a truncated body with status 200, and an archive may differ from its earlier part.
        if done or ended:
            part.unlink(missing_ok=True)
        if done:
            say(f"Downloaded {decimal(size)}, and checked {counted(len(files), 'file')}")
            return
        fruitless += ended or size <= furthest
        furthest = max(furthest, size)
        cause = "it arrived cut short or changed" if ended else f"it stalled or broke off after {decimal(size)}"
        say(f"{label}: {cause}")
    raise TransferError(cause)


def _keep_whole(file: Upstream, part: Path) -> bool:
    if sha256_of(part) != file.sha256:
        return False
    target = downloads() / file.path
    target.parent.mkdir(parents=True, exist_ok=True)
    part.replace(target)
    return True


def _keep_members(archive: Archive, wanted: Sequence[Upstream], part: Path) -> bool:
    """Even a part of an archive yields the files that it holds whole."""
    places = defaultdict(list)
    for place, digest in archive.digests.items():
        places[digest].append(downloads() / place)
    for content in archives.contents(part):
        for target in places.pop(hashlib.sha256(content).hexdigest(), ()):
            write_atomically(target, content)
        if not places:
            break
    return not _lacking(wanted)


def _unreachable(url: str, cause: str, wanted: Sequence[Upstream], part_size: int) -> UnavailableError:
    needed, folder = _lacking(wanted), mirror()
    kept = [f"{len(wanted) - len(needed):,} of {len(wanted):,} files, checked"] if len(needed) < len(wanted) else []
    kept += [f"{decimal(part_size)} of that download"] if part_size else []
    state = f"Kept in {downloads()}: {', and '.join(kept)}." if kept else "Nothing of it was kept."
    place = f"in {folder}" if folder else "in a folder, and set HBENCH_MIRROR to that folder"
    return UnavailableError(
        f"Cannot download {url} ({cause}).\n"
        f"{state} The same command goes on from there.\n"
        f"Needed: {some_of(dict.fromkeys(file.shown for file in needed), 3)}.\n"
        f"You can also put them under those paths {place}. `--suite demo` runs now, without any download."
    )
