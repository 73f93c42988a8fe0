"""Intervals by the jackknife over units.

The jackknife draws no random numbers, so anyone recomputes the same interval, and its deviations subtract
between two models, so one mechanism gives both intervals and paired tests.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from hbench.core.results import Estimate, PerUnit, UnitConfusions, UnitScores
from hbench.metrics.classification import METRICS, Counts

CONFIDENCE = 0.95
Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Jackknife:
    value: float
    levels: tuple[Vector, ...]
    """For each level of clustering, one deviation per cluster. Their squares sum to the variance."""

    def half_width(self, confidence: float = CONFIDENCE) -> float:
        """Student's interval at the level where it is widest. With a single unit, nothing is known."""
        quantile = (1 + confidence) / 2
        widths = [stdtrit(len(level) - 1, quantile) * np.linalg.norm(level) for level in self.levels]
        return float(max(widths, default=np.inf))

    def estimate(self, chance: float) -> Estimate:
        half = self.half_width()
        low, high = max(0.0, self.value - half), min(1.0, self.value + half)
        # Rounding keeps the last bit of a sum from setting a constant model apart from chance.
        return Estimate(value=round(self.value, 12), low=round(low, 12), high=round(high, 12), chance=round(chance, 12))


def jackknife_of_mean(values: ArrayLike, groups: Sequence[str] = ()) -> Jackknife:
    """Over the units, and over their groups too where there are several."""
    scores = np.asarray(values, dtype=np.float64)
    clusterings = [np.arange(len(scores)), np.unique(list(groups), return_inverse=True)[1]]
    levels = [
        _deviations((scores.sum() - np.bincount(cluster, scores)) / (len(scores) - np.bincount(cluster)))
        for cluster in clusterings
        if cluster.any()
    ]
    return Jackknife(float(scores.mean()), tuple(levels))


def jackknife(units: PerUnit, metric: str) -> Jackknife:
    if isinstance(units, UnitScores):
        return jackknife_of_mean(units.scores[metric], units.groups)
    if not units.pooled:
        return jackknife_of_mean(unit_values(units, metric))
    return _pooled_jackknife(units, metric)


def unit_values(units: PerUnit, metric: str) -> Vector:
    """Each unit's own score, averaged over the seeds."""
    if isinstance(units, UnitScores):
        return np.array(units.scores[metric])
    return np.asarray(METRICS[metric](dense_counts(units)).mean(axis=0))


def chance_level(units: PerUnit, metric: str) -> float:
    """Of a random ranking in retrieval, and of the best constant answer in classification."""
    if isinstance(units, UnitScores):
        return float(np.mean(units.chance[metric]))
    truth = _totals(units)[0].sum(axis=-1) if units.pooled else dense_counts(units)[0].sum(axis=-1)
    return max(float(METRICS[metric](truth[..., None] * answer).mean()) for answer in np.eye(len(units.classes)))


def estimate(units: PerUnit, metric: str) -> Estimate:
    return jackknife(units, metric).estimate(chance_level(units, metric))


def dense_counts(units: UnitConfusions) -> Counts:
    """Seeds x units x true class x predicted class."""
    seed, unit, true, predicted, count = np.array(units.counts).T
    counts = np.zeros((seed.max() + 1, len(units.names), len(units.classes), len(units.classes)))
    counts[seed, unit, true, predicted] = count
    return counts


def confusion_matrix(units: UnitConfusions) -> Counts:
    """Summed over the units, and averaged over the seeds."""
    return np.asarray(_totals(units).mean(axis=0))


def _totals(units: UnitConfusions) -> Counts:
    seed, _, true, predicted, count = np.array(units.counts).T
    totals = np.zeros((seed.max() + 1, len(units.classes), len(units.classes)))
    np.add.at(totals, (seed, true, predicted), count)
    return totals


def _pooled_jackknife(units: UnitConfusions, metric: str) -> Jackknife:
    """Both pooled metrics are means of hits over trials: within each class, or within one stratum of all."""
    _, unit, true, predicted, count = np.array(units.counts).T
    stratum = {"balanced_accuracy": true, "accuracy": np.zeros_like(true)}[metric]
    trials, hits = np.zeros((2, len(units.names), stratum.max() + 1))
    np.add.at(trials, (unit, stratum), count)
    np.add.at(hits, (unit, stratum), count * (true == predicted))
    occurs = trials.any(axis=0)
    trials, hits = trials[:, occurs], hits[:, occurs]
    rates = hits.sum(axis=0) / trials.sum(axis=0)
    left = trials.sum(axis=0) - trials
    # A class whose only unit is left out keeps its recall, so that no replicate loses a class.
    replicates = np.where(left > 0, (hits.sum(axis=0) - hits) / np.maximum(left, 1), rates).mean(axis=1)
    return Jackknife(float(rates.mean()), (_deviations(replicates),) if len(replicates) > 1 else ())


def _deviations(replicates: Vector) -> Vector:
    return np.asarray((replicates.mean() - replicates) * np.sqrt(1 - 1 / len(replicates)))
