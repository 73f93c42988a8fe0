"""What models have learnt from which task, remembered in hbench's home by its content.

So neither a later run nor another name turns a checkpoint, or a fitted model, into given weights.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from hbench._util.files import atomic
from hbench._util.home import home
from hbench._util.shuffling import opaque
from hbench.core.data_version import DataVersion
from hbench.models.file_use import changed_at
from hbench.models.own_code import is_own
from hbench.models.pickled import CodePickler


class Learnt:
    """A task counts as the same while its answer key or its media are. A read-only home remembers nothing."""

    def __init__(self, task: DataVersion) -> None:
        self.task = task.task
        self._digests = [digest for digest in (task.digest, task.media_digest) if digest]
        self._folder = home() / "learnt"

    def add_file(self, checksum: str) -> None:
        self._write("files", checksum, "a")

    def has_file(self, checksum: str, since: int = 0) -> bool:
        """`since` is the earliest time, in nanoseconds, at which it may have been added."""
        is_known = not set(self._digests).isdisjoint(self._read("files", checksum))
        return is_known and changed_at(str(self._folder / "files" / checksum)) >= since

    def begin_writing(self, path: str, fold: str) -> bool:
        """Covers the file until its content is known, for folds that run at once and for one that is killed."""
        return self._write("writing", opaque(path), "w", fold)

    def writer_of(self, path: str) -> tuple[str, bool]:
        """The unfinished fold that wrote the file last, if any, and whether it learnt from this task."""
        fold, *digests = self._read("writing", opaque(path)) or [""]
        return fold, not set(self._digests).isdisjoint(digests)

    def end_writing(self, path: str) -> None:
        with suppress(OSError):
            (self._folder / "writing" / opaque(path)).unlink()

    def add_model(self, values: set[int]) -> None:
        content = np.array(sorted(values), np.uint64)
        for digest in self._digests:
            target = self._folder / "models" / digest / f"{xxh3_64_intdigest(content.tobytes()):x}.npy"
            with suppress(OSError), atomic(target) as scratch:
                np.save(scratch, content)

    def has_model(self, values: Callable[[], set[int]]) -> bool:
        """Whether these include all that one fitted model has learnt."""
        paths = [path for digest in self._digests for path in (self._folder / "models" / digest).glob("[!.]*.npy")]
        held = values() if paths else set()
        return any(held.issuperset(np.load(path, allow_pickle=False).tolist()) for path in paths)

    def _write(self, folder: str, name: str, mode: str, *words: str) -> bool:
        with suppress(OSError):
            (self._folder / folder).mkdir(parents=True, exist_ok=True)
            with (self._folder / folder / name).open(mode) as file:
                file.write(" ".join([*words, *self._digests]) + "\n")
            return True
        return False

    def _read(self, folder: str, name: str) -> list[str]:
        with suppress(OSError):
            return (self._folder / folder / name).read_text().split()
        return []


def values_in(model: object) -> set[int]:
    """A digest of each array, number, text and class that pickling the model meets."""
    digests = set()

    class Digester(CodePickler):
        def persistent_id(self, item: Any) -> int | str | None:
            if (torch := sys.modules.get("torch")) and isinstance(item, torch.Tensor):
                with suppress(RuntimeError, ValueError, TypeError):  # A lazy layer has no values yet.
                    self.persistent_id(item.detach().reshape(-1).view(torch.uint8).cpu().numpy())
            elif isinstance(item, np.ndarray) and not item.dtype.hasobject:
                digests.add(xxh3_64_intdigest(item.tobytes()))
            elif isinstance(item, float | str | bytes | bytearray | type):
                digests.add(digest_of(item))
                return super().persistent_id(item)
            else:
                return super().persistent_id(item)
            return "digested"

    with suppress(Exception):  # What cannot be pickled is known by the part before it.
        Digester(SimpleNamespace(write=len), is_own).dump(model)
    return digests


def digest_of(item: float | str | bytes | bytearray | type) -> int:
    text = f"class {item.__name__}" if isinstance(item, type) else repr(item)
    return xxh3_64_intdigest(text.encode())
