"""Metrics of confusion counts. The last two axes are the true and the predicted class."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hbench.metrics.metric import Array, Metric

Counts = Array
Classes = NDArray[np.int64]


@dataclass(frozen=True, kw_only=True)
class CountMetric(Metric[Counts]):
    """A metric of confusion counts, whose last two axes are the true and the predicted class.

    Its `chance` gets units x true x predicted, and gives the one level that holds for their mean.
    """

    strata: Callable[[Classes], Classes] | None = None
    """If it is a mean of rates of hits, the stratum of each true class. That makes a pooled interval quick."""
    of_margins: Callable[[Array, Array, Array], Array] | None = None
    """Its score from each class's hits, true items and predictions, if those are enough. That is nearly as quick."""


def recalls(counts: Counts) -> Array:
    """NaN for a class that does not occur."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.diagonal(counts, axis1=-2, axis2=-1) / counts.sum(axis=-1))


def accuracy(counts: Counts) -> Array:
    return np.asarray(np.trace(counts, axis1=-2, axis2=-1) / counts.sum(axis=(-2, -1)))


def balanced_accuracy(counts: Counts) -> Array:
    """Mean recall over the classes that occur."""
    return np.asarray(np.nanmean(recalls(counts), axis=-1))


def macro_f1(counts: Counts) -> Array:
    """Mean F1 over the classes that occur."""
    return _macro_f1(*margins(counts))


def margins(counts: Counts) -> Array:
    """The hits, the true items and the predictions of each class."""
    return np.stack([np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1), counts.sum(axis=-2)])


def _macro_f1(hits: Array, true: Array, predicted: Array) -> Array:
    return np.asarray(np.nanmean(2 * hits / np.where(true > 0, true + predicted, np.nan), axis=-1))


def _best_constant(weights: Array) -> Array:
    """Always answering one class scores that class's share of a unit's weight. No guessing does better."""
    return np.asarray((weights / weights.sum(axis=-1, keepdims=True)).mean(axis=0).max())


BALANCED_ACCURACY = CountMetric(
    name="balanced_accuracy",
    label="Balanced accuracy",
    score=balanced_accuracy,
    chance=lambda counts: _best_constant(np.sign(counts.sum(axis=-1))),
    strata=lambda classes: classes,
)
ACCURACY = CountMetric(
    name="accuracy",
    label="Accuracy",
    score=accuracy,
    chance=lambda counts: _best_constant(counts.sum(axis=-1)),
    strata=np.zeros_like,
)
MACRO_F1 = CountMetric(
    name="macro_f1",
    label="Macro F1",
    score=macro_f1,
    of_margins=_macro_f1,
    # The best guess draws each class as often as it occurs, and then F1 is one over the number of classes.
    chance=lambda counts: np.asarray(np.mean(1 / counts.any(axis=-1).sum(axis=-1))),
)
