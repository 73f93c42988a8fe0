"""A model as it was before any training, packed for other processes: workers, and the one that runs a job alone."""

import io
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from hbench._util.errors import HbenchError, ModelError
from hbench._util.lifeline import exit_with_parent
from hbench.data.store import TaskData
from hbench.kinds import load_task_data
from hbench.models import leftovers
from hbench.models.model import Model
from hbench.runs.jobs import Job, run_job
from hbench.runs.records import JobRecord
from hbench.runs.watch import Watch

_unpacked: dict[int, tuple[Watch, dict[str, TaskData]]] = {}
# Seeds are global to a process, so a worker with several threads still runs one job at a time.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Shipment:
    content: bytes
    kinds: frozenset[str]
    since: int
    """When the work began."""

    @classmethod
    def of(cls, model: Model, data: Mapping[str, TaskData], kinds: frozenset[str], since: int) -> "Shipment":
        """A worker loads for itself any task that `data` lacks."""
        try:
            return cls(_packed((model, dict(data)), model.origin.live_module()), kinds, since)
        except Exception as error:
            raise ModelError(
                f"The model cannot be sent to another process ({error}). Give its class, a function, or its file."
            ) from error

    def work(self, job: Job) -> JobRecord:
        """In a worker, which unpacks it once, so that a model's file is imported once."""
        with _one_at_a_time:
            if self.since not in _unpacked:
                _unpacked.clear()
                model, data = pickle.loads(self.content)
                _unpacked[self.since] = (Watch(model, self.kinds, self.since, parallel=True), data)
            watch, data = _unpacked[self.since]
            return watch.run(job, _data_for(job, data))

    def work_alone(self, job: Job, times: int, found: Collection[str], written: Collection[str]) -> list[JobRecord]:
        """In a new process, while the files that were `found`, and the folders made for them, are away."""
        made = {str(folder) for path in found for folder in Path(path).parents} & set(written)
        with tempfile.TemporaryDirectory() as scratch:
            order, answer = Path(scratch, "order"), Path(scratch, "answer")
            order.write_bytes(pickle.dumps(sys.path) + _packed((self.content, job, times), None))
            try:
                with leftovers.set_aside({*found, *made}):
                    done = subprocess.run(
                        [sys.executable, "-P", "-c", _SERVE, order, answer], capture_output=True, check=False
                    )
            finally:
                for path in {*found, *written}:
                    leftovers.mark(path, finished=True)
            if done.returncode:
                raise ModelError(done.stderr.decode(errors="replace").strip().rpartition(_FAULT)[2][-1000:])
            return msgspec.json.decode(answer.read_bytes(), type=list[JobRecord])


_FAULT = "hbench: the job failed: "
_SERVE = (
    "import pickle, sys; order = open(sys.argv[1], 'rb'); sys.path[:] = pickle.load(order); "
    "from hbench.runs.shipment import serve; serve(order, sys.argv[2])"
)


def serve(order: io.BufferedReader, answer: str) -> None:
    exit_with_parent()
    content, job, times = pickle.load(order)
    model, data = pickle.loads(content)
    try:
        watch = Watch(model, [job.task.manifest.kind], 0, parallel=False)
        Path(answer).write_bytes(
            msgspec.json.encode([run_job(job, _data_for(job, data), watch.fresh) for _ in range(times)])
        )
    except HbenchError as error:
        sys.exit(f"{_FAULT}{error}")


def _data_for(job: Job, data: dict[str, TaskData]) -> dict[str, TaskData]:
    for task, planned in ((job.task, job.planned), (job.source, job.planned.source)):
        if task and planned and task.reference not in data:
            loaded = load_task_data(task)
            if loaded.version != planned.data:
                raise HbenchError(f"A worker holds other data for {task.name}. Prepare it there from the same files.")
            data[task.reference] = loaded
    return data


def _packed(content: object, by_value: str | None) -> bytes:
    """The module `by_value` travels as it is now, and is not imported again."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            # Pickle would look a cached function up by its name, which a notebook's does not have elsewhere.
            if isinstance(item, _CACHED_FUNCTION) and item.__module__ in (by_value, "__main__"):
                return _cached_anew, (item.__wrapped__, item.cache_parameters())
            return super().reducer_override(item)

    module, buffer = sys.modules.get(by_value or ""), io.BytesIO()
    if module:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(buffer).dump(content)
    finally:
        if module:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()


_CACHED_FUNCTION: Any = type(lru_cache(print))


def _cached_anew(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
