"""Metrics of rankings, as ranx and trec_eval define them, with their exact means over all random rankings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hbench.metrics.metric import Array, Metric

Integers = NDArray[np.int64]
CUTOFF = 10
"""How many of each query's first ranks a run keeps."""
FIRST_RANKS = np.arange(1, CUTOFF + 1)
DISCOUNTS = 1 / np.log2(FIRST_RANKS + 1)


@dataclass(frozen=True)
class Ranks:
    """Where the relevant documents of some queries stand."""

    query: Integers
    rank: Integers
    """From 1. With `query`, one for each relevant document whose rank is known, sorted by both."""
    relevant: Integers
    gallery: Integers
    """For each query, how many documents are relevant, and how many it ranks."""

    @classmethod
    def drawn(cls, relevant: Integers, gallery: Integers, random: np.random.RandomState) -> "Ranks":
        """Of a random ranking for each query."""
        ranks = [np.sort(random.permutation(size)[:count]) + 1 for count, size in zip(relevant, gallery, strict=True)]
        return cls(np.repeat(np.arange(len(relevant)), relevant), np.concatenate(ranks), relevant, gallery)

    @property
    def are_whole(self) -> bool:
        return len(self.rank) == int(self.relevant.sum())

    @cached_property
    def hits_so_far(self) -> Integers:
        return np.arange(1, len(self.query) + 1) - self.query.searchsorted(self.query)

    def total(self, values: NDArray[np.generic], depth: float = np.inf) -> Array:
        """Each query's sum of the values of its relevant documents, down to a rank."""
        return np.asarray(np.bincount(self.query, np.where(self.rank <= depth, values, 0), len(self.relevant)), float)


@dataclass(frozen=True, kw_only=True)
class RankMetric(Metric[Ranks]):
    """A metric of the ranks at which the relevant documents stand."""

    depth: float = np.inf
    """How many ranks it reads."""
    in_ranx: bool = False
    """Whether ranx has it under this name, so that `verify` can have it confirmed."""


def _average_precision(name: str, label: str, depth: float) -> RankMetric:
    def chance(ranks: Ranks) -> Array:
        read = np.minimum(ranks.gallery, depth).astype(np.int64)
        harmonic = (1 / np.arange(1, read.max() + 1)).cumsum()[read - 1]
        other_hit = (ranks.relevant - 1) / np.maximum(ranks.gallery - 1, 1)
        return np.asarray((harmonic + (read - harmonic) * other_hit) / ranks.gallery)

    def score(ranks: Ranks) -> Array:
        return ranks.total(ranks.hits_so_far / ranks.rank, depth) / ranks.relevant

    return RankMetric(name=name, label=label, score=score, chance=chance, depth=depth, in_ranx=True)


def _gains_at_cutoff(name: str, label: str, gains: Array, best: Callable[[Ranks], NDArray[np.generic]]) -> RankMetric:
    def chance(ranks: Ranks) -> Array:
        offered = gains.cumsum()[np.minimum(ranks.gallery, CUTOFF) - 1]
        return np.asarray(np.divide(offered * ranks.relevant / ranks.gallery, best(ranks)))

    def score(ranks: Ranks) -> Array:
        return np.asarray(np.divide(ranks.total(gains[np.minimum(ranks.rank, CUTOFF) - 1], CUTOFF), best(ranks)))

    return RankMetric(name=name, label=label, score=score, chance=chance, depth=CUTOFF, in_ranx=True)


def _auc(ranks: Ranks) -> Array:
    """The share of pairs of a relevant and an irrelevant document that are in order. Without any, a half."""
    pairs = ranks.relevant * (ranks.gallery - ranks.relevant)
    return np.where(pairs > 0, 1 - ranks.total(ranks.rank - ranks.hits_so_far) / np.maximum(pairs, 1), 0.5)


MAP = _average_precision("map", "mAP", np.inf)
AUC = RankMetric(name="auc", label="AUC", score=_auc, chance=lambda ranks: np.full(len(ranks.relevant), 0.5))
AT_CUTOFF = (
    _gains_at_cutoff("ndcg@10", "nDCG@10", DISCOUNTS, lambda r: DISCOUNTS.cumsum()[np.minimum(r.relevant, CUTOFF) - 1]),
    _gains_at_cutoff("precision@10", "P@10", np.ones(CUTOFF), lambda ranks: np.array(CUTOFF)),
    _gains_at_cutoff("recall@10", "R@10", np.ones(CUTOFF), lambda ranks: ranks.relevant),
    _average_precision("map@10", "mAP@10", CUTOFF),
)
