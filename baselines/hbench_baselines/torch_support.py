"""What every torch baseline needs: a device, pretrained weights, and a digest of them."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, TypeVar

import torch

from hbench import HbenchError
from hbench.sdk import UnavailableError

T = TypeVar("T")
CPU_BATCH = 8  # Its activations fit a processor's cache better than a whole batch's.


def choose_device(name: str | None) -> torch.device:
    """The device asked for, or else a GPU if there is one."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        reason = str(error).splitlines()[0]
        raise HbenchError(f"The device {name!r} cannot be used ({reason}). Try --device cpu.") from error


def auto_precision(device: torch.device) -> Literal["float32", "bfloat16"]:
    """A processor that has bfloat16 is three times as fast in it, and any other thirty times as slow."""
    return "bfloat16" if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


@torch.no_grad()
def in_pieces(encode: Callable[[Sequence[T]], torch.Tensor], items: Sequence[T], device: torch.device) -> torch.Tensor:
    """`encode(items)`, returned on the CPU."""
    size = CPU_BATCH if device.type == "cpu" else len(items)
    return torch.cat([encode(items[start : start + size]) for start in range(0, len(items), size)]).cpu()


@contextmanager
def downloading(weights: str) -> Iterator[None]:
    """Wrap the loading of pretrained weights, so that a model out of reach is told from a broken one."""
    try:
        yield
    except OSError as error:
        reason = str(error).strip().splitlines()[0].rstrip(".")
        raise UnavailableError(
            f"The weights {weights} cannot be loaded: {reason}. Check the name, the network and, for a gated "
            "model, `hf auth login`; or give the path of a folder that holds them."
        ) from error


def weights_digest(module: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for name, tensor in module.state_dict().items():
        digest.update(f"{name}:{tuple(tensor.shape)}:{tensor.dtype}".encode())
        digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
