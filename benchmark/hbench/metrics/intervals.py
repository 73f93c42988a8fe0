"""Intervals by the jackknife over units.

The jackknife draws no random numbers, so anyone recomputes the same interval, and its deviations subtract
between two models, so one mechanism gives both intervals and paired tests.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from hbench.core.results import Estimate, PerUnit, UnitConfusions, UnitScores
from hbench.metrics.catalog import find_metric
from hbench.metrics.classification import CountMetric, Counts, margins
from hbench.metrics.metric import Array, Metric

Units = TypeVar("Units", bound=PerUnit)
CONFIDENCE = 0.95
ROUNDING = 1e-9
"""Scores that differ by less than this count as equal."""
FEWEST_UNITS = 5
"""With four, a coin for each would be right every time in more than 5% of studies."""
SHARED_TRAINING_VARIANCE = 2
"""Folds that train on each other's test units share their luck, which can double the variance of their mean."""


@dataclass(frozen=True)
class Jackknife:
    """A score, with how it moves when each unit is left out. Intervals and paired tests follow from it."""

    value: float
    levels: tuple[Array, ...]
    """For each level of clustering, one deviation per cluster; their squares sum to the variance. None if too few."""
    unseen_variance: float = 0.0
    """What a few units that happen to agree do not show."""

    def half_width(self, confidence: float = CONFIDENCE) -> float:
        """Student's interval at the level where it is widest. Infinite with too few units."""
        widths = (
            stdtrit(len(level) - 1, (1 + confidence) / 2) * np.sqrt(level @ level + self.unseen_variance)
            for level in self.levels
        )
        return float(max(widths, default=np.inf))

    def estimate(self, chance: float, bounds: tuple[float, float] = (0.0, 1.0)) -> Estimate:
        """The score with its 95% interval, beside this chance level."""
        # Rounding keeps the last bit of a sum from setting a constant model apart from chance.
        value, chance, half = round(self.value, 12), round(chance, 12), self.half_width()
        if not self.levels:
            return Estimate(value=value, low=None, high=None, chance=chance)
        low, high = max(bounds[0], self.value - half), min(bounds[1], self.value + half)
        return Estimate(value=value, low=round(low, 12), high=round(high, 12), chance=chance)

    def margin_over_chance(self, trained: bool) -> float:
        """By how much a score must beat chance, so that a model that knows nothing does so at most 5% of the time."""
        one_sided = np.sqrt(SHARED_TRAINING_VARIANCE) * self.half_width(2 * CONFIDENCE - 1) if trained else 0
        return max(self.half_width(), float(one_sided)) + ROUNDING


def jackknife_of_mean(values: ArrayLike, groups: Sequence[str] = (), weights: Sequence[int] = ()) -> Jackknife:
    """Over the units, and over their groups too where there are several."""
    scores = np.asarray(values, dtype=np.float64)
    weight = np.asarray(weights or np.ones(len(scores)), dtype=np.float64)
    mean = float(np.average(scores, weights=weight))
    clusterings = [np.arange(len(scores)), *([np.unique(groups, return_inverse=True)[1]] if len(groups) else [])]
    if (fewest := 1 + min(int(cluster.max()) for cluster in clusterings)) < FEWEST_UNITS:
        return Jackknife(mean, ())
    levels = tuple(
        _deviations(
            (scores @ weight - np.bincount(cluster, scores * weight)) / (weight.sum() - np.bincount(cluster, weight))
        )
        for cluster in clusterings
    )
    # Perfect units have no spread. They rule out only a rate at which all of them would rarely succeed.
    doubt = (1 - (1 - CONFIDENCE) ** (1 / fewest)) / stdtrit(fewest - 1, (1 + CONFIDENCE) / 2)
    return Jackknife(mean, levels, float(doubt**2) if (scores == 1).all() else 0.0)


def jackknife(units: PerUnit, metric: str) -> Jackknife:
    """One metric's jackknife, from a result's `per_unit`."""
    if isinstance(units, UnitScores):
        return jackknife_of_mean(units.scores[metric], units.groups, units.weights)
    if metric in units.scores:
        return jackknife_of_mean([score for score in units.scores[metric] if score is not None])
    if not units.pooled:
        return jackknife_of_mean(unit_values(units, metric))
    return _pooled_jackknife(units, find_metric(metric))


def unit_values(units: PerUnit, metric: str) -> Array:
    """Each unit's own score, averaged over the seeds. NaN where it is not defined."""
    if isinstance(units, UnitScores) or metric in units.scores:
        return np.array(units.scores[metric], dtype=np.float64)
    return np.asarray(find_metric(metric).score(dense_counts(units)).mean(axis=0))


