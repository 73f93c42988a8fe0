"""What can be set with `--set`. The paper gives alpha, beta and the backbone's size; see the docs for the rest."""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hbench_baselines.settings import Count, checked_settings

Weight = Annotated[float, Meta(ge=0, le=1000)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    backbone: str = "ViT-L-14/datacomp_xl_s13b_b90k"
    like: str | None = None
    """The OpenCLIP tag whose activation and preprocessing a backbone in a file follows."""
    preprocess: Literal["own", "vit-lens"] = "own"
    blocks: Count | None = None
    """Use at most this many of the image tower's blocks, from the input on."""
    adapted_blocks: Count | None = None
    """LoRA reaches at most this many of those, from the output back."""
    rank: Annotated[int, Meta(ge=1, le=1024)] = 16
    alpha: Weight = 0.1
    """The weight of the vision-language loss."""
    beta: Weight = 0.1
    """The weight of the touch-vision loss."""
    restate: bool = False
    """Add to each training description what it says of hardness and roughness, in plain words."""
    epochs: Annotated[int, Meta(ge=0)] = 12
    batch_size: Annotated[int, Meta(ge=2)] = 96
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 2e-4
    weight_decay: Weight = 0.2
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    recompute: bool = True
    """Keep only each block's input for the backward pass: slower, in a fraction of the memory."""

    def changed(self, changes: Mapping[str, object]) -> "Settings":
        return checked_settings(Settings, {**msgspec.structs.asdict(self), **changes}, ("table", "checkpoint"))


PAPER = Settings()
SMALL = Settings(
    backbone="hf:facebook/dinov2-small+sentence-transformers/all-MiniLM-L6-v2",
    blocks=6,
    adapted_blocks=1,
    restate=True,
    epochs=3,
    batch_size=48,
    recompute=False,
)
