"""Dropout and ELU for the CPU, where torch's own spend about 10 ns on every value."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

LEVELS = 2**16


def dropout_mask(like: Tensor, p: float) -> Tensor:
    """Zero with probability `p` (to 16 bits), else 1 / (1 - p). It follows torch's seed."""
    source = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = source.random_raw(math.ceil(like.numel() / 4)).view(np.uint16)[: like.numel()]
    kept = torch.from_numpy((draws >= round(p * LEVELS)).view(np.uint8))
    return kept.view(like.shape).to(like.dtype).mul_(1 / (1 - p))


def dropout(x: Tensor, p: float, training: bool) -> Tensor:
    if training and x.is_cpu and 0 < p < 1:
        return x * dropout_mask(x, p)
    return nn.functional.dropout(x, p, training)


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) if self.inplace else dropout(input, self.p, self.training)


class _EluFromExp(torch.autograd.Function):
    """exp(x) - 1 is within 1e-7 of expm1(x), and several times quicker."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return x.clamp(max=0).exp_().sub_(1).clamp_(min=x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return torch.ops.aten.elu_backward(gradient, 1, 1, 1, False, *ctx.saved_tensors)


class Elu(nn.ELU):
    def forward(self, input: Tensor) -> Tensor:
        if self.inplace or self.alpha != 1 or not input.is_cpu:
            return super().forward(input)
        output: Tensor = _EluFromExp.apply(input)
        return output
