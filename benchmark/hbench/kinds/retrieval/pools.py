"""A track as a set of pools. Each query of a pool ranks that pool's documents."""

import polars as pl

from hbench._util.shuffling import shuffled
from hbench.core.manifest import Track
from hbench.kinds.retrieval.in_batch import BATCH_PAIRS, IN_BATCH
from hbench.kinds.tracks import names_track

CUTOFF = 10


def relevant_pairs(key: pl.DataFrame, track: Track, folds: list[str]) -> pl.DataFrame:
    """Each relevant (`query`, `document`) once, with its `fold`, `pool`, `id`, `signal` and `group`."""
    category = track.name.removeprefix(f"{IN_BATCH}@")
    tested_in = pl.coalesce(pl.when(pl.col(fold) == "test").then(pl.lit(fold)) for fold in folds)
    of_track = key.lazy() if category == "all" else key.lazy().filter(category=category)
    test = of_track.select("id", "signal", "group", "document", "category", fold=tested_in).drop_nulls("fold")
    batched = names_track(IN_BATCH, track.name)
    pooled = _batched(test.collect()).lazy() if batched else test.with_columns(pool="fold", query="id")
    return pooled.drop("category").unique(["query", "document"], maintain_order=True).collect()


def _batched(test: pl.DataFrame) -> pl.DataFrame:
    """A waveform's captions of one category stay side by side, as the paper's precision and recall imply."""
    draw = pl.col("id").cast(pl.Enum(shuffled(test["id"].unique(), "batches")))
    batch = pl.int_range(pl.len()).over("fold") // BATCH_PAIRS
    return test.sort("category", draw, "document").with_columns(
        pool=pl.format("{}/{}", "fold", batch), query=pl.format("{}#{}", "id", batch)
    )
