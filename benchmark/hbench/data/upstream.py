"""Pinned upstream files: from HBENCH_MIRROR, or else from the network."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter, Retry

from hbench.errors import HbenchError, UnavailableError, some_of
from hbench.files import atomic, sha256_of
from hbench.home import home, mirror
from hbench.progress import say, track

GITHUB_RAW = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = (10, 120)
DOWNLOAD_ATTEMPTS = 3
_may_download = ContextVar("may_download", default=True)


@dataclass(frozen=True)
class Upstream:
    path: str
    """Its place in a mirror."""
    url: str
    sha256: str


def on_github(repository: str, commit: str, digests: Mapping[str, str]) -> list[Upstream]:
    return [
        Upstream(f"{repository}/{path}", f"{GITHUB_RAW}/{repository}/{commit}/{quote(path)}", digest)
        for path, digest in digests.items()
    ]


def http_session() -> requests.Session:
    """Waits and tries again on 429 and on server errors, as long as Retry-After asks."""
    if not _may_download.get():
        raise UnavailableError("The mirror lacks a file.")
    retry = Retry(total=6, connect=1, other=0, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


@contextmanager
def without_downloads() -> Iterator[None]:
    """Within this, whatever needs the network raises UnavailableError."""
    token = _may_download.set(False)
    try:
        yield
    finally:
        _may_download.reset(token)


def fetch(files: Sequence[Upstream]) -> list[Path]:
    """The local path of each file, its SHA-256 checked."""
    found = {file: _at_hand(file) for file in files}
    missing = [file for file, path in found.items() if path is None]
    if missing:
        _download_all(missing)
    return [found[file] or _cached(file) for file in files]


def _download_all(missing: Sequence[Upstream]) -> None:
    with http_session() as session:
        say(f"Downloading {len(missing):,} file{'s' * (len(missing) > 1)}")
        for done, file in enumerate(track(missing, "Downloading")):
            try:
                _download(session, file)
            except requests.RequestException as error:
                raise _unreachable(missing[done:], error) from error


def _cached(file: Upstream) -> Path:
    return home() / "downloads" / file.path


def _at_hand(file: Upstream) -> Path | None:
    folder = mirror()
    if folder and (path := folder / file.path).is_file():
        if sha256_of(path) != file.sha256:
            raise HbenchError(f"{path} is not the pinned file: its SHA-256 differs. Replace it with {file.url}.")
        return path
    path = _cached(file)
    return path if path.is_file() and sha256_of(path) == file.sha256 else None


def _download(session: requests.Session, file: Upstream) -> None:
    for attempts_left in reversed(range(DOWNLOAD_ATTEMPTS)):
        try:
            with (
                session.get(file.url, stream=True, timeout=TIMEOUT_SECONDS) as response,
                atomic(_cached(file)) as scratch,
            ):
                response.raise_for_status()
                with scratch.open("wb") as target:
                    target.writelines(response.iter_content(1 << 20))
                # Some hosts send a truncated body with status 200.
                if sha256_of(scratch) != file.sha256:
                    raise requests.exceptions.ChunkedEncodingError("the file arrived cut short or changed")
            return
        except requests.exceptions.ChunkedEncodingError:
            if not attempts_left:
                raise


def _unreachable(files: Sequence[Upstream], error: requests.RequestException) -> UnavailableError:
    reason = "no connection" if isinstance(error, requests.ConnectionError) else str(error)
    folder = mirror()
    place = f"in {folder}" if folder else "in a folder, and set HBENCH_MIRROR to that folder"
    return UnavailableError(
        f"Cannot download {files[0].url} ({reason}).\n"
        f"Needed: {some_of((file.path for file in files), 3)}.\n"
        f"Put them under those paths {place}. `--suite demo` runs now, without any download."
    )
