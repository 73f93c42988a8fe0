"""Any transformers model that embeds images and texts in one space (CLIP, SigLIP and the like), zero-shot."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoProcessor

from hbench.errors import HbenchError
from hbench_baselines.pretrained import from_pretrained, frozen_model
from hbench_baselines.torch_support import choose_device
from hbench_baselines.touch.framing import framing


class HubModel:
    """`name` is a Hub repository or a folder."""

    def __init__(self, name: str, preprocess: str = "own", device: str | None = None) -> None:
        self._name = str(name)
        self._frame = framing(preprocess)
        self._device = choose_device(device)

    @cached_property
    def _model(self) -> Any:
        model = frozen_model(self._name, self._device)
        if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
            raise HbenchError(
                f"{self._name} is a {type(model).__name__}, which does not embed both images and texts. "
                "Choose a model such as CLIP or SigLIP."
            )
        return model

    @cached_property
    def _processor(self) -> Any:
        return from_pretrained(AutoProcessor, self._name)

    @property
    def parameters(self) -> int:
        return int(self._model.num_parameters())

    def encode_touch(self, images: Sequence[Image]) -> torch.Tensor:
        return self._embed(self._model.get_image_features, images=[self._frame(image) for image in images])

    def encode_text(self, texts: Sequence[str]) -> torch.Tensor:
        # SigLIP reads the last position, so it needs the full length that it was trained with.
        length = min(
            self._model.config.get_text_config().max_position_embeddings,
            self._processor.tokenizer.model_max_length,
        )
        return self._embed(
            self._model.get_text_features, text=list(texts), padding="max_length", truncation=True, max_length=length
        )

    @torch.no_grad()
    def _embed(self, features: Any, **inputs: object) -> torch.Tensor:
        tensors = self._processor(**inputs, return_tensors="pt").to(self._device)
        embeddings: torch.Tensor = features(**tensors, return_dict=True).pooler_output
        return embeddings.cpu()
