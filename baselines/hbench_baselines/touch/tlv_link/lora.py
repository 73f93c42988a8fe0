"""Low-rank updates to the query, key, value and output projections of attention.

OpenCLIP keeps q, k and v in one bare parameter, out of reach of libraries that wrap `Linear` modules by name.
So the update is a parametrization of the weight itself.
"""

import copy

import torch
from torch import nn
from torch.nn.utils import parametrize


class LowRankUpdate(nn.Module):
    """W + BA, with an A and a B of its own for each of the `parts` projections stacked in W."""

    def __init__(self, weight: torch.Tensor, parts: int, rank: int) -> None:
        super().__init__()
        outputs, inputs = weight.shape
        # Drawn on the CPU, so that a seed gives the same start on every device.
        start = torch.empty(parts, rank, inputs, device="cpu").uniform_(-1, 1) * inputs**-0.5
        self.a = nn.Parameter(start.to(weight.device))
        self.b = nn.Parameter(weight.new_zeros(parts, outputs // parts, rank))

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return weight + (self.b @ self.a).flatten(0, 1)


def with_lora(block: nn.Module, attention: str, rank: int) -> nn.Module:
    """A copy of a frozen block that shares its weights, so that two encoders take the memory of one."""
    adapted = copy.deepcopy(block, {id(weight): weight for weight in block.parameters()})
    for module in list(adapted.get_submodule(attention).modules()):
        for name, weight in list(module.named_parameters(recurse=False)):
            if weight.ndim == 2:
                parts = 3 if len(weight) == 3 * weight.shape[1] else 1
                parametrize.register_parametrization(module, name, LowRankUpdate(weight, parts, rank))
    return adapted
