import numpy as np
import open_clip
import pytest
import torch
from scipy.special import log_softmax

from hbench._util.errors import HbenchError
from hbench_baselines.torch_support import weights_digest
from hbench_baselines.touch.open_clip_model import Clip, ClipName, OpenClip
from hbench_baselines.touch.tlv_link import PAPER, tlv_link, tlv_link_small
from hbench_baselines.touch.tlv_link.backbone import backbone_loader, clip_backbone
from hbench_baselines.touch.tlv_link.loss import joint_loss
from hbench_baselines.touch.tlv_link.network import Network
from hbench_baselines.touch.tlv_link.training import Training, rate_factor

TINY = PAPER.changed({"backbone": "tiny-random", "epochs": 2, "batch_size": 8, "learning_rate": 0.01})


@pytest.fixture(scope="module")
def backbone():
    return backbone_loader(TINY, torch.device("cpu"))()


def trained(backbone, pairs, **changes):
    training = Training(backbone, TINY.changed(changes), pairs, seed=0)
    losses = [training.run_epoch(epoch) for epoch in range(training.settings.epochs)]
    return training.network, losses


def embed(network, pairs):
    with torch.no_grad():
        return network.touch(network.touch.tokens([pair.image for pair in pairs]))


@pytest.fixture(scope="module")
def large():
    """The paper's backbone, without weights."""
    meta = torch.device("meta")
    with meta:
        module = open_clip.CLIP(**open_clip.get_model_config("ViT-L-14")).requires_grad_(False)
    clip = Clip(module, lambda _: torch.empty(3, 224, 224), None, meta)
    return clip_backbone(clip, PAPER, ClipName.parse(PAPER.backbone))


def test_lora_is_one_percent_of_vit_l_14(large):
    network = Network(large, PAPER, with_vision=True, seed=0)
    learned = sum(weight.numel() for weight in network.learned_parameters().values())
    encoders, blocks, projections, rank, width = 2, 24, 4, 16, 1024
    assert learned == encoders * blocks * projections * 2 * rank * width + 1
    assert learned / encoders / sum(weight.numel() for weight in large.image.module.parameters()) == pytest.approx(
        0.0103, 0.01
    )


@pytest.mark.parametrize(("recompute", "gigabytes"), [(True, 5.5), (False, 29.1)])
def test_the_need_of_gpu_memory_that_the_manual_states(large, make_pairs, monkeypatch, recompute, gigabytes):
    monkeypatch.setattr(Network, "encode_descriptions", lambda *_: None)
    settings = PAPER.changed({"recompute": recompute, "precision": "bfloat16"})
    training = Training(large, settings, make_pairs(2, camera=True) * 48, seed=0)
    assert round(training.step_bytes() / 1e9, 1) == gigabytes


def test_untrained_it_is_open_clip(backbone, make_pairs):
    pairs = make_pairs(2)
    expected = OpenClip("tiny/random", device="cpu").encode_touch([pair.image for pair in pairs])
    torch.testing.assert_close(embed(Network(backbone, TINY, with_vision=False, seed=0), pairs), expected)


def test_training_changes_q_k_v_and_the_output_projection_and_nothing_of_the_backbone(backbone, make_pairs):
    before = weights_digest(backbone.module)
    network, _ = trained(backbone, make_pairs(8, camera=True), rank=2)
    assert weights_digest(backbone.module) == before
    for encoder in (network.touch, network.vision):
        for adapted, frozen in zip(encoder.blocks, backbone.image.blocks, strict=True):
            updates = [*(adapted.attn.in_proj_weight - frozen.attn.in_proj_weight).chunk(3)]
            updates.append(adapted.attn.out_proj.weight - frozen.attn.out_proj.weight)
            assert [torch.linalg.matrix_rank(update, atol=1e-6) for update in updates] == [2] * 4
            assert adapted.mlp.c_fc.weight is frozen.mlp.c_fc.weight
    assert not torch.equal(network.touch.blocks[0].attn.in_proj_weight, network.vision.blocks[0].attn.in_proj_weight)


