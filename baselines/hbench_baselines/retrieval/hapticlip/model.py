"""hapticlip as the evaluator sees it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hbench import Signal, VibrationPair
from hbench_baselines.retrieval.corpus import Corpus
from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.encoder_setting import ENCODER, EncoderSetting
from hbench_baselines.retrieval.guards import fitted
from hbench_baselines.retrieval.hapticlip.ensemble import Ensemble
from hbench_baselines.retrieval.hapticlip.signal_views import Measures, SignalViews
from hbench_baselines.retrieval.hapticlip.text_views import TextViews


class Hapticlip:
    """Regressions from several views of a caption to several views of a signal, weighed inside `fit`."""

    def __init__(self, encoder: str = ENCODER, seed: int = 0, device: str | None = None) -> None:
        self._encoder, self._seed = EncoderSetting(encoder, device, "hapticlip"), seed
        self._signals: SignalViews | None = None
        self._ensemble: Ensemble | None = None
        self.note = f"Frozen {encoder}, and model-labelled phrases."

    def fit(self, train: Sequence[VibrationPair], validation: Sequence[VibrationPair]) -> None:
        corpus = Corpus([*train, *validation])
        self._texts = TextViews(self._encoder, corpus.texts, self._seed)
        self._signals = views = SignalViews(measures := Measures.of(corpus.signals), self._seed)
        self._ensemble = Ensemble(corpus, views(measures), views.metrics, self._texts.training, self._seed)
        self.parameters = int(self._ensemble.members.size + self._encoder.load().model.num_parameters())

    def encode_vibration(self, signals: Sequence[Signal]) -> Floats:
        return np.asarray(np.c_[fitted(self._signals)(Measures.of(signals)), np.ones(len(signals))])

    def encode_text(self, texts: Sequence[str]) -> Floats:
        return fitted(self._ensemble).place_texts(self._texts(texts))

    def similarity(self, queries: Any, texts: Any) -> Floats:
        """Not the cosine: a vector's length says how much its caption tells."""
        return np.asarray(queries @ texts.T)
