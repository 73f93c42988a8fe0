"""Where jobs run: in this process, in local processes, or on a Dask cluster."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from dataclasses import dataclass
from itertools import cycle, islice

from hbench._util.errors import HbenchError, ModelError
from hbench._util.extras import needs_extra
from hbench._util.progress import console
from hbench._util.supervisor import CRASH_ADVICE, exit_with_parent
from hbench.data.store import TaskData
from hbench.kinds import load_task_data
from hbench.models.model import Model
from hbench.runs.jobs import Job, run_job
from hbench.runs.records import Part

Finished = Iterator[tuple[Job, dict[str, Part]]]
CONNECT_SECONDS = 10
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise HbenchError("--jobs must be at least 1.")
        if self.cluster and self.jobs > 1:
            raise HbenchError("Give --jobs for local processes or --cluster for Dask's workers, not both.")

    def run(self, model: Model, data: Mapping[str, TaskData], jobs: Sequence[Job]) -> Finished:
        """Each job with its parts, as it finishes."""
        if self.cluster and jobs:
            return _on_cluster(self.cluster, _Shipment.of(model, None), jobs)
        if min(self.jobs, len(jobs)) > 1:
            return _in_processes(min(self.jobs, len(jobs)), _Shipment.of(model, data), jobs)
        return ((job, run_job(model, data[job.task.name], job)) for job in jobs)


@dataclass(frozen=True)
class _Shipment:
    """What a worker needs for every job. It is unpacked once, so that a model's file is imported once."""

    token: str
    content: bytes

    @classmethod
    def of(cls, model: Model, data: Mapping[str, TaskData] | None) -> "_Shipment":
        import cloudpickle

        try:
            return cls(os.urandom(8).hex(), cloudpickle.dumps((model, dict(data or {}))))
        except Exception as error:
            raise ModelError(
                f"The model cannot be sent to a worker ({error}). Give its class, a function, or its file."
            ) from error


_unpacked: dict[str, tuple[Model, dict[str, TaskData]]] = {}
# Seeds are global to a process, so a worker with several threads still runs one job at a time.
_one_at_a_time = threading.Lock()


def _work(shipment: _Shipment, job: Job) -> dict[str, Part]:
    import cloudpickle

    with _one_at_a_time:
        if shipment.token not in _unpacked:
            _unpacked.clear()
            _unpacked[shipment.token] = cloudpickle.loads(shipment.content)
        model, data = _unpacked[shipment.token]
        if job.task.name not in data:
            frozen = load_task_data(job.task)
            if (frozen.key.digest, frozen.media_digest) != (job.planned.digest, job.planned.media_digest):
                raise HbenchError(
                    f"A worker holds other data for {job.task.name}. Prepare it there from the same files."
                )
            data[job.task.name] = frozen
        return run_job(model, data[job.task.name], job)


def _in_processes(count: int, shipment: _Shipment, jobs: Sequence[Job]) -> Finished:
    """A pool for each worker, since each has its own GPU in its environment."""
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    threads = {name: os.environ.get(name, str(max(1, cpu_count() // count))) for name in THREAD_LIMITS}
    places = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in _visible_gpus()] or [{}]
    pools = [
        ProcessPoolExecutor(1, initializer=_start_worker, env=threads | place) for place in islice(cycle(places), count)
    ]
    waiting = iter(jobs)
    running = {pool.submit(_work, shipment, job): (pool, job) for pool, job in zip(pools, waiting, strict=False)}
    try:
        while running:
            # Once Polars has hooked the signal, Ctrl-C no longer ends a wait that has no timeout.
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                pool, job = running.pop(future)
                yield job, future.result()
                if following := next(waiting, None):
                    running[pool.submit(_work, shipment, following)] = (pool, following)
    except BrokenExecutor:
        raise ModelError(f"A worker's process died. {CRASH_ADVICE}") from None
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _visible_gpus() -> list[str]:
    torch = sys.modules.get("torch")
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",") if listed else [str(gpu) for gpu in range(torch.cuda.device_count() if torch else 0)]


def _start_worker() -> None:
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent ends its workers.
    console.quiet = True  # Only the parent draws progress bars.


def _on_cluster(address: str, shipment: _Shipment, jobs: Sequence[Job]) -> Finished:
    with needs_extra("cluster", "--cluster"):
        import distributed
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HbenchError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give its tcp:// address."
        ) from None
    with client:
        futures = {client.submit(_work, shipment, job, pure=False): job for job in jobs}
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except distributed.KilledWorker:
            raise ModelError(f"One fold has killed several workers in turn. {CRASH_ADVICE}") from None
        except distributed.client.FutureCancelledError:
            raise HbenchError(f"The Dask scheduler at {address} went away. Start it again.") from None
