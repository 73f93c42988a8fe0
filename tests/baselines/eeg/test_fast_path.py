"""The fast path against stock braindecode."""

import copy
import math

import pytest
import torch
from torch import nn
from torch.nn import functional

from hbench_baselines.eeg.fast import elementwise, inception
from hbench_baselines.eeg.fast.accelerate import REPLACEMENTS, accelerate
from hbench_baselines.eeg.fast.convolution import Fourier, window_moments

pytestmark = pytest.mark.filterwarnings("ignore:Using padding", "ignore:n_times", "ignore:Montage name")
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")),
]
SMALL = (8, 256, 128)
CASES = [
    ("ATCNet", SMALL, {}),
    ("ATCNet", (5, 701, 250), {"conv_block_kernel_length_1": 33, "conv_max_norm_const": 0.6}),
    ("EEGConformer", SMALL, {}),
    ("EEGConformer", (5, 301, 250), {"filter_time_length": 128, "num_layers": 1, "num_heads": 5}),
    ("EEGInceptionERP", SMALL, {}),
    ("EEGInceptionERP", (3, 111, 250), {"activation": nn.PReLU, "batch_norm_alpha": None, "drop_prob": 0.7}),
    ("EEGInceptionMI", (4, 100, 128), {"n_filters": 3}),
]


@pytest.fixture
def same_dropout(monkeypatch):
    """Both paths get masks that depend on a trial's shape alone, so dropout can stay on."""

    def mask(like, p):
        draws = torch.rand(like.shape[1:], generator=torch.Generator().manual_seed(like[0].numel()))
        return (draws >= p).to(like) / (1 - p)

    def dropout(x, p, training=True, inplace=False):
        return x * mask(x, p) if training else x

    stock_attention = functional.scaled_dot_product_attention

    def attention(queries, keys, values, attn_mask, dropout_p):
        identity = torch.eye(keys.shape[2]).to(keys).expand(*keys.shape[:2], -1, -1)
        return dropout(stock_attention(queries, keys, identity, attn_mask), dropout_p) @ values

    monkeypatch.setattr(elementwise, "dropout_mask", mask)
    monkeypatch.setattr(functional, "dropout", dropout)
    monkeypatch.setattr(functional, "scaled_dot_product_attention", attention)


def stock_network(name, shape, settings):
    from braindecode import models

    torch.manual_seed(0)
    n_chans, n_times, sfreq = shape
    network = getattr(models, name)(n_chans=n_chans, n_times=n_times, sfreq=sfreq, n_outputs=3, **settings)
    with torch.no_grad():  # Zero biases and unit scales would hide mistakes.
        for parameter in network.parameters():
            if parameter.ndim == 1:
                parameter += 0.2 * torch.randn_like(parameter)
    return network


def drifting_signals(trials, shape):
    """Off-centre and with most power at low frequencies, like EEG."""
    n_chans, n_times, _ = shape
    noise = torch.randn(trials, n_chans, n_times)
    return 0.3 * noise + noise.cumsum(2) / math.sqrt(n_times) + 0.5


def observe(network, x):
    """Outputs, gradients and running statistics after a training step, and then outputs in evaluation."""
    torch.manual_seed(1)
    scores = network.train()(x)
    functional.cross_entropy(scores, torch.arange(len(x), device=x.device) % 3).backward()
    gradients = {name: p.grad for name, p in network.named_parameters()}
    with torch.no_grad():
        return scores, gradients, dict(network.named_buffers()), network.eval()(x)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "shape", "settings"), CASES)
