"""Captions as the states of a frozen sentence encoder."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from hbench.sdk import with_progress
from hbench_baselines.feature_cache import cached_features, digest_of
from hbench_baselines.pretrained import frozen_model, load_tokenizer
from hbench_baselines.retrieval import token_batches
from hbench_baselines.retrieval.token_batches import LONGEST, attention_mask, token_states
from hbench_baselines.torch_support import weights_digest

TEXTS_AT_ONCE = 2048


class SentenceEncoder:
    """The mean state of the first, the middle and the last layer: from single words to the whole meaning."""

    def __init__(self, weights: str, device: torch.device) -> None:
        self.model = frozen_model(weights, device)
        self._tokenizer = load_tokenizer(weights)
        self._longest = min(LONGEST, self._tokenizer.model_max_length)
        code = (Path(__file__), Path(token_batches.__file__), version("torch"), version("transformers"))
        self._digest = digest_of(weights_digest(self.model), self.model.config.to_json_string(), device.type, *code)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = self._tokenizer(list(texts), truncation=True, max_length=self._longest)["input_ids"]
        return np.stack(cached_features(self._digest, tokens, [str(ids) for ids in tokens], self._compute))

    def _compute(self, tokens: list[list[int]]) -> Iterator[NDArray[np.float32]]:
        for start in with_progress(range(0, len(tokens), TEXTS_AT_ONCE), "Encoding captions"):
            for states in token_states(tokens[start : start + TEXTS_AT_ONCE], self._run):
                yield normalize(states.mean(dim=0)).numpy()

    @torch.no_grad()
    def _run(self, padded: Tensor) -> Tensor:
        padded = padded.to(self.model.device)
        mask = attention_mask(padded, torch.float32)
        layers = self.model(padded.clamp(0), attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack([layers[0], layers[len(layers) // 2], layers[-1]], dim=2).cpu()


sentence_encoder = lru_cache(maxsize=1)(SentenceEncoder)


class Sentences:
    """The encoder's layers side by side, centred on the training captions and of equal weight."""

    def __init__(self, encoder: SentenceEncoder, texts: Sequence[str]) -> None:
        self._encoder = encoder
        states = encoder(texts)
        self._mean = states.mean(axis=0)
        self._scale = np.sqrt(states.var(axis=0).sum(axis=1, keepdims=True) * states.shape[1]) + 1e-3
        self.training = self._standardised(states)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._standardised(self._encoder(texts))

    def _standardised(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray((states - self._mean) / self._scale, dtype=np.float32).reshape(len(states), -1)
