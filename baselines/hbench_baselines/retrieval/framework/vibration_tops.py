"""What each audio architecture takes as input, and its tuned layers."""

import warnings
from copy import deepcopy
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d


def _averaged(frames: Tensor, factor: int) -> Tensor:
    """Along the last axis. A last window that is not full counts as a frame too."""
    return avg_pool1d(frames, min(factor, frames.shape[-1]), ceil_mode=True)


class VibrationTop(nn.Module):
    """The layers from `first` on, or with `first=None` the whole of a model that is trained from scratch."""

    rate = 16_000
    layers_path: str

    def __init__(self, model: Any, first: int | None) -> None:
        super().__init__()
        self.width: int = model.config.hidden_size
        self.whole = model if first is None else None
        if first is not None:
            self.layers = deepcopy(model.get_submodule(self.layers_path)[first:]).requires_grad_()
            self.norm = deepcopy(self.final_norm(model)).requires_grad_(False)

    def forward(self, frozen: list[Tensor]) -> Tensor:
        hidden = torch.stack(frozen)
        if self.whole is not None:
            return self.summarise(self.run(self.whole, hidden))
        for layer in self.layers:
            hidden = layer(hidden)
        return self.summarise(self.norm(hidden))

    @staticmethod
    def prepare(config: Any, samples: NDArray[np.float32]) -> Tensor:
        raise NotImplementedError

    @staticmethod
    def run(model: Any, inputs: Tensor) -> Any:
        """The library's forward pass."""
        return model(inputs).last_hidden_state

    @staticmethod
    def pool_time(config: Any, hidden: Tensor, factor: int) -> Tensor:
        raise NotImplementedError

    @staticmethod
    def final_norm(model: Any) -> Any:
        return nn.Identity()

    @staticmethod
    def summarise(states: Tensor) -> Tensor:
        return states.mean(dim=1)


class Wav2Vec2Top(VibrationTop):
    layers_path = "encoder.layers"

    @staticmethod
    def prepare(config: Any, samples: NDArray[np.float32]) -> Tensor:
        return torch.from_numpy((samples - samples.mean()) / np.sqrt(samples.var() + 1e-7))

    @staticmethod
    def pool_time(config: Any, hidden: Tensor, factor: int) -> Tensor:
        return _averaged(hidden.T, factor).T

    @staticmethod
    def final_norm(model: Any) -> Any:
        return model.encoder.layer_norm if model.config.do_stable_layer_norm else nn.Identity()


class AstTop(VibrationTop):
    """The states are two summary tokens, and then the patches of each frequency band in turn."""

    layers_path = "layers"

    @staticmethod
    def prepare(config: Any, samples: NDArray[np.float32]) -> Tensor:
        with warnings.catch_warnings(action="ignore"):  # AST's own filter bank has an empty band.
            bank = transformers.ASTFeatureExtractor(num_mel_bins=config.num_mel_bins, max_length=config.max_length)
        return torch.as_tensor(bank(samples, sampling_rate=AstTop.rate)["input_values"][0])

    @staticmethod
    def pool_time(config: Any, hidden: Tensor, factor: int) -> Tensor:
        bands = (config.num_mel_bins - config.patch_size) // config.frequency_stride + 1
        patches = _averaged(hidden[2:].unflatten(0, (bands, -1)).mT, factor).mT
        return torch.cat([hidden[:2], patches.flatten(0, 1)])

    @staticmethod
    def final_norm(model: Any) -> Any:
        return model.layernorm

    @staticmethod
    def summarise(states: Tensor) -> Tensor:
        return states[:, :2].mean(dim=1)


class EncodecTop(VibrationTop):
    """The encoder's output before it is quantised. Its states are channels x frames."""

    rate = 24_000
    layers_path = "encoder.layers"

    @staticmethod
    def prepare(config: Any, samples: NDArray[np.float32]) -> Tensor:
        return torch.from_numpy(samples).expand(config.audio_channels, -1)

    @staticmethod
    def run(model: Any, inputs: Tensor) -> Any:
        return model.encoder(inputs)

    @staticmethod
    def pool_time(config: Any, hidden: Tensor, factor: int) -> Tensor:
        return _averaged(hidden, factor)

    @staticmethod
    def summarise(states: Tensor) -> Tensor:
        return states.mean(dim=2)
