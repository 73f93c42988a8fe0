"""Several views of a caption, each a row of numbers to regress from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.encoder_setting import EncoderSetting
from hbench_baselines.retrieval.phrasebook import Standardiser
from hbench_baselines.retrieval.scales import SCALES
from hbench_baselines.retrieval.words import Words

COMPONENTS = 320  # Any of the ridge penalties would silence the later ones.


class Reading(NamedTuple):
    words: Any
    sentence: Floats
    """The principal components of the encoder's layers."""
    known: Floats
    """What the phrasebook says: three parts of equal variance."""
    levels: Floats
    """A caption's place on each scale."""
    length: Floats
    """The share of the training captions that are shorter."""


class TextViews:
    def __init__(self, encoder: EncoderSetting, texts: Sequence[str], seed: int) -> None:
        self._encoder, self._words = encoder, Words(texts)
        self._lengths = np.sort([len(text) for text in texts])
        # Centring takes away what all these captions share, such as the opening "It reminds me of".
        self._standardised = Standardiser(states := encoder.load()(texts))
        rows = self._standardised(states)
        self._axes = randomized_svd(rows.astype(np.float32), COMPONENTS, n_iter=1, random_state=seed)[2].T
        known = encoder.load().phrasebook.read(rows)
        self._spreads = [np.sqrt(part.var(axis=0).sum() * len(known)) + 1e-6 for part in known]
        self.training = self._reading(texts, self._words.training, rows, known)

    def __call__(self, texts: Sequence[str]) -> Reading:
        rows = self._standardised(self._encoder.load()(texts))
        return self._reading(texts, self._words(texts), rows, self._encoder.load().phrasebook.read(rows))

    def _reading(self, texts: Sequence[str], words: Any, rows: Floats, known: list[Floats]) -> Reading:
        length = self._lengths.searchsorted([len(text) for text in texts]) / len(self._lengths)
        scaled = np.hstack([part / spread for part, spread in zip(known, self._spreads, strict=True)])
        return Reading(words, rows @ self._axes, scaled, scaled[:, : len(SCALES)], length)
