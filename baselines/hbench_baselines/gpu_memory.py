"""Refusing a model that cannot fit on its GPU, before the download or the work that would find that out."""

import gc
from collections.abc import Callable

import torch

from hbench import HbenchError


def free_gpu_memory(device: torch.device) -> int:
    gc.collect()  # An earlier fold's network can linger in a reference cycle.
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


def require_gpu_memory(device: torch.device, what: str, needed_bytes: Callable[[], int], remedy: str) -> None:
    """`needed_bytes` is asked only on a GPU. It should be a lower bound, so that nothing that would fit is refused.

    `what` and `remedy` complete "... needs at least" and "..., or use a larger GPU".
    """
    if device.type != "cuda":
        return
    needed, free = needed_bytes(), free_gpu_memory(device)
    if needed > free:
        raise HbenchError(
            f"{what} needs at least {needed / 1e9:.1f} GB of GPU memory, and {device} has {free / 1e9:.1f} GB free. "
            f"{remedy}, or use a larger GPU or --device cpu."
        )


def weight_bytes(build: Callable[[], torch.nn.Module], dtype: torch.dtype = torch.float32) -> int:
    """The size of the module that `build` returns, found without making its weights."""
    with torch.device("meta"):
        return sum(weight.numel() for weight in build().parameters()) * dtype.itemsize
