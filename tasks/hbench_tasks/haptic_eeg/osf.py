"""Files of the paper's project on the Open Science Framework, found by name in any of its folders."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import requests

from hbench.sdk import TIMEOUT_SECONDS, UnavailableError, Upstream, cause_of, http_session

PROJECT = "osf.io/7up4z"
LISTING = "https://api.osf.io/v2/nodes/7up4z/files/osfstorage/"
# Anonymous use gets 100 requests an hour, so pages are as long as can be. Unsorted pages can drop a file.
PAGING = {"page[size]": "100", "sort": "name"}


def listed_files(names: Sequence[str]) -> list[Upstream]:
    """Each with the SHA-256 that OSF states, which exposes a download that arrives cut short."""
    found: dict[str, dict[str, str]] = {name.lower(): {} for name in names}
    try:
        for entry in _files():
            if (name := entry["attributes"]["name"].lower()) in found:
                found[name][entry["attributes"]["extra"]["hashes"]["sha256"]] = entry["links"]["download"]
    except (requests.RequestException, KeyError, TypeError) as error:
        reason = cause_of(error) if isinstance(error, requests.RequestException) else repr(error)
        raise UnavailableError(f"Cannot list the files of https://{PROJECT} ({reason}).") from error
    files = []
    for name in names:
        if len(versions := found[name.lower()]) != 1:
            raise UnavailableError(f"https://{PROJECT} has {len(versions)} different files called {name}, not one.")
        [(digest, url)] = versions.items()
        files.append(Upstream(f"{PROJECT}/{name}", url, digest))
    return files


def _files() -> Iterator[dict[str, Any]]:
    pages = deque([(LISTING, PAGING)])
    with http_session() as session:
        while pages:
            url, query = pages.popleft()
            response = session.get(url, params=query, timeout=TIMEOUT_SECONDS)
            response.raise_for_status()
            page = response.json()
            if page["links"].get("next"):
                pages.append((page["links"]["next"], {}))  # The link repeats the query.
            for entry in page["data"]:
                if entry["attributes"]["kind"] == "folder":
                    pages.append((entry["relationships"]["files"]["links"]["related"]["href"], PAGING))
                else:
                    yield entry
