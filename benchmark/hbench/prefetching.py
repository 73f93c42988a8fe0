"""Decoding in threads, one batch ahead of the model."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
MOST_THREADS = 8


def one_ahead(decode: Callable[[T], R], batches: Iterable[Iterable[T]]) -> Iterator[list[R]]:
    """Each batch, decoded. The next one is under way while the caller works on this one."""
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        started = (pool.map(decode, batch) for batch in chain(batches, [()]))
        for decoded, _ in pairwise(started):
            yield list(decoded)
