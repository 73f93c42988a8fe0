"""The trainable part of the framework: two encoder tops and two projections."""

from collections.abc import Sequence
from typing import Any, Generic

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from hbench import VibrationPair
from hbench_baselines.gpu_memory import require_gpu_memory
from hbench_baselines.retrieval.corpus import numbered
from hbench_baselines.retrieval.framework import losses
from hbench_baselines.retrieval.framework.backbone import Backbone, Input
from hbench_baselines.retrieval.framework.settings import Settings
from hbench_baselines.retrieval.framework.text import text_backbone
from hbench_baselines.retrieval.framework.vibration import vibration_backbone


class Tower(nn.Module, Generic[Input]):
    """From texts, or from signals, to unit vectors of the common space."""

    def __init__(self, backbone: Backbone[Input], dimension: int) -> None:
        super().__init__()
        self.backbone = backbone
        top: Any = backbone.new_top()
        self.top = top
        self.projection = nn.Linear(top.width, dimension)

    def forward(self, items: Sequence[Input]) -> Tensor:
        """An item that a batch holds several times is encoded once."""
        keys = [self.backbone.key(item) for item in items]
        distinct = list(dict(zip(keys, items, strict=True)).values())
        return self._project(self.backbone.frozen(distinct))[numbered(keys)[1]]

    @torch.no_grad()
    def encode(self, items: Sequence[Input]) -> Tensor:
        self.eval()
        return torch.cat([self._project(frozen) for frozen in self.backbone.chunks(items, "Encoding")]).cpu()

    def _project(self, frozen: list[Tensor]) -> Tensor:
        with torch.autocast(self.backbone.device.type, torch.bfloat16, self.backbone.dtype == torch.bfloat16):
            pooled = self.top(frozen)
        return normalize(self.projection(pooled.float()))


class Network(nn.Module):
    def __init__(self, settings: Settings, device: torch.device) -> None:
        super().__init__()
        self.settings = s = settings
        text_weights, vibration_weights = (None, None) if s.tiny else (s.text_weights, s.vibration_weights)
        tuned = s.vibration_layers if s.pretrained else None
        vibration = vibration_backbone(
            s.vibration,
            vibration_weights,
            s.vibration_depth,
            tuned,
            s.seconds,
            s.speed,
            s.time_pooling,
            device,
            s.precision,
        )
        text = text_backbone(s.text, text_weights, s.text_depth, s.text_layers, device, s.precision)
        self.text, self.vibration = Tower(text, s.dimension), Tower(vibration, s.dimension)
        remedy = "Tune fewer text_layers or vibration_layers"
        require_gpu_memory(device, "Beside its frozen weights, training the framework", self.training_bytes, remedy)
        self.to(device)

    def training_bytes(self) -> int:
        """A gradient and Adam's two moments for each tuned weight. The activations come on top."""
        return 3 * sum(parameter.nbytes for parameter in self.trainable())

    def trainable(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def size(self) -> int:
        """The number of parameters, frozen and tuned."""
        towers = (self.text, self.vibration)
        modules = [module for tower in towers for module in (tower.backbone.model, tower.projection)]
        return sum(parameter.numel() for module in modules for parameter in module.parameters())

    def forward(self, batch: Sequence[VibrationPair]) -> Tensor:
        return self.loss(
            self.vibration([pair.signal for pair in batch]), self.text([pair.text for pair in batch]), batch
        )

    def loss(self, vibrations: Tensor, texts: Tensor, batch: Sequence[VibrationPair]) -> Tensor:
        items = torch.as_tensor(numbered(pair.item for pair in batch)[1], device=texts.device)
        categories = torch.as_tensor(numbered(pair.category for pair in batch)[1], device=texts.device)
        return losses.BY_NAME[self.settings.loss](vibrations, texts, items, categories, self.settings.temperature)
