"""DINOv2 as an encoder of tactile images."""

from pathlib import Path

import numpy as np
import torch
from PIL.Image import Image, Resampling

from hbench_baselines.pretrained import frozen_model
from hbench_baselines.touch.towers import ImageTower

DINOV2_SMALL = "facebook/dinov2-small"
SIZE = (224, 168)
"""The whole 4:3 frame of a GelSight, in 192 patches: an imprint may lie at its edge."""
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)


def dinov2_tower(name: str, device: torch.device) -> ImageTower:
    model = frozen_model(name, device, "Dinov2Model")

    def pool(tokens: torch.Tensor) -> torch.Tensor:
        normal = model.layernorm(tokens)
        return torch.cat([normal[:, 0], normal[:, 1:].mean(1)], dim=1)

    return ImageTower(
        module=model,
        prepare=_prepare,
        stem=model.embeddings,
        blocks=list(model.encoder.layer),
        pool=pool,
        attention="attention",
        width=2 * model.config.hidden_size,
        device=device,
        recipe=(Path(__file__), model.config.to_json_string()),
    )


def _prepare(image: Image) -> torch.Tensor:
    pixels = np.asarray(image.convert("RGB").resize(SIZE, Resampling.BICUBIC), dtype=np.float32) / 255
    return torch.from_numpy((pixels - IMAGENET_MEAN) / IMAGENET_DEVIATION).permute(2, 0, 1)
