"""A run's folder: run.json, the finished folds, then each task's predictions and results.json."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from hbench._util.documents import read_document, write_document
from hbench._util.errors import HbenchError, some_of
from hbench._util.files import remove, remove_partials, safe_name
from hbench._util.shuffling import opaque
from hbench.runs.records import Part, RunRecord

LOCK_WAIT_SECONDS = 3


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"
        self.scores = path / "results.json"

    @classmethod
    def create(cls, parent: Path, record: RunRecord) -> "RunFolder":
        """A folder that no other run has, even one started in the same second."""
        parent.mkdir(parents=True, exist_ok=True)
        stem = f"{safe_name(record.plan.model)}-{datetime.now():%Y%m%d-%H%M%S}"
        for number in count(1):
            folder = cls(parent / (stem if number == 1 else f"{stem}-{number}"))
            with suppress(FileExistsError):
                folder.path.mkdir()
                break
        write_document(folder.record, record)
        return folder

    @classmethod
    def find(cls, path: Path) -> "RunFolder":
        """The run at `path`, or the only run inside it."""
        if cls(path).record.is_file():
            return cls(path)
        inside = sorted(record.parent for record in path.glob("*/run.json"))
        if len(inside) == 1:
            return cls(inside[0])
        if inside:
            raise HbenchError(f"{path} holds {len(inside)} runs. Name one: {some_of(inside, 3)}.")
        raise HbenchError(f"{path} is not a run: it has no run.json. Give the folder that `hbench evaluate` printed.")

    def predictions(self, task: str) -> Path:
        return self.path / "predictions" / f"{safe_name(task)}.csv.gz"

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path / ".lock", timeout=LOCK_WAIT_SECONDS):
                for folder in (self.path, self.path / "predictions"):
                    remove_partials(folder)
                yield
        except Timeout:
            raise HbenchError(f"Another process is working on {self.path}. Wait for it, or stop it.") from None

    def save_part(self, task: str, seed: int, fold: str, part: Part) -> None:
        write_document(self._part(task, seed, fold), part, indent=-1)

    def part(self, task: str, seed: int, fold: str) -> Part | None:
        """None if the fold has not finished, or its file is damaged."""
        with suppress(HbenchError):
            return read_document(self._part(task, seed, fold), Part)
        return None

    def has_parts(self) -> bool:
        return any(self.path.glob("folds/*.json"))

    def remove_if_empty(self) -> None:
        """A model that fails at once leaves no folder. One that another process works on stays."""
        with suppress(Timeout), FileLock(self.path / ".lock", timeout=0):
            if not (self.has_parts() or self.scores.exists()):
                shutil.rmtree(self.path, ignore_errors=True)

    def remove_parts(self) -> None:
        remove(self.path / "folds")

    def _part(self, task: str, seed: int, fold: str) -> Path:
        return self.path / "folds" / f"{safe_name(task)}-{seed}-{safe_name(fold)}-{opaque(task, fold)[:8]}.json"
