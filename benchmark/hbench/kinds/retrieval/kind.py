"""Vibration and language: signals and their captions find each other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from hbench.core.manifest import Finding
from hbench.core.results import Result
from hbench.core.task import AnswerKey
from hbench.data.store import TaskData
from hbench.kinds.kind import Kind
from hbench.kinds.reading.dataset import Reader
from hbench.kinds.retrieval.in_batch import InBatch
from hbench.kinds.retrieval.protocol import VibrationToText
from hbench.kinds.retrieval.text_to_vibration import TextToVibration
from hbench.metrics.ranking import AT_CUTOFF, AUC, CUTOFF, MAP

if TYPE_CHECKING:
    from hbench.kinds.finished import FinishedTask, View
    from hbench.kinds.frozen import FrozenEncoder, Head
    from hbench.kinds.outside.export import Export
    from hbench.kinds.outside.split import Split
    from hbench.kinds.outside.translator import Translator
    from hbench.kinds.trainer import Trainer


class Retrieval(Kind):
    name = "retrieval"
    label = "Vibration and language"
    contracts = (("encode_vibration", "encode_text"), ("score_pairs",))
    probes = "encode_vibration"
    columns = ("query", "rank", "document")
    metrics = (MAP, AUC, *AT_CUTOFF)
    protocols = (VibrationToText, TextToVibration, InBatch)
    folder = Path(__file__).parent
    media_checks = "copies of a signal between folds"
    hub_task = "text-retrieval"

    def sizes(self, key: AnswerKey) -> dict[str, int]:
        table = key.table
        counts = {
            "signals": table["signal"].n_unique(),
            "captions": len(table.filter(pl.col("id") == pl.col("signal"))),
            "documents": table["document"].n_unique(),
            "groups": table["group"].n_unique(),
        }
        if copies := table["id"].n_unique() - counts["signals"]:
            counts["augmented copies"] = copies
        return counts

    def answers(self, predictions: pl.DataFrame) -> pl.DataFrame:
        """The best three too, as a small gallery is always whole among the best ten."""
        rank = pl.col("rank")
        return predictions.filter(rank <= CUTOFF).select("track", "query", "document", leading=rank <= 3)

    def probed(self, encoder: FrozenEncoder) -> Head:
        from hbench.kinds.retrieval.head import RetrievalHead

        return RetrievalHead(encoder)

    def remarks(self, result: Result) -> Iterator[str]:
        if MAP.name not in result.metrics:
            yield f"The predictions hold only the first {CUTOFF} ranks, so there is no map, no auc and no rank."

    def reader(self) -> Reader[Any]:
        from hbench.kinds.retrieval.own import reader, spec

        return Reader(spec.RetrievalSpec, reader.files, reader.read)

    def trainer(self, source: TaskData, target: TaskData) -> Trainer:
        from hbench.kinds.retrieval.trainer import RetrievalTrainer

        return RetrievalTrainer(source, target)

    def audit_key(self, key: AnswerKey) -> Iterable[Finding]:
        from hbench.kinds.retrieval.audit import of_key

        return of_key(key)

    def audit_media(self, data: TaskData) -> Iterable[Finding]:
        from hbench.kinds.retrieval.audit import of_media

        return of_media(data)

    def split_class(self) -> type[Split]:
        from hbench.kinds.retrieval.split import RetrievalSplit

        return RetrievalSplit

    def export(self, export: Export) -> None:
        from hbench.kinds.retrieval.export import write_export

        write_export(export)

    def translator(self, key: AnswerKey) -> Translator:
        from hbench.kinds.retrieval.outside import RankingTranslator

        return RankingTranslator(key, self.tracks(key.manifest))

    def view(self, finished: FinishedTask) -> View | None:
        from hbench.kinds.retrieval.view import view

        return view(finished)
