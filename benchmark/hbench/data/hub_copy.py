"""A pinned Hub copy, as one more importer."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import polars as pl

from hbench._util.errors import UnavailableError
from hbench._util.files import sha256_of
from hbench._util.home import mirror
from hbench._util.progress import say
from hbench.core.manifest import HubCopy
from hbench.core.task import Imported, Media, MediaFile, Task
from hbench.data.location import KEY, MEDIA
from hbench.data.upstream import downloads, without_downloads

T = TypeVar("T")


def import_task(task: Task, source: Path | None) -> Imported:
    """A copy that holds only ids and splits cannot stand in for the upstream files."""
    manifest, copy = task.manifest, task.manifest.hub
    if source or copy is None or manifest.media_digest is None or not {KEY, MEDIA} <= copy.files.keys():
        return task.importer(manifest, source)
    digest = manifest.media_digest

    def upstream() -> Imported:
        return task.importer(manifest, None)

    return Imported(
        _first_to_be_had(lambda: upstream().key, lambda: pl.read_parquet(_fetched(copy, KEY).read_bytes())),
        lambda: _first_to_be_had(lambda: upstream().media(), lambda: _media(_fetched(copy, MEDIA), digest)),
    )


def _first_to_be_had(upstream: Callable[[], T], hub: Callable[[], T]) -> T:
    """The mirror, then the Hub, then the data's own hosts."""
    if mirror():
        try:
            with without_downloads():
                return upstream()
        except UnavailableError:
            say("The mirror lacks some of the upstream files, so the Hub copy is used")
    try:
        return hub()
    except UnavailableError as error:
        say(f"{error} Trying the upstream files.")
    return upstream()


def _fetched(copy: HubCopy, name: str) -> Path:
    """The Hub's own client sends the user's token, shows the bytes, and takes up a broken download."""
    folder = downloads() / "hub" / copy.repo / copy.revision
    path = folder / name
    if path.is_file() and sha256_of(path) == copy.files[name]:
        return path
    from huggingface_hub import hf_hub_download

    failure = f"Cannot download {name} of the Hub's {copy.repo}"
    path.unlink(missing_ok=True)
    try:
        hf_hub_download(
            copy.repo,
            name,
            repo_type="dataset",
            revision=copy.revision,
            local_dir=folder,
            endpoint=os.environ.get("HF_ENDPOINT"),
        )
    except Exception as error:  # The client's errors have no common class: HTTP, files, Xet.
        cause = str(error).strip().partition("\n")[0]
        raise UnavailableError(f"{failure} ({cause}).") from error
    if sha256_of(path) != copy.files[name]:
        path.unlink()
        raise UnavailableError(f"{failure} (it arrived cut short or changed).")
    return path


def _media(path: Path, digest: str) -> Media:
    """The manifest pins this file's SHA-256 beside the digest of the upstream files that it was made of."""
    from hbench.data.media_table import MediaTable

    table = MediaTable(path)
    files = (MediaFile(name, table.read(name), table.suffix(name), rate) for name, rate, _ in table.index.iter_rows())
    return Media(digest, files, table.details)
