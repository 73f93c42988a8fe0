"""All trials in one file, laid out so that every fold's training set is one contiguous memory map.

The subjects are written in order, and then again without the last. The trials after a subject's, up to their
second copy, are everyone else's. So no worker copies the data, and the file is under twice its size.
"""

import mmap
import os
import tempfile
import weakref
from io import BytesIO
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError
from hbench._util.files import atomic
from hbench.core.task import MediaFile
from hbench.data.store import TaskData

RING = "ring.npy"
Trials = NDArray[np.float32]


def subject_file(subject: str, trials: NDArray[Any]) -> MediaFile:
    """For an importer: one subject's trials, in the order of their `position`."""
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(trials, "<f4")
    return MediaFile(subject, b"".join([_header(values.shape), values.ravel().data]), ".npy")


def _header(shape: tuple[int, ...]) -> bytes:
    buffer = BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return buffer.getvalue()


def in_ring_order(key: pl.DataFrame) -> pl.DataFrame:
    return key.sort("subject", "position")


def write_ring(frozen: TaskData) -> None:
    media = frozen.open_media()
    sizes = dict(in_ring_order(frozen.key.table).group_by("subject", maintain_order=True).len().iter_rows())
    total, last = sum(sizes.values()), next(reversed(sizes))
    shape: tuple[int, ...] | None = None
    with atomic(frozen.folder / RING) as scratch, scratch.open("wb") as file:
        for subject, size in sizes.items():
            trials = np.load(BytesIO(media.read(subject)), allow_pickle=False).astype("<f4", copy=False)
            if shape is None:
                shape = trials.shape[1:]
                file.write(_header((2 * total - sizes[last], *shape)))
            if trials.shape != (size, *shape):
                raise HbenchError(
                    f"Subject {subject} has trials of the shape {trials.shape}, where its labels and the other "
                    f"subjects call for {(size, *shape)}. Give every trial one label and the same shape."
                )
            file.write(trials.data)
            if subject != last:
                following = file.tell()
                file.seek((total - size) * trials[0].nbytes, os.SEEK_CUR)
                file.write(trials.data)
                file.seek(following)


def open_ring(data: TaskData) -> np.memmap[Any, Any]:
    return np.lib.format.open_memmap(data.folder / RING, "r")


def ring_rows(ring: np.memmap[Any, Any], start: int, count: int) -> Trials:
    """A private copy-on-write map of just these rows: a model may edit it, and no other fold sees that."""
    offset = ring.offset + start * ring.strides[0]
    return np.asarray(np.memmap(str(ring.filename), "<f4", "c", offset, (count, *ring.shape[1:])))


class ScratchRing:
    """The same for labels or features, in a file without a name.

    Copying those for every fold would grow with the square of the subjects.
    """

    def __init__(self, values: NDArray[Any]) -> None:
        self._type, self._shape = values.dtype, values.shape[1:]
        with tempfile.TemporaryFile() as file:
            file.writelines([np.ascontiguousarray(values).data] * 2)
            file.flush()
            self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)

    def private(self) -> NDArray[Any]:
        """Every row twice over, copy-on-write."""
        mapped = mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_COPY)
        return np.frombuffer(mapped, self._type).reshape(-1, *self._shape)
