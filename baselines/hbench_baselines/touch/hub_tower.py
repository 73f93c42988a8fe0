"""The image side of a transformers image-text model, taken apart at its blocks.

What comes before and after the blocks differs by architecture, so the model's own forward pass does both.
"""

import copy
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from hbench import HbenchError
from hbench_baselines.touch.framing import framing
from hbench_baselines.touch.hub_model import ImageTextModel
from hbench_baselines.touch.towers import ImageTower


class _Block(nn.Module):
    """A layer as a function of its tokens alone."""

    def __init__(self, layer: nn.Module, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        super().__init__()
        self.layer, self.arguments, self.keywords = layer, arguments, keywords

    def forward(self, tokens: Tensor) -> Tensor:
        output = self.layer(tokens, *self.arguments, **self.keywords)
        result: Tensor = output[0] if isinstance(output, tuple) else output
        return result


class _Gap(nn.Module):
    """Stands where the blocks were: it trades the tokens that it holds for those that it is given."""

    def __init__(self, returns_tuple: bool) -> None:
        super().__init__()
        self.returns_tuple = returns_tuple
        self.held: list[Tensor] = []

    def forward(self, tokens: Tensor, *_: object, **__: object) -> Tensor | tuple[Tensor]:
        self.held.append(tokens)
        return (self.held[0],) if self.returns_tuple else self.held[0]


class _Ends:
    """The model without its blocks. It shares the model's weights."""

    def __init__(self, model: nn.Module, layers: nn.ModuleList, returns_tuple: bool, sample: dict[str, Tensor]) -> None:
        self._gap, self._sample = _Gap(returns_tuple), sample
        shared: dict[int, object] = {id(weight): weight for weight in model.parameters()}
        self._model: Any = copy.deepcopy(model, shared | {id(layers): nn.ModuleList([self._gap])})

    def stem(self, pixels: Tensor) -> Tensor:
        self._run(len(pixels), [], pixel_values=pixels)
        return self._gap.held.pop()

    def pool(self, tokens: Tensor) -> Tensor:
        embeddings = self._run(len(tokens), [tokens])
        self._gap.held.clear()
        return embeddings

    def _run(self, count: int, held: list[Tensor], **inputs: Tensor) -> Tensor:
        self._gap.held = held
        samples = {name: tensor.expand(count, *tensor.shape[1:]) for name, tensor in self._sample.items()}
        embeddings: Tensor = self._model.get_image_features(**samples | inputs, return_dict=True).pooler_output
        return embeddings


def hub_tower(model: ImageTextModel, preprocess: str) -> ImageTower:
    image = Image.effect_mandelbrot((256, 256), (-2, -1.5, 1, 1.5), 50).convert("RGB")
    try:
        tower, expected = _taken_apart(model, preprocess, framing(preprocess)(image))
        with torch.no_grad():
            pixels = torch.stack([tower.prepare(image)] * 2)
            actual = tower.pool(tower.tokens(pixels, len(tower.blocks)))
        torch.testing.assert_close(actual[1:], expected, rtol=1e-2, atol=1e-2 * expected.std().item())
    except (AssertionError, AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
        raise HbenchError(
            f"TLV-Link adapts a vision transformer with one stack of like blocks, and could not take {model.name} "
            f"apart in that way ({type(model.module).__name__}). Choose a model such as CLIP or SigLIP."
        ) from error
    return tower


def _taken_apart(model: ImageTextModel, preprocess: str, image: Image.Image) -> tuple[ImageTower, Tensor]:
    """Also the whole model's embedding of `image`, which is square."""
    module, processor, frame = model.module, model.processor.image_processor, framing(preprocess)
    stacks = [part for part in module.vision_model.modules() if isinstance(part, nn.ModuleList)]
    layers = max(stacks, key=lambda stack: sum(weight.numel() for weight in stack.parameters()))
    [attention] = [name for name, part in layers[0].named_children() if type(part).__name__.endswith("Attention")]
    calls: list[tuple[Any, ...]] = []
    with layers[0].register_forward_hook(lambda _, *call: calls.append(call), with_kwargs=True):
        expected = model.encode_images([image])
    [((_, *arguments), keywords, output)] = calls
    sample = dict(processor(image, return_tensors="pt").to(model.device))

    def prepare(image: Image.Image) -> Tensor:
        image = frame(image)
        if len(sample) > 1:  # The other inputs describe the image's shape, which must then be the sample's.
            image = image.resize((max(image.size),) * 2, Image.Resampling.BICUBIC)
        pixels: Tensor = processor(image, return_tensors="pt")["pixel_values"][0]
        return pixels

    ends = _Ends(module, layers, isinstance(output, tuple), sample)
    tower = ImageTower(
        module=module,
        prepare=prepare,
        stem=ends.stem,
        blocks=[_Block(layer, tuple(arguments), keywords) for layer in layers],
        pool=ends.pool,
        attention=f"layer.{attention}",
        width=expected.shape[1],
        device=model.device,
        recipe=(Path(__file__), preprocess, processor.to_json_string(), module.config.to_json_string()),
    )
    return tower, expected
