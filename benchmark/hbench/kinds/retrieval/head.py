"""The standard head on `encode_vibration`: ridge regression from a signal's features to the words of its captions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from hbench.core.inputs import Signal, VibrationPair
from hbench.kinds.encoding import Vectors, unshared
from hbench.kinds.frozen import Head
from hbench.kinds.heads import Standardiser, inner_folds
from hbench.kinds.retrieval.signals import SIGNAL_BATCH

PENALTIES = np.logspace(4, -2, 13)
MOST_WORDS = 4_000


class RetrievalHead(Head):
    """A pair scores the caption's TF-IDF vector times the signal's predicted deviation from the mean one."""

    def fit(self, train: Sequence[VibrationPair], validation: Sequence[VibrationPair]) -> None:
        pairs = [*train, *validation]
        first = {pair.signal.digest: pair for pair in pairs}
        place = {digest: row for row, digest in enumerate(first)}
        self._words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", sublinear_tf=True, max_features=MOST_WORDS)
        owners = np.array([place[pair.signal.digest] for pair in pairs])
        shares = sparse.csr_matrix((1 / np.bincount(owners)[owners], (owners, np.arange(len(pairs)))))
        words = shares @ self._words.fit_transform(pair.text for pair in pairs)
        features = self._features([pair.signal for pair in first.values()])
        self._standard = Standardiser(features)
        points, errors = self._standard(features).astype(np.float64), np.zeros(len(PENALTIES))
        for known, held in inner_folds([pair.group for pair in first.values()]):
            errors += _Ridges(points[known], words[known]).errors(points[held], words[held])
        self.penalty = float(PENALTIES[errors.argmin()]) if errors.any() else 1.0
        self._weights = _Ridges(points, words).weights(self.penalty)

    def encode_vibration(self, signals: Sequence[Signal]) -> Vectors:
        return self._standard(self._features(signals))

    def encode_text(self, texts: Sequence[str]) -> Vectors:
        return np.asarray(self._words.transform(texts) @ self._weights)

    def similarity(self, queries: Vectors, texts: Vectors) -> Vectors:
        return np.asarray(queries @ texts.T)

    def _features(self, signals: Sequence[Signal]) -> Vectors:
        return self.features([signal.digest for signal in signals], lambda at: unshared(signals[at]), SIGNAL_BATCH)


class _Ridges:
    """For all penalties from one decomposition. scikit-learn would solve each anew, on dense targets."""

    def __init__(self, points: Vectors, words: Any) -> None:
        self._centre, self._usual = points.mean(axis=0), np.asarray(words.mean(axis=0)).ravel()
        centred = points - self._centre
        self._spreads, self._axes = np.linalg.eigh(centred.T @ centred)
        self._products = words.T @ (centred @ self._axes)

    def weights(self, penalty: float) -> Vectors:
        """Words x features."""
        return np.asarray((self._products / (self._spreads + penalty)) @ self._axes.T)

    def errors(self, points: Vectors, words: Any) -> Vectors:
        """For each of PENALTIES, the squared error on these items, less that of predicting the mean."""
        turned, gains = (points - self._centre) @ self._axes, 1 / (self._spreads + PENALTIES[:, None])
        found = words.T @ turned - np.outer(self._usual, turned.sum(axis=0))
        squares = (turned.T @ turned) * (self._products.T @ self._products)
        return np.asarray(((gains @ squares) * gains).sum(axis=1) - 2 * gains @ (found * self._products).sum(axis=0))
