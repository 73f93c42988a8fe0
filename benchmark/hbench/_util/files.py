"""Atomic writes, safe names and file digests."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """A scratch path for a file or a new folder, which becomes `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{secrets.token_hex(4)}-{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        remove(scratch)


def write_atomically(target: Path, content: bytes | str) -> None:
    with atomic(target) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_partials(folder: Path) -> None:
    """Clear what a killed `atomic` left behind. Call it only while holding the folder's lock."""
    for path in folder.glob(".partial-*"):
        remove(path)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(path: Path) -> str:
    """Against damage and change, not forgery. SHA-256 would cost a second a gigabyte at every load."""
    from xxhash import xxh3_128

    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def safe_name(text: str) -> str:
    """A generated part of a file name that every file system takes. Never apply it to a user's path."""
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text).strip("-.")[:80] or "unnamed"