def test_the_loss_is_the_papers_equation():
    vectors = np.random.default_rng(0).normal(size=(3, 5, 8))
    x, y, z = vectors / np.linalg.norm(vectors, axis=2, keepdims=True)

    def both(a, b):
        return sum(-log_softmax(logits / 0.07, axis=1).diagonal().mean() for logits in (a @ b.T, b @ a.T))

    seen = [0, 2, 3]
    touch, language, vision = torch.from_numpy(vectors)
    loss = joint_loss(touch, language, vision[seen], seen, torch.tensor(1 / 0.07), alpha=0.1, beta=0.3)
    assert loss.item() == pytest.approx(both(x, y) + 0.1 * both(z[seen], y[seen]) + 0.3 * both(x[seen], z[seen]), 1e-5)


def test_the_camera_reaches_the_touch_encoder_through_beta(backbone, make_pairs):
    pairs = make_pairs(8, camera=True)

    def first_update(pairs, **weights):
        return embed(trained(backbone, pairs, epochs=1, **weights)[0], pairs)

    without_camera = first_update(make_pairs(8))
    assert torch.equal(first_update(pairs, alpha=0, beta=0), without_camera)
    assert torch.equal(first_update(pairs, beta=0), without_camera)
    assert not torch.allclose(first_update(pairs, alpha=0), without_camera)


def test_recomputing_changes_nothing(backbone, make_pairs):
    pairs = make_pairs(8)
    torch.testing.assert_close(*(embed(trained(backbone, pairs, recompute=on)[0], pairs) for on in (True, False)))


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_mixed_precision_is_near_float32_and_keeps_float32_weights(backbone, make_pairs, precision):
    network, losses = trained(backbone, make_pairs(4), precision=precision, epochs=1)
    exact = trained(backbone, make_pairs(4), epochs=1)[1]
    assert losses != exact
    assert losses == pytest.approx(exact, rel=0.03)
    assert {weight.dtype for weight in network.parameters()} == {torch.float32}


def test_the_clip_path_learns(make_pairs, accuracy):
    model = tlv_link(backbone="tiny-random", epochs=40, learning_rate=0.01, recompute=False)
    model.fit(make_pairs(12), make_pairs(4, first=12))
    unseen = make_pairs(16, first=16)
    assert accuracy(model, unseen, [pair.text for pair in unseen[:4]]) > 0.7
    assert model.note.startswith("stand-in")


def test_the_small_path_learns_alike_with_a_cold_and_a_warm_cache(tiny_towers, make_pairs, accuracy, empty_home):
    unseen = make_pairs(8, first=16)
    outputs = []
    for _ in range(2):
        model = tlv_link_small(backbone="hf:{}+{}".format(*tiny_towers), epochs=2, blocks=3)
        model.fit(make_pairs(16, camera=True), [])
        outputs.append(model.encode_touch([pair.image for pair in unseen]))
        assert len(list(empty_home.rglob("*.npz"))) == 32
    assert torch.equal(*outputs)
    assert accuracy(model, unseen, ["It feels soft", "It feels hard"]) == 1
    torch.testing.assert_close(model.encode_touch([unseen[0].image]), outputs[0][:1], atol=1e-3, rtol=1e-3)
    assert model.note.startswith("stand-in") and "restated" in model.note


def test_the_schedule_warms_up_for_200_steps_and_then_decays():
    factors = [rate_factor(step, 2484) for step in range(2484)]
    assert factors[99] == 0.5
    assert factors[199] == 1
    assert 0 < factors[-1] < 1e-5
    assert rate_factor(0, 1) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 1}, "Did you mean 'epochs'"),
        ({"alpha": -1}, "alpha"),
        ({"batch_size": 1}, "batch_size"),
        ({"backbone": "hf:one+"}, "IMAGE_TEXT_MODEL or"),
        ({"checkpoint": "a.safetensors", "rank": 4}, "rank cannot be set"),
        ({"checkpoint": "a.safetensors"}, "does not exist"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, message):
    with pytest.raises(HbenchError, match=message):
        tlv_link(**settings)


def test_untrained_it_does_not_pass_for_tlv_link():
    with pytest.raises(HbenchError, match="--set table=PATH"):
        tlv_link().encode_text(["soft"])


def test_one_description_is_too_few(backbone, make_pairs):
    with pytest.raises(HbenchError, match="two different descriptions"):
        trained(backbone, make_pairs(8)[::4])
