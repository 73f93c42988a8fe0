"""A model's rankings. Of each, the first ten documents and the rank of every relevant one are kept.

That is all that any metric reads, and a small part of the whole.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.shuffling import permutation, shuffled
from hbench.data.folds import side
from hbench.kinds.encoding import Encoders, Vectors
from hbench.kinds.protocol import Assignment
from hbench.kinds.retrieval.key import tested_captions, texts_of
from hbench.kinds.retrieval.pairs import PairScores, has_vectors
from hbench.kinds.retrieval.signals import SIGNAL_BATCH, pairs_of, signals_of
from hbench.metrics.ranking import CUTOFF

Indices = NDArray[Any]
SCORES_AT_ONCE = 4_000_000


class Ranker:
    """A fresh model, fitted, that has seen the test signals and captions of its folds once for all tracks."""

    def __init__(self, assignment: Assignment, asked: list[pl.DataFrame]) -> None:
        """`asked` has the relevant pairs of each track."""
        key, media, folds = assignment.data.key.table, assignment.data.open_media(), assignment.folds
        self.encoders = Encoders(assignment.fresh_model())
        if assignment.mode == "trained":
            [fold] = folds
            self.encoders.fit(*(pairs_of(media, side(key, fold, role)) for role in ("train", "validation")))
        tested = tested_captions(key, folds)
        batches = media.batches(tested["id"], SIGNAL_BATCH)
        # Of equal scores the earlier one wins, so both lists are in fixed pseudo-random orders.
        self._ids = pl.Series([name for batch in batches for name in batch])
        self._captions = pl.Series(shuffled(tested["caption"].unique(), "ties"))
        texts, self._pair_scores = texts_of(key, self._captions), None
        if not has_vectors(self.encoders.model):
            self._pair_scores = PairScores(self.encoders, media, self._ids, texts, list(map(self._numbered, asked)))
            return
        stream = ((batch, signals_of(media, batch)) for batch in batches)
        self._signals = np.concatenate(list(self.encoders.stream("encode_vibration", stream, len(batches))))
        order = permutation(len(self._captions), *folds, assignment.seed)
        self._texts = self.encoders.texts(texts.gather(order).to_list())[np.argsort(order)]

    def ranked(self, pairs: pl.DataFrame, texts_ask: bool) -> pl.DataFrame:
        """`query`, `rank` and `document`, for the pools of these relevant pairs."""
        asking, found_side = ("text", "signal") if texts_ask else ("signal", "text")
        numbered = self._numbered(pairs).select("pool", row=asking, column=found_side)
        kept = [np.empty((3, 0), np.int64)]
        for pool in numbered.with_row_index("pair").partition_by("pool"):
            # Sorted, the items reach a model's own similarity in their shuffled order.
            rows, first, row = np.unique(pool["row"].to_numpy(), return_index=True, return_inverse=True)
            columns, column = np.unique(pool["column"].to_numpy(), return_inverse=True)
            start = 0
            for scores in self._scores(rows, columns, texts_ask):
                here = (row >= start) & (row < start + len(scores))
                asked, rank, found = kept_ranks(scores, row[here] - start, column[here])
                kept.append(np.array([pool["pair"].to_numpy()[first[start + asked]], rank, columns[found]]))
                start += len(scores)
        pair, rank, column = np.concatenate(kept, axis=1)
        documents = self._ids if texts_ask else self._captions
        return pl.DataFrame({"query": pairs["query"].gather(pair), "rank": rank, "document": documents.gather(column)})

    def _numbered(self, pairs: pl.DataFrame) -> pl.DataFrame:
        signal = pl.col("id").cast(pl.Enum(self._ids)).to_physical()
        return pairs.select(
            "fold", "pool", signal=signal, text=pl.col("caption").cast(pl.Enum(self._captions)).to_physical()
        )

    def _scores(self, queries: Indices, documents: Indices, texts_ask: bool) -> Iterator[Vectors]:
        """Queries x documents, in blocks of queries."""
        step = max(1, SCORES_AT_ONCE // len(documents))
        if known := self._pair_scores:
            blocks = (queries[start : start + step] for start in range(0, len(queries), step))
            return (
                known.between(documents, some).T if texts_ask else known.between(some, documents) for some in blocks
            )
        if not texts_ask:
            return self.encoders.similarities(self._signals[queries], self._texts[documents], step)
        if not self.encoders.model.has("similarity"):
            return self.encoders.similarities(self._texts[queries], self._signals[documents], step)
        whole = self.encoders.similarities(self._signals[documents], self._texts[queries], len(documents))
        return (np.ascontiguousarray(scores.T) for scores in whole)


def kept_ranks(scores: Vectors, rows: Indices, columns: Indices) -> tuple[Indices, Indices, Indices]:
    """The row, rank and column of each row's ten best scores, and of the given cells that lie below those."""
    width, rising = scores.shape[1], np.sort(scores, axis=1)
    depth = min(CUTOFF, width)
    high_rows, high_columns = np.divmod(np.flatnonzero(scores >= rising[:, -depth, None]), width)
    order = np.lexsort((-scores[high_rows, high_columns], high_rows))
    best = high_columns[order[high_rows.searchsorted(np.arange(len(scores)))[:, None] + np.arange(depth)]]
    best_rows, places = np.indices(best.shape).reshape(2, -1)
    ranks = _ranks(scores, rising, rows, columns)
    low = ranks > depth
    return np.r_[best_rows, rows[low]], np.r_[places + 1, ranks[low]], np.r_[best.ravel(), columns[low]]


def _ranks(scores: Vectors, rising: Vectors, rows: Indices, columns: Indices) -> Indices:
    """By bisection in the sorted values, which costs far less than sorting the columns."""
    width, own = scores.shape[1], scores[rows, columns]
    not_above = np.zeros(len(rows), np.int64)
    for bit in reversed(range(width.bit_length())):
        further = np.minimum(not_above + (1 << bit), width)
        not_above = np.where(rising[rows, further - 1] <= own, further, not_above)
    ranks = width - not_above + 1
    tied = np.flatnonzero((not_above > 1) & (rising[rows, np.maximum(not_above - 2, 0)] == own))
    for some in np.array_split(tied, 1 + len(tied) * width // SCORES_AT_ONCE):
        ranks[some] += ((scores[rows[some]] == own[some, None]) & (np.arange(width) < columns[some, None])).sum(axis=1)
    return np.asarray(ranks)
