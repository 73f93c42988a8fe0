"""Our own retrieval model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hbench_baselines.retrieval.classic import ClassicRetrieval, View
from hbench_baselines.retrieval.encoder_setting import ENCODER, EncoderSetting


class Hapticlip(ClassicRetrieval):
    """The classic model's ensemble, with further members that read captions through a sentence encoder."""

    def __init__(self, encoder: str = ENCODER, seed: int = 0, device: str | None = None) -> None:
        super().__init__(seed)
        self._encoder = EncoderSetting(encoder, device, "hapticlip")
        self.note = f"Frozen {encoder}."

    @property
    def parameters(self) -> int:
        return super().parameters + int(self._encoder.load().model.num_parameters())

    def _learn_views(self, texts: Sequence[str]) -> list[View]:
        return [*super()._learn_views(texts), Sentences(self._encoder, texts)]


class Sentences:
    """The encoder's layers side by side, centred on the training captions and of equal weight."""

    def __init__(self, encoder: EncoderSetting, texts: Sequence[str]) -> None:
        self._encoder = encoder
        states = encoder.load()(texts)
        self._mean = states.mean(axis=0)
        self._scale = np.sqrt(states.var(axis=0).sum(axis=1, keepdims=True) * states.shape[1]) + 1e-3
        self.training = self._standardised(states)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._standardised(self._encoder.load()(texts))

    def _standardised(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray((states - self._mean) / self._scale, dtype=np.float32).reshape(len(states), -1)
