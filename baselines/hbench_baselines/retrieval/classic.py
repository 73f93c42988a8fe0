"""The light retrieval baseline: no torch, no download."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hbench import Signal, VibrationPair
from hbench_baselines.retrieval.alignment import Alignment
from hbench_baselines.retrieval.corpus import Corpus
from hbench_baselines.retrieval.descriptors import Floats, describe_all
from hbench_baselines.retrieval.guards import fitted
from hbench_baselines.retrieval.words import Words


class ClassicRetrieval:
    """Envelope, rhythm and spectrum descriptors against TF-IDF, aligned by ridge regression."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._alignment: Alignment | None = None

    def fit(self, train: Sequence[VibrationPair], validation: Sequence[VibrationPair]) -> None:
        # Cross-validation over both chooses better than one small validation set would.
        corpus = Corpus([*train, *validation])
        self._words = Words(corpus.texts)
        self._alignment = Alignment(corpus, describe_all(corpus.signals), self._words.training, self._seed)

    @property
    def parameters(self) -> int:
        return self._alignment.parameters if self._alignment else 0

    def encode_vibration(self, signals: Sequence[Signal]) -> Floats:
        return fitted(self._alignment).place_signals(describe_all(signals))

    def encode_text(self, texts: Sequence[str]) -> Floats:
        return fitted(self._alignment).place_texts(self._words(texts))

    def similarity(self, queries: Any, texts: Any) -> Floats:
        """Not the cosine: a vector's length says how much its caption tells."""
        return np.asarray(queries @ texts.T)
