"""A retrieval model, fitted on all captions of one task."""

from collections.abc import Collection

import polars as pl

from hbench.core.inputs import Signal
from hbench.data.folds import linked_blocks
from hbench.kinds.protocol import Protocol
from hbench.kinds.retrieval.signals import pairs_of, signals_of
from hbench.kinds.trainer import Trainer
from hbench.models.guard import Guarded


class RetrievalTrainer(Trainer):
    def shared_ids(self) -> set[str]:
        """With their augmented copies, which are the same item."""
        from hbench.kinds.retrieval.duplicates import find_copies

        signals: dict[str, Signal] = {}
        for side, data in (("source", self.source), ("target", self.target)):
            ids = data.key.table["id"].unique().sort().to_list()
            signals |= dict(zip((f"{side}/{name}" for name in ids), signals_of(data.open_media(), ids), strict=True))
        blocks = linked_blocks(list(signals), [copy[:2] for copy in find_copies(signals)]).values()
        shared = [name.removeprefix("source/") for block in blocks if block[-1].startswith("target/") for name in block]
        table = self.source.key.table
        return set(table.filter(pl.col("id").is_in(shared).any().over("signal"))["id"])

    def fit(self, model: Guarded, protocol: Protocol, left_out: Collection[str]) -> None:
        media = self.source.open_media()
        model.call("fit", *(pairs_of(media, rows) for rows in self._sides(left_out)))
