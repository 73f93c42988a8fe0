"""Trials from an .npz file."""

import math
import struct
import zipfile
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, Literal, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench.formats.npy import read_array, read_header
from hbench.formats.tables import ROW, as_text
from hbench.kinds.eeg.own.inputs import ask_for_features, require_pinned_channels
from hbench.kinds.eeg.own.order import times_of
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.trials import Trials, digest_of_parts
from hbench.kinds.reading.labels import WHERE
from hbench.kinds.reading.names import listed
from hbench.kinds.reading.rows import their_names

T = TypeVar("T")
Columns = slice | list[int]
MAX_BYTES = 8_000_000_000
BYTES_AT_ONCE = 2**22
LOCAL_HEADER = struct.Struct("<26xHH")  # Of a zip's member. It ends with the lengths of the two fields before the data.
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


class Archive:
    """Arrays by hbench's names, in any letter case."""

    def __init__(self, path: Path, renamed: dict[str, str]) -> None:
        self.path = path
        try:
            with zipfile.ZipFile(path) as archive:
                members = archive.infolist()
        except DAMAGED as error:
            raise HbenchError(f"{path} is not an .npz file ({error}). Save it with numpy.savez.") from None
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise HbenchError(
                f"{path} unpacks to more than {MAX_BYTES // 10**9} GB, which is the limit. Save float32, or one "
                ".fif file for each subject."
            )
        self.saved = {member.filename.removesuffix(".npy").strip().lower(): member for member in members}
        self.names = their_names(renamed, ["X", "subject", "ps", "sr", "ch_names", "sfreq", "tmin"], ["subject", "ps"])
        self.names |= {name: name for name in self.saved if name not in self.names and name not in self.names.values()}
        self.members = {name for name, theirs in self.names.items() if theirs in self.saved or name in renamed}

    def read(self, name: str, how: Callable[[IO[bytes], str, int], T]) -> T:
        if (member := self.saved.get(self.names.get(name, ""))) is None:
            raise HbenchError(
                f"{self.path} has no array for `{name}`. It needs X, subject and ps, and has: {some_of(self.saved, 8)}."
            )
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(member) as file:
                return how(file, f"`{name}` in {self.path}", member.file_size)
        except DAMAGED as error:
            raise HbenchError(f"{self.path} is damaged ({error}). Save it again.") from None

    def opener(self, name: str) -> Callable[[], NDArray[Any]]:
        """What gives the array. Where its rows lie in the file as they are, each call maps them anew and holds none."""
        header, member = self.read(name, read_header), self.saved[self.names[name]]
        size = header.length + math.prod(header.shape) * header.dtype.itemsize
        if member.compress_type != zipfile.ZIP_STORED or header.is_fortran or size != member.file_size:
            return self.read(name, read_array).view
        self.read(name, _read_through)
        with self.path.open("rb") as file:
            file.seek(member.header_offset)
            start = sum(LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))) + file.tell() + header.length
        return partial(np.memmap, self.path, header.dtype, "r", start, header.shape)

    def texts(self, name: str, count: int, counted: str) -> list[str | None]:
        values = self.read(name, read_array)
        if values.shape not in ((count,), (count, 1), (1, count)):
            raise HbenchError(
                f"`{name}` in {self.path} has the shape {values.shape}, and X has {count:,} {counted}. It needs one "
                "value for each; nothing is trimmed."
            )
        cells = (cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in values.ravel().tolist())
        return [None if cell != cell else as_text(cell).strip() or None for cell in cells]


def _read_through(file: IO[bytes], name: str, size: int) -> None:
    """zipfile checks a member's sum when it reaches the end."""
    while file.read(BYTES_AT_ONCE):
        pass


