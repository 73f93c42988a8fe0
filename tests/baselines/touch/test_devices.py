"""What the large models need of a GPU. Tests without one give torch a made-up amount of free memory."""

import open_clip
import pytest
import torch

from hbench._util.errors import HbenchError
from hbench_baselines.eeg.lanes import folds_that_fit
from hbench_baselines.gpu_memory import require_gpu_memory
from hbench_baselines.pretrained import frozen_model, pretrained_bytes
from hbench_baselines.touch.hub_model import HubModel
from hbench_baselines.touch.open_clip_model import ClipName
from hbench_baselines.touch.tlv_link import PAPER, tlv_link
from hbench_baselines.touch.tlv_link.backbone import backbone_loader
from hbench_baselines.touch.tlv_link.training import Training

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
CPU, GPU = torch.device("cpu"), torch.device("cuda")
TINY = PAPER.changed({"backbone": "tiny-random", "batch_size": 8})


@pytest.fixture
def free(monkeypatch):
    return lambda count: monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (count, 10 * count))


def test_only_what_cannot_fit_is_refused(free):
    free(8 * 10**9)
    require_gpu_memory(GPU, "A model", lambda: 8 * 10**9, "Shrink it")
    require_gpu_memory(CPU, "A model", lambda: pytest.fail("The CPU has no such limit."), "Shrink it")
    with pytest.raises(HbenchError, match=r"A model needs at least 9\.0 GB .* 8\.0 GB free\. Shrink it, or"):
        require_gpu_memory(GPU, "A model", lambda: 9 * 10**9, "Shrink it")
    with pytest.raises(HbenchError, match=r"its trials needs at least 9\.0 GB"):
        folds_that_fit(GPU, 9 * 10**9)


def test_open_clip_is_refused_before_its_download(free, monkeypatch):
    free(10**9)
    monkeypatch.setattr(open_clip, "download_pretrained", lambda _: pytest.fail("It was downloaded."))
    with pytest.raises(HbenchError, match=r"ViT-L-14 needs at least 1\.7 GB"):
        ClipName.parse(PAPER.backbone).load(GPU)


@pytest.mark.parametrize("model_class", ["AutoModel", "Dinov2Model"])
def test_a_hub_model_is_refused_by_its_configuration_alone(free, tiny_towers, tmp_path, model_class):
    (tmp_path / "config.json").write_bytes((tiny_towers[0] / "config.json").read_bytes())
    count = frozen_model(str(tiny_towers[0]), CPU).num_parameters()
    assert pretrained_bytes(str(tmp_path), model_class, "bfloat16") == 2 * count
    free(4 * count - 1)
    with pytest.raises(HbenchError, match="needs at least"):
        frozen_model(str(tmp_path), GPU, model_class)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_stated_need_is_a_little_under_what_a_step_keeps(make_pairs, precision):
    settings = TINY.changed({"recompute": False, "precision": precision, "batch_size": 64})
    backbone, kept = backbone_loader(settings, CPU)(), {}
    training = Training(backbone, settings, make_pairs(64, camera=True), seed=0)

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        training.run_epoch(0)
    for weight in backbone.module.parameters():
        kept.pop(weight.untyped_storage().data_ptr(), None)
    assert 0.6 * sum(kept.values()) < training.step_bytes() <= sum(kept.values())


@needs_gpu
def test_the_papers_model_takes_a_step_on_a_gpu_in_about_its_stated_need(make_pairs):
    settings = PAPER.changed({"backbone": "ViT-L-14/random", "epochs": 1})
    training = Training(backbone_loader(settings, GPU)(), settings, make_pairs(96, camera=True), seed=0)
    weights = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    training.run_epoch(0)
    assert training.step_bytes() <= torch.cuda.max_memory_allocated() - weights < 2 * training.step_bytes()


@needs_gpu
@pytest.mark.parametrize("precision", ["float32", "auto", "float16"])
@pytest.mark.parametrize("backbone", ["tiny-random", "hf:{siglip}", "hf:{0}+{1}"])
def test_tlv_link_trains_on_a_gpu_as_on_the_cpu(image_text_model, tiny_towers, make_pairs, backbone, precision):
    settings = {"backbone": backbone.format(*tiny_towers, siglip=image_text_model("Siglip")[0]), "adapted_blocks": 1}
    pairs = make_pairs(16, camera=True)
    on_cpu = tlv_link(device="cpu", epochs=2, **settings)
    on_gpu = tlv_link(device="cuda", epochs=2, precision=precision, **settings)
    for model in (on_cpu, on_gpu):
        model.fit(pairs, [])
    images = [pair.image for pair in pairs]
    assert torch.cosine_similarity(on_cpu.encode_touch(images), on_gpu.encode_touch(images)).min() > 0.98


@needs_gpu
def test_a_hub_model_embeds_on_a_gpu_as_on_the_cpu(image_text_model, make_pairs):
    on_cpu, on_gpu = (HubModel(image_text_model("Siglip")[0], device=device) for device in ("cpu", "cuda"))
    images = [pair.image for pair in make_pairs(4)]
    torch.testing.assert_close(on_gpu.encode_touch(images), on_cpu.encode_touch(images), atol=1e-2, rtol=1e-2)
    torch.testing.assert_close(on_gpu.encode_text(["soft"]), on_cpu.encode_text(["soft"]), atol=1e-2, rtol=1e-2)
