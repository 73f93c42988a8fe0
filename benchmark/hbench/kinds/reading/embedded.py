"""Recordings that a Parquet or Arrow table holds in its cells. Each is kept as a file, named by its content."""

import hashlib
import io
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from hbench._util.errors import HbenchError
from hbench._util.files import safe_name, write_atomically
from hbench._util.home import home

PREFIX = "embedded:"
SUFFIXES = {
    b"RIFF": ".wav",
    b"fLaC": ".flac",
    b"OggS": ".ogg",
    b"\x89PNG": ".png",
    b"\xff\xd8": ".jpg",
    b"\x93NUMPY": ".npy",
}


def path_of(root: Path, name: str) -> Path:
    """Where the file with this id is."""
    return home() / "own" / "embedded" / safe_name(name.removeprefix(PREFIX)) if is_embedded(name) else root / name


def is_embedded(name: str) -> bool:
    return name.startswith(PREFIX)


def unpacked(cell: Any) -> str:
    """The id of a cell's recording, or its path if the cell holds only that."""
    parts = cell if isinstance(cell, dict) else {"bytes" if isinstance(cell, bytes) else "array": cell}
    path = str(parts.get("path") or "")
    if not (content := parts.get("bytes") or _samples(parts)):
        return path
    original = PureWindowsPath(path)
    suffix = original.suffix.lower() if parts.get("bytes") else ""
    suffix = suffix or next((suffix for start, suffix in SUFFIXES.items() if content.startswith(start)), "")
    stem = f"{safe_name(original.stem)[:50]}-" if original.stem else ""
    name = PREFIX + safe_name(f"{stem}{hashlib.sha256(content).hexdigest()[:16]}{suffix[:8]}")
    kept = path_of(Path(), name)
    if not (kept.is_file() and kept.read_bytes() == content):
        write_atomically(kept, content)
    return name


def _samples(parts: dict[str, Any]) -> bytes:
    """Audio if they come with their rate, and otherwise a trace."""
    from hbench.formats.audio import MAX_RATE, encode_wav

    if not (parts.keys() & {"bytes", "path", "array"}):
        raise HbenchError(f"A cell with {', '.join(parts)} is no recording. Name another column in `columns`.")
    if not parts.get("array"):
        return b""
    try:
        samples = np.asarray(parts["array"], np.float32)
    except (ValueError, TypeError):
        raise HbenchError("A cell's list is not of samples. Give each recording a row of its own.") from None
    if isinstance(rate := parts.get("sampling_rate"), int | float) and 1 <= rate <= MAX_RATE:
        return encode_wav(samples.T if samples.shape[0] < samples.shape[-1] else samples, round(rate))
    np.save(buffer := io.BytesIO(), samples)
    return buffer.getvalue()
