"""Retrieval: each test signal ranks the captions of its fold."""

import numpy as np
import polars as pl

from hbench._util.shuffling import permutation, shuffled
from hbench.core.results import Mode
from hbench.data.folds import fold_names, side
from hbench.data.store import AnswerKey, TaskData
from hbench.kinds.encoding import Encoders, Vectors
from hbench.kinds.retrieval.key import texts_of
from hbench.kinds.retrieval.pools import relevant_pairs
from hbench.kinds.retrieval.ranking import top_columns
from hbench.kinds.retrieval.signals import pairs_of, signals_of
from hbench.kinds.trial import Outcome, Trial
from hbench.metrics.ranking import CUTOFF
from hbench.models.guard import Guarded

SIGNAL_BATCH = 32
SCORES_AT_ONCE = 4_000_000


def derive(frozen: TaskData) -> list[str]:
    return []


def folds(key: AnswerKey) -> list[str]:
    return fold_names(key.table)


def mode(model: Guarded, key: AnswerKey) -> Mode:
    return "trained" if model.has("fit") else "zero-shot"


def predict(trial: Trial, folds: list[str]) -> Outcome:
    """Several folds come together only for a model that is not trained, which then encodes each item once."""
    key, media, model = trial.frozen.key.table, trial.frozen.open_media(), trial.fresh_model()
    if trial.mode == "trained":
        [fold] = folds
        model.call("fit", *(pairs_of(media, side(key, fold, role)) for role in ("train", "validation")))

    needed = pl.concat(
        relevant_pairs(key, track, folds).with_columns(track=pl.lit(track.name)) for track in trial.tracks
    )
    batches = media.batches(needed["id"], SIGNAL_BATCH)
    ids = [name for batch in batches for name in batch]
    # Of equal scores the earlier column wins, so the columns are in the fixed order of ties.
    documents = pl.Series(shuffled(needed["document"].unique(), "ties"))
    encoders = Encoders(model)
    stream = ((batch, signals_of(media, batch)) for batch in batches)
    queries = np.concatenate(list(encoders.stream("encode_vibration", stream, len(batches))))
    order = permutation(len(documents), *folds, trial.seed)
    gallery = encoders.texts(texts_of(key, documents.gather(order)).to_list())
    vector_of_column = np.argsort(order)

    numbered = needed.with_columns(
        row=pl.col("id").cast(pl.Enum(ids)).to_physical(),
        column=pl.col("document").cast(pl.Enum(documents)).to_physical(),
    )
    rankings = []
    for pool in numbered.with_row_index("pair").partition_by("track", "pool"):
        # Sorted by row, the queries reach a model's own similarity in their shuffled order.
        rows, first = np.unique(pool["row"].to_numpy(), return_index=True)
        columns = np.unique(pool["column"].to_numpy())
        best = _best(encoders, queries[rows], gallery[vector_of_column[columns]])
        asked, ranks = np.indices(best.shape).reshape(2, -1)
        rankings.append([pool["pair"].to_numpy()[first][asked], ranks + 1, columns[best.ravel()]])
    pair, rank, column = np.concatenate(rankings, axis=1)
    predictions = needed.select("fold", "track", "query")[pair].with_columns(
        rank=pl.Series(rank), document=documents.gather(column)
    )
    return Outcome(predictions, encoders.transductive, model)


def _best(encoders: Encoders, queries: Vectors, gallery: Vectors) -> Vectors:
    blocks = encoders.similarities(queries, gallery, rows=max(1, SCORES_AT_ONCE // len(gallery)))
    return np.concatenate([top_columns(scores, CUTOFF) for scores in blocks])
