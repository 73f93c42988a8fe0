"""One task of a finished run as its kind gets it to show, and what the kind makes of it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from hbench.core.results import Result
from hbench.core.task import AnswerKey
from hbench.data.media_table import MediaTable
from hbench.kinds.section import Section

Refit = Callable[[pl.DataFrame, str], pl.DataFrame]
"""The run's model, trained again: from another key's table and a track to the predictions of all seeds."""


@dataclass(frozen=True)
class FinishedTask:
    model: str
    note: str
    """The model's own."""
    key: AnswerKey
    results: list[Result]
    predictions: pl.DataFrame
    open_media: Callable[[], tuple[MediaTable | None, list[str]]]
    """The media if they are at hand, and what a reader should know of them."""
    refitter: Callable[[], Refit]
    all_media: bool = False
    """Whether the reader wants every sound and image, however large the page gets."""


@dataclass(frozen=True)
class View:
    """A kind's own fields go to the template view.html in its folder. A view.js there runs after the page's own."""

    left_out: list[str] = field(kw_only=True)


@dataclass(frozen=True)
class Analysis(View):
    task: str
    sections: list[Section]
