"""Permutation tests of balanced accuracy that hold under leave-one-subject-out.

Each subject's labels train every other subject's model, so the folds' scores are correlated even under the null.
A t-test over folds ignores that, and so does permuting everyone's labels at once under fixed predictions: both
reject too often. The two tests here do not.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hbench.stats.intervals import Vector
from hbench.stats.paired import ROUNDING

Indices = NDArray[np.intp]
Answers = NDArray[np.float64]
"""Trials x classes: the share of the seeds that gave each answer."""
PERMUTATIONS = 9999
VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Design:
    """Each trial's subject, cell and true class, all counted from 0.

    Labels are permuted within a cell: a subject's trials, or its trials of one stimulus. A subject's score is
    its balanced accuracy within a cell, averaged over those of its cells that hold more than one class.
    """

    subject: Indices
    cell: Indices
    truth: Indices

    @cached_property
    def _class_counts(self) -> Indices:
        counts = np.zeros((self.cell.max() + 1, self.truth.max() + 1), np.intp)
        np.add.at(counts, (self.cell, self.truth), 1)
        return counts

    @cached_property
    def _classes(self) -> Indices:
        """How many each trial's cell holds."""
        return np.asarray(np.count_nonzero(self._class_counts, axis=1)[self.cell])

    @cached_property
    def _weights(self) -> Vector:
        """Each subject's sum to 1, or to 0 if it has no cell with two classes."""
        in_cell = (self._classes > 1) / (self._classes * self._class_counts[self.cell, self.truth])
        return np.asarray(in_cell / np.maximum(np.bincount(self.subject, in_cell), 1)[self.subject])

    @cached_property
    def testable(self) -> NDArray[np.bool_]:
        return np.asarray(np.bincount(self.subject, self._weights) > 0)

    def scores(self, answers: Answers) -> Vector:
        """One for each subject; NaN where it is not testable."""
        return self._by_subject(answers[np.arange(len(answers)), self.truth])

    def chance(self) -> Vector:
        """Each subject's mean score over all permutations, whatever the answers among a cell's own classes."""
        return self._by_subject(1 / self._classes)

    def subject_p_values(self, answers: Answers, permutations: int, random: np.random.Generator) -> Vector:
        """One for each testable subject, exact given everyone else's data: its own labels never reach its model."""
        null = np.zeros((len(self.testable), permutations))
        for cell in np.unique(self.cell[self._classes > 1]):
            rows = np.flatnonzero(self.cell == cell)
            step = max(1, VALUES_AT_ONCE // len(rows))
            for start in range(0, permutations, step):
                moved = random.permuted(np.tile(rows, (min(step, permutations - start), 1)), axis=1)
                scores = answers[moved, self.truth[rows]] @ self._weights[rows]
                null[self.subject[rows[0]], start : start + step] += scores
        return _p_values(self.scores(answers)[self.testable], null[self.testable])

    def refitted_p_value(
        self, answers: Answers, refit: Callable[[Indices], Answers], draws: Iterable[np.random.Generator]
    ) -> float:
        """Of the mean score. For each draw, everyone's labels are permuted and `refit` trains every fold again."""
        null = []
        for random in draws:
            truth = np.empty_like(self.truth)
            truth[np.argsort(self.cell)] = self.truth[np.lexsort((random.random(len(truth)), self.cell))]
            null.append(np.nanmean(Design(self.subject, self.cell, truth).scores(refit(truth))))
        return float(_p_values(float(np.nanmean(self.scores(answers))), np.array(null)))

    def _by_subject(self, values: Vector) -> Vector:
        return np.where(self.testable, np.bincount(self.subject, self._weights * values), np.nan)


def combined(p_values: Vector) -> Vector:
    """Adjusted by Benjamini and Yekutieli. The smallest tests that no subject is decoded, under any dependence."""
    from scipy.stats import false_discovery_control

    return np.asarray(false_discovery_control(p_values, method="by"))


def _p_values(observed: Vector | float, null: Vector) -> Vector:
    """One-sided. The observed order counts as one of the permutations, and so does a tie."""
    as_good = (null >= np.asarray(observed)[..., None] - ROUNDING).sum(axis=-1)
    return np.asarray((1 + as_good) / (1 + null.shape[-1]))
