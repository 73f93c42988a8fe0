"""TLV-Link as the evaluator sees it. Only `Trainable` has `fit`: the other two never see the task's data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import torch
from filelock import FileLock
from PIL.Image import Image

from hbench import HbenchError, TouchPair
from hbench.sdk import home, say
from hbench_baselines.feature_cache import digest_of
from hbench_baselines.torch_support import choose_device, in_pieces
from hbench_baselines.touch.tlv_link.backbone import Backbone, backbone_loader
from hbench_baselines.touch.tlv_link.checkpoint import Record, read_checkpoint, restored, train_to
from hbench_baselines.touch.tlv_link.network import Network
from hbench_baselines.touch.tlv_link.settings import Settings
from hbench_baselines.touch.tlv_link.table import Table
from hbench_baselines.touch.tlv_link.training import Training


class TlvLink(ABC):
    """`note` and `parameters` are complete once the model has encoded something."""

    def __init__(self, settings: Settings, device: str | None) -> None:
        self.settings = settings
        self._device = choose_device(device)
        self._load_backbone = backbone_loader(settings, self._device)
        self.note = ""
        self.parameters = 0

    @property
    @abstractmethod
    def network(self) -> Network: ...

    def encode_touch(self, images: Sequence[Image]) -> torch.Tensor:
        encoder = self.network.touch
        return in_pieces(lambda piece: encoder(encoder.tokens(piece)), images, self._device)

    def encode_text(self, texts: Sequence[str]) -> torch.Tensor:
        return self.network.encode_text(texts).cpu()

    def _describe(self, network: Network, camera_images: int, training: str) -> None:
        backbone, encoder = network.backbone, network.touch
        unused = [weight for block in backbone.image.blocks[encoder.depth :] for weight in block.parameters()]
        used = {*backbone.module.parameters(), *encoder.parameters()}.difference(unused)
        self.parameters = sum(weight.numel() for weight in used)
        vision = "" if camera_images > 1 else "no camera images, so the touch-language loss alone"
        restated = "descriptions restated by a fixed word list" if self.settings.restate else ""
        self.note = "; ".join(filter(None, [backbone.caveat, training, restated, vision]))

    def _restore(self, path: Path, backbone: Backbone, record: Record, state: dict[str, torch.Tensor]) -> Network:
        network = restored(path, backbone, record, state)
        done, planned = len(record.losses), record.recipe.settings.epochs
        epochs = f"{done} epochs" if done == planned else f"only {done} of {planned} epochs"
        data = f"{record.table_name} ({record.pairs:,} pairs, digest {record.recipe.table_digest[:8]})"
        self._describe(network, record.camera_images, f"trained for {epochs} on {data}")
        return network


class Trainable(TlvLink):
    def __init__(self, settings: Settings, seed: int, device: str | None) -> None:
        super().__init__(settings, device)
        self._seed = seed
        self._network: Network | None = None

    def shorten(self) -> None:
        self.settings = self.settings.changed({"epochs": min(self.settings.epochs, 1)})

    def fit(self, train: Sequence[TouchPair], validation: Sequence[TouchPair]) -> None:
        """The schedule is fixed and a head's penalty comes from inner folds, so both sets are trained on."""
        if not (pairs := [*train, *validation]):
            return
        training = Training(self._load_backbone(), self.settings, pairs, self._seed)
        training.start_heads()
        if losses := [training.run_epoch(epoch) for epoch in range(self.settings.epochs)]:
            say(f"TLV-Link's training loss by epoch: {', '.join(f'{loss:.2f}' for loss in losses)}")
        self._network = training.network
        self._describe(training.network, training.camera_images, f"trained for {self.settings.epochs} epochs")

    @property
    def network(self) -> Network:
        if self._network is None:
            raise HbenchError(
                "TLV-Link has not been trained: the task has no training descriptions, or --zero-shot skipped them. "
                "Give it data with --set table=PATH, or a trained model with --set checkpoint=PATH."
            )
        return self._network


class FromCheckpoint(TlvLink):
    def __init__(self, path: Path, changes: Mapping[str, object], device: str | None) -> None:
        self._path = path
        self._record, self._state = read_checkpoint(path)
        super().__init__(self._record.recipe.settings.changed(changes), device)

    @cached_property
    def network(self) -> Network:
        return self._restore(self._path, self._load_backbone(), self._record, self._state)


class FromTable(TlvLink):
    """Trained once: the checkpoint is kept under a digest of the data, weights, settings, seed and code."""

    def __init__(self, path: Path, settings: Settings, seed: int, device: str | None) -> None:
        super().__init__(settings, device)
        self._table = Table(path)
        self._seed = seed

    @cached_property
    def network(self) -> Network:
        backbone = self._load_backbone()
        code = sorted(Path(__file__).parents[1].rglob("*.py"))
        choices = msgspec.json.encode([self.settings, self._seed, self._device.type])
        path = home() / "tlv-link" / f"{digest_of(self._table.digest, backbone.digest, choices, *code)}.safetensors"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            train_to(path, backbone, self.settings, self._table, self._seed)
        return self._restore(path, backbone, *read_checkpoint(path))
