"""Retrieval: a track is a set of pools, and each query of a pool ranks that pool's documents."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import polars as pl
from numpy.random import RandomState

from hbench.core.manifest import Manifest
from hbench.core.results import Mode, Result, UnitScores
from hbench.core.task import AnswerKey
from hbench.kinds.protocol import Assignment, Outcome, Protocol
from hbench.kinds.retrieval.judge import confirm_with_ranx, ranx_inputs
from hbench.kinds.retrieval.key import ALL, caption_counts, tested_captions
from hbench.kinds.retrieval.scoring import Judgements
from hbench.metrics.by_ranx import Scored
from hbench.metrics.intervals import with_blind_scores
from hbench.metrics.metric import Metric
from hbench.metrics.ranking import Ranks
from hbench.models.guard import Guarded


@dataclass(frozen=True)
class RetrievalProtocol(Protocol):
    """The base of protocols in which each query ranks a gallery of documents."""

    kind = "retrieval"
    texts_ask: ClassVar[bool] = False
    """Whether captions are the queries and signals the documents."""

    @abstractmethod
    def pooled(self, tested: pl.DataFrame) -> pl.DataFrame:
        """The relevant pairs among the rows of `tested_captions`, each with its `pool`, `query` and `document`."""

    def relevant_pairs(self, key: AnswerKey, folds: list[str] | None = None) -> pl.DataFrame:
        tested = tested_captions(key.table, folds or self.folds(key))
        return self.pooled(tested).unique(["query", "document"], keep="first", maintain_order=True)

    def judgements(self, key: AnswerKey) -> Judgements:
        return Judgements(self.relevant_pairs(key), self.track.name, by_query=self.texts_ask)

    def training(self, key: AnswerKey, mode: Mode) -> Hashable:
        return RetrievalProtocol

    def misfit(self, model: Guarded, mode: Mode, key: AnswerKey) -> str | None:
        from hbench.kinds.frozen import Head
        from hbench.kinds.retrieval.pairs import has_vectors, too_many_pairs

        if isinstance(model.inner, Head) and mode == "zero-shot":
            return "probe: trains a linear head in each fold, so it cannot run with --zero-shot. Leave one of them out."
        return None if has_vectors(model) else too_many_pairs(key, self.folds(key))

    @classmethod
    def predict(cls, assignment: Assignment, together: Sequence[Self]) -> Outcome:
        from hbench.kinds.retrieval.ranking import Ranker

        asked = [protocol.relevant_pairs(assignment.data.key, assignment.folds) for protocol in together]
        ranker = Ranker(assignment, asked)
        predictions = pl.concat(
            ranker.ranked(pairs, protocol.texts_ask).with_columns(track=pl.lit(protocol.track.name))
            for protocol, pairs in zip(together, asked, strict=True)
        )
        return Outcome(predictions, ranker.encoders.transductive, ranker.encoders.model)

    def expected(self, key: AnswerKey) -> pl.DataFrame:
        return self.judgements(key).queries.select("fold", id="query")

    def blind_predictions(self, key: AnswerKey) -> pl.DataFrame:
        return self.judgements(key).blind_rankings()

    def statistics(
        self, key: AnswerKey, predictions: pl.DataFrame, metrics: Sequence[Metric[Any]]
    ) -> tuple[UnitScores, Mapping[str, object]]:
        judgements = self.judgements(key)
        units = judgements.unit_scores(predictions, metrics)
        if not self.texts_ask:
            scored = [metric for metric in metrics if metric.name in units.scores]
            units = with_blind_scores(
                units, judgements.scores_by_count(caption_counts(key.table, self.folds(key)), scored)
            )
        return units, judgements.details()

    def guesses(self, key: AnswerKey, metric: Metric[Any], random: RandomState, count: int) -> list[UnitScores]:
        judgements = self.judgements(key)
        if judgements.queries.is_empty():
            return []
        return [judgements.summed([Ranks.drawn(*judgements.sizes, random)], [metric]) for _ in range(count)]

    def rankings(self, key: AnswerKey, predictions: pl.DataFrame) -> tuple[Scored, Scored]:
        return ranx_inputs(self.judgements(key), predictions)

    def confirm(self, key: AnswerKey, predictions: pl.DataFrame, result: Result) -> None:
        confirm_with_ranx(self.judgements(key), predictions, result)


@dataclass(frozen=True)
class VibrationToText(RetrievalProtocol):
    """Each test signal ranks the captions of its fold."""

    category: str

    @classmethod
    def offered(cls, manifest: Manifest) -> Iterable[Self]:
        return (cls(track, track.name) for track in manifest.tracks)

    @property
    def label(self) -> str:
        return "All captions" if self.category == ALL else super().label

    def pooled(self, tested: pl.DataFrame) -> pl.DataFrame:
        captions = tested if self.category == ALL else tested.filter(category=self.category)
        return captions.with_columns(pool="fold", query="id", document="caption")
