"""Atomic writes, safe names and file digests."""

import hashlib
import re
import secrets
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

MOST_NAME_BYTES = 80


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
    """Writes the file so that a reader sees either its old content or all of the new."""
    with atomic(target) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def new_folder(first: Path) -> Path:
    """One that nobody else has made, even in the same moment: `first`, or else `first-2`, and so on."""
    first.parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (folder := first if number == 1 else first.with_name(f"{first.name}-{number}")).mkdir()
            break
    return folder


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def remove(path: Path) -> None:
    """Deletes a file, a link or a whole folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_partials(folder: Path) -> None:
    """Clear what a killed `atomic` left behind. Call it only while holding the folder's lock."""
    for path in folder.glob(".partial-*"):
        remove(path)


def sha256_of(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(path: Path) -> str:
    """Against damage and change, not forgery. SHA-256 would cost a second a gigabyte at every load."""
    from xxhash import xxh3_128

    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def safe_name(text: str) -> str:
    """A generated part of a file name that every file system takes. Never apply it to a user's path.

    Letters of any script stay. Where a name beyond ASCII loses anything, a digest keeps it apart from others.
    """
    if text.isascii():  # Stored files bear these names, so this rule never changes.
        return re.sub(r"[^A-Za-z0-9_.]+", "-", text).strip("-.")[:MOST_NAME_BYTES] or "unnamed"
    text = unicodedata.normalize("NFC", text)
    kept = re.sub("-+", "-", "".join(c if fits_a_name(c) else "-" for c in text)).strip("-.")
    if kept == text and len(kept.encode()) <= MOST_NAME_BYTES:
        return kept
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
    start = kept.encode()[: MOST_NAME_BYTES - len(digest) - 1].decode(errors="ignore")
    return f"{start.rstrip('-')}-{digest}".lstrip("-")


def fits_a_name(character: str) -> bool:
    """A letter, accent or digit of any script, or one of _ . -"""
    return character in "_.-" or unicodedata.category(character).startswith(("L", "M", "Nd"))
