"""Where jobs run: in this process, in local processes, or on a Dask cluster."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import cycle, islice
from shutil import which
from typing import Any

from hbench._util.errors import HbenchError, ModelError
from hbench._util.extras import needs_extra
from hbench._util.lifeline import CRASH_ADVICE, exit_with_parent
from hbench._util.progress import console, say
from hbench.data.store import TaskData
from hbench.models.model import Model
from hbench.runs.jobs import Job
from hbench.runs.records import JobRecord
from hbench.runs.runner import RemoteRunner, Runner

Finished = Iterator[tuple[Job, JobRecord]]
CONNECT_SECONDS = 10
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")
# loky takes growth by 300 MB for a leak, and a new worker would load the weights and share the features all over again.
KEEP_GROWN_WORKERS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


@dataclass(frozen=True)
class Workers:
    """Where folds run: in `jobs` local processes, or on the Dask scheduler at the address `cluster`."""

    jobs: int = 1
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise HbenchError("--jobs must be at least 1.")
        if self.cluster and self.jobs > 1:
            raise HbenchError("Give --jobs for local processes or --cluster for Dask's workers, not both.")


def run_jobs(workers: Workers, runner: Runner, jobs: Sequence[Job], data: Mapping[str, TaskData]) -> Finished:
    """Each job with its record, as it finishes."""
    if workers.cluster and jobs:
        return _on_cluster(workers.cluster, runner.for_workers({}), jobs)
    if (count := min(workers.jobs, len(jobs))) > 1:
        return _in_processes(count, _gpus_to_share(runner.model), runner.for_workers(data), jobs)
    return ((job, runner.run(job, data)) for job in jobs)


def _in_processes(count: int, gpus: list[str], runner: RemoteRunner, jobs: Sequence[Job]) -> Finished:
    """A pool for each worker, since each has its own GPU in its environment."""
    from loky import ProcessPoolExecutor, cpu_count

    threads = {name: os.environ.get(name, str(max(1, cpu_count() // count))) for name in THREAD_LIMITS}
    places = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus] or [{}]
    pools = [
        ProcessPoolExecutor(1, initializer=_start_worker, env=threads | place | KEEP_GROWN_WORKERS)
        for place in islice(cycle(places), count)
    ]
    waiting = iter(jobs)
    running = {pool.submit(runner.run, job): (pool, job) for pool, job in zip(pools, waiting, strict=False)}
    try:
        while running:
            # Once Polars has hooked the signal, Ctrl-C no longer ends a wait that has no timeout.
            done = wait(running, 0.2, FIRST_COMPLETED).done
            for future in sorted(done, key=lambda future: future.exception() is not None):
                pool, job = running.pop(future)
                yield job, future.result()
                if following := next(waiting, None):
                    running[pool.submit(runner.run, following)] = (pool, following)
    except BrokenExecutor:
        raise ModelError(f"A worker's process died. {CRASH_ADVICE}") from None
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _on_cluster(address: str, runner: RemoteRunner, jobs: Sequence[Job]) -> Finished:
    with _client(address) as client:
        from distributed import as_completed

        if not client.nthreads():
            say(f"The scheduler at {address} has no workers yet, so this waits. Start one: dask worker {address}")
        futures = {client.submit(runner.run, job, pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            yield futures[future], future.result()


def _gpus_to_share(model: Model) -> list[str]:
    """None where the user names one, as with cuda:1: the workers must then see the same GPUs as this process."""
    if (model.settings.stored.get("device") or model.device) not in (None, "cuda"):
        return []
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in listed.split(",") if gpu]
    if not (which("nvidia-smi") and find_spec("torch")):
        return []
    # This process may not have imported torch, and should hold no GPU memory.
    count = subprocess.run(
        [sys.executable, "-P", "-c", "import torch; print(torch.cuda.device_count())"], capture_output=True, check=False
    )
    with suppress(ValueError):
        return [str(gpu) for gpu in range(int(count.stdout))]
    return []


def _start_worker() -> None:
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent ends its workers.
    console.quiet = True  # Only the parent draws progress bars.


@contextmanager
def _client(address: str) -> Iterator[Any]:
    with needs_extra("cluster", "--cluster"):
        import distributed
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HbenchError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give its tcp:// address."
        ) from None
    try:
        with client:
            yield client
    except distributed.KilledWorker:
        raise ModelError(f"One fold has killed several workers in turn. {CRASH_ADVICE}") from None
    except distributed.client.FutureCancelledError:
        raise HbenchError(f"The Dask scheduler at {address} went away. Start it again.") from None
