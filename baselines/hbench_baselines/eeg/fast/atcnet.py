"""ATCNet's convolution block, with the spatial filter ahead of the temporal one."""

from torch import Tensor, nn

from hbench_baselines.eeg.fast.convolution import Fourier, fold_batch_norm

LATER_LAYERS = ("bn2", "activation2", "pool2", "drop2", "conv3", "bn3", "activation3", "pool3", "drop3")


class ConvBlock(nn.Module):
    """Both filters are linear, so they commute: 32 mixtures are filtered, not 16 x 60 channels."""

    conv1: nn.Conv2d
    bn1: nn.BatchNorm2d
    conv2: nn.Conv2d

    def forward(self, x: Tensor) -> Tensor:
        x = x[:, 0].mT  # batch x channels x time
        filters, offsets = fold_batch_norm(x, self.conv1, self.bn1)
        spatial = self.conv2.weight.flatten(1)
        by_filter = (len(filters), -1)
        fourier = Fourier.same(x.shape[-1], filters.shape[-1])
        mixtures = fourier.signal(spatial.expand(len(x), -1, -1) @ x).unflatten(1, by_filter)
        filtered = fourier.samples(mixtures * fourier.filters(filters)[:, None])
        offsets = offsets[:, None] * spatial.sum(1).view(by_filter)
        x = (filtered + offsets[..., None]).flatten(1, 2)[..., None]
        for name in LATER_LAYERS:
            x = getattr(self, name)(x)
        return x
