"""Any transformers model that embeds images and texts in one space (CLIP, SigLIP and the like), zero-shot."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL.Image import Image
from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING, MODEL_MAPPING, AutoProcessor

from hbench import HbenchError
from hbench_baselines.pretrained import from_pretrained, frozen_model, load_config
from hbench_baselines.torch_support import choose_device, in_pieces
from hbench_baselines.touch.framing import framing
from hbench_baselines.touch.generative import GenerativeModel


class ImageTextModel:
    """A loaded model, frozen and in float32, with its processor."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self.module = frozen_model(name, device)
        if not (hasattr(self.module, "get_image_features") and hasattr(self.module, "get_text_features")):
            raise HbenchError(
                f"{name} is a {type(self.module).__name__}, which does not embed both images and texts. "
                "Choose a model such as CLIP or SigLIP."
            )
        self.processor = from_pretrained(AutoProcessor, name)

    def encode_images(self, images: Sequence[Image]) -> torch.Tensor:
        return self._embed(self.module.get_image_features, images=list(images))

    def encode_text(self, texts: Sequence[str]) -> torch.Tensor:
        # SigLIP reads the last position, so it needs the full length that it was trained with.
        length = min(
            self.module.config.get_text_config().max_position_embeddings, self.processor.tokenizer.model_max_length
        )
        return self._embed(
            self.module.get_text_features, text=list(texts), padding="max_length", truncation=True, max_length=length
        )

    @torch.no_grad()
    def _embed(self, features: Any, **inputs: object) -> torch.Tensor:
        tensors = self.processor(**inputs, return_tensors="pt").to(self.device)
        embeddings: torch.Tensor = features(**tensors, return_dict=True).pooler_output
        return embeddings


class HubModel:
    """`name` is a Hub repository or a folder."""

    def __init__(self, name: str, preprocess: str = "own", device: str | None = None) -> None:
        self._name = str(name)
        self._frame = framing(preprocess)
        self._device = choose_device(device)

    @cached_property
    def _model(self) -> ImageTextModel:
        return ImageTextModel(self._name, self._device)

    @property
    def parameters(self) -> int:
        return int(self._model.module.num_parameters())

    def encode_touch(self, images: Sequence[Image]) -> torch.Tensor:
        return in_pieces(self._model.encode_images, [self._frame(image) for image in images], self._device)

    def encode_text(self, texts: Sequence[str]) -> torch.Tensor:
        return in_pieces(self._model.encode_text, texts, self._device)


def hub_model(
    name: str,
    preprocess: str = "own",
    question: str | None = None,
    max_new_tokens: int | None = None,
    precision: str | None = None,
    device: str | None = None,
) -> HubModel | GenerativeModel:
    """By its embeddings where it has them for texts too, and else by its answers."""
    settings: dict[str, Any] = {"question": question, "max_new_tokens": max_new_tokens, "precision": precision}
    given = {setting: value for setting, value in settings.items() if value is not None}
    config = type(load_config(str(name), "AutoModel"))
    embeds = config in MODEL_MAPPING and hasattr(MODEL_MAPPING[config], "get_text_features")
    if config in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING and not embeds:
        return GenerativeModel(name, preprocess=preprocess, device=device, **given)
    if given:
        raise HbenchError(f"The setting {next(iter(given))} is for models that answer in words, and {name} is none.")
    return HubModel(name, preprocess, device)
