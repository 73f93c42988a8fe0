"""Permutation tests of balanced accuracy that hold under leave-one-subject-out.

Each subject's labels train every other subject's model, so the folds' scores are correlated even under the null.
A t-test over folds ignores that, and so does permuting everyone's labels at once under fixed predictions: both
reject too often. The tests here allow for it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hbench.metrics.intervals import ROUNDING
from hbench.metrics.metric import Array

Indices = NDArray[np.intp]
Answers = NDArray[np.float64]
"""Trials x classes: the share of the seeds that gave each answer."""
PERMUTATIONS = 9999
SHARED_TRAINING = 3
"""How many times the variance of independent folds is allowed for.

Under the null a subject's score has its null mean whatever the others' labels are. So a term of its Hoeffding
decomposition that involves k subjects occurs in at most k scores, and multiplies its variance in their sum by at
most k. Linear and nearest-neighbour models couple subjects mainly in pairs, which gives 2. The rest is a margin.
"""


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
    def _weights(self) -> Array:
        """Each subject's sum to 1, or to 0 if it has no cell with two classes."""
        in_cell = (self._classes > 1) / (self._classes * self._class_counts[self.cell, self.truth])
        return np.asarray(in_cell / np.maximum(np.bincount(self.subject, in_cell), 1)[self.subject])

    @cached_property
    def testable(self) -> NDArray[np.bool_]:
        return np.asarray(np.bincount(self.subject, self._weights) > 0)

    def scores(self, answers: Answers) -> Array:
        """One for each subject; NaN where it is not testable."""
        return self._by_subject(answers[np.arange(len(answers)), self.truth])

    def chance(self) -> Array:
        """Each subject's mean score over all permutations, whatever the answers among a cell's own classes."""
        return self._by_subject(1 / self._classes)

    def p_values(self, answers: Answers, permutations: int, random: np.random.Generator) -> tuple[float, Array]:
        """Of the mean score, and of each testable subject's, with the answers held fixed.

        A subject's is exact given everyone else's data, as its own labels never reach its model. The mean's null
        distribution is widened, because they do reach the others' models.
        """
        scores = self.scores(answers)[self.testable]
        total, of_subjects = np.zeros(permutations), []
        for score, rows in zip(scores, _split(np.flatnonzero(self._classes > 1), self.subject), strict=True):
            null = np.sum([self._permuted(cell, answers, permutations, random) for cell in _split(rows, self.cell)], 0)
            of_subjects.append(_p_value(score, null))
            total += null
        widened = total.mean() + np.sqrt(SHARED_TRAINING) * (total - total.mean())
        return _p_value(scores.sum(), widened), np.array(of_subjects)

    def _permuted(self, rows: Indices, answers: Answers, permutations: int, random: np.random.Generator) -> Array:
        """A cell's part of its subject's score. Only the counts of answers by class matter, so those are drawn."""
        from scipy.stats import random_table

        given, times_given = np.unique(answers[rows], axis=0, return_counts=True)
        classes, first, trials = np.unique(self.truth[rows], return_index=True, return_counts=True)
        worth = given[:, classes] * self._weights[rows[first]]
        if len(given) == 1:
            return np.full(permutations, worth[0] @ trials)
        tables = random_table.rvs(times_given, trials, size=permutations, random_state=random)
        return np.asarray(np.einsum("pac,ac->p", tables, worth))

    def refitted_p_value(
        self, answers: Answers, refit: Callable[[Indices], Answers], draws: Iterable[np.random.Generator]
    ) -> float:
        """Of the mean score. For each draw, everyone's labels are permuted and `refit` trains every fold again."""
        null = []
        for random in draws:
            truth = np.empty_like(self.truth)
            truth[np.argsort(self.cell)] = self.truth[np.lexsort((random.random(len(truth)), self.cell))]
            null.append(np.nanmean(Design(self.subject, self.cell, truth).scores(refit(truth))))
        return _p_value(float(np.nanmean(self.scores(answers))), np.array(null))

    def _by_subject(self, values: Array) -> Array:
        return np.where(self.testable, np.bincount(self.subject, self._weights * values), np.nan)


def combined(p_values: Array) -> Array:
    """Adjusted by Benjamini and Yekutieli, whose rule holds under any dependence."""
    from scipy.stats import false_discovery_control

    return np.asarray(false_discovery_control(p_values, method="by"))


def _split(rows: Indices, groups: Indices) -> list[Indices]:
    """Into the groups that they belong to, in the groups' order."""
    ordered = rows[np.argsort(groups[rows], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(groups[ordered])) + 1)


def _p_value(observed: float, null: Array) -> float:
    """One-sided. The observed order counts as one of the permutations, and so does a tie."""
    return float((1 + np.count_nonzero(null >= observed - ROUNDING)) / (1 + len(null)))
