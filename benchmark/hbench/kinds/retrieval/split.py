"""Signals and captions of one side of a fold, for training outside hbench."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from hbench._util.errors import HbenchError
from hbench.core.inputs import Signal, VibrationPair
from hbench.kinds.outside.split import Split
from hbench.kinds.retrieval.key import texts_of
from hbench.kinds.retrieval.protocol import RetrievalProtocol
from hbench.kinds.retrieval.signals import pairs_of, signals_of

OF_A_CAPTION = ("text", "document", "category", "rater")


class RetrievalSplit(Split):
    @cached_property
    def signals(self) -> list[Signal]:
        return signals_of(self._media, self.ids)

    @cached_property
    def pairs(self) -> list[VibrationPair]:
        """As a model's `fit` gets them."""
        return pairs_of(self._media, self._rows)

    @cached_property
    def documents(self) -> list[str]:
        """The id of each distinct caption."""
        return self._rows["document"].unique().sort().to_list()

    @cached_property
    def texts(self) -> list[str]:
        return texts_of(self._data.key.table, pl.Series(self.documents, dtype=pl.String)).to_list()

    def predictions(self, similarities: ArrayLike) -> pl.DataFrame:
        """For `hbench.score`: the rankings of every default track, from a matrix of `signals` x `texts`."""
        matrix = np.asarray(similarities, np.float64)
        if matrix.shape != (shape := (len(self.ids), len(self.documents))):
            raise HbenchError(
                f"The similarities have the shape {matrix.shape}. Give signals x texts, which is {shape}."
            )
        if not len(self) or (self._rows[self._fold] != "test").any():
            raise HbenchError("Only a fold's test split is scored. Use `fold.test.predictions`.")
        row = pl.col("id").cast(pl.Enum(self.ids)).to_physical().alias("row")
        column = pl.col("caption").cast(pl.Enum(self.documents)).to_physical().alias("column")
        parts = []
        for name, protocol in self._tracks.items():
            if isinstance(protocol, RetrievalProtocol) and protocol.by_default:
                pairs = protocol.relevant_pairs(self._data.key, [self._fold])
                asks, answers = (column, row) if protocol.texts_ask else (row, column)
                queries, gallery = pairs.select("query", asks), pairs.select("document", answers)
                cells = queries.unique().sort("query").join(gallery.unique().sort("document"), how="cross")
                scores = pl.Series(matrix[cells["row"].to_numpy(), cells["column"].to_numpy()])
                parts.append(cells.select(pl.lit(name).alias("track"), "query", "document", score=scores))
        return pl.concat(parts)

    def _features(self, datasets: Any) -> dict[str, Any]:
        """Plain samples, since the library's own audio type cannot be read without torchcodec."""
        columns = {n: datasets.List(f) if n in OF_A_CAPTION else f for n, f in super()._features(datasets).items()}
        audio = {"array": datasets.List(datasets.Value("float32")), "sampling_rate": datasets.Value("int64")}
        return columns | {"audio": audio}

    def _records(self) -> Iterator[dict[str, Any]]:
        columns = (pl.col(n) if n in OF_A_CAPTION else pl.first(n) for n in self.table.columns if n != "id")
        rows = self._media.index.select("id").join(
            self.table.group_by("id").agg(columns), on="id", maintain_order="left"
        )
        for record in rows.iter_rows(named=True):
            [signal] = signals_of(self._media, [record["id"]])
            yield record | {"audio": {"array": signal.samples, "sampling_rate": signal.rate}}
