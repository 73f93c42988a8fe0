"""Any OpenCLIP model, zero-shot: the baseline of the TLV paper."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import open_clip
import torch
from PIL.Image import Image

from hbench import HbenchError
from hbench.sdk import some_of
from hbench_baselines.gpu_memory import require_gpu_memory, weight_bytes
from hbench_baselines.torch_support import choose_device, downloading, in_pieces
from hbench_baselines.touch.clip_conventions import DEFAULT, Conventions, conventions_of_file
from hbench_baselines.touch.framing import framing

RANDOM = "random"
TINY = "tiny"
"""Our own architecture of 1.8 million parameters, for trying a pipeline without a network."""


@dataclass(frozen=True)
class Clip:
    """A loaded model, frozen and in float32."""

    module: Any
    prepare: Callable[[Image], torch.Tensor]
    tokenizer: Callable[[list[str]], torch.Tensor]
    device: torch.device

    def encode_images(self, images: Sequence[Image]) -> torch.Tensor:
        pixels = torch.stack([self.prepare(image) for image in images])
        embeddings: torch.Tensor = self.module.encode_image(pixels.to(self.device))
        return embeddings

    def encode_text(self, texts: Sequence[str]) -> torch.Tensor:
        embeddings: torch.Tensor = self.module.encode_text(self.tokenizer(list(texts)).to(self.device))
        return embeddings


@dataclass(frozen=True)
class ClipName:
    """An architecture, and its weights: one of OpenCLIP's tags, a file, or `random`."""

    architecture: str
    weights: str
    conventions: Conventions

    @classmethod
    def parse(cls, name: str, like: str | None = None) -> "ClipName":
        """`like` is the tag whose conventions a file follows."""
        if TINY not in open_clip.list_models():
            open_clip.add_model_config(Path(__file__).with_name(f"{TINY}.json"))
        architecture, _, weights = (f"{TINY}/{RANDOM}" if name == f"{TINY}-{RANDOM}" else str(name)).partition("/")
        if architecture not in open_clip.list_models():
            raise HbenchError(
                f"OpenCLIP has no architecture {architecture!r}. Name a model as in ViT-B-32/laion2b_s34b_b79k; "
                "open_clip.list_pretrained() gives them all."
            )
        if "vision_cfg" not in open_clip.get_model_config(architecture):
            raise HbenchError(f"{architecture} has no image encoder. Choose another, such as ViT-B-32.")
        tags = open_clip.list_pretrained_tags_by_model(architecture)
        if weights == RANDOM or weights in tags:
            if like not in (None, weights):
                raise HbenchError(f"`like` describes a file of weights, which {name} is not. Leave it out.")
            return cls(architecture, weights, Conventions.of(architecture, DEFAULT if weights == RANDOM else weights))
        if not (file := Path(weights).expanduser()).is_file():
            raise HbenchError(
                f"{weights!r} names no weights of {architecture}. After '{architecture}/', give the path of a "
                f"file or one of: {some_of([*tags, RANDOM], 20)}."
            )
        return cls(architecture, str(file.absolute()), conventions_of_file(architecture, like))

    @property
    def caveat(self) -> str:
        return f"stand-in: {self.architecture} with random weights" if self.weights == RANDOM else ""

    def load(self, device: torch.device, preprocess: str = "own", seed: int = 0) -> Clip:
        frame = framing(preprocess)
        with downloading(f"{self.architecture}/{self.weights}"):
            require_gpu_memory(device, self.architecture, self.weight_bytes, "Choose a smaller architecture")
            module, transform = self._create(self._file(), seed)
            tokenizer = open_clip.get_tokenizer(self.architecture)
        module.to(device).eval().requires_grad_(False)
        return Clip(module, lambda image: transform(frame(image)), tokenizer, device)

    def weight_bytes(self) -> int:
        return weight_bytes(lambda: self._create(None, seed=0, device="meta")[0])

    def _file(self) -> str | None:
        if source := open_clip.get_pretrained_cfg(self.architecture, self.weights):
            return str(open_clip.download_pretrained(source))
        return None if self.weights == RANDOM else self.weights

    def _create(self, file: str | None, seed: int, device: str = "cpu") -> tuple[Any, Callable[[Image], torch.Tensor]]:
        # OpenCLIP logs what `caveat` and our errors already say.
        logger = logging.getLogger("open_clip.factory")
        was_disabled, logger.disabled = logger.disabled, True
        try:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                module, _, transform = open_clip.create_model_and_transforms(
                    self.architecture,
                    pretrained=file,
                    device=device,
                    pretrained_text=False,
                    weights_only=True,
                    force_quick_gelu=self.conventions.quick_gelu,
                    image_mean=self.conventions.mean,
                    image_std=self.conventions.std,
                    image_interpolation=self.conventions.interpolation,
                    image_resize_mode=self.conventions.resize_mode,
                )
        except Exception as error:
            # A foreign file can fail in any way, at any depth of OpenCLIP's conversions.
            if file is not None and not isinstance(error, ImportError | MemoryError):
                raise HbenchError(
                    f"{file} does not hold plain weights of {self.architecture}, and hbench reads tensors alone. "
                    "Check the architecture, and save its state_dict alone, preferably as .safetensors."
                ) from error
            raise
        finally:
            logger.disabled = was_disabled
        return module, transform


class OpenClip:
    """`name` is "architecture/weights". `seed` matters only to random weights."""

    def __init__(
        self, name: str, preprocess: str = "own", seed: int = 0, device: str | None = None, like: str | None = None
    ) -> None:
        framing(preprocess)
        self._name = ClipName.parse(name, like)
        self._preprocess = preprocess
        self._seed = seed
        self._device = choose_device(device)
        self.note = self._name.caveat

    @cached_property
    def _clip(self) -> Clip:
        return self._name.load(self._device, self._preprocess, self._seed)

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self._clip.module.parameters())

    def encode_touch(self, images: Sequence[Image]) -> torch.Tensor:
        return in_pieces(self._clip.encode_images, images, self._device)

    @torch.no_grad()
    def encode_text(self, texts: Sequence[str]) -> torch.Tensor:
        return self._clip.encode_text(texts).cpu()
