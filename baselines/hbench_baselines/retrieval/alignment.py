"""Placing captions in the signal space, so that a dot product is a caption's log-odds for a signal."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy.special import logsumexp

from hbench.progress import track
from hbench_baselines.retrieval.corpus import Corpus
from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.ridge import Ridge
from hbench_baselines.retrieval.signal_space import SignalSpace
from hbench_baselines.retrieval.stacking import line_ups, stack

INNER_FOLDS = 4
PENALTIES = (1.5, 15.0)
# Added to the signals' variances before whitening: little gives CCA, much gives partial least squares.
SHRINKAGES = (0.5, 10.0)


class Alignment:
    """An ensemble of ridge regressions from each view of the captions, weighed by inner cross-validation."""

    def __init__(self, corpus: Corpus, descriptors: Floats, views: Sequence[Any], seed: int) -> None:
        self._space = SignalSpace(descriptors)
        self._items = corpus.mean_by_item(self._space(descriptors))
        targets = self._items[corpus.item_of_caption]
        folds = corpus.inner_folds(INNER_FOLDS)
        rivals = self._items[line_ups(corpus.item_of_caption, [held for _, held in folds], seed)]
        metrics = 1 / np.add.outer(SHRINKAGES, self._space.variances)
        self._members, scores = [], []
        for view, penalty in track(list(product(range(len(views)), PENALTIES)), "Aligning"):
            predicted = np.empty_like(targets)
            for kept, held in folds:
                predicted[held] = Ridge(views[view][kept], targets[kept], penalty)(views[view][held])
            scores.append((rivals * predicted[:, None]) @ metrics.T)
            self._members.append((view, Ridge(views[view], targets, penalty)))
        self._gains = stack(np.concatenate(scores, axis=2)).reshape(len(scores), -1) @ metrics

    @property
    def parameters(self) -> int:
        return sum(ridge.weights.size for _, ridge in self._members)

    def place_signals(self, descriptors: Floats) -> Floats:
        return np.c_[self._space(descriptors), np.ones(len(descriptors))]

    def place_texts(self, views: Sequence[Any]) -> Floats:
        members = zip(self._members, self._gains, strict=True)
        points = np.sum([ridge(views[view]) * gain for (view, ridge), gain in members], axis=0)
        # A caption that suits many training signals says little about any one: charge it for them all.
        return np.c_[points, -logsumexp(points @ self._items.T, axis=1)]
