"""The frozen image and text towers that TLV-Link starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from hbench import HbenchError
from hbench_baselines.feature_cache import digest_of
from hbench_baselines.torch_support import weights_digest
from hbench_baselines.touch.tlv_link.settings import Settings
from hbench_baselines.touch.towers import ImageTower

if TYPE_CHECKING:
    from hbench_baselines.touch.open_clip_model import Clip, ClipName

HUB = "hf:"


@dataclass(frozen=True)
class Backbone:
    image: ImageTower
    encode_text: Callable[[Sequence[str]], torch.Tensor]
    text_width: int
    module: torch.nn.Module
    aligned: bool
    """Whether the two towers already share a space."""
    caveat: str = ""
    conventions: tuple[str, ...] = ()
    """How the weights are used, where that is not their library's default."""

    @cached_property
    def digest(self) -> str:
        return digest_of(weights_digest(self.module), *self.conventions)


def backbone_loader(settings: Settings, device: torch.device) -> Callable[[], Backbone]:
    """Checks the name at once, and leaves the loading for later. Each library is imported only if it is used."""
    if settings.backbone.startswith(HUB):
        return _hub_loader(settings, device)

    from hbench_baselines.touch.open_clip_model import ClipName

    name = ClipName.parse(settings.backbone, settings.like)
    return lambda: clip_backbone(name.load(device, settings.preprocess), settings, name)


def clip_backbone(clip: "Clip", settings: Settings, name: "ClipName") -> Backbone:
    import open_clip

    from hbench_baselines.touch.clip_conventions import DEFAULT, Conventions

    visual = clip.module.visual
    if not isinstance(visual, open_clip.transformer.VisionTransformer):
        raise HbenchError(
            f"TLV-Link adapts OpenCLIP's own vision transformer, which {settings.backbone} does not have. "
            "Use ViT-B-32, ViT-L-14 or another of that family."
        )
    image = ImageTower(
        module=visual,
        prepare=clip.prepare,
        stem=visual._embeds,
        blocks=list(visual.transformer.resblocks),
        pool=lambda tokens: visual._pool(tokens)[0] @ visual.proj,
        attention="attn",
        width=visual.output_dim,
        device=clip.device,
        recipe=(name.architecture, settings.preprocess, repr(name.conventions), open_clip.__version__),
    )
    unusual = () if name.conventions == Conventions.of(name.architecture, DEFAULT) else (repr(name.conventions),)
    return Backbone(
        image, clip.encode_text, image.width, clip.module, aligned=True, caveat=name.caveat, conventions=unusual
    )


def _hub_loader(settings: Settings, device: torch.device) -> Callable[[], Backbone]:
    whole = settings.backbone.removeprefix(HUB)
    names = [whole] if Path(whole).is_dir() else whole.split("+")
    if len(names) > 2 or not all(names):
        raise HbenchError(
            f"The backbone {settings.backbone} must be {HUB}IMAGE_TEXT_MODEL or {HUB}DINOV2+SENTENCE_ENCODER."
        )
    if settings.like:
        raise HbenchError("`like` applies to OpenCLIP backbones alone. Leave it out.")
    if len(names) == 1:
        return lambda: _image_text_backbone(whole, settings.preprocess, device)
    if settings.preprocess != "own":
        raise HbenchError("`preprocess` does not apply to DINOv2, which sees the whole frame. Leave it out.")
    return lambda: _paired_backbone(names[0], names[1], device)


def _image_text_backbone(name: str, preprocess: str, device: torch.device) -> Backbone:
    from hbench_baselines.touch.hub_model import ImageTextModel
    from hbench_baselines.touch.hub_tower import hub_tower

    model = ImageTextModel(name, device)
    image = hub_tower(model, preprocess)
    caveat = f"stand-in: {Path(name).name} instead of OpenCLIP"
    return Backbone(image, model.encode_text, image.width, model.module, aligned=True, caveat=caveat)


def _paired_backbone(image_name: str, text_name: str, device: torch.device) -> Backbone:
    from hbench_baselines.pretrained import frozen_model, load_tokenizer
    from hbench_baselines.touch.dinov2 import dinov2_tower

    image = dinov2_tower(image_name, device)
    encoder = frozen_model(text_name, device)
    tokenizer = load_tokenizer(text_name)

    def encode_text(texts: Sequence[str]) -> torch.Tensor:
        inputs = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt").to(device)
        real = inputs["attention_mask"][..., None]
        mean: torch.Tensor = (encoder(**inputs).last_hidden_state * real).sum(1) / real.sum(1)
        return mean

    both = torch.nn.ModuleList([image.module, encoder])
    caveat = f"stand-in: {Path(image_name).name} and {Path(text_name).name} instead of OpenCLIP"
    return Backbone(image, encode_text, encoder.config.hidden_size, both, aligned=False, caveat=caveat)
