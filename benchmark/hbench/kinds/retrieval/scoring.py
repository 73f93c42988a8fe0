"""Ranked captions against the key, averaged for each signal over its queries and the seeds."""

from typing import Any

import numpy as np
import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.core.manifest import Track
from hbench.core.results import PerUnit, UnitScores
from hbench.data.folds import fold_names
from hbench.data.store import AnswerKey
from hbench.kinds.coverage import check_coverage
from hbench.kinds.retrieval.pools import relevant_pairs
from hbench.metrics.ranking import CUTOFF, Array, chance_metrics, ranking_metrics


def sizes(key: AnswerKey) -> dict[str, int]:
    table = key.table
    counts = {
        "signals": table["signal"].n_unique(),
        "captions": len(table.filter(pl.col("id") == pl.col("signal"))),
    }
    counts |= {"documents": table["document"].n_unique(), "groups": table["group"].n_unique()}
    if copies := table["id"].n_unique() - counts["signals"]:
        counts["augmented copies"] = copies
    return counts


def expected(key: AnswerKey, track: Track) -> pl.DataFrame:
    return _queries(_pairs(key, track)).select("fold", id="query")


def blind_predictions(key: AnswerKey, track: Track) -> pl.DataFrame:
    pairs = _pairs(key, track)
    first = pairs.select("pool", "document").unique().sort("document").group_by("pool").head(CUTOFF)
    ranked = first.with_columns(rank=pl.int_range(1, pl.len() + 1).over("pool"))
    return _queries(pairs).join(ranked, on="pool").select("query", "rank", "document")


def score(key: AnswerKey, track: Track, predictions: pl.DataFrame) -> tuple[PerUnit, dict[str, Any]]:
    pairs = _pairs(key, track)
    queries = _queries(pairs)
    rows = _checked(predictions, pairs, queries, f"The track {track.name!r}")
    found = rows.join(pairs, on=["query", "document"], how="semi")
    hits = np.zeros((predictions["seed"].n_unique(), len(queries), CUTOFF))
    hits[found["seed"].to_numpy(), found["index"].to_numpy(), found["rank"].to_numpy() - 1] = 1
    relevant, gallery = (queries[column].to_numpy().astype(np.int64) for column in ("relevant", "gallery"))
    seeds = [ranking_metrics(seed, relevant) for seed in hits]
    signals = queries.select("signal", "group").unique().sort("signal")
    unit = queries["signal"].cast(pl.Enum(signals["signal"])).to_physical().to_numpy()

    def by_signal(values: Array) -> list[float]:
        return list((np.bincount(unit, values) / np.bincount(unit)).round(12).tolist())

    units = UnitScores(
        names=signals["signal"].to_list(),
        groups=signals["group"].to_list(),
        scores={name: by_signal(np.mean([seed[name] for seed in seeds], axis=0)) for name in seeds[0]},
        chance={name: by_signal(values) for name, values in chance_metrics(relevant, gallery).items()},
    )
    return units, {"smallest_gallery": int(gallery.min()), "largest_gallery": int(gallery.max())}


def _pairs(key: AnswerKey, track: Track) -> pl.DataFrame:
    return relevant_pairs(key.table, track, fold_names(key.table))


def _queries(pairs: pl.DataFrame) -> pl.DataFrame:
    galleries = pairs.group_by("pool").agg(gallery=pl.col("document").n_unique())
    queries = pairs.group_by("query").agg(pl.col("fold", "pool", "signal", "group").first(), relevant=pl.len())
    return queries.join(galleries, on="pool").sort("query").with_row_index()


def _checked(predictions: pl.DataFrame, pairs: pl.DataFrame, queries: pl.DataFrame, where: str) -> pl.DataFrame:
    check_coverage(queries.select("fold", id="query"), predictions.select("seed", id="query").unique(), where)
    rows = predictions.join(queries.select("query", "index", "pool", "gallery"), on="query")
    strangers = rows.join(pairs.select("pool", "document").unique(), on=["pool", "document"], how="anti")
    if not strangers.is_empty():
        raise HbenchError(
            f"{where} ranks unknown ids, which are not in the query's gallery: "
            f"{some_of(strangers['document'].unique().sort())}. Rank only the captions of the query's fold and track."
        )
    depth, rank = pl.col("gallery").first().clip(upper_bound=CUTOFF), pl.col("rank")
    lists = rows.group_by("seed", "query").agg(
        repeats=(pl.col("document").n_unique() < pl.len()) | (rank.n_unique() < pl.len()),
        partial=(pl.len() != depth) | (rank.min() != 1) | (rank.max() != depth),
    )
    for fault, text in (
        ("repeats", "has a repeated document or rank"),
        ("partial", "is missing ranks, or has more"),
    ):
        if len(faulty := lists.filter(fault)["query"].unique().sort()):
            raise HbenchError(
                f"{where} {text} for {some_of(faulty)}. Give each query the ranks 1 to {CUTOFF}, each with its "
                "own document."
            )
    return rows
