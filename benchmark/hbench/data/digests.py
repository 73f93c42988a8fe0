"""A task's two digests. They cover content, never a file format, so no library's version changes them."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
import polars as pl

from hbench._util.files import sha256_of
from hbench._util.progress import with_progress
from hbench.core.manifest import Track


def canonical(key: pl.DataFrame) -> pl.DataFrame:
    """Rows in one order, so that nothing depends on the order in which an importer found them."""
    return key.sort(sorted(key.columns))


def key_digest(key: pl.DataFrame, tracks: Sequence[Track]) -> str:
    """Covers ids, splits, labels, texts, class names and prompts. Columns hold text or integers."""
    content = [
        [(t.name, t.unit, t.classes, t.prompts) for t in tracks],
        canonical(key).to_dict(as_series=False),
    ]
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()


def digest_of_files(paths: Iterable[Path]) -> str:
    """One digest of the files' content, wherever they lie."""
    digests = sorted(sha256_of(path) for path in with_progress(list(paths), "Checking files"))
    return hashlib.sha256("".join(digests).encode()).hexdigest()
