"""Contrastive training, an epoch at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL.Image import Image

from hbench import HbenchError, TouchPair
from hbench.sdk import one_ahead, with_progress
from hbench_baselines.gpu_memory import require_gpu_memory
from hbench_baselines.touch.ridge import fit_ridge
from hbench_baselines.touch.tlv_link.backbone import Backbone
from hbench_baselines.touch.tlv_link.loss import joint_loss
from hbench_baselines.touch.tlv_link.network import Encoder, Network
from hbench_baselines.touch.tlv_link.settings import Settings

WARM_UP_STEPS = 200
ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


@dataclass(frozen=True)
class Batch:
    rows: list[int]
    touch: list[Image]
    seen: list[int]
    """The places in the batch that have a camera image."""
    vision: list[Image]


class Training:
    def __init__(self, backbone: Backbone, settings: Settings, pairs: Sequence[TouchPair], seed: int) -> None:
        if len({pair.text for pair in pairs}) < 2:
            raise HbenchError("TLV-Link learns by contrast, so it needs at least two different descriptions.")
        self.settings, self.pairs, self.seed = settings, pairs, seed
        self.camera_images = sum(pair.load_vision is not None for pair in pairs)
        with_vision = self.camera_images > 1 and settings.alpha + settings.beta > 0
        self.network = Network(backbone, settings, with_vision, seed)
        self.device = backbone.image.device
        self.dtype = compute_dtype(settings.precision, self.device)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16)
        matrices = [weight for weight in self.network.learned_parameters().values() if weight.ndim > 1]
        self.optimiser = torch.optim.AdamW(matrices, betas=(0.9, 0.98), eps=1e-6, weight_decay=settings.weight_decay)
        self.optimiser.add_param_group({"params": [self.network.log_scale], "weight_decay": 0.0})
        # Batches of even size, and never of one pair.
        self.steps_per_epoch = min(math.ceil(len(pairs) / settings.batch_size), len(pairs) // 2)
        remedy = "Lower batch_size or adapted_blocks" if settings.recompute else "Set recompute=true"
        require_gpu_memory(self.device, "Beside its weights, a step of TLV-Link", self.step_bytes, remedy)
        self.language = self.network.encode_descriptions([pair.text for pair in pairs])

    def step_bytes(self) -> int:
        batch_size = len(self.pairs) // self.steps_per_epoch
        kept, passing = self.network.touch.step_bytes(self.pairs[0].image, batch_size, self.dtype)
        with_camera = self.camera_images / len(self.pairs) if self.network.vision else 0
        return int(kept * (1 + with_camera)) + passing

    @torch.no_grad()
    def start_heads(self) -> None:
        """A few hundred images cannot train a head from noise, so it starts at the ridge solution."""
        everything = list(range(len(self.pairs)))
        seen = [row for row in everything if self.pairs[row].load_vision]
        for encoder, rows, view in [(self.network.touch, everything, "image"), (self.network.vision, seen, "vision")]:
            if encoder is not None and encoder.head is not None:
                images = (getattr(self.pairs[row], view) for row in with_progress(rows, "TaskData features"))
                features = torch.cat([encoder.features(encoder.training_tokens([image])) for image in images])
                items = [self.pairs[row].item for row in rows]
                encoder.head.start_from(fit_ridge(features.cpu().numpy(), self.language[rows].cpu().numpy(), items))

    @torch.enable_grad()
    def run_epoch(self, epoch: int) -> float:
        """The mean loss. The order and the learning rate depend only on the seed and the epoch's number."""
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.pairs))
        batches = self._load([rows.tolist() for rows in np.array_split(order, self.steps_per_epoch)])
        batches = with_progress(batches, f"Epoch {epoch + 1} of {self.settings.epochs}", self.steps_per_epoch)
        self.network.train()
        try:
            losses = [self._step(batch, step) for step, batch in enumerate(batches, epoch * self.steps_per_epoch)]
        except torch.OutOfMemoryError as error:
            raise HbenchError("TLV-Link ran out of GPU memory. Lower batch_size or adapted_blocks.") from error
        self.network.eval()
        return sum(losses) / len(losses)

    def _step(self, batch: Batch, step: int) -> float:
        network, settings = self.network, self.settings
        for group in self.optimiser.param_groups:
            group["lr"] = settings.learning_rate * rate_factor(step, settings.epochs * self.steps_per_epoch)
        touch = self._embed(network.touch, batch.touch)
        vision = self._embed(network.vision, batch.vision) if network.vision and len(batch.seen) > 1 else None
        language, scale = self.language[batch.rows], network.log_scale.exp()
        loss = joint_loss(touch, language, vision, batch.seen, scale, settings.alpha, settings.beta)
        if not loss.isfinite():
            raise HbenchError(
                f"TLV-Link's loss is {loss.item()} at step {step + 1}. Lower learning_rate, or set precision=float32."
            )
        self.optimiser.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimiser)
        self.scaler.update()
        network.limit_temperature()
        return loss.item()

    def _embed(self, encoder: Encoder, images: list[Image]) -> torch.Tensor:
        tokens = encoder.training_tokens(images)
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            embeddings: torch.Tensor = encoder(tokens)
        return embeddings

    def _load(self, batches: list[list[int]]) -> Iterator[Batch]:
        def decode(row: int) -> tuple[Image, Image | None]:
            pair = self.pairs[row]
            return pair.image, pair.vision if self.network.vision else None

        for rows, decoded in zip(batches, one_ahead(decode, batches), strict=True):
            touch, views = zip(*decoded, strict=True)
            seen = {place: view for place, view in enumerate(views) if view is not None}
            yield Batch(rows, list(touch), list(seen), list(seen.values()))

    def state(self) -> dict[str, torch.Tensor]:
        moments = {
            f"{name}:{kind}": value
            for name, weight in self.network.learned_parameters().items()
            for kind, value in self.optimiser.state.get(weight, {}).items()
        }
        return self.network.learned_state() | moments

    def restore(self, state: Mapping[str, torch.Tensor]) -> None:
        self.network.restore(state)
        for name, weight in self.network.learned_parameters().items():
            if f"{name}:step" in state:
                self.optimiser.state[weight] = {kind: state[f"{name}:{kind}"] for kind in ADAM_STATE}
        # Loading puts each tensor on the device where the optimiser wants it.
        self.optimiser.load_state_dict(self.optimiser.state_dict())


def rate_factor(step: int, steps: int) -> float:
    """A linear warm-up, over at most a tenth of the steps, and then a cosine decay."""
    warm_up = min(WARM_UP_STEPS, steps // 10)
    if step < warm_up:
        return (step + 1) / warm_up
    return (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up))) / 2


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision != "auto":
        return {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}[precision]
    if device.type != "cuda":
        return torch.float32
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
