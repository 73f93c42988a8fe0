"""The text encoders: BERT, T5, Llama and Mistral."""

import re
import zlib
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor

from hbench_baselines.pretrained import frozen_model, load_tokenizer
from hbench_baselines.retrieval import token_batches
from hbench_baselines.retrieval.framework.backbone import (
    Backbone,
    first_tuned,
    input_of,
    keep_first,
    with_fixed_weights,
)
from hbench_baselines.retrieval.framework.text_tops import BertTop, DecoderTop, T5Top, TextTop
from hbench_baselines.retrieval.token_batches import LONGEST, attention_mask, token_states

TINY_VOCABULARY = 1024


class Architecture(NamedTuple):
    model: str
    top: type[TextTop]
    tiny: dict[str, int]


_TINY = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 6, "num_attention_heads": 2}
_TINY_DECODER = _TINY | {"num_key_value_heads": 1, "head_dim": 16}
ARCHITECTURES = {
    "bert": Architecture("BertModel", BertTop, _TINY),
    "t5": Architecture(
        "T5EncoderModel", T5Top, {"d_model": 32, "d_ff": 64, "d_kv": 16, "num_layers": 6, "num_heads": 2}
    ),
    "llama": Architecture("LlamaModel", DecoderTop, _TINY_DECODER),
    "mistral": Architecture("MistralModel", DecoderTop, _TINY_DECODER),
}


class TextBackbone(Backbone[str]):
    chunk = 1024

    def __init__(
        self, name: str, weights: str | None, depth: int | None, layers: int, device: torch.device, precision: str
    ) -> None:
        """Without `weights`, the encoder is tiny and random."""
        architecture = ARCHITECTURES[name]
        model, self.tokenize = _pretrained(architecture, weights, device, precision) if weights else _tiny(architecture)
        stack = model.get_submodule(architecture.top.layers_path)
        keep_first(stack, depth, "text_depth")
        self._first = first_tuned(stack, layers, "text_layers")
        self._cut, self._top = stack[self._first], architecture.top
        super().__init__(model, device, precision, [Path(__file__), Path(token_batches.__file__), str(layers)])

    def new_top(self) -> TextTop:
        return self._top(self.model, self._first).float()

    def key(self, item: str) -> str:
        return str(self.tokenize(item))

    def compute(self, items: list[str]) -> list[Tensor]:
        return token_states([self.tokenize(text) for text in items], self._run)

    def _run(self, padded: Tensor) -> Tensor:
        padded = padded.to(self.device)
        mask = attention_mask(padded, self.model.dtype, causal=self._top is DecoderTop)
        return input_of(self._cut, partial(self.model, padded.clamp(0), attention_mask=mask, use_cache=False))


text_backbone = lru_cache(maxsize=1)(TextBackbone)


def _pretrained(
    architecture: Architecture, weights: str, device: torch.device, precision: str
) -> tuple[Any, Callable[[str], list[int]]]:
    model, tokenizer = frozen_model(weights, device, architecture.model, precision), load_tokenizer(weights)
    return model, partial(_tokens, tokenizer)


def _tokens(tokenizer: Any, text: str) -> list[int]:
    return tokenizer.encode(text, truncation=True, max_length=LONGEST) or [0]


def _tiny(architecture: Architecture) -> tuple[Any, Callable[[str], list[int]]]:
    model = getattr(transformers, architecture.model)
    config = model.config_class(vocab_size=TINY_VOCABULARY, **architecture.tiny)
    return with_fixed_weights(partial(model, config)), _hashed_words


def _hashed_words(text: str) -> list[int]:
    words = re.findall(r"\w+", text.lower())[: LONGEST - 1]
    return [1, *(2 + zlib.crc32(word.encode()) % (TINY_VOCABULARY - 2) for word in words)]
