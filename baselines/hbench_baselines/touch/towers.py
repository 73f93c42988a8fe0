"""A frozen vision transformer, taken apart so that it can be stopped at any block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image

from hbench_baselines.feature_cache import cached_features, digest_of, image_digest
from hbench_baselines.torch_support import weights_digest


@dataclass(frozen=True)
class ImageTower:
    module: torch.nn.Module
    prepare: Callable[[Image], torch.Tensor]
    stem: Callable[[torch.Tensor], torch.Tensor]
    """From pixels to the first block's tokens."""
    blocks: Sequence[torch.nn.Module]
    pool: Callable[[torch.Tensor], torch.Tensor]
    """From any block's tokens to one vector of `width` numbers."""
    attention: str
    """The name of a block's attention module."""
    width: int
    device: torch.device
    recipe: tuple[str | Path, ...]
    """The settings and source files that the output depends on, besides the weights."""

    @cached_property
    def digest(self) -> str:
        return weights_digest(self.module)

    @torch.no_grad()
    def tokens(self, pixels: torch.Tensor, depth: int) -> torch.Tensor:
        """The output of the first `depth` blocks."""
        tokens = self.stem(pixels.to(self.device))
        for block in self.blocks[:depth]:
            tokens = block(tokens)
        return tokens

    def cached(
        self, images: Sequence[Image], compute: Callable[[torch.Tensor], torch.Tensor], *recipe: str | Path
    ) -> torch.Tensor:
        """`compute` of each image's pixels, kept on disk. `recipe` must identify that function."""

        def alone(image: Image) -> NDArray[np.floating]:
            # In a batch, the last bits would depend on which other images were missing from the cache.
            return compute(self.prepare(image)[None])[0].cpu().numpy()

        function = digest_of(self.digest, self.device.type, Path(__file__), *self.recipe, *recipe)
        digests = [image_digest(image) for image in images]
        arrays = cached_features(function, images, digests, lambda missing: map(alone, missing))
        return torch.from_numpy(np.stack(arrays))
