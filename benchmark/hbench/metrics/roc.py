"""The area under the ROC curve, from the probabilities that a classifier gives."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hbench.metrics.classification import Classes
from hbench.metrics.metric import Array, Metric


@dataclass(frozen=True)
class Beliefs:
    """Items, in sets that one fitted model answered for one unit. Sets and classes are numbered from 0."""

    sets: Classes
    truth: Classes
    probabilities: Array
    """Items x classes."""


@dataclass(frozen=True, kw_only=True)
class ProbabilityMetric(Metric[Beliefs]):
    """Its `score` has a value for each set, NaN where it is not defined. Its `chance` is one level."""


def roc_auc(beliefs: Beliefs) -> Array:
    """As scikit-learn's: of two classes, the second's; of more, the mean of each that occurs against the rest."""
    sets, classes = beliefs.sets, beliefs.probabilities.shape[1]
    sizes = np.bincount(sets)
    areas, counted = np.zeros(len(sizes)), np.zeros(len(sizes))
    for number in range(classes) if classes > 2 else [classes - 1]:
        table = pl.DataFrame({"set": sets, "probability": beliefs.probabilities[:, number]})
        ranks = table.select(pl.col("probability").rank().over("set")).to_series().to_numpy()
        hits = beliefs.truth == number
        own = np.bincount(sets, hits)
        pairs = own * (sizes - own)
        areas += (np.bincount(sets, ranks * hits) - own * (own + 1) / 2) / np.maximum(pairs, 1)
        counted += pairs > 0
    return np.asarray(areas / np.where(counted > 0, counted, np.nan))


ROC_AUC = ProbabilityMetric(name="roc_auc", label="ROC AUC", score=roc_auc, chance=lambda _: np.asarray(0.5))
