"""Classification metrics from confusion counts. The last two axes are the true and the predicted class."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]


def recalls(counts: Counts) -> Counts:
    """NaN for a class that does not occur."""
    with np.errstate(invalid="ignore"):
        recall: Counts = np.diagonal(counts, axis1=-2, axis2=-1) / counts.sum(axis=-1)
    return recall


def accuracy(counts: Counts) -> Counts:
    return np.asarray(np.trace(counts, axis1=-2, axis2=-1) / counts.sum(axis=(-2, -1)))


def balanced_accuracy(counts: Counts) -> Counts:
    """Mean recall over the classes that occur."""
    return np.asarray(np.nanmean(recalls(counts), axis=-1))


def macro_f1(counts: Counts) -> Counts:
    """Mean F1 over the classes that occur."""
    true, predicted = counts.sum(axis=-1), counts.sum(axis=-2)
    f1 = 2 * np.diagonal(counts, axis1=-2, axis2=-1) / np.where(true > 0, true + predicted, np.nan)
    return np.asarray(np.nanmean(f1, axis=-1))


METRICS: dict[str, Callable[[Counts], Counts]] = {
    "balanced_accuracy": balanced_accuracy,
    "accuracy": accuracy,
    "macro_f1": macro_f1,
}
