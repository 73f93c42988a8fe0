"""An encoder cut in two: frozen layers, whose outputs are kept on disk, and a top that is tuned."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from hbench import HbenchError
from hbench.sdk import home, with_progress
from hbench_baselines.feature_cache import cached_features, digest_of
from hbench_baselines.torch_support import weights_digest

Input = TypeVar("Input")


class Backbone(ABC, Generic[Input]):
    """`model` is shared by the folds and never changes: each fold tunes its own copy of the top."""

    chunk: int  # Inputs that are held in memory at once while the cache fills.

    def __init__(self, model: Any, device: torch.device, precision: str, recipe: Sequence[str | Path]) -> None:
        """`recipe` is all that the frozen outputs depend on, beside the weights and the arithmetic."""
        self.model = model.requires_grad_(False).eval().to(device)
        self.device = device
        self.dtype: torch.dtype = getattr(torch, precision)
        self._recipe = (*recipe, precision, device.type, version("torch"), version("transformers"))

    @abstractmethod
    def new_top(self) -> nn.Module:
        """A trainable module from a list of frozen outputs to one vector for each."""

    @abstractmethod
    def key(self, item: Input) -> str: ...

    @abstractmethod
    def compute(self, items: list[Input]) -> list[Tensor]:
        """The frozen outputs. Not even their rounding may depend on which items come together."""

    def frozen(self, items: Sequence[Input]) -> list[Tensor]:
        def as_bytes(missing: list[Input]) -> list[Any]:  # NumPy has no bfloat16.
            with torch.no_grad():
                return [
                    out.to("cpu", self.dtype).contiguous().view(torch.uint8).numpy() for out in self.compute(missing)
                ]

        arrays = cached_features(self._digest, items, [self.key(item) for item in items], as_bytes)
        return [torch.from_numpy(array).view(self.dtype).to(self.device, torch.float32) for array in arrays]

    def chunks(self, items: Sequence[Input], description: str) -> Iterator[list[Tensor]]:
        for start in with_progress(range(0, len(items), self.chunk), description):
            yield self.frozen(items[start : start + self.chunk])

    def fill_cache(self, items: Sequence[Input], description: str) -> None:
        """Stops before the disk is full, and says how much room the remaining items need."""
        for done, outputs in enumerate(self.chunks(items, description), 1):
            each = sum(output.numel() for output in outputs) * self.dtype.itemsize / len(outputs)
            remaining = (len(items) - done * self.chunk) * each
            if shutil.disk_usage(home()).free < min(remaining, 2**30):
                raise HbenchError(
                    f"The disk of {home()} is nearly full, and the frozen layers' outputs need up to "
                    f"{remaining / 1e9:.1f} GB more. Point HBENCH_HOME at a larger disk, or set "
                    "precision=bfloat16, a higher time_pooling or fewer seconds."
                )

    @cached_property
    def _digest(self) -> str:
        return digest_of(weights_digest(self.model), self.model.config.to_json_string(), *self._recipe)


def keep_first(layers: nn.ModuleList, depth: int | None, setting: str) -> None:
    if depth:
        first_tuned(layers, depth, setting)
        del layers[depth:]


def first_tuned(layers: Sized, count: int, setting: str) -> int:
    if count > len(layers):
        raise HbenchError(f"{setting} is {count}, but this encoder has {len(layers)} layers.")
    return len(layers) - count


class _Reached(Exception):  # Ends a forward pass early.
    pass


def input_of(layer: nn.Module, forward: Callable[[], object]) -> Tensor:
    """Runs the library's own forward pass as far as `layer`."""
    seen: list[Tensor] = []

    def stop(_: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        seen.append(arguments[0])
        raise _Reached

    with layer.register_forward_pre_hook(stop), suppress(_Reached):
        forward()
    return seen[0]


def with_fixed_weights(build: Callable[[], Any]) -> Any:
    """A stand-in for pretrained weights is the same for every seed, and uses up none of its random numbers."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return build()
