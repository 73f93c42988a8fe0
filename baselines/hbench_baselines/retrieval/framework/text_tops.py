"""The tuned layers of each text architecture, copied out of the library's model."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

# Captions of like length go through together, since padding all to the longest would triple the work.
TEXTS_AT_ONCE = 32


class TextTop(nn.Module):
    """The mean of the last layer's states over a caption's tokens."""

    layers_path: str

    def __init__(self, model: Any, first: int) -> None:
        super().__init__()
        self.layers = deepcopy(model.get_submodule(self.layers_path)[first:]).requires_grad_()
        self.width: int = model.config.hidden_size

    def states(self, hidden: Tensor, mask: Tensor) -> Tensor:
        """`mask` is added to the attention scores."""
        raise NotImplementedError

    def forward(self, frozen: list[Tensor]) -> Tensor:
        lengths = torch.tensor([len(tokens) for tokens in frozen], device=frozen[0].device)
        order, means = lengths.argsort(stable=True), []
        for rows in order.split(TEXTS_AT_ONCE):
            hidden = pad_sequence([frozen[row] for row in rows.tolist()], batch_first=True)
            real = torch.arange(hidden.shape[1], device=hidden.device) < lengths[rows, None]
            states = self.states(hidden, torch.where(real, 0.0, -1e9)[:, None, None])
            means.append((states * real[..., None]).sum(dim=1) / lengths[rows, None])
        return torch.cat(means)[order.argsort()]


class BertTop(TextTop):
    layers_path = "encoder.layer"

    def states(self, hidden: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            hidden = layer(hidden, mask)
        return hidden


class T5Top(TextTop):
    layers_path = "encoder.block"

    def __init__(self, model: Any, first: int) -> None:
        super().__init__(model, first)
        self.norm = deepcopy(model.encoder.final_layer_norm).requires_grad_(False)
        self.dropout = deepcopy(model.encoder.dropout)
        # Every block uses the position bias that the first one owns.
        self._position_bias = model.encoder.block[0].layer[0].SelfAttention.compute_bias

    def states(self, hidden: Tensor, mask: Tensor) -> Tensor:
        bias = self._position_bias(hidden.shape[1], hidden.shape[1]).to(hidden.dtype)
        for layer in self.layers:
            hidden = layer(hidden, mask, bias)[0]
        states: Tensor = self.dropout(self.norm(hidden))
        return states


class DecoderTop(TextTop):
    """Llama and Mistral."""

    layers_path = "layers"

    def __init__(self, model: Any, first: int) -> None:
        super().__init__(model, first)
        self.norm = deepcopy(model.norm).requires_grad_(False)
        self.rotary = deepcopy(model.rotary_emb)

    def states(self, hidden: Tensor, mask: Tensor) -> Tensor:
        length = hidden.shape[1]
        positions = self.rotary(hidden, torch.arange(length, device=hidden.device)[None])
        causal = mask + hidden.new_full((length, length), -1e9).triu(1)
        for layer in self.layers:
            hidden = layer(hidden, attention_mask=causal, position_embeddings=positions)
        states: Tensor = self.norm(hidden)
        return states
