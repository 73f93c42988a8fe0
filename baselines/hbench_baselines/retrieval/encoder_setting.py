"""The choice of a sentence encoder. Importing it needs no torch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hbench import HbenchError
from hbench.sdk import needs_extra

if TYPE_CHECKING:
    from hbench_baselines.retrieval.sentences import SentenceEncoder

ENCODER = "sentence-transformers/all-mpnet-base-v2"


class EncoderSetting:
    def __init__(self, weights: str, device: str | None, model: str) -> None:
        if not isinstance(weights, str) or not weights:
            raise HbenchError(f"The setting encoder cannot be {weights!r}. Give a model's Hub name or its folder.")
        self._weights, self._device, self._model = weights, device, model

    def load(self) -> SentenceEncoder:
        """Once a process. A pickled model holds the name alone."""
        with needs_extra("baselines", self._model):
            from hbench_baselines.retrieval.sentences import sentence_encoder
            from hbench_baselines.torch_support import choose_device

        return sentence_encoder(self._weights, choose_device(self._device))
