"""What a protocol is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from hbench.core.manifest import Track
from hbench.core.results import Mode
from hbench.data.store import TaskData
from hbench.models.guard import Guarded


@dataclass(frozen=True)
class Trial:
    """One model with one seed on one task."""

    frozen: TaskData
    tracks: list[Track]
    seed: int
    mode: Mode
    fresh_model: Callable[[], Guarded]


@dataclass(frozen=True)
class Outcome:
    predictions: pl.DataFrame
    """`fold`, `track`, and the columns of the kind."""
    transductive: bool
    model: Guarded
    """The last model used, for what it says of itself."""
