"""Texture statistics against words, without torch or any download."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL.Image import Image
from sklearn.feature_extraction.text import TfidfVectorizer

from hbench import TouchPair
from hbench.sdk import with_progress
from hbench_baselines.touch.ridge import Matrix, Ridge, fit_ridge
from hbench_baselines.touch.texture import bands, describe_all, log_strength
from hbench_baselines.touch.vocabulary import MATERIALS, stated_levels, words

LEVELS = np.array([-1.0, 0.0, 1.0])
FINE_OCTAVE, COARSE_OCTAVE = 1, 3
MIDDLE_STRENGTH = np.log([1.5, 1.0])
"""The coarse and the fine relief, in grey levels, of a GelSight press of middling hardness and roughness."""
STRENGTH_PER_LEVEL = np.log(2)


@dataclass(frozen=True)
class _Fitted:
    vocabulary: TfidfVectorizer
    levels: Ridge
    terms: Ridge


class ClassicTouch:
    """Both encoders give three levels of hardness, three of roughness and, after `fit`, a TF-IDF vector.

    Without `fit`, two fixed rules stand in for the regression: coarse relief means hard, and fine relief rough.
    """

    def __init__(self) -> None:
        self._fitted: _Fitted | None = None
        self.note = "untrained: fixed rules (coarse relief is hard, fine relief is rough)"
        self.parameters = 0

    def fit(self, train: Sequence[TouchPair], validation: Sequence[TouchPair]) -> None:
        """The penalties come from inner folds, so both sets are trained on."""
        if not (pairs := [*train, *validation]):
            return
        texts, items = [pair.text for pair in pairs], [pair.item for pair in pairs]
        features = np.concatenate([describe_all([pair.image]) for pair in with_progress(pairs, "Texture features")])
        vocabulary = TfidfVectorizer(analyzer=_terms, max_features=2000).fit(texts)
        levels = fit_ridge(features, [_memberships(stated_levels(text)) for text in texts], items)
        terms = fit_ridge(features, vocabulary.transform(texts).toarray(), items)
        self._fitted = _Fitted(vocabulary, levels, terms)
        self.note = "descriptions read by TF-IDF and a fixed word list"
        self.parameters = levels.weights.size + terms.weights.size

    def encode_touch(self, images: Sequence[Image]) -> Matrix:
        if self._fitted is None:
            blocks = [np.array([_memberships(_levels_by_rule(image)) for image in images])]
        else:
            features = describe_all(images)
            blocks = [self._fitted.levels.deviations(features), self._fitted.terms.deviations(features)]
        return _joined(blocks, spare=0)

    def encode_text(self, texts: Sequence[str]) -> Matrix:
        blocks = [np.array([self._text_levels(text) for text in texts])]
        if self._fitted is not None:
            blocks.append(self._fitted.vocabulary.transform(texts).toarray())
        return _joined(blocks, spare=1)

    def _text_levels(self, text: str) -> Matrix:
        """A material that training never named is known only by its usual hardness and roughness."""
        levels = stated_levels(text)
        learned = self._fitted.vocabulary.vocabulary_ if self._fitted else {}
        usual = [MATERIALS[word] for word in words(text) if word in MATERIALS and word not in learned]
        if usual and all(level is None for level in levels):
            return _memberships(np.mean(usual, axis=0).tolist())
        return _memberships(levels)


def _terms(text: str) -> list[str]:
    """A text without words still counts, as one empty term."""
    return words(text) or [""]


def _levels_by_rule(image: Image) -> list[float]:
    pyramid = bands(image)
    strengths = np.array([log_strength(pyramid[COARSE_OCTAVE]), log_strength(pyramid[FINE_OCTAVE])])
    return [float(level) for level in np.clip((strengths - MIDDLE_STRENGTH) / STRENGTH_PER_LEVEL, -1, 1)]


def _memberships(levels: Sequence[float | None]) -> Matrix:
    """Each scale's level as shares of low, middle and high, so that a middle class can be the nearest."""
    shares = [np.zeros(3) if level is None else np.maximum(0, 1 - np.abs(level - LEVELS)) for level in levels]
    return np.concatenate(shares)


def _joined(blocks: list[Matrix], spare: int) -> Matrix:
    """Images and texts each have a small coordinate of their own, so that no vector is zero."""
    return np.hstack([*blocks, np.tile(1e-6 * np.eye(2)[spare], (len(blocks[0]), 1))])
