"""The names that an export gives. They differ from fold to fold, and sorting by them is a shuffle."""

from collections.abc import Mapping

import polars as pl

from hbench._util.shuffling import opaque
from hbench.core.task import AnswerKey
from hbench.kinds.protocol import Protocol


def alias(key: AnswerKey, prefix: str, *parts: object) -> str:
    """It starts with a letter, so that no program reads it as a number, and is of this digest alone."""
    return prefix + opaque("export", key.digest, prefix, *parts)


def tested_items(key: AnswerKey, tracks: Mapping[str, Protocol]) -> pl.DataFrame:
    """`fold`, `id` and `alias` of each item that any track tests."""
    expected = (tracks[track.name].expected(key).select("fold", "id") for track in key.manifest.tracks)
    return aliased(key, pl.concat(expected).unique(), "q", "id")


def aliased(key: AnswerKey, rows: pl.DataFrame, prefix: str, column: str) -> pl.DataFrame:
    names = [alias(key, prefix, fold, name) for fold, name in rows.select("fold", column).iter_rows()]
    return rows.with_columns(alias=pl.Series(names, dtype=pl.String)).sort("alias", maintain_order=True)
