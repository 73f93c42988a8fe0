import json
from pathlib import Path

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torchvision import transforms

from hbench._util.errors import HbenchError, UnavailableError
from hbench_baselines.pretrained import frozen_model
from hbench_baselines.torch_support import weights_digest
from hbench_baselines.touch.hub_model import HubModel
from hbench_baselines.touch.open_clip_model import ClipName, OpenClip
from hbench_baselines.touch.tlv_link import PAPER, tlv_link
from hbench_baselines.touch.tlv_link.backbone import backbone_loader
from hbench_baselines.touch.tlv_link.checkpoint import train_to
from hbench_baselines.touch.tlv_link.table import Table

TEXTS = ["soft", "a rough and hard surface"]
IMAGES = [Image.fromarray(pixels) for pixels in np.random.default_rng(0).integers(0, 256, (2, 90, 120, 3), np.uint8)]


@pytest.fixture(scope="module")
def reference():
    """The tiny architecture and its preprocessing, made by OpenCLIP alone."""
    model, _, transform = open_clip.create_model_and_transforms(ClipName.parse("tiny-random").architecture)
    return model.eval().requires_grad_(False), transform


@pytest.fixture
def tags(reference, monkeypatch):
    """Two tags of the tiny architecture, which come as one .bin."""
    torch.save(reference[0].state_dict(), "w.bin")
    plain = {**open_clip.get_pretrained_cfg("ViT-B-32", "laion2b_s34b_b79k"), "file": "w.bin"}
    quick = {**open_clip.get_pretrained_cfg("ViT-B-16-SigLIP", "webli"), "file": "w.bin", "quick_gelu": True}
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "tiny", {"plain": plain, "quick": quick})


@pytest.mark.parametrize(("file", "save"), [("w.safetensors", save_file), ("w.pt", torch.save)])
def test_a_weights_file_gives_open_clips_own_embeddings(reference, file, save):
    theirs, transform = reference
    save(theirs.state_dict(), file)
    ours = OpenClip(f"tiny/{file}", device="cpu")
    assert torch.equal(ours.encode_touch(IMAGES), theirs.encode_image(torch.stack(list(map(transform, IMAGES)))))
    assert torch.equal(ours.encode_text(TEXTS), theirs.encode_text(open_clip.tokenize(TEXTS, 32)))
    assert ours.note == ""


def test_vit_lens_preprocessing_is_a_resize_to_256_and_a_crop_to_224(reference):
    theirs, transform = reference
    crop = transforms.Compose([transforms.Resize(256, Image.Resampling.BICUBIC), transforms.CenterCrop(224)])
    save_file(theirs.state_dict(), "w.safetensors")
    ours = OpenClip("tiny/w.safetensors", preprocess="vit-lens", device="cpu").encode_touch(IMAGES[:1])
    assert torch.equal(ours, theirs.encode_image(transform(crop(IMAGES[0]))[None]))


def test_random_weights_follow_the_seed_and_are_called_a_stand_in():
    first, again, other = (OpenClip("tiny/random", seed=seed) for seed in (0, 0, 1))
    assert torch.equal(first.encode_touch(IMAGES), again.encode_touch(IMAGES))
    assert not torch.equal(first.encode_touch(IMAGES), other.encode_touch(IMAGES))
    assert first.note.startswith("stand-in")


class Marker:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize("content", [{"weight": Marker()}, {"weight": torch.ones(1)}, [1], b"", b"text"])
def test_a_file_that_is_not_plain_weights_is_refused_and_never_run(content):
    if isinstance(content, bytes):
        Path("w.pt").write_bytes(content)
    else:
        torch.save(content, "w.pt")
    with pytest.raises(HbenchError, match="does not hold plain weights"):
        OpenClip("tiny/w.pt").encode_text(TEXTS)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "ViT-Z/openai"}, "no architecture"),
        ({"name": "ViT-B-32"}, "laion2b_s34b_b79k"),
        ({"name": "ViT-B-32/missing.pt"}, "names no weights"),
        ({"name": "ViT-B-32/openai", "like": "default"}, "describes a file"),
        ({"name": "tiny/random", "preprocess": "vitlens"}, "Did you mean 'vit-lens'"),
    ],
)
def test_bad_names_are_refused_at_once(settings, message):
    with pytest.raises(HbenchError, match=message):
        OpenClip(**settings)


def test_a_tag_that_comes_as_a_pickle_is_never_run(tags):
    torch.save({"weight": Marker()}, "w.bin")
    with pytest.raises(HbenchError, match="does not hold plain weights"):
        OpenClip("tiny/plain").encode_text(TEXTS)
    assert not Path("ran").exists()


@pytest.mark.parametrize(("name", "like"), [("tiny/quick", None), ("tiny/w.bin", "quick")])
def test_weights_run_with_the_activation_and_preprocessing_of_their_tag(tags, name, like):
    theirs, _, transform = open_clip.create_model_and_transforms("tiny", "quick", force_quick_gelu=True)
    ours = OpenClip(name, device="cpu", like=like)
    with torch.no_grad():
        expected = theirs.eval().encode_image(torch.stack(list(map(transform, IMAGES))))
        assert torch.equal(ours.encode_touch(IMAGES), expected)
        assert torch.equal(ours.encode_text(TEXTS), theirs.encode_text(open_clip.tokenize(TEXTS, 32)))
    assert not torch.equal(ours.encode_text(TEXTS), OpenClip("tiny/plain", device="cpu").encode_text(TEXTS))


