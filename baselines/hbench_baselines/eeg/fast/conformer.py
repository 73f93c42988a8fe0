"""EEG Conformer's patch embedding as one convolution, and its attention with quick dropout."""

import torch
from torch import Tensor, nn

from hbench_baselines.eeg.fast.convolution import Fourier
from hbench_baselines.eeg.fast.elementwise import dropout


class PatchEmbedding(nn.Module):
    """Nothing stands between the temporal and the spatial convolution, so their weights multiply out."""

    shallownet: nn.Sequential
    projection: nn.Sequential

    def forward(self, x: Tensor) -> Tensor:
        temporal, spatial, *later_layers = self.shallownet
        assert isinstance(temporal, nn.Conv2d) and isinstance(spatial, nn.Conv2d)
        mixing = spatial.weight[..., 0]  # outputs x filters x channels
        weight = mixing.mT @ temporal.weight.flatten(1)
        bias = mixing.sum(2) @ temporal.get_parameter("bias") + spatial.get_parameter("bias")
        x = Fourier.valid(x.shape[-1], weight.shape[-1]).convolve(x[:, 0], weight)
        x = (x + bias[:, None])[:, :, None]
        for layer in [*later_layers, self.projection]:
            x = layer(x)
        return x


class Attention(nn.Module):
    queries: nn.Linear
    keys: nn.Linear
    values: nn.Linear
    projection: nn.Linear
    num_heads: int
    head_dim: int
    att_drop: float

    def forward(self, x: Tensor) -> Tensor:
        queries, keys, values = (
            layer(x).unflatten(2, (self.num_heads, self.head_dim)).transpose(1, 2)
            for layer in (self.queries, self.keys, self.values)
        )
        weights = torch.softmax((queries * self.head_dim**-0.5) @ keys.mT, -1)
        # Transposed, since a product with only four columns is three times slower than one with four rows.
        attended = values.mT @ dropout(weights, self.att_drop, self.training).mT
        output: Tensor = self.projection(attended.flatten(1, 2).mT)
        return output
