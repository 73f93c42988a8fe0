"""Frozen data: imported once under a lock, and checked against its digests at every load."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from filelock import FileLock
from msgspec import field
from msgspec.structs import replace

from hbench._util.documents import Document, read_document, write_document
from hbench._util.errors import HbenchError
from hbench._util.files import atomic, checksum, remove_partials
from hbench._util.progress import say
from hbench.core.data_version import DataVersion
from hbench.core.task import AnswerKey, Imported, Task
from hbench.data.digests import canonical, key_digest
from hbench.data.location import KEY, MEDIA, RECEIPT, frozen_folder

if TYPE_CHECKING:
    from hbench.data.media_table import MediaTable


class Receipt(Document, kw_only=True, frozen=True):
    key_digest: str
    media_digest: str | None = None
    source: str | None = None
    """The folder that the user imported from, kept so that damaged files can be made again."""
    files: dict[str, str] = field(default_factory=dict)
    """The checksum of the media and of each file derived from it."""


@dataclass(frozen=True, eq=False)
class TaskData:
    """A prepared task: its answer key, and the folder of its frozen media."""

    key: AnswerKey
    media_digest: str
    folder: Path

    @property
    def version(self) -> DataVersion:
        return self.key.manifest.pinned._replace(digest=self.key.digest, media_digest=self.media_digest)

    def open_media(self) -> MediaTable:
        """The media, to be read by id."""
        from hbench.data.media_table import MediaTable

        return MediaTable(self.folder / MEDIA)


def load_key(task: Task) -> AnswerKey:
    """The answer key alone. It is imported if need be, without the media where the task allows."""
    return _Store(task).load(with_media=False)[0]


def load_media(
    task: Task, derive: Callable[[TaskData], list[str]], is_bulk: bool, source: Path | None = None
) -> TaskData:
    """`derive` writes further files beside newly imported media, and names them."""
    if source is not None and not source.is_dir():
        raise HbenchError(f"{source} is not a folder. Give --from the folder that holds the downloaded files.")
    store = _Store(task, derive, is_bulk)
    key, receipt = store.load(with_media=True, source=source)
    return TaskData(key, receipt.media_digest or "", store.folder)


class _Store:
    def __init__(
        self, task: Task, derive: Callable[[TaskData], list[str]] = lambda data: [], is_bulk: bool = False
    ) -> None:
        self.task = task
        self.derive, self.is_bulk = derive, is_bulk
        self.manifest = task.manifest
        self.folder = frozen_folder(task)

    def load(self, with_media: bool, source: Path | None = None) -> tuple[AnswerKey, Receipt]:
        # Prepared data is read without the lock, so that a cache may be read-only.
        if source is None and (intact := self._intact(with_media)):
            return intact
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            if source is None and (intact := self._intact(with_media)):
                return intact
            remove_partials(self.folder)
            return self._prepare(with_media, source)

    def _receipt(self) -> Receipt | None:
        with suppress(HbenchError):
            return read_document(self.folder / RECEIPT, Receipt)
        return None

    def _intact(self, with_media: bool) -> tuple[AnswerKey, Receipt] | None:
        receipt = self._receipt()
        if receipt is None or (with_media and not self._media_is_intact(receipt)):
            return None
        try:
            key = self._key_of(pl.read_parquet((self.folder / KEY).read_bytes()))
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        return (key, receipt) if key.digest == (self.manifest.key_digest or receipt.key_digest) else None

    def _media_is_intact(self, receipt: Receipt) -> bool:
        return (
            MEDIA in receipt.files
            and self.manifest.media_digest in (None, receipt.media_digest)
            and all(
                (self.folder / name).is_file() and checksum(self.folder / name) == digest
                for name, digest in receipt.files.items()
            )
        )

    def _key_of(self, table: pl.DataFrame) -> AnswerKey:
        return AnswerKey(self.manifest, canonical(table), key_digest(table, self.manifest.tracks))

    def _prepare(self, with_media: bool, source: Path | None) -> tuple[AnswerKey, Receipt]:
        from hbench.data.hub_copy import import_task

        earlier = self._receipt()
        damaged = source is None and earlier is not None and bool(earlier.files)
        what = self.task.name if with_media else f"the answer key of {self.task.name}"
        say(f"Preparing {what}" + (" again: its cached files fail their check" if damaged else ""))
        if source is None and earlier and earlier.source:
            source = Path(earlier.source)
        imported = import_task(self.task, source)
        key = self._key_of(imported.key)
        self._check_pin("answer key", key.digest, self.manifest.key_digest)
        receipt = Receipt(key_digest=key.digest, source=str(source.absolute()) if source else None)
        if with_media:
            receipt = self._freeze_media(imported, key, receipt)
        elif earlier and earlier.key_digest == key.digest:
            receipt = earlier
        with atomic(self.folder / KEY) as scratch, scratch.open("wb") as file:
            key.table.write_parquet(file)
        write_document(self.folder / RECEIPT, receipt)
        return key, receipt

    def _freeze_media(self, imported: Imported, key: AnswerKey, receipt: Receipt) -> Receipt:
        import pyarrow as pa

        from hbench.data.media_table import write_media

        media = imported.media()
        self._check_pin("media", media.digest, self.manifest.media_digest)
        with atomic(self.folder / MEDIA) as scratch:
            write_media(scratch, media, self.is_bulk)
        derived = self.derive(TaskData(key, media.digest, self.folder))
        pa.default_memory_pool().release_unused()  # Arrow would keep its buffers while the model runs.
        files = {name: checksum(self.folder / name) for name in (MEDIA, *derived)}
        return replace(receipt, media_digest=media.digest, files=files)

    def _check_pin(self, what: str, found: str, pinned: str | None) -> None:
        if pinned not in (None, found):
            raise HbenchError(
                f"The {what} of {self.task.name} has the digest {found[:12]}, and version {self.manifest.version} "
                f"is pinned to {str(pinned)[:12]}. These are not the task's files: get the pinned ones, or, if "
                "the task has changed, give it a new version."
            )
