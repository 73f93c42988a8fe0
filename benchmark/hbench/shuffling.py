"""Pseudo-random orders and names that depend on neither the labels nor any library's version."""

import hashlib
from collections.abc import Iterable


def opaque(*parts: object) -> str:
    return hashlib.sha256("\x1f".join(map(str, parts)).encode()).hexdigest()[:16]


def shuffled(ids: Iterable[str], *salt: object) -> list[str]:
    """The distinct ids, in an order that is fixed by `salt` and independent for each salt."""
    prefix = opaque(*salt)
    return sorted(set(ids), key=lambda name: hashlib.sha256((prefix + name).encode()).digest())
