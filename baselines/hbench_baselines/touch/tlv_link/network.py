"""What TLV-Link learns: a touch encoder, a vision encoder and a temperature."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain, islice

import torch
from PIL.Image import Image
from torch import nn
from torch.nn.functional import normalize
from torch.utils.checkpoint import checkpoint

from hbench_baselines.touch.ridge import Ridge
from hbench_baselines.touch.tlv_link.backbone import Backbone
from hbench_baselines.touch.tlv_link.lora import with_lora
from hbench_baselines.touch.tlv_link.settings import Settings
from hbench_baselines.touch.vocabulary import plain_words

FIRST_TEMPERATURE = 0.07
LOWEST_TEMPERATURE = 0.01
TEXTS_AT_ONCE = 64


class Head(nn.Module):
    """Leads into the text space from an image tower that was not trained to end there.

    Features are centred and there is no bias, so no prompt is favoured for resembling the average description.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm1d(inputs, affine=False)
        self.weight = nn.Parameter(torch.zeros(inputs, outputs))

    @torch.no_grad()
    def start_from(self, ridge: Ridge) -> None:
        self.standardise.get_buffer("running_mean").copy_(torch.from_numpy(ridge.mean))
        self.standardise.get_buffer("running_var").copy_(torch.from_numpy(ridge.scale**2))
        # The cosine ignores scale and Adam does not: give the weights the size of an ordinary layer's.
        weights = normalize(torch.from_numpy(ridge.weights).flatten(), dim=0).view_as(self.weight)
        self.weight.copy_(weights * weights.shape[1] ** 0.5)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        embeddings: torch.Tensor = self.standardise(features.float()) @ self.weight
        return embeddings


class Encoder(nn.Module):
    """The image tower, with LoRA in its upper blocks."""

    def __init__(self, backbone: Backbone, settings: Settings) -> None:
        super().__init__()
        self.tower = tower = backbone.image
        used = tower.blocks[: settings.blocks]
        self.depth = len(used)
        self.frozen_depth = max(0, self.depth - (settings.adapted_blocks or self.depth))
        self.recompute = settings.recompute
        self.blocks = nn.ModuleList(
            with_lora(block, tower.attention, settings.rank) for block in used[self.frozen_depth :]
        )
        ends_in_text_space = backbone.aligned and self.depth == len(tower.blocks)
        self.head = None if ends_in_text_space else Head(tower.width, backbone.text_width).to(tower.device)

    def tokens(self, images: Sequence[Image]) -> torch.Tensor:
        """The output of the frozen lower blocks."""
        return self._lower(torch.stack([self.tower.prepare(image) for image in images]))

    def training_tokens(self, images: Sequence[Image]) -> torch.Tensor:
        """The same, computed once for all epochs, folds and runs where that saves anything."""
        if not self.frozen_depth:
            return self.tokens(images)
        halves = self.tower.cached(images, lambda pixels: self._lower(pixels).half(), f"{self.frozen_depth}:half")
        return halves.to(self.tower.device).float()

    def _lower(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.tower.tokens(pixels, self.frozen_depth)

    def step_bytes(self, image: Image, batch_size: int, dtype: torch.dtype) -> tuple[int, int]:
        """The least that a step keeps for its backward pass, and what recomputing one block adds for a moment.

        A block keeps the inputs of its two norms in float32; and q, k, v, the attention's output and the input of
        an activation, which is four times as wide, in `dtype`.
        """
        values = batch_size * self.tower.tokens(self.tower.prepare(image)[None], 0).numel()
        block = values * (2 * 4 + 8 * dtype.itemsize)
        return (len(self.blocks) * values * 4, block) if self.recompute else (len(self.blocks) * block, 0)

    def features(self, tokens: torch.Tensor) -> torch.Tensor:
        recompute = self.recompute and torch.is_grad_enabled()
        for block in self.blocks:
            tokens = checkpoint(block, tokens, use_reentrant=False) if recompute else block(tokens)
        return self.tower.pool(tokens)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        features = self.features(tokens)
        return features if self.head is None else self.head(features)


class Network(nn.Module):
    """The text tower is no submodule of this, so no optimiser can reach it."""

    def __init__(self, backbone: Backbone, settings: Settings, with_vision: bool, seed: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.settings = settings
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.touch = Encoder(backbone, settings)
            self.vision = Encoder(backbone, settings) if with_vision else None
        self.log_scale = nn.Parameter(torch.tensor(-math.log(FIRST_TEMPERATURE), device=backbone.image.device))
        self.eval()

    def train(self, mode: bool = True) -> "Network":
        """The tower's dropout stays off, so that a resumed training equals an unbroken one."""
        super().train(False)
        for module in self.modules():
            if isinstance(module, Head):
                module.train(mode)
        return self

    @torch.no_grad()
    def limit_temperature(self) -> None:
        self.log_scale.clamp_(max=-math.log(LOWEST_TEMPERATURE))

    def learned_parameters(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def learned_state(self) -> dict[str, torch.Tensor]:
        """Everything that the backbone does not hold."""
        return {**self.learned_parameters(), **dict(self.named_buffers())}

    @torch.no_grad()
    def restore(self, state: Mapping[str, torch.Tensor]) -> None:
        for name, tensor in self.learned_state().items():
            tensor.copy_(state[name])

    @torch.no_grad()
    def encode_text(self, texts: Sequence[str]) -> torch.Tensor:
        # Texts of like length share a batch, which spares padding.
        distinct = iter(sorted(set(texts), key=lambda text: (len(text), text)))
        embedded: dict[str, torch.Tensor] = {}
        while batch := list(islice(distinct, TEXTS_AT_ONCE)):
            embedded.update(zip(batch, normalize(self.backbone.encode_text(batch)), strict=True))
        return torch.stack([embedded[text] for text in texts])

    def encode_descriptions(self, texts: Sequence[str]) -> torch.Tensor:
        """The training targets.

        A small sentence encoder puts "lacks roughness" beside "rough", and hardly ties "solid" to "hard".
        With `restate`, a target is the mean of the description and of its gist in plain words.
        """
        if not self.settings.restate:
            return self.encode_text(texts)
        wordings = [[text, *(f"It feels {word}." for word in plain_words(text))] for text in texts]
        groups = self.encode_text(list(chain.from_iterable(wordings))).split([len(group) for group in wordings])
        return normalize(torch.stack([group.sum(0) for group in groups]))
