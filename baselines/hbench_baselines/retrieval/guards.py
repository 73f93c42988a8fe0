"""Checks that every retrieval model makes."""

from collections.abc import Iterable
from typing import TypeVar

from hbench import HbenchError, VibrationPair

T = TypeVar("T")


def require_two_signals(pairs: Iterable[VibrationPair]) -> None:
    if (count := len({pair.item for pair in pairs})) < 2:
        raise HbenchError(f"Training needs captions of at least two signals, and got {count}.")


def fitted(learned: T | None) -> T:
    if learned is None:
        raise HbenchError("This model learns to match signals and captions in fit: leave out --zero-shot.")
    return learned
