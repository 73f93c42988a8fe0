"""What a task.toml may say about EEG."""

from math import inf, isfinite
from typing import Annotated, Literal

from msgspec import Meta, field

from hbench._util.errors import HbenchError
from hbench.kinds.reading.spec import Names, Spec

Value = str | int | float | bool
Rule = Value | Annotated[list[Value], Meta(min_length=1)]
"""Values of a column, or comparisons such as "<= 5"."""
Rows = Annotated[dict[str, Rule], Meta(min_length=1)]
"""The rows of a recording's events that meet the rule of each of these columns."""
Label = Literal["ps", "sr"]
Span = tuple[float, float]

CUTTING = ("events", "window", "baseline", "filter", "rate")
"""Continuous recordings need all of these."""
FOR_CONTINUOUS = (*CUTTING, "task", "skip", "before", "after", "reference", "interpolate")
LONGEST_SECONDS = 3600
LOWEST_HERTZ = 0.01


class EegSpec(Spec, kw_only=True, frozen=True, tag="eeg"):
    folder: str = ""
    """Of recordings or files of epochs. A `table` beside it holds their labels."""
    copies: Literal["refuse", "allow"] | None = None
    features: Names | None = None
    channels: Names | None = None
    trusted: list[str] = field(default_factory=list)
    """Inputs that come from the EEG alone, though they tell the classes apart without error."""
    subject_pattern: Annotated[str, Meta(max_length=200)] = ""
    """Where a file's path names its subject, as in "{subject}_day*"."""
    scales: Literal["refuse", "allow"] = "refuse"
    """What to do about a subject whose values seem to be in another unit."""
    classes: dict[Label, Annotated[dict[str, Rule], Meta(min_length=2)]] = field(default_factory=dict)
    """The values of a label's column that make each class."""
    leave_out: dict[Label, Rule] = field(default_factory=dict)
    order: str | Names | None = None
    """Of a table's trials in time: "rows", or the columns to sort by."""
    overlap: Annotated[int, Meta(ge=0, le=1_000_000)] = 0
    """With how many later trials one shares samples, where the files cannot show it."""
    task: str | Names | None = None
    """Of a BIDS folder."""
    skip: str | Names | None = None
    events: Rows | None = None
    before: dict[Label, Rows] | None = None
    after: dict[Label, Rows] | None = None
    """The event that holds a label, where the trial's own does not."""
    window: Span | None = None
    baseline: Span | bool | None = None
    filter: Span | bool | None = None
    rate: Annotated[float, Meta(ge=1, le=100_000)] | None = None
    reference: str | Names | None = None
    interpolate: str | None = None
    """The montage by which bad channels are rebuilt."""

    @property
    def is_continuous(self) -> bool:
        return any(getattr(self, key) is not None for key in FOR_CONTINUOUS)

    @property
    def time_columns(self) -> list[str]:
        return [] if self.order == "rows" else [name.strip().lower() for name in as_list(self.order)]

    def as_digested(self, inputs: list[str], in_files: list[str]) -> list[str]:
        """The inputs in the order that the media's digest has them."""
        return [name for name in in_files if name in inputs] if self.frozen_earlier else inputs

    def check(self) -> None:
        super().check()
        if self.features and self.channels:
            raise HbenchError("Give either `features` or `channels`.")
        if self.is_continuous and not self.folder:
            key = next(key for key in FOR_CONTINUOUS if getattr(self, key) is not None)
            raise HbenchError(f"`{key}` is for continuous recordings. Name their `folder`, or remove it.")
        for key, span in (("window", self.window), ("baseline", self.baseline)):
            if span is True or (span and not -LONGEST_SECONDS <= span[0] < span[1] <= LONGEST_SECONDS):
                raise HbenchError(f"`{key}` takes a start and a later end, in seconds from the event, as in [-0.2, 0].")
        if self.filter is True or (self.filter and not self._is_band(*self.filter)):
            raise HbenchError(
                f"`filter` takes the band to keep, as in [1, 40]: from {LOWEST_HERTZ} Hz or more to under half of "
                "`rate`. [0, 40] is a low-pass, [1, inf] a high-pass, and false is none."
            )
        if twice := (self.before or {}).keys() & (self.after or {}).keys():
            raise HbenchError(f"`{twice.pop()}` is in both `before` and `after`. Keep one.")

    def _is_band(self, low: float, high: float) -> bool:
        top = (self.rate or inf) / 2
        return (low == 0 or LOWEST_HERTZ <= low < top) and low < high and (high < top or not isfinite(high))


def as_list(value: Value | list[Value] | list[str] | None) -> list[str]:
    return [] if value is None else [str(one) for one in (value if isinstance(value, list) else [value])]
