"""The score of one model on one track, with the per-unit statistics that every aggregate derives from."""

from typing import Any, Literal

from msgspec import field

from hbench._util.documents import Record
from hbench.core.manifest import KindName

Mode = Literal["zero-shot", "trained", "supervised"]
"""`supervised` models saw class labels where the task gives only descriptions. They are reference lines."""


class Estimate(Record, kw_only=True, frozen=True):
    """A fraction, its 95% interval, and what chance scores."""

    value: float
    low: float
    high: float
    chance: float


class UnitScores(Record, kw_only=True, frozen=True, tag="scores"):
    """Each metric for each signal, averaged over its queries and the seeds."""

    names: list[str]
    groups: list[str]
    scores: dict[str, list[float]]
    chance: dict[str, list[float]]


class UnitConfusions(Record, kw_only=True, frozen=True, tag="confusions"):
    names: list[str]
    classes: list[str]
    pooled: bool
    """Whether a metric is computed once on all counts (touch), or for each unit and then averaged (EEG)."""
    counts: list[tuple[int, int, int, int, int]]
    """Seed, unit, true class, predicted class, count."""


PerUnit = UnitScores | UnitConfusions


class Result(Record, kw_only=True, frozen=True):
    task: str
    version: int
    digest: str
    media_digest: str | None = None
    kind: KindName
    track: str
    mode: Mode
    transductive: bool = False
    synthetic: bool = False
    seeds: int
    unit: str
    units: int
    items: int
    """The queries, images or trials tested."""
    metrics: dict[str, Estimate]
    """The ranking metric comes first."""
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    per_unit: PerUnit

    @property
    def ranking_metric(self) -> str:
        return next(iter(self.metrics))
