"""Caching the frozen layers and encoding each signal once change the speed, and nothing else."""

import pytest
import torch

from baselines.retrieval.plain_model import PlainModel
from baselines.retrieval.toy_data import toy_pairs
from hbench_baselines.retrieval.framework.network import Network
from hbench_baselines.retrieval.framework.settings import choose

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("text", "vibration", "loss", "depth"),
    [
        ("bert", "wav2vec2", "cross-modal", None),
        ("t5", "ast", "paper", 4),
        ("llama", "encodec", "cross-modal", None),
        ("mistral", "wav2vec2", "paper", 3),
    ],
)
def test_losses_and_tuned_weights_equal_the_plain_models(text, vibration, loss, depth):
    torch.manual_seed(0)
    network = Network(
        choose(text, vibration, tiny=True, loss=loss, seconds=0.3, text_depth=depth, vibration_depth=depth), CPU
    ).eval()
    plain = PlainModel(network)
    batch = toy_pairs(1)[:8] * 2 + toy_pairs(1)[8:11]
    start = [parameter.clone() for parameter in network.trainable()]
    losses = []
    for model in (network, plain):
        optimizer = torch.optim.SGD(model.trainable(), lr=0.01)
        for _ in range(2):
            optimizer.zero_grad()
            losses.append(model(batch))
            losses[-1].backward()
            optimizer.step()

    torch.testing.assert_close(losses[:2], losses[2:], rtol=1e-4, atol=1e-5)
    modules = (plain.tuned[0], plain.projections[0], plain.tuned[1], plain.projections[1])
    expected = [parameter for module in modules for parameter in module.parameters()]
    torch.testing.assert_close(network.trainable(), expected, rtol=1e-4, atol=1e-5)
    assert max((after - before).abs().max() for before, after in zip(start, expected, strict=True)) > 1e-4


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("text", ["t5", "llama"])
def test_a_frozen_output_is_the_same_to_the_bit_in_any_company(text, precision):
    backbone = Network(choose(text, tiny=True, precision=precision), CPU).text.backbone
    texts = [f"word{index} " * (index % 9) for index in range(150)]
    together = backbone.compute(texts)
    for index in (0, 7, 75, 149):
        assert torch.equal(backbone.compute([texts[index]])[0], together[index])
