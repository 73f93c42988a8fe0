"""What a task.toml may say about vibrations and captions."""

from typing import Annotated

from msgspec import Meta

from hbench.kinds.reading.spec import GroupedSpec, Names


class RetrievalSpec(GroupedSpec, kw_only=True, frozen=True, tag="retrieval"):
    rate: Annotated[float, Meta(ge=1, le=1_000_000)] | None = None
    """Of accelerometer traces, in hertz."""
    axes: Names | None = None