@pytest.mark.parametrize(
    ("name", "quick_gelu", "mean"),
    [
        ("ViT-L-14/openai", True, 0.481),
        ("ViT-L-14/datacomp_xl_s13b_b90k", False, 0.481),
        ("ViT-L-14/laion2b_s32b_b82k", False, 0.5),
        ("roberta-ViT-B-32/laion2b_s12b_b32k", True, 0.481),
    ],
)
def test_the_conventions_of_real_tags(name, quick_gelu, mean):
    conventions = ClipName.parse(name).conventions
    assert (conventions.quick_gelu, round(conventions.mean[0], 3)) == (quick_gelu, mean)


@pytest.mark.parametrize(
    ("architecture", "line"),
    [("ViT-B-32", "like=openai"), ("ViT-L-14", "like=laion2b_s32b_b82k"), ("ViT-B-16-SigLIP", "like=webli")],
)
def test_a_file_must_name_its_conventions_where_they_could_differ(architecture, line):
    Path("w.bin").touch()
    with pytest.raises(HbenchError, match=f"(?s)--set like=default.*--set {line}"):
        OpenClip(f"{architecture}/w.bin")
    with pytest.raises(HbenchError, match="Did you mean 'default'"):
        OpenClip(f"{architecture}/w.bin", like="defualt")


def test_a_checkpoint_is_refused_on_the_same_weights_under_other_conventions(tags, table):
    settings = PAPER.changed({"backbone": "tiny/quick", "epochs": 0})
    train_to(Path("link.safetensors"), backbone_loader(settings, torch.device("cpu"))(), settings, Table(table), 0)
    assert len(tlv_link(checkpoint="link.safetensors", backbone="tiny/w.bin", like="quick").encode_text(TEXTS)) == 2
    with pytest.raises(HbenchError, match="another activation"):
        tlv_link(checkpoint="link.safetensors", backbone="tiny/w.bin", like="plain").encode_text(TEXTS)


def test_a_failed_download_is_told_from_a_broken_model(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError("offline")

    monkeypatch.setattr(open_clip, "download_pretrained", refuse)
    with pytest.raises(UnavailableError, match="offline"):
        OpenClip("ViT-B-32/laion2b_s34b_b79k").encode_text(TEXTS)


@pytest.mark.parametrize("family", ["CLIP", "Siglip"])
def test_a_hub_model_gives_the_similarities_of_its_own_forward_pass(image_text_model, family):
    folder, theirs, processor = image_text_model(family)
    expected = theirs(**processor(text=TEXTS, images=IMAGES, padding="max_length", max_length=12, return_tensors="pt"))
    ours = HubModel(folder, device="cpu")
    normalize = torch.nn.functional.normalize
    torch.testing.assert_close(normalize(ours.encode_touch(IMAGES)), expected.image_embeds)
    torch.testing.assert_close(normalize(ours.encode_text(TEXTS[:1])), expected.text_embeds[:1])
    assert len(ours.encode_text(["soft " * 100])) == 1


def test_a_hub_model_without_both_encoders_is_refused(tiny_towers):
    with pytest.raises(HbenchError, match="does not embed both"):
        HubModel(str(tiny_towers[0])).encode_touch(IMAGES)


def test_a_hub_model_with_missing_weights_is_refused(tiny_towers, tmp_path):
    (tmp_path / "config.json").write_bytes((tiny_towers[0] / "config.json").read_bytes())
    save_file({"layernorm.bias": torch.zeros(32)}, "model.safetensors")
    with pytest.raises(HbenchError, match="lacks the weights"):
        HubModel(str(tmp_path)).encode_touch(IMAGES)


def test_code_that_comes_with_a_hub_model_is_never_run(tmp_path):
    Path("own.py").write_text("open('ran', 'w').close()")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    Path("config.json").write_text(json.dumps(config))
    with pytest.raises(HbenchError, match="never runs code"):
        HubModel(str(tmp_path)).encode_text(TEXTS)
    assert not Path("ran").exists()


def test_a_bin_of_a_hub_model_gives_its_tensors(tiny_towers, tmp_path):
    (tmp_path / "config.json").write_bytes((tiny_towers[0] / "config.json").read_bytes())
    torch.save(load_file(tiny_towers[0] / "model.safetensors"), "pytorch_model.bin")
    digests = {weights_digest(frozen_model(str(folder), torch.device("cpu"))) for folder in (tmp_path, tiny_towers[0])}
    assert len(digests) == 1


@pytest.mark.parametrize("file", ["pytorch_model.bin", "model.safetensors"])
@pytest.mark.parametrize("kept", [None, 0, 300])
def test_a_hub_model_that_is_not_plain_weights_is_refused_and_never_run(tiny_towers, tmp_path, file, kept):
    (tmp_path / "config.json").write_bytes((tiny_towers[0] / "config.json").read_bytes())
    torch.save({"weight": Marker()}, "whole")
    Path(file).write_bytes(Path("whole").read_bytes()[:kept])
    with pytest.raises(HbenchError, match="damaged, or hold more than tensors"):
        frozen_model(str(tmp_path), torch.device("cpu"))
    assert not Path("ran").exists()
