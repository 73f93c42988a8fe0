"""A downloaded .tar.gz, which is not trusted. Its files are known by their content, and their names are never used."""

import gzip
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

LARGEST_ARCHIVE = 2 << 30
LARGEST_FILE = 64 << 20
LARGEST_HEADER = 1 << 20
MOST_UNPACKED = 8 << 30
MOST_MEMBERS = 200_000


class _Rationed(gzip.GzipFile):
    """tarfile reads an extended header into memory, whatever size it claims."""

    allowed = LARGEST_HEADER

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() > self.allowed:
            raise tarfile.ReadError
        return self.read1(size or -1)  # Unlike `read`, it hands over the last bytes before a cut.


def contents(archive: Path) -> Iterator[bytes]:
    """Of each plain file, as far as the archive is whole and within the limits."""
    with (
        suppress(tarfile.TarError, EOFError, gzip.BadGzipFile, zlib.error, ValueError, IndexError, RecursionError),
        _Rationed(archive) as stream,
        tarfile.open(fileobj=stream, mode="r|") as members,
    ):
        for member in islice(members, MOST_MEMBERS):
            end = member.offset_data + member.size
            if end > MOST_UNPACKED:
                return
            stream.allowed = end + LARGEST_HEADER
            plain = member.isfile() and not member.issparse() and member.size <= LARGEST_FILE
            if plain and (file := members.extractfile(member)):
                yield file.read()
