"""A task's media as one Parquet file, in small row groups, so that any part is read without the rest."""

import hashlib
import json
import tempfile
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from hbench._util.progress import with_progress
from hbench._util.shuffling import shuffled
from hbench.core.task import Media, MediaFile

# Reading one file unpacks its whole row group.
ROW_GROUP_BYTES = 1 << 20
ROW_GROUP_FILES = 16
STORED_ORDER = "media"
"""The salt of the shuffle, which also breaks ties between signals."""


def write_media(path: Path, media: Media, is_bulk: bool = False) -> None:
    """Rows are stored shuffled, so that reading in order is both fast and blind to the labels.

    Bulk media go straight to the file: in the order that they come in, and uncompressed.
    """
    import pyarrow as pa

    schema = pa.schema(
        {
            "id": pa.string(),
            "file": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
            "rate": pa.int64(),
            "sha256": pa.string(),
        },
        metadata={"hbench": json.dumps(media.details)},
    )
    files = with_progress(media.files, "Importing")
    options = {"compression": "none" if is_bulk else "zstd", "use_dictionary": False, "write_statistics": False}
    with pq.ParquetWriter(path, schema, **options) as out:
        for group in _row_groups(files if is_bulk else _shuffled(files, path.parent)):
            out.write_table(pa.Table.from_pylist(list(map(_row, group)), schema))


def _shuffled(files: Iterable[MediaFile], folder: Path) -> Iterator[MediaFile]:
    with tempfile.TemporaryFile(dir=folder) as spool:
        places = {file.id: (spool.tell(), spool.write(file.content), file.suffix, file.rate) for file in files}
        for name in with_progress(shuffled(places, STORED_ORDER), "Freezing"):
            offset, size, suffix, rate = places[name]
            spool.seek(offset)
            yield MediaFile(name, spool.read(size), suffix, rate)


def _row_groups(files: Iterable[MediaFile]) -> Iterator[list[MediaFile]]:
    group: list[MediaFile] = []
    for file in files:
        group.append(file)
        if len(group) == ROW_GROUP_FILES or sum(len(one.content) for one in group) >= ROW_GROUP_BYTES:
            yield group
            group = []
    if group:
        yield group


def _row(file: MediaFile) -> dict[str, Any]:
    stored = {"bytes": file.content, "path": file.id + file.suffix}
    return {"id": file.id, "file": stored, "rate": file.rate, "sha256": hashlib.sha256(file.content).hexdigest()}


class MediaTable:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = pq.ParquetFile(path)
        self._lock = threading.Lock()
        self._latest: tuple[int, Any] = (-1, None)

    @property
    def details(self) -> dict[str, Any]:
        details: dict[str, Any] = json.loads(self._file.schema_arrow.metadata[b"hbench"])
        return details

    @cached_property
    def index(self) -> pl.DataFrame:
        """id, rate and sha256 of each file, in the stored order, which is the fastest to read."""
        return pl.read_parquet(self._path, columns=["id", "rate", "sha256"])

    @cached_property
    def rates_and_digests(self) -> dict[str, tuple[int, str]]:
        return {name: (rate, digest) for name, rate, digest in self.index.iter_rows()}

    def batches(self, ids: pl.Series, size: int) -> list[list[str]]:
        """The distinct ids in the stored order, which is a frozen shuffle."""
        ordered = self.index["id"].filter(self.index["id"].is_in(ids.implode())).to_list()
        return [ordered[start : start + size] for start in range(0, len(ordered), size)]

    def read(self, name: str) -> bytes:
        content: bytes = self._cell(name)["bytes"]
        return content

    def suffix(self, name: str) -> str:
        path: str = self._cell(name)["path"]
        return path.removeprefix(name)

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        ids = self.index["id"].to_list()
        sizes = [self._file.metadata.row_group(group).num_rows for group in range(self._file.num_row_groups)]
        return {
            name: (group, row)
            for group, end in enumerate(accumulate(sizes))
            for row, name in enumerate(ids[end - sizes[group] : end])
        }

    def _cell(self, name: str) -> dict[str, Any]:
        with self._lock:
            group, row = self._places[name]
            if self._latest[0] != group:
                table = self._file.read_row_group(group, columns=["file"], use_threads=False)
                self._latest = (group, table["file"])
            cell: dict[str, Any] = self._latest[1][row].as_py()
            return cell
