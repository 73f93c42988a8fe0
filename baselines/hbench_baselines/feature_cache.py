"""A disk cache for the outputs of frozen computations, shared between folds, runs and processes."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from hbench.sdk import atomic, home

T = TypeVar("T")


def cached_features(
    function_digest: str,
    inputs: Sequence[T],
    input_digests: Sequence[str],
    compute: Callable[[list[T]], Iterable[NDArray[Any]]],
) -> list[NDArray[Any]]:
    """One array per input. `compute` gets each distinct input that is not cached yet, and may be lazy.

    `function_digest` must change whenever the output could: derive it from the weights' content, the settings
    and the code (see `digest_of`), never from a name.
    """
    folder = home() / "features" / digest_of(function_digest)
    paths = [folder / f"{digest_of(digest)}.npz" for digest in input_digests]
    distinct = dict(zip(paths, inputs, strict=True))
    found = {path: array for path in distinct if (array := _read(path)) is not None}
    if missing := [path for path in distinct if path not in found]:
        for path, array in zip(missing, compute([distinct[path] for path in missing]), strict=True):
            with atomic(path) as scratch:
                np.savez(scratch, array)
            found[path] = array
    return [found[path] for path in paths]


def digest_of(*parts: str | bytes | Path) -> str:
    """A digest of texts, bytes and the content of files."""
    digest = hashlib.sha256()
    for part in parts:
        content = part.read_bytes() if isinstance(part, Path) else part
        digest.update(hashlib.sha256(content.encode() if isinstance(content, str) else content).digest())
    return digest.hexdigest()[:32]


def image_digest(image: Image) -> str:
    return digest_of(f"{image.mode}{image.size}", image.tobytes())


def _read(path: Path) -> NDArray[Any] | None:
    """None if the file is missing, or fails the archive's checksum."""
    try:
        with ZipFile(path) as archive:
            array: NDArray[Any] = np.load(BytesIO(archive.read("arr_0.npy")), allow_pickle=False)
    except (OSError, KeyError, EOFError, RuntimeError, BadZipFile, zlib.error):
        return None
    return array
