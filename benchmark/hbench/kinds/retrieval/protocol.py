"""Retrieval: each test signal ranks the captions of its fold."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hbench.data.folds import fold_names, side
from hbench.data.store import AnswerKey, Frozen
from hbench.kinds.encoding import Encoders, Vectors
from hbench.kinds.retrieval.key import document_texts
from hbench.kinds.retrieval.pools import CUTOFF, relevant_pairs
from hbench.kinds.retrieval.ranking import top_columns
from hbench.kinds.retrieval.signals import pairs_of, signals_of
from hbench.kinds.trial import Outcome, Trial
from hbench.models.guard import Guarded
from hbench.results import Mode
from hbench.shuffling import shuffled

SIGNAL_BATCH = 32
SCORES_AT_ONCE = 4_000_000


def derive(frozen: Frozen) -> list[str]:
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

    pairs = {track.name: relevant_pairs(key, track, folds) for track in trial.tracks}
    needed = pl.concat(pairs.values())
    ids = shuffled(needed["id"].unique(), *folds, trial.seed)
    documents = shuffled(needed["document"].unique(), *folds, trial.seed)
    texts = document_texts(key)
    encoders = Encoders(model)
    batches = (ids[start : start + SIGNAL_BATCH] for start in range(0, len(ids), SIGNAL_BATCH))
    stream = ((batch, signals_of(media, batch)) for batch in batches)
    queries = np.concatenate(list(encoders.stream("encode_vibration", stream, -(-len(ids) // SIGNAL_BATCH))))
    gallery = encoders.texts([texts[document] for document in documents])

    query_rows = {name: row for row, name in enumerate(ids)}
    gallery_rows = {name: row for row, name in enumerate(documents)}
    tie_order = {name: place for place, name in enumerate(shuffled(documents, "ties"))}
    parts: list[pl.DataFrame] = []
    for track, relevant in pairs.items():
        for pool in relevant.partition_by("pool"):
            asked = pool.select("query", "id").unique().sort("query")
            offered = sorted(pool["document"].unique(), key=tie_order.__getitem__)
            # The model's own similarity sees the queries in their shuffled order too.
            asked = asked[np.argsort([query_rows[name] for name in asked["id"]])]
            best = _rank(
                encoders,
                queries[[query_rows[name] for name in asked["id"]]],
                gallery[[gallery_rows[d] for d in offered]],
            )
            parts.append(
                _rankings(pool["fold"][0], track, asked["query"], pl.Series(offered), np.concatenate(list(best)))
            )
    return Outcome(pl.concat(parts), encoders.transductive, model)


def _rank(encoders: Encoders, queries: Vectors, gallery: Vectors) -> Iterator[Vectors]:
    for scores in encoders.similarities(queries, gallery, rows=max(1, SCORES_AT_ONCE // len(gallery))):
        yield top_columns(scores, CUTOFF)


def _rankings(fold: str, track: str, queries: pl.Series, documents: pl.Series, best: Vectors) -> pl.DataFrame:
    rows, ranks = np.indices(best.shape).reshape(2, -1)
    columns = {"query": queries.gather(rows), "rank": ranks + 1, "document": documents.gather(best.ravel())}
    return pl.DataFrame({"fold": fold, "track": track, **columns})
