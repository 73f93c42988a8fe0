"""Paired tests of several models on the same units, and the ranges of rank that follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from hbench.metrics.intervals import CONFIDENCE, ROUNDING, Jackknife
from hbench.metrics.metric import Array

ALPHA = 1 - CONFIDENCE
"""The level of every test of significance."""


@dataclass(frozen=True)
class PairedTests:
    """Each array is models x models, of the row's score less the column's."""

    differences: Array
    levels: tuple[tuple[int, Array], ...]
    """For each level of clustering, the degrees of freedom and the standard errors. None with too few units."""

    @classmethod
    def of(cls, scores: Sequence[Jackknife]) -> "PairedTests":
        values, unseen = np.array([(score.value, score.unseen_variance) for score in scores]).T
        levels = []
        for level in zip(*(score.levels for score in scores), strict=True):
            deviations = np.array(level)
            products = deviations @ deviations.T
            own = products.diagonal() + unseen
            levels.append((deviations.shape[1] - 1, np.sqrt(np.maximum(own[:, None] + own - 2 * products, 0))))
        return cls(values[:, None] - values, tuple(levels))

    @cached_property
    def p_values(self) -> Array:
        """Of each pair by itself, at the level where it is largest. 1 with too few units."""
        sizes = np.where(np.abs(self.differences) > ROUNDING, np.abs(self.differences), 0)
        by_level = [2 * stdtr(freedom, -sizes / np.maximum(errors, ROUNDING)) for freedom, errors in self.levels]
        return np.asarray(np.maximum(np.max(by_level or [np.ones_like(sizes)], axis=0), np.finfo(float).tiny))

    @cached_property
    def corrections(self) -> Array:
        """The factor on each p-value in Holm's step-down over the row's own comparisons.

        The clearest differences go first, and count against none of the others. So a crowd of far worse models
        costs a close comparison nothing.
        """
        others = len(self.differences) - 1
        order = np.argsort(self.p_values + np.eye(others + 1), axis=1, kind="stable")
        rising = np.take_along_axis(self.p_values, order, axis=1)
        factors = np.empty_like(rising)
        stepped = np.maximum.accumulate(rising * np.maximum(others - np.arange(others + 1), 1), axis=1)
        np.put_along_axis(factors, order, stepped / rising, axis=1)
        return factors

    @cached_property
    def pair_corrections(self) -> Array:
        """For a verdict on a pair, which must hold in the step-down of both."""
        return np.maximum(self.corrections, self.corrections.T)

    def half_widths(self, corrections: Array | float = 1) -> Array:
        """Infinite with too few units."""
        widths = [errors * stdtrit(freedom, 1 - ALPHA / 2 / corrections) for freedom, errors in self.levels]
        return np.asarray(np.max(widths or [np.full_like(self.differences, np.inf)], axis=0))

    def rank_ranges(self, higher_is_better: bool = True) -> list[tuple[int, int]]:
        """Each holds for its model at 95%: after those that are surely better, and before those surely worse."""
        leads = self.differences * (self.p_values * self.corrections < ALPHA) * (1 if higher_is_better else -1)
        return list(zip((1 + (leads < 0).sum(axis=1)).tolist(), (leads <= 0).sum(axis=1).tolist(), strict=True))
