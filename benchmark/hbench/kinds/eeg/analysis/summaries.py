"""Means and paired tests over subjects, and how they are written. NaN marks a subject that has no value."""

from dataclasses import dataclass

import numpy as np

from hbench._util.wording import percent
from hbench.core.results import Estimate
from hbench.metrics.classification import ACCURACY
from hbench.metrics.intervals import FEWEST_UNITS, jackknife_of_mean
from hbench.metrics.metric import Array
from hbench.metrics.paired import PairedTests

PAIRED_COLUMNS = ("Difference", "95% interval", "p", "")
SIGNIFICANCE = (0.05, 0.01, 0.001)


@dataclass(frozen=True)
class Paired:
    """Student's paired test of the first less the second, over the subjects that have both."""

    first: Array
    second: Array
    difference: float
    half_width: float
    p: float

    @classmethod
    def of(cls, first: Array, second: Array, family: int = 1) -> "Paired":
        """Bonferroni's correction is for `family` tests."""
        both = ~np.isnan(first + second)
        first, second = first[both], second[both]
        if not both.any():
            return cls(first, second, np.nan, np.inf, 1.0)
        test = PairedTests.of([jackknife_of_mean(first), jackknife_of_mean(second)])
        figures = (test.differences, test.half_widths(family), np.minimum(1, family * test.p_values))
        return cls(first, second, *(float(matrix[0, 1]) for matrix in figures))

    @property
    def stars(self) -> str:
        return "*" * sum(self.p < level for level in SIGNIFICANCE)

    @property
    def interval(self) -> str:
        low, high = max(-1, self.difference - self.half_width), min(1, self.difference + self.half_width)
        return f"{percent(low)} to {percent(high)}"

    @property
    def verdict(self) -> str:
        return (
            f"{self.interval}, p = {p_text(self.p)}" if len(self.first) >= FEWEST_UNITS else "too few subjects to test"
        )

    def cells(self) -> tuple[str, ...]:
        """Under PAIRED_COLUMNS."""
        if len(self.first) < FEWEST_UNITS:
            return "", "too few subjects", "", ""
        return f"{100 * self.difference:+.1f}", self.interval, p_text(self.p), self.stars


def present(values: Array) -> Array:
    return values[~np.isnan(values)]


def mean_estimate(values: Array, chance: float = 0.0) -> Estimate:
    """The mean of the subjects' values, with its interval. NaN is left out."""
    return jackknife_of_mean(present(values)).estimate(chance)


def mean_text(values: Array) -> str:
    """The mean in percent, without NaN. Empty if no value is left."""
    return percent(float(present(values).mean())) if len(present(values)) else ""


def interval_text(estimate: Estimate) -> str:
    return ACCURACY.interval_text(estimate)


def with_interval(estimate: Estimate) -> str:
    return ACCURACY.with_interval(estimate)


def ends(estimate: Estimate) -> tuple[float, float]:
    """Of the interval in a plot, which draws none with too few subjects."""
    return (
        (estimate.value, estimate.value)
        if estimate.low is None or estimate.high is None
        else (estimate.low, estimate.high)
    )


def p_text(p: float) -> str:
    """A p-value with four decimals, or with an exponent if it is smaller."""
    return f"{p:.4f}" if p >= 0.0001 else f"{max(p, 1e-99):.1e}"
