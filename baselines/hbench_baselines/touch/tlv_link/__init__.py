"""TLV-Link: touch, language and vision aligned by LoRA. Importing this package does not import torch."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from hbench import HbenchError
from hbench.sdk import needs_extra, some_of
from hbench_baselines.touch.tlv_link.settings import PAPER, SMALL, Settings

if TYPE_CHECKING:
    from hbench_baselines.touch.tlv_link.model import TlvLink


def tlv_link(seed: int = 0, device: str | None = None, **settings: object) -> TlvLink:
    """The paper's model, on OpenCLIP ViT-L-14."""
    return _build(PAPER, seed, device, settings)


def tlv_link_small(seed: int = 0, device: str | None = None, **settings: object) -> TlvLink:
    """The same training on DINOv2-small and a sentence encoder, for a CPU."""
    return _build(SMALL, seed, device, settings)


def _build(defaults: Settings, seed: int, device: str | None, changes: dict[str, object]) -> TlvLink:
    table, checkpoint = changes.pop("table", None), changes.pop("checkpoint", None)
    settings = defaults.changed(changes)
    with needs_extra("baselines", "TLV-Link"):
        from hbench_baselines.touch.tlv_link import model
    if checkpoint is not None:
        fixed = [name for name in changes if name not in ("backbone", "like")]
        if table is not None:
            fixed.append("table")
        if fixed:
            raise HbenchError(f"A checkpoint is already trained, so {some_of(fixed)} cannot be set beside it.")
        return model.FromCheckpoint(_path(checkpoint), changes, device)
    if table is not None:
        return model.FromTable(_path(table), settings, seed, device)
    return model.Trainable(settings, seed, device)


def _path(setting: object) -> Path:
    return Path(str(setting)).expanduser()
