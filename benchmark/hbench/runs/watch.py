"""Runs jobs in one process, and notes what each could have got from others, and which files the model is made of."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from hbench._util.errors import ModelError, some_of
from hbench._util.files import checksum
from hbench.data.store import TaskData
from hbench.kinds.protocol import Memo
from hbench.models import leftovers
from hbench.models.file_use import FileUse, changed_at
from hbench.models.given_files import GivenFiles
from hbench.models.guard import Guarded
from hbench.models.model import Model
from hbench.models.shared_state import SharedState
from hbench.runs.jobs import Job, run_job
from hbench.runs.records import Exposure, JobRecord

CLOCK_TICK_SECONDS = 0.01
_unchecked: dict[int, dict[str, int]] = {}
"""What evaluations of this process left in memory without being cleared, by when they began."""


def start_of_work() -> int:
    """A time that files written from now on are not older than, though their clock is coarse."""
    now = time.time_ns()
    time.sleep(CLOCK_TICK_SECONDS)
    return now


class Watch:
    def __init__(self, model: Model, kinds: Iterable[str], since: int, parallel: bool) -> None:
        self._model, self._since, self._parallel = model, since, parallel
        roots = model.roots(kinds)
        self._is_trusted = not roots
        self._state = SharedState(roots, model.origin.packages)
        self._given = GivenFiles(model.origin, self._state.texts, model.settings.texts())
        self._memory = self._left_earlier()
        self._built: dict[tuple[str, int], list[int]] = {}
        self._marked: set[tuple[str, int]] = set()
        self._ignored = FileUse().ignored
        self._memo: Memo = {}
        self._jobs = 0

    def run(self, job: Job, data: Mapping[str, TaskData]) -> JobRecord:
        began, use = time.time_ns(), FileUse(leftovers.mark, ignored=self._ignored)
        named = self._given.named_now()
        try:
            with use.recording():
                record = run_job(job, data, self.fresh, self._memo)
        finally:
            use.add_unseen(named, self._model.loading)
            written = self._mark_written(use)
        found = self._found(use, began)
        if job.planned.mode != "zero-shot" and (changes := self._state.changes()):
            self._memory |= changes.keys()
            _unchecked[self._since] = changes
        self._jobs += 1
        exposure = Exposure(memory=sorted(self._memory), found=found, written=sorted(written), first=self._jobs == 1)
        files = self._given.newly_read(use, written | found.keys()) if self._model.code_digest else {}
        return replace(record, exposure=Exposure() if self._is_trusted else exposure, files=files)

    def clear(self) -> None:
        """Once the changes in memory are known to be harmless."""
        _unchecked.pop(self._since, None)

    def fresh(self, kind: str, seed: int) -> Guarded:
        self._state.rewind_generators()
        model = self._model.fresh(kind, seed)
        # This finds what a library hands to every model, where no place in the user's code holds it.
        if not self._is_trusted and len(built := self._built.setdefault((kind, seed), [])) < 2:
            built.append(self._state.arrays_of(model.inner))
            if built[0] != built[-1]:
                self._memory.add("the arrays that a new model starts with")
        return model

    def _left_earlier(self) -> set[str]:
        left = next((set(left) for left in _unchecked.values() if left.items() <= self._state.at_first.items()), set())
        if left and self._model.origin.reference is None:
            raise ModelError(
                f"{some_of(sorted(left))} still holds what an earlier evaluation's training put there. Define the "
                "model again, or restart Python, and keep all that it learns in attributes of `self`."
            )
        return left

    def _mark_written(self, use: FileUse) -> set[str]:
        """With the files that changed during the work, since compiled code writes unseen."""
        now = time.time_ns()
        changes = {(path, changed_at(path)) for path in use.found if not path.endswith(".py")}
        written = {(path, at) for path, at in changes if self._since <= at <= now or (path in use.written and not at)}
        for path, _ in written - self._marked:
            leftovers.mark(path, finished=True)
        self._marked |= {(path, at) for path, at in written if at}
        return {path for path, at in written if at != use.found[path] or path in use.written}

    def _found(self, use: FileUse, began: int) -> dict[str, str]:
        found = {}
        for path in use.opened | use.examined:
            # A file that is newer than this job is its own, unless others run beside it.
            was_there = use.found[path] and (use.found[path] < began or self._parallel)
            if was_there and leftovers.is_marked(path, use.found[path], changed_at(path)):
                found[path] = ""
            if self._parallel and path in use.opened and changed_at(path) >= self._since:
                found[path] = checksum(Path(path))
        return found
