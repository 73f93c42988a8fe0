"""The light retrieval baseline: no torch, no download."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from hbench import Signal, VibrationPair
from hbench_baselines.retrieval.alignment import Alignment
from hbench_baselines.retrieval.corpus import Corpus
from hbench_baselines.retrieval.descriptors import Floats, describe_all
from hbench_baselines.retrieval.guards import fitted
from hbench_baselines.retrieval.words import Words


class View(Protocol):
    """One way to turn captions into rows of numbers. `training` holds the rows of those it was learned on."""

    training: Any

    def __call__(self, texts: Sequence[str]) -> Any: ...


class ClassicRetrieval:
    """Envelope, rhythm and spectrum descriptors against TF-IDF, aligned by ridge regression."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._alignment: Alignment | None = None

    def fit(self, train: Sequence[VibrationPair], validation: Sequence[VibrationPair]) -> None:
        # Cross-validation over both chooses better than one small validation set would.
        corpus = Corpus([*train, *validation])
        self._views = self._learn_views(corpus.texts)
        rows = [view.training for view in self._views]
        self._alignment = Alignment(corpus, describe_all(corpus.signals), rows, self._seed)

    @property
    def parameters(self) -> int:
        return self._alignment.parameters if self._alignment else 0

    def encode_vibration(self, signals: Sequence[Signal]) -> Floats:
        return fitted(self._alignment).place_signals(describe_all(signals))

    def encode_text(self, texts: Sequence[str]) -> Floats:
        return fitted(self._alignment).place_texts([view(texts) for view in self._views])

    def similarity(self, queries: Any, texts: Any) -> Floats:
        """Not the cosine: a vector's length says how much its caption tells."""
        return np.asarray(queries @ texts.T)

    def _learn_views(self, texts: Sequence[str]) -> list[View]:
        return [Words(texts)]