def test_same_function_in_double_precision(name, shape, settings, device, same_dropout, monkeypatch):
    monkeypatch.setattr(inception, "CACHED_VALUES", 35_000)  # Several pieces, of unequal size.
    stock = stock_network(name, shape, settings).to(device, torch.float64)
    fast = accelerate(copy.deepcopy(stock))
    x = drifting_signals(5, shape).to(device, torch.float64)
    torch.testing.assert_close(observe(fast, x), observe(stock, x), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("name", ["ATCNet", "EEGConformer", "EEGInceptionERP"])
@pytest.mark.parametrize("shape", [(60, 1250, 250), (32, 1250, 250)])
def test_same_function_at_the_papers_size_in_single_precision(name, shape, same_dropout):
    stock = stock_network(name, shape, {})
    fast = accelerate(copy.deepcopy(stock))
    x = drifting_signals(3, shape)
    (scores, gradients, *rest), (stock_scores, stock_gradients, *stock_rest) = (
        observe(network, x) for network in (fast, stock)
    )
    torch.testing.assert_close((scores, rest), (stock_scores, stock_rest), rtol=1e-4, atol=1e-4)
    error = nn.utils.get_total_norm([gradients[key] - value for key, value in stock_gradients.items()])
    assert error < 1e-3 * nn.utils.get_total_norm(stock_gradients.values())


def test_every_replacement_finds_its_layer_and_weights_load_into_stock():
    used = set()
    for name, shape, settings in CASES[::2]:
        fast = accelerate(stock_network(name, shape, settings))
        used |= {type(module) for module in fast.modules()}
        x = drifting_signals(2, shape)
        fast(x).sum().backward()
        torch.optim.SGD(fast.parameters(), lr=1e-3).step()
        stock = stock_network(name, shape, settings)
        stock.load_state_dict(fast.state_dict(), strict=True)
        torch.testing.assert_close(fast.eval()(x), stock.eval()(x), rtol=1e-4, atol=1e-4)
    assert used >= {kind for paths in REPLACEMENTS.values() for kind in paths.values()}


@pytest.mark.parametrize("seed", range(25))
def test_convolution_and_window_moments_for_any_lengths(seed):
    torch.manual_seed(seed)
    n_times, taps = int(torch.randint(2, 100, ())), 1 if seed == 0 else int(torch.randint(2, 80, ()))
    x, weight = torch.randn(2, 3, n_times).double() + 1, torch.randn(4, 3, taps).double()
    torch.testing.assert_close(
        Fourier.same(n_times, taps).convolve(x, weight), functional.conv1d(x, weight, padding="same")
    )
    if taps <= n_times:
        valid = Fourier.valid(n_times, taps).convolve(x, weight)
        torch.testing.assert_close(valid, functional.conv1d(x, weight))
    rows = x.flatten(0, 1)
    windows = functional.conv1d(rows[:, None], torch.eye(taps).double()[:, None], padding="same")
    windows = windows.transpose(0, 1).flatten(1)
    expected = windows.mean(1), windows.cov(correction=0).view(taps, taps)
    torch.testing.assert_close(window_moments(rows, taps), expected)


@pytest.mark.parametrize("p", [0.1, 0.3, 0.5, 0.7])
def test_dropout_keeps_independent_values_at_the_right_rate(p):
    ones = torch.ones(401, 503)
    torch.manual_seed(0)
    first, second = elementwise.Dropout(p)(ones), elementwise.Dropout(p)(ones)
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - p)])
    assert (first == 0).float().mean() == pytest.approx(p, abs=0.005)
    for other in (second, first.roll(1)):
        assert ((first == 0) & (other == 0)).float().mean() == pytest.approx(p * p, abs=0.005)
    torch.manual_seed(0)
    assert torch.equal(elementwise.Dropout(p)(ones), first)
    assert torch.equal(elementwise.Dropout(p).eval()(ones), ones)


def test_inception_recomputes_its_pieces_with_the_masks_that_it_drew(monkeypatch):
    monkeypatch.setattr(inception, "CACHED_VALUES", 1)
    recomputing = accelerate(stock_network("EEGInceptionERP", SMALL, {}))
    storing, x = copy.deepcopy(recomputing), drifting_signals(3, SMALL)
    stored = observe(storing, x)
    monkeypatch.setattr(inception, "STORED_VALUES", 0)
    torch.testing.assert_close(observe(recomputing, x), stored)


@pytest.mark.parametrize("stock", [nn.ELU(), nn.ELU(alpha=2), nn.ELU(inplace=True)])
def test_elu_at_extremes_and_before_an_in_place_layer(stock):
    results = []
    for layer in (stock, accelerate(copy.deepcopy(stock))):
        x = torch.tensor([-1e30, -20, -1, -1e-6, 0, 1e-6, 3, 1e30], requires_grad=True)
        output = layer(x.clone())
        (output if stock.inplace else output.mul_(2)).sum().backward()
        results.append((output, x.grad))
    torch.testing.assert_close(*results, rtol=1e-6, atol=2e-7)