def chance_level(units: PerUnit, metric: str) -> float:
    """The best that a model can score without looking at its input."""
    return units.blind[metric] if metric in units.blind else guessing_level(units, metric)


def with_blind_scores(units: Units, scores: Mapping[str, float]) -> Units:
    """With those that beat guessing, to the six digits that a manifest has."""
    leads = {name: find_metric(name).advantage(score - guessing_level(units, name)) for name, score in scores.items()}
    return replace(units, blind={name: round(scores[name], 6) for name, lead in leads.items() if lead > 1e-6})


def guessing_level(units: PerUnit, metric: str) -> float:
    """The score of a random ranking, or of the best guess that is the same in every fold. Chance is at least this."""
    if isinstance(units, UnitScores):
        return float(np.average(units.chance[metric], weights=units.weights or None))
    if metric in units.chance:
        return units.chance[metric]
    return float(find_metric(metric).chance(_totals(units)[:1] if units.pooled else dense_counts(units)[0]))


def estimate(units: PerUnit, metric: str) -> Estimate:
    return jackknife(units, metric).estimate(chance_level(units, metric), find_metric(metric).bounds)


def dense_counts(units: UnitConfusions) -> Counts:
    """Seeds x units x true class x predicted class."""
    seed, unit, true, predicted, count = np.array(units.counts).T
    counts = np.zeros((seed.max() + 1, len(units.names), len(units.classes), len(units.classes)))
    counts[seed, unit, true, predicted] = count
    return counts


def confusion_matrix(units: UnitConfusions) -> Counts:
    """True x predicted counts, summed over the units and averaged over the seeds."""
    return np.asarray(_totals(units).mean(axis=0))


def _totals(units: UnitConfusions) -> Counts:
    seed, _, true, predicted, count = np.array(units.counts).T
    totals = np.zeros((seed.max() + 1, len(units.classes), len(units.classes)))
    np.add.at(totals, (seed, true, predicted), count)
    return totals


def _pooled_jackknife(units: UnitConfusions, metric: Metric[Any]) -> Jackknife:
    _, unit, true, predicted, count = np.array(units.counts).T
    # A unit tells of the spread only where its class has another.
    members, classes = np.unique(np.c_[unit, true], axis=0).T
    enough = len(np.unique(members[np.bincount(classes)[classes] > 1])) >= FEWEST_UNITS
    if not (isinstance(metric, CountMetric) and metric.strata):
        levels = (_deviations(np.array(list(_without_each_unit(units, metric)))),) if enough else ()
        return Jackknife(float(metric.score(_totals(units)).mean()), levels)
    strata = np.unique(metric.strata(true), return_inverse=True)[1]
    cells, cell = np.unique(np.c_[unit, strata], axis=0, return_inverse=True)
    unit, stratum = cells.T
    trials, hits = np.bincount(cell.ravel(), count), np.bincount(cell.ravel(), count * (true == predicted))
    all_trials, all_hits = np.bincount(stratum, trials), np.bincount(stratum, hits)
    rates, left = all_hits / all_trials, all_trials[stratum] - trials
    if not enough:
        return Jackknife(float(rates.mean()), ())
    # A class whose only unit is left out keeps its recall, so that no replicate loses a class.
    shifts = np.where(left > 0, (all_hits[stratum] - hits) / np.maximum(left, 1) - rates[stratum], 0)
    # A stratum is at least as uncertain as if its units agreed, and one more went the other way.
    effective = all_trials**2 / np.bincount(stratum, trials**2)
    lacking = np.maximum(1 / (effective * (effective + 1)) - np.bincount(stratum, shifts**2), 0)
    deviations = _deviations(np.bincount(unit, shifts) / len(rates))
    return Jackknife(float(rates.mean()), (deviations,), float(lacking.sum()) / len(rates) ** 2)


def _without_each_unit(units: UnitConfusions, metric: Metric[Any]) -> Iterator[float]:
    counts, totals = np.array(units.counts), _totals(units)
    whole, unit = margins(totals), counts[:, 1]
    for own in np.split(counts[np.argsort(unit, kind="stable")], np.bincount(unit).cumsum()[:-1]):
        seed, _, true, predicted, count = own.T
        if isinstance(metric, CountMetric) and metric.of_margins:
            hits, trues, predictions = whole.copy()
            np.subtract.at(hits, (seed, true), np.where(true == predicted, count, 0))
            np.subtract.at(trues, (seed, true), count)
            np.subtract.at(predictions, (seed, predicted), count)
            yield metric.of_margins(hits, trues, predictions).mean()
        else:
            others = totals.copy()
            others[seed, true, predicted] -= count
            yield metric.score(others).mean()


def _deviations(replicates: Array) -> Array:
    return np.asarray((replicates.mean() - replicates) * np.sqrt(1 - 1 / len(replicates)))