def read_archive(spec: EegSpec, root: Path, path: Path) -> Trials:
    archive = Archive(path, spec.columns)
    shape, _, dtype, _ = archive.read("X", read_header)
    if len(shape) not in (2, 3) or 0 in shape or dtype.kind not in "fiu":
        raise HbenchError(
            f"X in {path} is {dtype} of the shape {shape}. It must be real numbers: trials x channels x samples, or "
            "trials x features."
        )
    columns = ["subject", "ps", *(["sr"] if "sr" in archive.members else [])]
    labels = pl.DataFrame(
        {name: archive.texts(name, shape[0], "trials") for name in columns}, dict.fromkeys(columns, pl.String)
    ).with_columns(pl.Series(WHERE, [f"{path.name} X[{row}]" for row in range(shape[0])]))
    if spec.time_columns:
        times = {name: archive.texts(name, shape[0], "trials") for name in spec.time_columns}
        rows = labels.select(WHERE).hstack(pl.DataFrame(times, dict.fromkeys(times, pl.String))).with_row_index(ROW)
        labels = labels.with_columns(times_of(rows, spec.time_columns, path))

    waveforms = len(shape) == 3
    inputs: Literal["waveforms", "features"] = "waveforms" if waveforms else "features"
    key, patterns = "channels" if waveforms else "features", spec.channels or spec.features
    rate: dict[str, Any] = {"sfreq": _sampling_rate(archive)} if waveforms else {}
    start = {"tmin": _start(archive)} if waveforms and "tmin" in archive.members else {}
    opener = cache(lambda: archive.opener("X"))

    def values_of(rows: list[int] | slice, columns: Columns) -> NDArray[Any]:
        return np.asarray(opener()()[rows][:, columns])

    def digest_of(columns: Columns, details: dict[str, Any]) -> str:
        step = max(1, BYTES_AT_ONCE // (math.prod(shape[1:]) * dtype.itemsize))
        parts = (values_of(slice(start, start + step), columns) for start in range(0, shape[0], step))
        return digest_of_parts((shape[0], *values_of([0], columns).shape[1:]), parts, details)

    def trials_of(columns: Columns, details: dict[str, Any], digest: Callable[[], str]) -> Trials:
        return Trials(labels, partial(values_of, columns=columns), digest, inputs, details | start)

    if "ch_names" not in archive.members:
        if patterns:
            raise HbenchError(f"{path} has no `ch_names`, so its {key} cannot be chosen by name. Add it.")
        return trials_of(slice(None), rate, partial(digest_of, slice(None), rate))
    names = [name or "" for name in archive.texts("ch_names", shape[1], key)]

    def chosen(kept: list[str]) -> tuple[Columns, dict[str, Any]]:
        if kept == names:
            return slice(None), {"ch_names": names} | rate
        columns = [at for name in dict.fromkeys(kept) for at, other in enumerate(names) if other == name]
        return columns, {"ch_names": [names[at] for at in columns]} | rate

    def keeping(kept: list[str]) -> Trials:
        return trials_of(*chosen(kept), partial(digest_of, *chosen(spec.as_digested(kept, names))))

    if not patterns and not waveforms:
        raise ask_for_features(spec, root, labels, names, names, opener()(), lambda kept: keeping(kept).digest())
    if not patterns:
        require_pinned_channels(spec, root, names, names, lambda kept: keeping(kept).digest())
    return keeping(listed(patterns, names, key.removesuffix("s")) if patterns else names)


def _start(archive: Archive) -> float:
    start = archive.read("tmin", read_array)
    if start.size != 1 or start.dtype.kind not in "fiu" or not np.isfinite(start).all():
        raise HbenchError(
            f"`tmin` in {archive.path} must be one number: when a trial begins, in seconds from its event."
        )
    return float(start.item())


def _sampling_rate(archive: Archive) -> float | None:
    if "sfreq" not in archive.members:
        return None
    rate = archive.read("sfreq", read_array)
    if rate.size != 1 or rate.dtype.kind not in "fiu" or not 0 < rate.item() < np.inf:
        raise HbenchError(f"`sfreq` in {archive.path} must be one positive number, in hertz.")
    return float(rate.item())
