"""Trials and their labels, whatever file they came from."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

LABELS = ("subject", "ps", "sr")
SOURCE = "__source__"
"""The column that counts the trials as they were read, before any was moved or left out."""


@dataclass(frozen=True)
class Trials:
    labels: pl.DataFrame
    """`subject`, `ps`, perhaps `sr`, and `WHERE`, as text."""
    values: Callable[[list[int]], NDArray[Any]]
    """Of some rows of `labels`, in that order."""
    digest: Callable[[], str]
    inputs: Literal["waveforms", "features"]
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    overlap: int | None = None
    """With how many later trials one shares samples, where their times are known."""


def as_float32(values: NDArray[Any]) -> NDArray[np.float32]:
    """A value that is too large becomes infinite, and is then refused with the others."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.ascontiguousarray(values, "<f4")


def digest_of_values(values: NDArray[Any]) -> str:
    return digest_of_parts(values.shape, [values])


def digest_of_parts(shape: tuple[int, ...], parts: Iterable[NDArray[Any]], *settings: object) -> str:
    """Of an array that comes some trials at a time. It is the same for the same numbers, however they were saved."""
    digest = hashlib.sha256(repr((shape, settings)).encode())
    for part in parts:
        digest.update(as_float32(part).data)
    return digest.hexdigest()
