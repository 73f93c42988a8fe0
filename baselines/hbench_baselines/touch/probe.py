"""A supervised linear probe on frozen DINOv2 features: a reference line, never a contestant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image

from hbench import HbenchError
from hbench.sdk import with_progress
from hbench_baselines.torch_support import choose_device
from hbench_baselines.touch.dinov2 import DINOV2_SMALL, dinov2_tower
from hbench_baselines.touch.ridge import Ridge, fit_ridge
from hbench_baselines.touch.towers import ImageTower


@dataclass(frozen=True)
class _Classifier:
    classes: NDArray[np.str_]
    depth: int
    ridge: Ridge

    def classify(self, features: NDArray[np.float32]) -> list[str]:
        return [str(name) for name in self.classes[self.ridge.deviations(features[:, self.depth]).argmax(1)]]


class LinearProbe:
    """For each track, inner folds choose the penalty and the block: the middle one or the last.

    The middle one is on offer because `tlv-link-small` reads it, and a weaker reference would flatter that model.
    """

    def __init__(self, backbone: str = DINOV2_SMALL, device: str | None = None) -> None:
        self._backbone = str(backbone)
        self._device = choose_device(device)
        self._classifiers: dict[str, _Classifier] = {}
        self.note = f"supervised reference: linear probe on frozen {backbone}"

    @cached_property
    def _tower(self) -> ImageTower:
        return dinov2_tower(self._backbone, self._device)

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self._tower.module.parameters())

    def encode_touch(self, images: Sequence[Image]) -> NDArray[np.float32]:
        return self._features(images).reshape(len(images), -1)

    def fit_labels(self, images: Sequence[Image], labels: Mapping[str, Sequence[str]], items: Sequence[str]) -> None:
        features = np.concatenate([self._features([image]) for image in with_progress(images, "DINOv2 features")])
        self._classifiers = {name: _fit(features, answers, items) for name, answers in labels.items()}

    def classify(self, images: Sequence[Image]) -> dict[str, list[str]]:
        if not self._classifiers:
            raise HbenchError(
                "The linear probe needs labelled training images. Use a task that has them, such as physiclear, "
                "and leave out --zero-shot."
            )
        features = self._features(images)
        return {name: classifier.classify(features) for name, classifier in self._classifiers.items()}

    def _features(self, images: Sequence[Image]) -> NDArray[np.float32]:
        """Images x (middle block, last block) x width."""
        return self._tower.cached(images, self._pool_twice, Path(__file__)).numpy()

    def _pool_twice(self, pixels: torch.Tensor) -> torch.Tensor:
        tower = self._tower
        half = len(tower.blocks) // 2
        middle = last = tower.tokens(pixels, half)
        for block in tower.blocks[half:]:
            last = block(last)
        return torch.stack([tower.pool(middle), tower.pool(last)], dim=1)


def _fit(features: NDArray[np.float32], labels: Sequence[str], items: Sequence[str]) -> _Classifier:
    classes, indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    # A class then scores its probability over its share, and the best such score maximises balanced accuracy.
    targets = np.eye(len(classes))[indices] / counts * len(indices)
    candidates = (
        _Classifier(classes, depth, fit_ridge(features[:, depth], targets, items)) for depth in range(features.shape[1])
    )
    return min(candidates, key=lambda candidate: candidate.ridge.error)
