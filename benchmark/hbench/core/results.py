"""The score of one model on one track, with the per-unit statistics that every aggregate derives from."""

from typing import Literal, TypeVar

from msgspec import ValidationError, convert, field

from hbench._util.documents import Record
from hbench._util.errors import HbenchError
from hbench.core.data_version import DataVersion

Details = TypeVar("Details")
Mode = Literal["zero-shot", "trained", "supervised", "transfer"]
"""`supervised` models saw class labels where the task gives only descriptions. They are reference lines.
`transfer` models were fitted once, on another task."""


class Estimate(Record, kw_only=True, frozen=True):
    """A score, its 95% interval, and what chance scores. With too few units there is no interval."""

    value: float
    low: float | None
    high: float | None
    chance: float


class UnitScores(Record, kw_only=True, frozen=True, tag="scores", omit_defaults=True):
    """Each metric for each unit, averaged over its queries and the seeds."""

    names: list[str]
    groups: list[str]
    scores: dict[str, list[float]]
    chance: dict[str, list[float]]
    weights: list[int] = field(default_factory=list)
    """Each unit's queries, where the score is a mean over queries and not over units."""
    blind: dict[str, float] = field(default_factory=dict)
    """By metric, what a trained model scores without its input, where that is better than any guess."""


class UnitConfusions(Record, kw_only=True, frozen=True, tag="confusions", omit_defaults=True):
    """For each unit, how often each true class was taken for each class."""

    names: list[str]
    classes: list[str]
    pooled: bool
    """Whether a metric is computed once on all counts, or for each unit and then averaged."""
    counts: list[tuple[int, int, int, int, int]]
    """Seed, unit, true class, predicted class, count."""
    scores: dict[str, list[float | None]] = field(default_factory=dict)
    """Each metric of the probabilities, if there are any, for each unit. None where it is not defined."""
    chance: dict[str, float] = field(default_factory=dict)
    blind: dict[str, float] = field(default_factory=dict)
    """By metric, what a trained model scores without its input, where that is better than any guess."""


PerUnit = UnitScores | UnitConfusions


class Conditions(Record, kw_only=True, frozen=True, omit_defaults=True):
    """Where a run departs from the task's own training or prompts."""

    source: str | None = None
    """The task that the model was fitted on."""
    left_out: int = 0
    """How many of that task's items this one has too. They did not train."""
    prompts: dict[str, list[str]] = field(default_factory=dict)
    """By track, in place of the task's."""
    earlier_folds: bool = False
    """Whether it was stored in format 2, on folds that the track no longer has."""


class Result(Record, kw_only=True, frozen=True):
    """What one model scored on one track of one task. Scores are fractions."""

    task: str
    version: int
    digest: str
    """Of the task's answer key."""
    media_digest: str | None = None
    kind: str
    track: str
    mode: Mode
    """zero-shot, trained, supervised or transfer."""
    conditions: Conditions = Conditions()
    """The source of a transfer, and any prompts other than the task's."""
    transductive: bool = False
    """Whether an answer depended on other test items."""
    synthetic: bool = False
    seeds: int
    """How many seeds were averaged."""
    seeds_alike: bool | None = None
    """Whether several seeds all gave the same predictions. Format 1 does not say."""
    unit: str
    """What the interval counts, such as "subject". `units` is their number."""
    units: int
    items: int
    """The queries, images or trials tested."""
    metrics: dict[str, Estimate]
    """Each has `value`, `low`, `high` and `chance`. The ranking metric comes first."""
    above_chance: bool = False
    """Whether the ranking metric beats chance by more than luck explains."""
    details: dict[str, object] = field(default_factory=dict)
    """Their shape is the protocol's. Read them with `details_as`."""
    notes: list[str] = field(default_factory=list)
    """Remarks that are shown under the scores."""
    per_unit: PerUnit
    """Each unit's statistics, from which intervals and paired tests follow."""

    def details_as(self, shape: type[Details]) -> Details:
        """The details as the protocol's typed dictionary, after a check of their shape."""
        try:
            return convert(self.details, shape)
        except ValidationError as error:
            raise HbenchError(f"The details of {self.task} were edited: {error}. Make the result again.") from None

    @property
    def source(self) -> str | None:
        """The task that the model was fitted on, if the mode is transfer."""
        return self.conditions.source

    @property
    def mode_label(self) -> str:
        """The mode in words, with the source of a transfer."""
        return f"transfer from {self.source}" if self.source else self.mode

    @property
    def data(self) -> DataVersion:
        """The task's name, version and digests. Results can be compared only if this is equal."""
        return DataVersion(self.task, self.version, self.digest, self.media_digest)

    @property
    def ranking_metric(self) -> str:
        """The name of the first metric."""
        return next(iter(self.metrics))
