"""The framework as the evaluator sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from hbench.sdk import needs_extra, unknown_name
from hbench_baselines.retrieval.framework.settings import choose, describe
from hbench_baselines.retrieval.guards import fitted, require_two_signals

if TYPE_CHECKING:
    from torch import Tensor

    from hbench import Signal, VibrationPair
    from hbench_baselines.retrieval.framework.network import Network


class HapticCapFramework:
    """A language model and an audio model with their last layers tuned. See `Settings` for the keywords."""

    def __init__(self, seed: int = 0, device: str | None = None, **settings: Any) -> None:
        self.settings = choose(**settings)
        self.note = describe(self.settings)
        self.network: Network | None = None
        self._seed, self._device = seed, device

    def shorten(self) -> None:
        self.settings = replace(self.settings, epochs=1, steps_per_epoch=1, augment=False)

    def fit(self, train: Sequence[VibrationPair], validation: Sequence[VibrationPair]) -> None:
        with needs_extra("baselines", "hapticcap-framework"):
            import torch

            from hbench_baselines.retrieval.framework import training
            from hbench_baselines.retrieval.framework.augmentation import augmented
            from hbench_baselines.retrieval.framework.network import Network
            from hbench_baselines.torch_support import auto_precision, choose_device

        if (category := self.settings.category) is not None:
            if category not in (known := sorted({pair.category for pair in train})):
                raise unknown_name("category of training captions", category, known)
            train, validation = ([pair for pair in side if pair.category == category] for side in (train, validation))
        require_two_signals(train)
        device = choose_device(self._device)
        if self.settings.precision == "auto":
            self.settings = replace(self.settings, precision=auto_precision(device))
            self.note = describe(self.settings)
        torch.manual_seed(self._seed)
        network = Network(self.settings, device)
        pairs = augmented(train) if self.settings.augment else train
        self.validation_scores = training.train(network, pairs, validation, self._seed)
        if self.settings.epochs > 1 and not self.validation_scores:
            self.note += " No early stopping: too few validation signals."
        self.parameters = network.size()
        self.network = network

    def encode_vibration(self, signals: Sequence[Signal]) -> Tensor:
        return fitted(self.network).vibration.encode(signals)

    def encode_text(self, texts: Sequence[str]) -> Tensor:
        return fitted(self.network).text.encode(texts)
