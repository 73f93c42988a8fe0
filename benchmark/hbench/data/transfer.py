"""One HTTP request, made so that it can be taken up again: requests and urllib3 do the rest."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from rich.filesize import decimal
from urllib3 import BaseHTTPResponse, Retry

from hbench._util.progress import console, say

TIMEOUT_SECONDS = (10, 60)
"""How long a request waits for a connection, and then for data."""
LONGEST_WAIT_SECONDS = 120
QUIET_SECONDS = 15
CHUNK_BYTES = 1 << 16


class TransferError(requests.RequestException):
    """The message is the cause, in a few plain words."""


class _Patience(Retry):
    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response is not None:
            wait = self.get_retry_after(response) or self.get_backoff_time()
            if wait > LONGEST_WAIT_SECONDS:
                raise _LongWaitError(f"the host answers {response.status}, and asks for {wait / 60:.0f} minutes' pause")
            say(f"The host answers {response.status} {response.reason}. Trying again in {wait:.0f} s")
        super().sleep(response)


class _LongWaitError(Exception):
    """No OSError, which requests would report as a failed connection."""


class _Adapter(HTTPAdapter):
    def send(self, *arguments: Any, **options: Any) -> requests.Response:
        try:
            return super().send(*arguments, **options)
        except _LongWaitError as error:
            raise TransferError(str(error)) from None


def patient_session() -> requests.Session:
    """Says so, waits and tries again on a 429 or a server's error."""
    statuses = (429, 500, 502, 503, 504)
    retry = _Patience(
        connect=1, read=2, status=4, other=0, backoff_factor=2, status_forcelist=statuses, raise_on_status=False
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter(max_retries=retry))
    return session


def cause_of(error: requests.RequestException) -> str:
    """Why a request failed, in words for a message."""
    if error.response is not None:
        advice = ": it limits downloads, for up to half an hour" if error.response.status_code == 429 else ""
        return f"the host answers {error.response.status_code} {error.response.reason}{advice}"
    if isinstance(error, requests.exceptions.SSLError):
        return f"no secure connection: {error}"
    return "no connection" if isinstance(error, requests.ConnectionError | requests.Timeout) else str(error)


def extend(session: requests.Session, url: str, part: Path, label: str, limit: int | None = None) -> bool:
    """Adds to `part` what it lacks of `url`, and tells whether the body came to its end.

    A host that ignores the range sends everything, and `part` starts again. The caller checks the content.
    """
    start = size_of(part)
    # A range counts the bytes as they are sent, so they must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if start and response.status_code == requests.codes.range_not_satisfiable:
            return True
        response.raise_for_status()
        start = start if response.status_code == requests.codes.partial_content else 0
        length = response.headers.get("Content-Length", "")
        total = start + int(length) if length.isdecimal() else None
        with part.open("ab" if start else "wb") as file:
            try:
                for chunk in _shown(response.iter_content(CHUNK_BYTES), label, start, total):
                    file.write(chunk)
                    if limit and file.tell() > limit:
                        file.truncate(0)
                        raise TransferError(f"it is larger than {decimal(limit)}, so it is not the pinned one")
            except TransferError:
                raise
            except requests.RequestException:
                return False
    return True


def size_of(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _shown(chunks: Iterable[bytes], label: str, done: int, total: int | None) -> Iterator[bytes]:
    """Under a bar of bytes, or with a line now and then where the messages go to a log."""
    from rich import progress

    live = console.is_terminal or console.is_jupyter
    columns = (progress.BarColumn(), progress.DownloadColumn(), progress.TransferSpeedColumn())
    of_total, said = f" of {decimal(total)}" if total else "", time.monotonic()
    with progress.Progress(*columns, console=console, transient=True, disable=not live) as bar:
        row = bar.add_task(label, total=total, completed=done)
        for chunk in chunks:
            yield chunk
            done += len(chunk)
            bar.update(row, completed=done)
            if not live and time.monotonic() - said > QUIET_SECONDS:
                said = time.monotonic()
                say(f"{label}: {decimal(done)}{of_total}")
