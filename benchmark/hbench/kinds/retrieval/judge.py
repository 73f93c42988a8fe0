"""A track's predictions as ranx takes them, and its verdict on our scores."""

import math

import numpy as np
import polars as pl

from hbench._util.errors import HbenchError
from hbench.core.results import Result
from hbench.kinds.retrieval.scoring import Judgements
from hbench.metrics import by_ranx
from hbench.metrics.catalog import find_metric
from hbench.metrics.intervals import ROUNDING
from hbench.metrics.ranking import RankMetric


def ranx_inputs(judgements: Judgements, predictions: pl.DataFrame) -> tuple[by_ranx.Scored, by_ranx.Scored]:
    """The qrels and the run of one seed. An irrelevant document below the tenth rank is named by its rank alone."""
    relevant = dict(judgements.pairs.group_by("query").agg("document").iter_rows())
    run = {}
    for query, ranks, documents in predictions.group_by("query").agg("rank", "document").iter_rows():
        named = dict(zip(ranks, documents, strict=True))
        run[query] = {named.get(rank) or f"rank {rank}": 1 / rank for rank in range(1, max(ranks) + 1)}
    return {query: dict.fromkeys(relevant[query], 1) for query in judgements.queries["query"]}, run


def confirm_with_ranx(judgements: Judgements, predictions: pl.DataFrame, result: Result) -> None:
    names = [name for name in result.metrics if isinstance(metric := find_metric(name), RankMetric) and metric.in_ranx]
    seeds = [by_ranx.per_query(*ranx_inputs(judgements, rows), names) for rows in predictions.partition_by("seed")]
    for name in names:
        by_signal = judgements.by_signal(np.mean([values[name] for values in seeds], axis=0))
        theirs, ours = np.average(by_signal, weights=judgements.weights or None), result.metrics[name].value
        if not math.isclose(theirs, ours, abs_tol=ROUNDING):
            raise HbenchError(
                f"On {result.track}, ranx gives {name} = {theirs:.6f} where hbench gives {ours:.6f}. That is a fault "
                "of hbench, and not of the submission: please report it."
            )
