"""With tiny random models of two families, whose answers mean nothing."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import hbench
from hbench_baselines.touch.hub_model import HubModel, hub_model

TEMPLATE = "{% for part in messages[0].content %}{{ part.text or '<image>' }} {% endfor %}"
IMAGES = [Image.fromarray(np.random.default_rng(n).integers(0, 99 * n + 9, (20, 30, 3), np.uint8)) for n in range(3)]


@pytest.fixture(scope="module", params=["Idefics3", "Llava"])
def talker(request, tiny_towers, tmp_path_factory):
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        tiny_towers[1], model_input_names=["input_ids", "attention_mask"], extra_special_tokens=["<image>"]
    )
    if request.param == "Llava":
        images = transformers.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16)
        processor = transformers.LlavaProcessor(images, tokenizer, patch_size=4, chat_template=TEMPLATE)
    else:
        edge = {"longest_edge": 16}
        images = transformers.Idefics3ImageProcessor(size=edge, max_image_size=edge, do_image_splitting=False)
        processor = transformers.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=TEMPLATE)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = getattr(transformers, f"{request.param}Config")(
        text_config={**shape, "model_type": "llama", "vocab_size": len(tokenizer), "initializer_range": 1.0},
        vision_config={**shape, "image_size": 16, "patch_size": 4, "initializer_range": 1.0},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        initializer_range=1.0,
    )
    model = getattr(transformers, f"{request.param}ForConditionalGeneration")(config).eval()
    folder = tmp_path_factory.mktemp(request.param)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder, model, processor


def test_the_answers_are_the_models_own_and_each_image_is_encoded_once(talker):
    folder, theirs, processor = talker
    ours, encoded = hub_model(str(folder), question="{track} feels {classes}", device="cpu"), []
    tower = getattr(ours._module.model, "vision_model", None) or ours._module.model.vision_tower
    tower.register_forward_hook(lambda *_: encoded.append(1))
    for classes in (["soft", "hard"], ["smooth", "rough"]):
        expected = []
        for image in IMAGES:
            inputs = processor(text=[f"<image> it feels {', '.join(classes)} "], images=[[image]], return_tensors="pt")
            [tokens] = theirs.generate(**inputs, do_sample=False, max_new_tokens=8)
            expected.append(processor.decode(tokens[inputs["input_ids"].shape[1] :], skip_special_tokens=True))
        assert ours.choose_class(IMAGES, classes, track="it") == expected
        assert len(set(expected)) > 1
    assert len(encoded) == len(IMAGES)


def test_settings_that_do_not_fit_are_refused(talker, image_text_model):
    with pytest.raises(hbench.HbenchError, match=r"has no \{classes\}"):
        hub_model(str(talker[0]), question="What is it?")
    blip = str(image_text_model("Blip")[0])  # It can also write captions.
    assert isinstance(hub_model(blip), HubModel)
    with pytest.raises(hbench.HbenchError, match="for models that answer in words"):
        hub_model(blip, max_new_tokens=3)
