"""Trials from an .npz file."""

import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO, Any, Literal, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.errors import HbenchError, some_of
from hbench.formats.npy import read_array, read_shape
from hbench.formats.tables import as_text
from hbench.kinds.eeg.own.inputs import ask_for_features, require_pinned_channels
from hbench.kinds.eeg.own.spec import EegSpec
from hbench.kinds.eeg.own.trials import Trials, digest_of_values
from hbench.kinds.reading.labels import WHERE
from hbench.kinds.reading.names import listed
from hbench.kinds.reading.rows import their_names

T = TypeVar("T")
MAX_BYTES = 8_000_000_000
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
        self.names = their_names(renamed, ["X", "subject", "ps", "sr", "ch_names", "sfreq"], ["subject", "ps"])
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

    def texts(self, name: str, count: int, counted: str) -> list[str | None]:
        values = self.read(name, read_array)
        if values.shape not in ((count,), (count, 1), (1, count)):
            raise HbenchError(
                f"`{name}` in {self.path} has the shape {values.shape}, and X has {count:,} {counted}. It needs one "
                "value for each; nothing is trimmed."
            )
        cells = (cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in values.ravel().tolist())
        return [None if cell != cell else as_text(cell).strip() or None for cell in cells]


def read_archive(spec: EegSpec, root: Path, path: Path) -> Trials:
    archive = Archive(path, spec.columns)
    shape, dtype = archive.read("X", read_shape)
    if len(shape) not in (2, 3) or 0 in shape or dtype.kind not in "fiu":
        raise HbenchError(
            f"X in {path} is {dtype} of the shape {shape}. It must be real numbers: trials x channels x samples, or "
            "trials x features."
        )
    columns = ["subject", "ps", *(["sr"] if "sr" in archive.members else [])]
    labels = pl.DataFrame(
        {name: archive.texts(name, shape[0], "trials") for name in columns}, dict.fromkeys(columns, pl.String)
    ).with_columns(pl.Series(WHERE, [f"{path.name} X[{row}]" for row in range(shape[0])]))

    waveforms = len(shape) == 3
    inputs: Literal["waveforms", "features"] = "waveforms" if waveforms else "features"
    key, patterns = "channels" if waveforms else "features", spec.channels or spec.features
    rate: dict[str, Any] = {"sfreq": _sampling_rate(archive)} if waveforms else {}
    whole = cache(lambda: archive.read("X", read_array))
    if "ch_names" not in archive.members:
        if patterns:
            raise HbenchError(f"{path} has no `ch_names`, so its {key} cannot be chosen by name. Add it.")
        return Trials(labels, lambda rows: whole()[rows], lambda: digest_of_values(whole(), rate), inputs, rate)
    names = [name or "" for name in archive.texts("ch_names", shape[1], key)]

    def values_of(kept: list[str]) -> NDArray[Any]:
        return whole() if kept == names else whole()[:, np.isin(names, kept)]

    def digest_of(kept: list[str]) -> str:
        return digest_of_values(values_of(kept), {"ch_names": kept} | rate)

    if not patterns and not waveforms:
        raise ask_for_features(spec, root, labels, names, names, whole(), digest_of)
    kept = listed(patterns, names, key.removesuffix("s")) if patterns else names
    if not patterns:
        require_pinned_channels(spec, root, names, kept, digest_of)
    values = cache(lambda: values_of(kept))
    return Trials(labels, lambda rows: values()[rows], lambda: digest_of(kept), inputs, {"ch_names": kept} | rate)


def _sampling_rate(archive: Archive) -> float | None:
    if "sfreq" not in archive.members:
        return None
    rate = archive.read("sfreq", read_array)
    if rate.size != 1 or rate.dtype.kind not in "fiu" or not 0 < rate.item() < np.inf:
        raise HbenchError(f"`sfreq` in {archive.path} must be one positive number, in hertz.")
    return float(rate.item())
