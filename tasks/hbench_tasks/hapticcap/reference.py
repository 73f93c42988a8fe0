"""A reference line without any vibration: the query is what the other raters wrote about the signal.

It ranks the same galleries as a model does and is scored by the same code, so it has the same chance level.
`python -m hbench_tasks.hapticcap.reference` computes it again, and writes it to the manifest of hapticcap-core.
"""

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from hbench.sdk import (
    AnswerKey,
    Figure,
    find_task,
    fold_names,
    load_key,
    score_predictions,
    unit_length,
    write_document,
)
from hbench_tasks.embeddings import mean_embeddings

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LABEL = "Other raters' words"
METHOD = (
    "No vibration: the query is the mean all-MiniLM-L6-v2 embedding of the signal's captions, without those by the "
    "rater of the caption being ranked. Same galleries and chance level as the models."
)


def other_raters_line(key: AnswerKey, vectors: NDArray[np.float32]) -> list[Figure]:
    """`vectors` has one row for each row of the key."""
    rankings = []
    for fold in fold_names(key.table):
        tested = (key.table[fold] == "test").to_numpy()
        # What all captions have in common says nothing of a signal.
        scores = _scores(key.table.filter(tested), unit_length(vectors[tested] - vectors[~tested].mean(axis=0)))
        rankings += [_ranking(scores, track.name) for track in key.manifest.tracks]
    return [
        Figure(label=LABEL, track=result.track, metric=metric, value=round(estimate.value, 4), source=METHOD)
        for result in score_predictions(key, pl.concat(rankings), "zero-shot")
        for metric, estimate in result.metrics.items()
    ]


def _scores(captions: pl.DataFrame, vectors: NDArray[np.float32]) -> pl.DataFrame:
    """Every caption against every signal. A rater's words are in no query that is compared with that rater's own."""
    signals, signal = np.unique(captions["signal"].to_numpy(), return_inverse=True)
    about = np.eye(len(signals), dtype=np.float32)[:, signal]
    raters = captions["rater"].to_numpy()
    scores = np.empty_like(about)
    for rater in np.unique(raters):
        own = raters == rater
        scores[:, own] = unit_length(about[:, ~own] @ vectors[~own]) @ vectors[own].T
    pairs = pl.DataFrame({"query": signals.tolist()}).join(
        captions.select("document", "category"), how="cross", maintain_order="left_right"
    )
    return pairs.with_columns(score=scores.ravel())


def _ranking(scores: pl.DataFrame, track: str) -> pl.DataFrame:
    gallery = scores if track == "all" else scores.filter(pl.col("category") == track)
    documents = gallery.group_by("query", "document").agg(pl.col("score").mean())
    return documents.sort("score", "document", descending=True).select(
        "query", "document", rank=pl.int_range(1, pl.len() + 1).over("query"), track=pl.lit(track), seed=0
    )


if __name__ == "__main__":
    task = find_task("hapticcap-core")
    core = load_key(task)
    line = other_raters_line(core, mean_embeddings(ENCODER, core.table["text"].to_list()))
    write_document(task.path, replace(task.manifest, references=line))
