"""Paired comparisons of several models on the same units, and the ranges of rank that follow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from hbench.metrics.intervals import CONFIDENCE, Jackknife

Matrix = NDArray[np.float64]
ROUNDING = 1e-9


@dataclass(frozen=True)
class Comparisons:
    """Models x models, the row's score less the column's. Bonferroni's correction makes all hold at once."""

    differences: Matrix
    half_widths: Matrix
    p_values: Matrix

    def rank_ranges(self) -> list[tuple[int, int]]:
        """From one more than the models that are surely better, to the count less those surely worse."""
        wins = self.differences > self.half_widths + ROUNDING
        return list(zip((1 + wins.sum(axis=0)).tolist(), (len(wins) - wins.sum(axis=1)).tolist(), strict=True))


def compare_all(scores: Sequence[Jackknife], family: int | None = None) -> Comparisons:
    """`family` is the number of comparisons to correct for, if these pairs are not all of them."""
    values = np.array([score.value for score in scores])
    differences = values[:, None] - values
    family = family or max(1, len(scores) * (len(scores) - 1) // 2)
    half_widths, p_values = np.zeros((2, *differences.shape))
    if not scores[0].levels:
        return Comparisons(differences, half_widths + np.inf, p_values + 1)
    for level in zip(*(score.levels for score in scores), strict=True):
        deviations = np.array(level)
        products = deviations @ deviations.T
        errors = np.sqrt(np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0))
        freedom = deviations.shape[1] - 1
        half_widths = np.maximum(half_widths, errors * stdtrit(freedom, 1 - (1 - CONFIDENCE) / (2 * family)))
        statistics = np.where(np.abs(differences) > ROUNDING, np.abs(differences) / np.maximum(errors, 1e-100), 0)
        p_values = np.maximum(p_values, 2 * stdtr(freedom, -statistics))
    return Comparisons(differences, half_widths, np.minimum(1, family * p_values))
