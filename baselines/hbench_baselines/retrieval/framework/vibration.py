"""The vibration encoders, which are audio models: AST, Wav2Vec2 and EnCodec."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.utils import parametrize

from hbench import Signal
from hbench_baselines.pretrained import frozen_model, load_config
from hbench_baselines.retrieval import waveforms
from hbench_baselines.retrieval.framework import vibration_tops
from hbench_baselines.retrieval.framework.backbone import (
    Backbone,
    first_tuned,
    input_of,
    keep_first,
    with_fixed_weights,
)
from hbench_baselines.retrieval.framework.settings import PAPER_BUDGET, VIBRATION_WEIGHTS
from hbench_baselines.retrieval.framework.vibration_tops import AstTop, EncodecTop, VibrationTop, Wav2Vec2Top


class Architecture(NamedTuple):
    model: str
    top: type[VibrationTop]
    tiny: dict[str, Any]


AST_FRAME_RATE = 100
_TINY = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 5, "num_attention_heads": 2}
_TINY_CONVOLUTIONS = {"conv_dim": (16, 16), "conv_kernel": (160, 8), "conv_stride": (80, 8)}
ARCHITECTURES = {
    "ast": Architecture("ASTModel", AstTop, _TINY | {"num_mel_bins": 32, "max_length": 100}),
    "wav2vec2": Architecture(
        "Wav2Vec2Model",
        Wav2Vec2Top,
        _TINY | _TINY_CONVOLUTIONS | {"num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2},
    ),
    "encodec": Architecture(
        "EncodecModel",
        EncodecTop,
        {
            "hidden_size": 32,
            "num_filters": 2,
            "upsampling_ratios": (8, 10, 12),
            "num_lstm_layers": 1,
            "codebook_size": 2,
        },
    ),
}


class VibrationBackbone(Backbone[Signal]):
    chunk = 16

    def __init__(
        self,
        name: str,
        weights: str | None,
        depth: int | None,
        layers: int | None,
        seconds: float,
        speed: float,
        time_pooling: int,
        device: torch.device,
        precision: str,
    ) -> None:
        """Without `weights`, the encoder is tiny and random. Without `layers`, only its input is frozen."""
        architecture = ARCHITECTURES[name]
        self._top, self._seconds, self._time_pooling = architecture.top, seconds, time_pooling
        self._speed = speed
        self._class = getattr(transformers, architecture.model)
        if weights and layers:
            model = frozen_model(weights, device, architecture.model, precision)
        else:
            model = with_fixed_weights(partial(self._class, _untrained_config(name, weights, seconds / speed)))
        self._stack = model.get_submodule(self._top.layers_path)
        keep_first(self._stack, depth, "vibration_depth")
        # EnCodec's list of layers holds activations too, which do not count.
        places = [place for place, layer in enumerate(self._stack) if list(layer.parameters())]
        self._first = places[first_tuned(places, layers, "vibration_layers")] if layers else None
        code = [Path(__file__), Path(vibration_tops.__file__), Path(waveforms.__file__)]
        super().__init__(_encoder_only(model), device, precision, [*code, f"{layers} {seconds} {speed} {time_pooling}"])

    def new_top(self) -> VibrationTop:
        if self._first is not None:
            return self._top(self.model, self._first).float()
        return self._top(_encoder_only(self._class(self.model.config)), None)

    def key(self, item: Signal) -> str:
        return item.digest

    def prepare(self, signal: Signal) -> Tensor:
        """The model's input. As in the paper, a short signal is repeated up to the common length."""
        rate = getattr(self.model.config, "sampling_rate", self._top.rate) / self._speed
        samples = np.resize(waveforms.read_once(signal), max(1, round(self._seconds * signal.rate)))
        resampled = np.resize(waveforms.resample(samples, signal.rate, rate), round(self._seconds * rate))
        return self._top.prepare(self.model.config, resampled)

    def compute(self, items: list[Signal]) -> list[Tensor]:
        return [self._frozen_output(self.prepare(signal)) for signal in items]

    def _frozen_output(self, inputs: Tensor) -> Tensor:
        if self._first is None:
            return inputs
        forward = partial(self._top.run, self.model, inputs[None].to(self.device, self.model.dtype))
        hidden = input_of(self._stack[self._first], forward)[0].float()
        return self._top.pool_time(self.model.config, hidden, self._time_pooling)


vibration_backbone = lru_cache(maxsize=1)(VibrationBackbone)


def _encoder_only(model: Any) -> Any:
    """Without the parts of EnCodec that turn the code back into sound, and with plain weights, which can be pickled."""
    model.decoder = model.quantizer = None
    for module in list(model.modules()):
        if parametrize.is_parametrized(module, "weight"):
            parametrize.remove_parametrizations(module, "weight")
            module._load_state_dict_pre_hooks.clear()  # Weight normalisation leaves a local function there.
    return model


def _untrained_config(name: str, weights: str | None, seconds: float) -> Any:
    architecture = ARCHITECTURES[name]
    if weights in (None, VIBRATION_WEIGHTS[name]):
        # The library's default configurations have the sizes of these checkpoints, so nothing is downloaded.
        config = getattr(transformers, architecture.model).config_class(**({} if weights else architecture.tiny))
    else:
        config = load_config(str(weights), architecture.model)
    if name == "ast" and weights and seconds < PAPER_BUDGET["seconds"]:
        # With no learned positions to fit, a short input needs no padding.
        config.max_length = min(config.max_length, max(config.patch_size, round(seconds * AST_FRAME_RATE)))
    config.apply_spec_augment = False  # Wav2Vec2's masking fails on a signal shorter than one mask.
    return config
