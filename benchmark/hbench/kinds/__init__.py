"""The three kinds of task. Each has a `protocol` that runs a model and a `scoring` that never sees one."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from hbench.core.manifest import KindName, Track

if TYPE_CHECKING:
    import polars as pl

    from hbench.core.results import Mode, PerUnit
    from hbench.data.store import AnswerKey, TaskData
    from hbench.kinds.trial import Outcome, Trial
    from hbench.models.guard import Guarded


@dataclass(frozen=True)
class Kind:
    methods: tuple[str, ...]
    """What a model must have. The first one tells the kind."""
    metrics: tuple[str, ...]
    """The ranking one first."""
    columns: tuple[str, ...]
    """Of a predictions file, after `seed` and `track`."""


KINDS: dict[KindName, Kind] = {
    "retrieval": Kind(
        ("encode_vibration", "encode_text"),
        ("ndcg@10", "precision@10", "recall@10", "map@10"),
        ("query", "rank", "document"),
    ),
    "touch": Kind(("encode_touch", "encode_text"), ("balanced_accuracy", "accuracy"), ("id", "prediction")),
    "eeg": Kind(("predict", "fit"), ("balanced_accuracy", "accuracy", "macro_f1"), ("id", "prediction")),
}


class KindProtocol(Protocol):
    def derive(self, frozen: TaskData) -> list[str]:
        """Write any files that the protocol needs beside the media, and name them."""

    def folds(self, key: AnswerKey) -> list[str]: ...

    def mode(self, model: Guarded, key: AnswerKey) -> Mode:
        """How the model is evaluated unless the user asks for zero-shot."""

    def predict(self, trial: Trial, folds: list[str]) -> Outcome: ...


class KindScoring(Protocol):
    def sizes(self, key: AnswerKey) -> dict[str, int]:
        """Counts by what they count, the two most telling first."""

    def score(self, key: AnswerKey, track: Track, predictions: pl.DataFrame) -> tuple[PerUnit, dict[str, Any]]:
        """Per-unit statistics and details. Refuses predictions that are not exactly the track's."""

    def expected(self, key: AnswerKey, track: Track) -> pl.DataFrame:
        """What the track tests: one row for each query or item, with `id` and `fold`."""

    def blind_predictions(self, key: AnswerKey, track: Track) -> pl.DataFrame:
        """Valid predictions made without a model, from which sizes and chance levels follow."""


def protocol(kind: KindName) -> KindProtocol:
    return cast(KindProtocol, import_module(f"hbench.kinds.{kind}.protocol"))


def scoring(kind: KindName) -> KindScoring:
    return cast(KindScoring, import_module(f"hbench.kinds.{kind}.scoring"))
