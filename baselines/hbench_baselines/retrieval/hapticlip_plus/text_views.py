"""Several views of a caption, each a row of numbers to regress from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.encoder_setting import EncoderSetting
from hbench_baselines.retrieval.words import Words

COMPONENTS = 320  # Any of the ridge penalties would silence the later ones.
SCALES_WEIGHT = 0.55


class Reading(NamedTuple):
    words: Any
    sentence: Floats
    """The encoder's three layers, with more weight on the directions of the scales."""
    meaning: Floats
    """Its last layer alone."""
    scales: Floats
    levels: Floats
    """A caption's place on each scale, averaged over the layers."""
    length: Floats
    """The share of the training captions that are shorter."""


class TextViews:
    def __init__(self, encoder: EncoderSetting, texts: Sequence[str], seed: int) -> None:
        self._encoder, self._words = encoder, Words(texts)
        self._lengths = np.sort([len(text) for text in texts])
        self._mean = (states := encoder.load()(texts)).mean(axis=0)
        self._spread = np.sqrt(states.var(axis=0).sum(axis=1, keepdims=True)) + 1e-3
        states = self._standardised(states)
        self._scales_spread = self._on_scales(states).std(axis=0) + 1e-3
        self._axes = [
            randomized_svd(rows, COMPONENTS, n_iter=1, random_state=seed)[2].T.astype(np.float64)
            for rows in _layers(states)
        ]
        self.training = self._reading(texts, self._words.training, states)

    def __call__(self, texts: Sequence[str]) -> Reading:
        return self._reading(texts, self._words(texts), self._standardised(self._encoder.load()(texts)))

    def _reading(self, texts: Sequence[str], words: Any, states: NDArray[np.float32]) -> Reading:
        sentence, meaning = (rows @ axes for rows, axes in zip(_layers(states), self._axes, strict=True))
        on_scales = self._on_scales(states) / self._scales_spread
        scales = on_scales.reshape(len(texts), -1) / np.sqrt(on_scales[0].size)
        length = self._lengths.searchsorted([len(text) for text in texts]) / len(self._lengths)
        return Reading(words, np.c_[sentence, SCALES_WEIGHT * scales], meaning, scales, on_scales.mean(axis=1), length)

    def _standardised(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray((states - self._mean) / self._spread)

    def _on_scales(self, states: NDArray[np.float32]) -> Floats:
        """Captions x layers x scales."""
        axes = self._encoder.load().axes.astype(np.float64)
        return np.asarray(states.swapaxes(0, 1) @ axes.transpose(1, 2, 0)).swapaxes(0, 1)


def _layers(states: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    return [states.reshape(len(states), -1) / states.shape[1] ** 0.5, states[:, -1]]
