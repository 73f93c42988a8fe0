"""Long temporal convolutions by FFT, and the batch norm of one without computing its output."""

import math
from dataclasses import dataclass

import torch
from scipy.fft import next_fast_len
from torch import Tensor, nn
from torch.nn.functional import pad


def fft_length(at_least: int) -> int:
    return 32 * int(next_fast_len(math.ceil(at_least / 32), real=True))


@dataclass(frozen=True)
class Fourier:
    """`samples(signal(x) * filters(w))` is torch's convolution of x with w along the last axis."""

    length: int
    start: int
    stop: int

    @classmethod
    def same(cls, n_times: int, taps: int) -> "Fourier":
        # The transform may wrap around, as long as only samples that are cut off are touched.
        return cls(fft_length(max(n_times + taps // 2, taps)), taps // 2, taps // 2 + n_times)

    @classmethod
    def valid(cls, n_times: int, taps: int) -> "Fourier":
        return cls(fft_length(n_times), taps - 1, n_times)

    def signal(self, x: Tensor) -> Tensor:
        spectrum: Tensor = torch.fft.rfft(x, self.length)
        return spectrum

    def filters(self, weight: Tensor) -> Tensor:
        # Filters are short, so a product with the taps' spectra beats an FFT, most of all on the way back.
        # The division by the length happens here too, on the smallest operand.
        taps = torch.eye(weight.shape[-1], dtype=weight.dtype, device=weight.device).flip(1)
        basis = torch.view_as_real(torch.fft.rfft(taps, self.length, norm="forward")).flatten(1)
        return torch.view_as_complex((weight @ basis).unflatten(-1, (-1, 2)))

    def samples(self, spectrum: Tensor) -> Tensor:
        wrapped: Tensor = torch.fft.irfft(spectrum, self.length, norm="forward")
        return wrapped[..., self.start : self.stop]

    def convolve(self, x: Tensor, weight: Tensor) -> Tensor:
        """batch x inputs x time with outputs x inputs x taps: one matrix product for each frequency."""
        signal = self.signal(x).permute(2, 0, 1).contiguous()
        filters = self.filters(weight).permute(2, 1, 0).contiguous()
        return self.samples(torch.bmm(signal, filters).permute(1, 2, 0).contiguous())


def window_moments(rows: Tensor, taps: int) -> tuple[Tensor, Tensor]:
    """The mean and covariance of all windows that a 'same' convolution takes from rows x time."""
    n_times = rows.shape[1]
    padded = pad(rows, ((taps - 1) // 2, taps // 2))
    mean = padded.sum(0).unfold(0, n_times, 1).sum(1) / rows.numel()

    # Were the windows to slide right off both ends, their Gram matrix would hold the autocorrelation.
    length = fft_length(n_times + taps)
    power = torch.view_as_real(torch.fft.rfft(rows, length)).square().sum(0).sum(1)
    lags = torch.arange(taps, device=rows.device)
    gram = torch.fft.irfft(power, length)[(lags[:, None] - lags).abs()]

    # Take away the windows that hang over further than the padding allows.
    head, tail = padded[:, : taps - 1], padded[:, n_times:]
    edges = pad(head.T @ head, (taps, 0, taps, 0)) + pad(tail.T @ tail, (0, taps, 0, taps))
    overhang = edges.unfold(0, taps, 1).unfold(1, taps, 1).diagonal().sum(-1)
    return mean, (gram - overhang) / rows.numel() - torch.outer(mean, mean)


def fold_batch_norm(x: Tensor, conv: nn.Conv2d, norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """Filters and offsets that do the work of `norm(conv(x))`, where conv filters each channel alike.

    While training, this also updates the running statistics as `norm` would have.
    """
    assert norm.running_mean is not None and norm.running_var is not None
    filters = conv.weight.flatten(1)
    bias = 0 if conv.bias is None else conv.bias
    if norm.training:
        window_mean, covariance = window_moments(x.flatten(0, -2), filters.shape[1])
        mean = filters @ window_mean + bias
        variance = (filters @ covariance * filters).sum(1).clamp(min=0)
        assert norm.num_batches_tracked is not None
        batches = norm.num_batches_tracked.add_(1)
        momentum = 1 / batches.to(x.dtype) if norm.momentum is None else norm.momentum
        norm.running_mean.lerp_(mean.detach(), momentum)
        norm.running_var.lerp_(variance.detach() * (x.numel() / (x.numel() - 1)), momentum)
    else:
        mean, variance = norm.running_mean, norm.running_var
    scale = norm.weight * torch.rsqrt(variance + norm.eps)
    return filters * scale[:, None], norm.bias + (bias - mean) * scale
