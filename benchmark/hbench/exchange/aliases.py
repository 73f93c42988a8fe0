"""The names that an export gives. They differ from fold to fold, and sorting by them is a shuffle."""

import polars as pl

from hbench._util.shuffling import opaque
from hbench.data.store import AnswerKey
from hbench.kinds import scoring
from hbench.kinds.retrieval.pools import relevant_pairs


def alias(key: AnswerKey, prefix: str, *parts: object) -> str:
    """It starts with a letter, so that no program reads it as a number, and is of this digest alone."""
    return prefix + opaque("export", key.digest, prefix, *parts)


def tested_items(key: AnswerKey) -> pl.DataFrame:
    """`fold`, `id` and `alias` of each item that any track tests."""
    expected = (scoring(key.manifest.kind).expected(key, track).select("fold", "id") for track in key.manifest.tracks)
    return _aliased(key, pl.concat(expected).unique(), "q", "id")


def galleries(key: AnswerKey, folds: list[str]) -> pl.DataFrame:
    """`fold`, `track`, `document` and `alias` of each caption that a retrieval task offers."""
    offered = (
        relevant_pairs(key.table, track, folds).select("fold", "document", track=pl.lit(track.name)).unique()
        for track in key.manifest.tracks
    )
    return _aliased(key, pl.concat(offered), "d", "document")


def _aliased(key: AnswerKey, rows: pl.DataFrame, prefix: str, column: str) -> pl.DataFrame:
    names = [alias(key, prefix, fold, name) for fold, name in rows.select("fold", column).iter_rows()]
    return rows.with_columns(alias=pl.Series(names, dtype=pl.String)).sort("alias", maintain_order=True)
