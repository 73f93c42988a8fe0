"""A track as a set of pools. Each query of a pool ranks that pool's documents."""

import polars as pl

from hbench.data.folds import side
from hbench.kinds.tracks import BATCH_PAIRS, IN_BATCH, names_track
from hbench.manifest import Track
from hbench.shuffling import opaque

CUTOFF = 10


def relevant_pairs(key: pl.DataFrame, track: Track, folds: list[str]) -> pl.DataFrame:
    """Each relevant (`query`, `document`) once, with its `fold`, `pool`, `id`, `signal` and `group`."""
    in_batch = names_track(IN_BATCH, track.name)
    category = track.name.removeprefix(f"{IN_BATCH}@")
    captions = key if category == "all" else key.filter(pl.col("category") == category)
    parts = []
    for fold in folds:
        test = side(captions, fold, "test").select("id", "signal", "group", "document", fold=pl.lit(fold))
        parts.append(_batched(test, fold) if in_batch else test.with_columns(pool="fold", query="id"))
    return pl.concat(parts).unique(["query", "document"], maintain_order=True)


def _batched(test: pl.DataFrame, fold: str) -> pl.DataFrame:
    draw = pl.Series("draw", [opaque(fold, row) for row in range(len(test))], pl.String)
    batch = pl.int_range(pl.len()) // BATCH_PAIRS
    return (
        test.with_columns(draw)
        .sort("draw")
        .drop("draw")
        .with_columns(pool=pl.format("{}/{}", "fold", batch), query=pl.format("{}#{}", "id", batch))
    )
