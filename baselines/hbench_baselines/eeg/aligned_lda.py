"""The mixed-effects discriminant, for when a new subject's trials are at hand together, without their labels."""

import numpy as np
from numpy.typing import ArrayLike

from hbench_baselines.eeg.mixed_lda import Floats, MixedLda

# A subject's mean and variance are drawn towards everyone's, by priors that count as so many trials.
TRIALS_FOR_THE_MEAN = 2.5
TRIALS_FOR_THE_VARIANCE = 10


class AlignedLda(MixedLda):
    """Each subject's features are measured from that subject's own mean, in their own spread.

    The trials of one call to `predict` must be one subject's.
    """

    transductive = True

    def _scores(self, X: Floats, groups: ArrayLike | None = None) -> Floats:
        scores = super()._scores(X)
        subjects = np.zeros(len(X)) if groups is None else np.asarray(groups)
        for subject in np.unique(subjects):
            rows = scores[own := subjects == subject]
            count = len(rows)
            # Each of a feature's two scores has a variance of a half.
            variance = (2 * count * rows.var(axis=0) + TRIALS_FOR_THE_VARIANCE) / (count + TRIALS_FOR_THE_VARIANCE)
            scores[own] = (rows - rows.sum(axis=0) / (count + TRIALS_FOR_THE_MEAN)) / np.sqrt(variance)
        return scores
