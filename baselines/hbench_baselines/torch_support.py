"""What every torch baseline needs: a device, pretrained weights, and a digest of them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hbench.errors import HbenchError, UnavailableError


def choose_device(name: str | None) -> torch.device:
    """The device asked for, or else a GPU if there is one."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        reason = str(error).splitlines()[0]
        raise HbenchError(f"The device {name!r} cannot be used ({reason}). Try --device cpu.") from error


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
