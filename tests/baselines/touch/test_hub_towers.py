"""TLV-Link on the image-text models of transformers."""

import pytest
import torch
from PIL import Image

from hbench._util.errors import HbenchError
from hbench_baselines.papers import tlv
from hbench_baselines.torch_support import weights_digest
from hbench_baselines.touch.hub_model import HubModel, ImageTextModel
from hbench_baselines.touch.hub_tower import hub_tower
from hbench_baselines.touch.tlv_link import PAPER, tlv_link
from hbench_baselines.touch.tlv_link.backbone import backbone_loader
from hbench_baselines.touch.tlv_link.training import Training

CPU = torch.device("cpu")
# Blip stacks q, k and v in one matrix, and Siglip2 has further inputs that describe an image's shape.
FAMILIES = ["CLIP", "Siglip", "Siglip2", "Blip"]


@pytest.mark.parametrize("family", FAMILIES)
def test_before_lora_it_is_the_zero_shot_model(image_text_model, make_pairs, family):
    folder, pairs = image_text_model(family)[0], make_pairs(3)
    linked, plain = tlv_link(backbone=f"hf:{folder}", epochs=0, device="cpu"), HubModel(folder, device="cpu")
    linked.fit(pairs, [])
    images, texts = [pair.image for pair in pairs], [pair.text for pair in pairs]
    torch.testing.assert_close(linked.encode_touch(images), plain.encode_touch(images), atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(linked.encode_text(texts), torch.nn.functional.normalize(plain.encode_text(texts)))
    assert linked.note.startswith(f"stand-in: {folder.name} instead of OpenCLIP")


@pytest.mark.parametrize("family", FAMILIES)
def test_training_moves_q_k_v_and_the_output_of_the_last_blocks_alone(image_text_model, make_pairs, family):
    changes = {"backbone": f"hf:{image_text_model(family)[0]}", "adapted_blocks": 2, "rank": 2, "learning_rate": 0.01}
    settings = PAPER.changed({**changes, "epochs": 3})
    backbone = backbone_loader(settings, CPU)()
    before = weights_digest(backbone.module)
    training = Training(backbone, settings, make_pairs(4), seed=0)
    losses = [training.run_epoch(epoch) for epoch in range(3)]
    assert losses[-1] < losses[0]
    updates = [weight for name, weight in training.network.learned_parameters().items() if name.endswith(".b")]
    assert [bool(part.any()) for weight in updates for part in weight] == [True] * 2 * 4
    assert weights_digest(backbone.module) == before


@pytest.mark.parametrize(
    ("changes", "before"),
    [({}, "hf:google/siglip-base-patch16-224"), ({"backbone": "ViT-B-32/openai"}, "open_clip:ViT-B-32/openai")],
)
def test_the_papers_comparison_has_one_backbone_and_no_word_list(changes, before):
    sources = {cell.row: cell.source for cell in tlv.exhibits("core", changes)[0].cells}
    after = tlv_link(**sources["TLV-Link, Large"].settings).settings
    assert sources["OpenCLIP, Large"].model == before
    assert before.endswith(after.backbone) and not after.restate


def test_an_image_of_any_shape_fits_a_model_that_keeps_shapes(image_text_model):
    tower = hub_tower(ImageTextModel(str(image_text_model("Siglip2")[0]), CPU), "own")
    assert torch.equal(*(tower.prepare(Image.new("RGB", size, "grey")) for size in [(320, 240), (50, 50)]))


def test_a_model_that_is_more_than_its_blocks_in_turn_is_refused(image_text_model):
    model = ImageTextModel(str(image_text_model("CLIP")[0]), CPU)
    encoder = model.module.vision_model.encoder
    encoder.layers.append(encoder.layers[0])
    with pytest.raises(HbenchError, match=r"could not take .* apart"):
        hub_tower(model, "own")


def test_the_cache_of_frozen_blocks_tells_preprocessings_apart(image_text_model, make_pairs, empty_home):
    for preprocess in ("own", "vit-lens", "own"):
        backbone = f"hf:{image_text_model('Siglip')[0]}"
        tlv_link(backbone=backbone, adapted_blocks=1, epochs=1, preprocess=preprocess).fit(make_pairs(2), [])
    assert len(list(empty_home.rglob("*.npz"))) == 4
