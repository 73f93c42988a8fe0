"""One safetensors file: what was learned, the optimiser's state, and a record of how it came about."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from hbench import HbenchError
from hbench.sdk import say, write_atomically
from hbench_baselines.touch.tlv_link.backbone import Backbone
from hbench_baselines.touch.tlv_link.network import Network
from hbench_baselines.touch.tlv_link.settings import Settings
from hbench_baselines.touch.tlv_link.table import Table
from hbench_baselines.touch.tlv_link.training import Training

FORMAT_VERSION = 1
KEY = "hbench.tlv-link"


class Recipe(msgspec.Struct, frozen=True):
    """Two trainings with equal recipes are the same training."""

    settings: Settings
    seed: int
    backbone_digest: str
    table_digest: str


class Record(msgspec.Struct):
    format_version: int
    recipe: Recipe
    table_name: str
    pairs: int
    camera_images: int
    losses: list[float]
    """One for each finished epoch."""


class _Version(msgspec.Struct):
    format_version: int


def read_checkpoint(path: Path) -> tuple[Record, dict[str, torch.Tensor]]:
    if not path.is_file():
        raise HbenchError(f"The checkpoint {path} does not exist. Check the path, or make it with `hbench tlv train`.")
    try:
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(KEY, "")
            if (version := msgspec.json.decode(text, type=_Version).format_version) != FORMAT_VERSION:
                raise HbenchError(f"{path} has format {version}; this hbench reads {FORMAT_VERSION}. Upgrade hbench.")
            names = file.keys()
            return msgspec.json.decode(text, type=Record), {name: file.get_tensor(name).clone() for name in names}
    except (SafetensorError, OSError, msgspec.DecodeError) as error:
        raise HbenchError(
            f"{path} is not a TLV-Link checkpoint, or is damaged. Give a file that `hbench tlv train` wrote."
        ) from error


def restored(path: Path, backbone: Backbone, record: Record, state: Mapping[str, torch.Tensor]) -> Network:
    """The trained touch encoder. The vision encoder only served its training."""
    settings = record.recipe.settings
    if backbone.digest != record.recipe.backbone_digest:
        raise HbenchError(
            f"{path} was trained on other weights than the backbone has, or with another activation or normalisation. "
            f"Set `backbone` to the original weights of {settings.backbone}, or train it again."
        )
    network = Network(backbone, settings, with_vision=False, seed=record.recipe.seed)
    if any(name not in state or state[name].shape != ours.shape for name, ours in network.learned_state().items()):
        raise HbenchError(f"The tensors of {path} do not fit its settings. Train it again.")
    network.restore(state)
    return network


def train_to(path: Path, backbone: Backbone, settings: Settings, table: Table, seed: int) -> None:
    """Saves after each epoch, and goes on from what `path` already holds."""
    recipe = Recipe(settings, seed, backbone.digest, table.digest)
    saved = read_checkpoint(path) if path.exists() else None
    if saved and saved[0].recipe != recipe:
        raise HbenchError(
            f"{path} holds a training with other settings, seed, backbone or data. To resume it, repeat its "
            "command; to start anew, choose another file."
        )
    if saved and len(saved[0].losses) == settings.epochs:
        return
    training = Training(backbone, settings, table.pairs, seed)
    if saved:
        record, state = saved
        training.restore(state)
        say(f"Resuming after epoch {len(record.losses)}.")
    else:
        record = Record(FORMAT_VERSION, recipe, table.name, len(table.pairs), training.camera_images, [])
        training.start_heads()
    for epoch in range(len(record.losses), settings.epochs):
        record.losses.append(training.run_epoch(epoch))
        _write(path, record, training.state())
        say(f"Epoch {epoch + 1} of {settings.epochs}: loss {record.losses[-1]:.3f}")
    if not settings.epochs:
        _write(path, record, training.state())


def _write(path: Path, record: Record, state: Mapping[str, torch.Tensor]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in state.items()}
    write_atomically(path, save(tensors, {KEY: msgspec.json.encode(record).decode()}))
