"""A protocol says which items train and which are tested in each fold of a track, and what the model is asked."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import polars as pl
from numpy.random import RandomState

from hbench._util.errors import HbenchError
from hbench.core.manifest import Manifest, Track
from hbench.core.results import Conditions, Mode, PerUnit, Result
from hbench.core.task import AnswerKey
from hbench.data.folds import fold_names
from hbench.data.store import TaskData
from hbench.metrics.by_ranx import Scored
from hbench.metrics.metric import Metric
from hbench.models.guard import Guarded

Memo = dict[Hashable, Any]


@dataclass(frozen=True)
class Assignment:
    """Some folds of one task, for one model with one seed."""

    data: TaskData
    folds: list[str]
    seed: int
    mode: Mode
    fresh_model: Callable[[], Guarded]
    memo: Memo | None = None
    """What one process keeps from job to job of an evaluation. None where nothing is kept."""
    spare_model: Callable[[], Guarded] | None = None
    """A fresh model to try things on. What it leaves in the user's modules reaches no fold."""


@dataclass(frozen=True)
class Outcome:
    """What a protocol's `predict` returns."""

    predictions: pl.DataFrame
    """`track`, and the columns of the kind."""
    transductive: bool
    model: Guarded
    """The last model used, for what it says of itself."""
    remarks: Sequence[str] = ()
    """For the user, who is told each once in a run."""


@dataclass(frozen=True)
class Protocol(ABC):
    """Says which items train and which are tested in each fold of one track, and what the model is asked."""

    track: Track

    kind: ClassVar[str]
    family: ClassVar[str] = ""
    """A name for --track that stands for all tracks of this protocol."""
    by_default: ClassVar[bool] = True
    unranked: ClassVar[str] = ""
    """Why its results get no rank, if they do not."""

    @classmethod
    @abstractmethod
    def offered(cls, manifest: Manifest) -> Iterable[Self]:
        """One for each track that the task can have under this protocol."""

    @property
    def label(self) -> str:
        """The track's name on a page."""
        return self.track.name[:1].upper() + self.track.name[1:]

    def under(self, conditions: Conditions) -> "Protocol":
        """The protocol by which a result with these conditions was made."""
        return self

    def folds(self, key: AnswerKey) -> list[str]:
        """The names of the track's folds."""
        return fold_names(key.table)

    def training(self, key: AnswerKey, mode: Mode) -> Hashable:
        """Tracks for which this is equal share a fold's fitted model."""
        return self.track.name

    def misfit(self, model: Guarded, mode: Mode, key: AnswerKey) -> str | None:
        """Why the track cannot be run in this way, if it cannot."""
        return None

    @classmethod
    @abstractmethod
    def predict(cls, assignment: Assignment, together: Sequence[Self]) -> Outcome:
        """Trains once, and answers for all these tracks. No track's answers may depend on which others are there."""

    @abstractmethod
    def expected(self, key: AnswerKey) -> pl.DataFrame:
        """What the track tests: one row for each query or item, with `id` and `fold`."""

    @abstractmethod
    def blind_predictions(self, key: AnswerKey) -> pl.DataFrame:
        """Valid predictions made without a model, from which sizes and chance levels follow."""

    @abstractmethod
    def statistics(
        self, key: AnswerKey, predictions: pl.DataFrame, metrics: Sequence[Metric[Any]]
    ) -> tuple[PerUnit, Mapping[str, object]]:
        """Per-unit statistics, and details. It sees no model, and refuses predictions that are not the track's."""

    def guesses(self, key: AnswerKey, metric: Metric[Any], random: RandomState, count: int) -> Sequence[PerUnit]:
        """The statistics of some models that know nothing, from which the audit tells what the track can resolve."""
        return []

    def rankings(self, key: AnswerKey, predictions: pl.DataFrame) -> tuple[Scored, Scored]:
        """One seed's predictions as ranx takes them: the relevant documents, and the scored ones."""
        raise HbenchError(f"The track {self.track.name} of {key.manifest.name} has no rankings. Name a retrieval task.")

    def confirm(self, key: AnswerKey, predictions: pl.DataFrame, result: Result) -> None:  # noqa: B027
        """Has an outside library compute the scores again, where there is one, and raises if it disagrees."""
