"""The answer key of a retrieval task.

One row for each caption of each waveform: `id` (the waveform), `signal` (the original, for an augmented copy),
`group`, `category`, `text`, `document`, the folds, and `rater` where raters are known.
"""

import unicodedata

import polars as pl

from hbench._util.shuffling import opaque

ALL = "all"
"""The track that has the captions of every category."""


def normalised(text: str) -> str:
    """The text without letter case, punctuation or spacing."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join("".join(" " if unicodedata.category(c)[0] == "P" else c for c in folded).split()) or folded


def with_documents(captions: pl.DataFrame) -> pl.DataFrame:
    """The key with the column `document`, in which equal captions share an id."""
    documents = {text: opaque(normalised(text)) for text in captions["text"].unique()}
    return captions.with_columns(document=pl.col("text").replace_strict(documents))


def tested_captions(key: pl.DataFrame, folds: list[str]) -> pl.DataFrame:
    """The rows that these folds test: `fold`, `id`, `signal`, `group`, `category`, and the document as `caption`."""
    tested_in = pl.coalesce(pl.when(pl.col(fold) == "test").then(pl.lit(fold)) for fold in folds)
    return key.select("id", "signal", "group", "category", caption="document", fold=tested_in).drop_nulls("fold")


def caption_counts(key: pl.DataFrame, folds: list[str]) -> pl.DataFrame:
    """For each `fold` and `document`, the `count` of signals that a model is trained or validated on with it."""

    def counted(fold: str) -> pl.DataFrame:
        seen = key.filter(pl.col(fold).is_in(["train", "validation"]))
        return seen.group_by("document").agg(count=pl.n_unique("signal"), fold=pl.lit(fold))

    return pl.concat(map(counted, folds))


def texts_of(key: pl.DataFrame, documents: pl.Series) -> pl.Series:
    """One spelling for each document, whichever fold or track asks."""
    texts = key.group_by("document").agg(pl.col("text").min())
    return documents.to_frame("document").join(texts, on="document", how="left", maintain_order="left")["text"]
