"""The part of a tactile image that a model sees, before the model's own preprocessing."""

from collections.abc import Callable

from PIL.Image import Image
from torchvision.transforms import CenterCrop, Compose, InterpolationMode, Resize

from hbench.sdk import unknown_name

Framing = Callable[[Image], Image]

FRAMINGS: dict[str, Framing] = {
    "own": Compose([]),
    # A 224-pixel model's own resize and crop then change nothing.
    "vit-lens": Compose([Resize(256, InterpolationMode.BICUBIC), CenterCrop(224)]),
}


def framing(preprocess: str) -> Framing:
    if str(preprocess) not in FRAMINGS:
        raise unknown_name("preprocessing", str(preprocess), FRAMINGS)
    return FRAMINGS[preprocess]
