"""What a task.toml may say about EEG."""

from typing import Annotated, Literal

from msgspec import Meta, field

from hbench._util.errors import HbenchError
from hbench.kinds.reading.spec import Names, Spec


class EegSpec(Spec, kw_only=True, frozen=True, tag="eeg"):
    folder: str = ""
    """Of .fif or .set files. A `table` beside it holds their labels."""
    copies: Literal["refuse", "allow"] | None = None
    features: Names | None = None
    channels: Names | None = None
    trusted: list[str] = field(default_factory=list)
    """Inputs that come from the EEG alone, though they tell the classes apart without error."""
    subject_pattern: Annotated[str, Meta(max_length=200)] = ""
    """Where a file's path names its subject, as in "{subject}_day*"."""
    scales: Literal["refuse", "allow"] = "refuse"
    """What to do about a subject whose values seem to be in another unit."""

    def check(self) -> None:
        super().check()
        if self.features and self.channels:
            raise HbenchError("Give either `features` or `channels`.")
