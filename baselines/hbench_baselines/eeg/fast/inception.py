"""The costly layers of the two EEG Inception networks."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from hbench_baselines.eeg.fast.convolution import Fourier, fold_batch_norm

CACHED_VALUES = 600_000
STORED_VALUES = 5_000_000  # For each branch; backpropagation keeps 12 bytes for a value.


class FirstBranch(nn.Sequential):
    """A branch of the ERP variant's first block.

    An activation stands between its temporal and spatial filters, so all filters x channels x time values
    are needed. But with the batch norm folded into the filters, trials no longer depend on each other.
    """

    def forward(self, input: Tensor) -> Tensor:
        temporal, norm, activation, dropout, depthwise, *later_layers = self
        assert isinstance(temporal, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
        assert isinstance(depthwise, nn.Conv2d)
        filters, offsets = fold_batch_norm(input, temporal, norm)
        fourier = Fourier.same(input.shape[-1], filters.shape[-1])
        response = fourier.filters(filters)[:, None]
        spatial = depthwise.weight.view(len(filters), -1, input.shape[2])

        def mix(spectra: Tensor) -> Tensor:
            filtered = fourier.samples(spectra * response) + offsets[:, None, None]
            mixed: Tensor = spatial @ dropout(activation(filtered))
            return mixed

        x = _in_pieces(mix, fourier.signal(input), values_per_trial=len(filters) * input[0].numel())
        x = x.flatten(1, 2)[:, :, None]
        for layer in later_layers:
            x = layer(x)
        return x


def _in_pieces(function: Callable[[Tensor], Tensor], trials: Tensor, values_per_trial: int) -> Tensor:
    """On the CPU, take as many trials as fit the cache. A large batch is computed again, not stored."""
    if not trials.is_cpu:
        return function(trials)
    pieces = trials.split(max(1, CACHED_VALUES // values_per_trial))
    if len(trials) * values_per_trial <= STORED_VALUES:
        return torch.cat([function(piece) for piece in pieces])
    return torch.cat([checkpoint(function, piece, use_reentrant=False) for piece in pieces])


class LongConvolution(nn.Conv2d):
    """A 'same' convolution along time alone. The motor-imagery variant has 30, of up to 0.9 seconds."""

    def forward(self, input: Tensor) -> Tensor:
        fourier = Fourier.same(input.shape[-1], self.kernel_size[1])
        output = fourier.convolve(input[:, :, 0], self.weight[:, :, 0]) + self.get_parameter("bias")[:, None]
        return output[:, :, None]
