"""Rankings against the key, averaged for each signal over its queries and the seeds."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
import polars as pl

from hbench._util.errors import HbenchError, some_of
from hbench.core.results import UnitScores
from hbench.kinds.coverage import check_coverage
from hbench.metrics.metric import Array, Metric
from hbench.metrics.ranking import CUTOFF, RankMetric, Ranks

TIE_ORDERS = 16


class GalleryDetails(TypedDict):
    smallest_gallery: int
    largest_gallery: int


class Judgements:
    """Which documents are relevant to each query of a track."""

    def __init__(self, pairs: pl.DataFrame, track: str, by_query: bool) -> None:
        """With `by_query`, every query weighs the same. Otherwise every signal does, however many copies it has."""
        self.pairs, self._where = pairs, f"The track {track!r}"
        self.galleries = pairs.select("pool", "document").unique()
        first = pl.col("fold", "pool", "signal", "group").sort_by("signal").first()
        queries = pairs.group_by("query").agg(first, relevant=pl.len())
        self.queries = (
            queries.join(self.galleries.group_by("pool").len("gallery"), on="pool").sort("query").with_row_index()
        )
        self.sizes = (
            self.queries["relevant"].to_numpy().astype(np.int64),
            self.queries["gallery"].to_numpy().astype(np.int64),
        )
        self._signals = self.queries.select("signal", "group").unique().sort("signal")
        self._unit = self.queries["signal"].cast(pl.Enum(self._signals["signal"])).to_physical().to_numpy()
        self.weights: list[int] = np.bincount(self._unit).tolist() if by_query else []

    def by_signal(self, values: Array) -> list[float]:
        return list((np.bincount(self._unit, values) / np.bincount(self._unit)).round(12).tolist())

    def details(self) -> GalleryDetails:
        sizes = self.queries["gallery"].to_numpy()
        return {"smallest_gallery": int(sizes.min()), "largest_gallery": int(sizes.max())}

    def unit_scores(self, predictions: pl.DataFrame, metrics: Sequence[Metric[Any]]) -> UnitScores:
        found = self._checked(predictions).join(self.pairs, on=["query", "document"], how="semi").sort("index", "rank")
        by_seed = (found.filter(seed=seed).cast({"index": pl.Int64}) for seed in range(predictions["seed"].n_unique()))
        seeds = [
            Ranks(rows["index"].to_numpy(), rows["rank"].cast(pl.Int64).to_numpy(), *self.sizes) for rows in by_seed
        ]
        known = np.inf if all(ranks.are_whole for ranks in seeds) else CUTOFF
        scored = [metric for metric in metrics if isinstance(metric, RankMetric) and metric.depth <= known]
        return self.summed(seeds, scored)

    def summed(self, seeds: Sequence[Ranks], scored: Sequence[Metric[Ranks]]) -> UnitScores:
        return UnitScores(
            names=self._signals["signal"].to_list(),
            groups=self._signals["group"].to_list(),
            scores={m.name: self._mean_scores(seeds, m) for m in scored},
            chance={m.name: self.by_signal(m.chance(seeds[0])) for m in scored},
            weights=self.weights,
        )

    def scores_by_count(self, counts: pl.DataFrame, metrics: Sequence[Metric[Ranks]]) -> dict[str, float]:
        """Of ranking every gallery by the `count` of each `fold` and `document`. Ties fall in seeded random orders."""
        documents = self.pairs.select("fold", "pool", "document").unique(["pool", "document"]).sort("pool", "document")
        documents = documents.join(counts, ["fold", "document"], "left", maintain_order="left").fill_null(0)
        if not documents.select((pl.col("count").n_unique().over("pool") > 1).any()).item():
            return {}
        pairs = self.pairs.select("query", "pool", "document").join(self.queries.select("query", "index"), "query")
        query, document = pairs.join(documents.with_row_index("row"), ["pool", "document"])["index", "row"].to_numpy().T
        pool, count = documents.select(pl.col("pool").rle_id(), "count").to_numpy().astype(np.int64).T
        random, draws = np.random.RandomState(0), []
        for _ in range(TIE_ORDERS):
            places = np.lexsort((random.permutation(len(pool)), -count, pool)).argsort() - pool.searchsorted(pool)
            order = np.lexsort((places[document], query))
            draws.append(Ranks(query[order].astype(np.int64), places[document][order] + 1, *self.sizes))
        return {m.name: float(np.average(self._mean_scores(draws, m), weights=self.weights or None)) for m in metrics}

    def _mean_scores(self, seeds: Sequence[Ranks], metric: Metric[Ranks]) -> list[float]:
        return self.by_signal(np.mean([metric.score(ranks) for ranks in seeds], axis=0))

    def blind_rankings(self) -> pl.DataFrame:
        """Each gallery in the order of its names."""
        ranked = self.galleries.sort("document").with_columns(rank=pl.int_range(1, pl.len() + 1).over("pool"))
        first = self.queries.join(ranked.filter(pl.col("rank") <= CUTOFF), on="pool")
        relevant = self.pairs.join(ranked.filter(pl.col("rank") > CUTOFF), on=["pool", "document"])
        return pl.concat(rows.select("query", "rank", "document") for rows in (first, relevant))

    def _checked(self, predictions: pl.DataFrame) -> pl.DataFrame:
        asked = self.queries.select("fold", id="query")
        check_coverage(asked, predictions.select("seed", id="query").unique(), self._where)
        rows = predictions.join(self.queries.select("query", "index", "pool", "gallery"), on="query")
        if len(strangers := rows.join(self.galleries, on=["pool", "document"], how="anti")):
            raise HbenchError(
                f"{self._where} ranks unknown ids, which are not in the query's gallery: "
                f"{some_of(strangers['document'].unique().sort())}. Rank only the documents of its fold and track."
            )
        gallery, rank = pl.col("gallery").first(), pl.col("rank")
        lists = rows.group_by("seed", "query").agg(
            repeats=(pl.col("document").n_unique() < pl.len()) | (rank.n_unique() < pl.len()),
            partial=((rank <= CUTOFF).sum() != gallery.clip(upper_bound=CUTOFF))
            | (rank.min() != 1)
            | (rank.max() > gallery),
        )
        for fault, text in (
            ("repeats", "has a repeated document or rank"),
            ("partial", "is missing ranks, or has more"),
        ):
            if len(faulty := lists.filter(fault)["query"].unique().sort()):
                raise HbenchError(
                    f"{self._where} {text} for {some_of(faulty)}. Give each query the ranks 1 to {CUTOFF}, each "
                    "with its own document, and none past its gallery's size."
                )
        return rows
