"""Runs an evaluation's jobs in one process, apart from each other, and notes which files the model is made of."""

import secrets
import threading
from collections.abc import Collection, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from hbench._util.errors import HbenchError, ModelError
from hbench._util.files import new_folder, remove_if_empty
from hbench.data.store import TaskData
from hbench.kinds import load_task_data
from hbench.kinds.protocol import Memo
from hbench.models.fold_files import RunFiles
from hbench.models.given_files import GivenFiles
from hbench.models.guard import Guarded
from hbench.models.learnt import Learnt
from hbench.models.model import Model
from hbench.models.reloading import Reloader
from hbench.models.settings import texts_among
from hbench.runs.jobs import Job, run_job
from hbench.runs.records import JobRecord


class Runner:
    def __init__(self, model: Model, kinds: Collection[str], shares: Collection[str], fold_dirs: Path | None) -> None:
        """Each `fold_dir` is made in `fold_dirs`, or else is temporary."""
        self.model, self._kinds, self._fold_dirs = model, sorted(kinds), fold_dirs and fold_dirs.absolute()
        self._shares = list(dict.fromkeys([*shares, *model.declared_shares(kinds)]))
        self._files = RunFiles(model, self._shares)
        self._given = GivenFiles(model.origin, texts_among(model.settings.stored))
        self._memo: Memo = {}

    @cached_property
    def _reloader(self) -> Reloader:
        return Reloader(self.model, self._kinds, self._shares)

    def run(self, job: Job, data: Mapping[str, TaskData]) -> JobRecord:
        learns = job.planned.mode != "zero-shot" and not (self.model.frozen or self.model.is_trusted)
        reloader = self._reloader if learns else None
        trained = Learnt((job.planned.source or job.planned).data) if learns else None
        with (
            ExitStack() as folders,
            self.model.sources.in_use(),
            self._files.watching(Learnt(job.planned.data), trained) as files,
            reloader.afresh(self.model) if reloader else nullcontext(self.model) as model,
        ):
            fold_dir = partial(_new_folder, self._fold_dirs / job.folder_name, folders) if self._fold_dirs else None
            spare = self._spare if learns else model.fresh
            record = run_job(job, data, partial(model.fresh, new_folder=fold_dir), spare, self._memo)
        use, loading = files.use, self.model.loading
        touched = use.opened | use.examined | self._given.named
        written = use.written | loading.written | set(filter(files.has_changed, touched))
        read = self._given.newly_read([use, loading], written, self._files.given) if self.model.code_digest else {}
        return replace(record, facts=replace(record.facts, shares=self._shares), files=read, written=sorted(written))

    def _spare(self, kind: str, seed: int) -> Guarded:
        with self._reloader.afresh(self.model) as model:
            return model.fresh(kind, seed)

    def for_workers(self, data: Mapping[str, TaskData]) -> "RemoteRunner":
        """A worker loads for itself any task that `data` lacks."""
        import cloudpickle

        reloader = self._reloader
        try:
            return RemoteRunner(cloudpickle.dumps((reloader, self._kinds, self._shares, self._fold_dirs, dict(data))))
        except Exception as error:
            raise ModelError(
                f"The model cannot be sent to another process ({error}). Give its class, a function, or its file."
            ) from error


_in_this_worker: dict[str, tuple[Runner, dict[str, TaskData]]] = {}
# Seeds and modules are global to a process, so a worker with several threads still runs one job at a time.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class RemoteRunner:
    content: bytes
    name: str = field(default_factory=secrets.token_hex)

    def run(self, job: Job) -> JobRecord:
        """In a worker, which makes one `Runner` for the evaluation."""
        import pickle

        with _one_at_a_time:
            if self.name not in _in_this_worker:
                _in_this_worker.clear()
                reloader, *arguments, data = pickle.loads(self.content)
                runner = Runner(reloader.copy(), *arguments)
                runner._reloader = reloader
                _in_this_worker[self.name] = (runner, data)
            runner, data = _in_this_worker[self.name]
            return runner.run(job, _data_for(job, data))


def _data_for(job: Job, data: dict[str, TaskData]) -> dict[str, TaskData]:
    for task, planned in ((job.task, job.planned), (job.source, job.planned.source)):
        if task and planned and task.reference not in data:
            loaded = load_task_data(task)
            if loaded.version != planned.data:
                raise HbenchError(f"A worker holds other data for {task.name}. Prepare it there from the same files.")
            data[task.reference] = loaded
    return data


def _new_folder(first: Path, afterwards: ExitStack) -> Path:
    """One that an interrupted try has left stays as it is. One that stays empty is not kept."""
    folder = new_folder(first)
    afterwards.callback(remove_if_empty, folder)
    return folder
