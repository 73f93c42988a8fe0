"""A run's folder: run.json, the finished folds, then each task's predictions and results.json."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from hbench._util.documents import read_document, write_document
from hbench._util.errors import HbenchError, some_of
from hbench._util.files import new_folder, remove, remove_partials, safe_name
from hbench.models.given_files import path_of
from hbench.runs.records import JobRecord, RunRecord, Scores

LOCK_WAIT_SECONDS = 3


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"
        self.scores = path / "results.json"
        self.arrays = path / "settings"
        self.fold_dirs = path / "fold_dirs"
        self._jobs = path / "folds"

    @classmethod
    def create(cls, parent: Path, record: RunRecord) -> "RunFolder":
        """A folder that no other run has, even one started in the same second."""
        folder = cls(new_folder(parent / f"{safe_name(record.plan.model)}-{datetime.now():%Y%m%d-%H%M%S}"))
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

    def save_job(self, name: str, record: JobRecord) -> None:
        write_document(self._jobs / f"{name}.json", record, indent=-1)

    def finished_jobs(self) -> dict[str, JobRecord]:
        """By name. One whose file is damaged is left out, and so runs again."""
        records = {}
        for path in self._jobs.glob("[!.]*.json"):
            with suppress(HbenchError):
                records[path.stem] = read_document(path, JobRecord)
        return records

    def files_read(self) -> dict[str, str]:
        if self.scores.exists():
            return read_document(self.scores, Scores).files
        return files_read(self.finished_jobs().values())

    def has_jobs(self) -> bool:
        return any(self._jobs.glob("*.json"))

    def remove_if_empty(self) -> None:
        """A model that fails at once leaves no folder, unless that is in use or holds more than the plan."""
        with suppress(Timeout), FileLock(lock := self.path / ".lock", timeout=0):
            files = {path for path in self.path.rglob("*") if not path.is_dir() and path.parent != self.arrays}
            if files <= {self.record, lock}:
                shutil.rmtree(self.path, ignore_errors=True)

    def remove_jobs(self) -> None:
        remove(self._jobs)


def files_read(records: Collection[JobRecord]) -> dict[str, str]:
    """The state of each of the user's files that these jobs read, but for those that the model itself writes."""
    written = {path for record in records for path in record.written}
    written |= {str(Path(path).parent) for path in written}
    return {source: state for r in records for source, state in r.files.items() if path_of(source) not in written}
