"""Pseudo-random orders and names that depend on neither the labels nor any library's version."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def opaque(*parts: object) -> str:
    """A short, repeatable name that gives nothing of these parts away."""
    return hashlib.sha256("\x1f".join(map(str, parts)).encode()).hexdigest()[:16]


def shuffled(ids: Iterable[str], *salt: object) -> list[str]:
    """The distinct ids, in an order that is fixed by `salt` and independent for each salt."""
    prefix = opaque(*salt)
    return sorted(set(ids), key=lambda name: hashlib.sha256((prefix + name).encode()).digest())


def permutation(count: int, *salt: object) -> NDArray[np.int64]:
    """Quicker than `shuffled`, but another count gives another order. RandomState's stream never changes."""
    return np.random.RandomState(int(opaque(*salt)[:8], 16)).permutation(count)
