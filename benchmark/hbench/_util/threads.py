"""Work that releases the interpreter's lock, such as decoding, spread over this process's share of the cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")
MOST_THREADS = 8


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results in the items' order. Meanwhile BLAS has one thread, or the threads' teams would fight for cores."""
    with threadpool_limits(1, "blas"), _pool() as pool:
        yield from pool.map(function, items)


def one_ahead(decode: Callable[[T], R], batches: Iterable[Iterable[T]]) -> Iterator[list[R]]:
    """Each batch, decoded. The next one is under way while the caller works on this one."""
    with _pool() as pool:
        started = (pool.map(decode, batch) for batch in chain(batches, [()]))
        for decoded, _ in pairwise(started):
            yield list(decoded)


def _pool() -> ThreadPoolExecutor:
    """--jobs and cluster schedulers state a process's share in OMP_NUM_THREADS."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(share) if share.isdecimal() else os.cpu_count()
    return ThreadPoolExecutor(min(MOST_THREADS, cores or 1))
