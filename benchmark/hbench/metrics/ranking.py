"""The four retrieval metrics, as ranx and trec_eval define them, and their means under a random ranking."""

import numpy as np
from numpy.typing import NDArray

from hbench.metrics.ranking import CUTOFF

Array = NDArray[np.float64]
RANKS = np.arange(1, CUTOFF + 1)
DISCOUNTS = 1 / np.log2(RANKS + 1)


def ranking_metrics(hits: Array, relevant: NDArray[np.int64]) -> dict[str, Array]:
    """`hits` is queries x ranks, 1 where the document is relevant. `relevant` counts each query's in all."""
    return _metrics(hits, hits * hits.cumsum(axis=1) / RANKS, relevant)


def chance_metrics(relevant: NDArray[np.int64], gallery: NDArray[np.int64]) -> dict[str, Array]:
    """Exact expectations: the metrics are linear in the hits and in the precisions at the hits."""
    hits = (relevant / gallery)[:, None] * (gallery[:, None] >= RANKS)
    other_hit = ((relevant - 1) / np.maximum(gallery - 1, 1))[:, None]
    return _metrics(hits, hits * (1 + (RANKS - 1) * other_hit) / RANKS, relevant)


def _metrics(hits: Array, precisions_at_hits: Array, relevant: NDArray[np.int64]) -> dict[str, Array]:
    ideal = DISCOUNTS.cumsum()[np.minimum(relevant, CUTOFF) - 1]
    return {
        "ndcg@10": (hits * DISCOUNTS).sum(axis=1) / ideal,
        "precision@10": hits.sum(axis=1) / CUTOFF,
        "recall@10": hits.sum(axis=1) / relevant,
        "map@10": precisions_at_hits.sum(axis=1) / relevant,
    }
