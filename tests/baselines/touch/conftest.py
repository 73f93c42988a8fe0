from functools import cache

import av
import numpy as np
import pytest
from PIL import Image

from hbench.core.inputs import TouchPair


def stripes(rough, hard, seed):
    """Fine stripes for rough and strong ones for hard."""
    random = np.random.default_rng(seed)
    wave = np.sin(np.arange(64) * (1.2 if rough else 0.2) + random.uniform(0, 6)) * (80 if hard else 25)
    return Image.fromarray((128 + wave[:, None, None] + random.normal(0, 3, (64, 64, 3))).astype(np.uint8))


@pytest.fixture(scope="session")
def make_pairs():
    """Pair `i` is rough if `i` is odd, and hard if `i // 2` is."""

    def make(count, first=0, camera=False):
        pairs = []
        for index in range(first, first + count):
            rough, hard = index % 2, index // 2 % 2
            image = stripes(rough, hard, index)
            text = f"It feels {['soft', 'hard'][hard]} and {['smooth', 'rough'][rough]}."
            pairs.append(TouchPair(image.copy, text, f"item{index}", image.rotate(90).copy if camera else None))
        return pairs

    return make


@pytest.fixture
def table(tmp_path, make_pairs):
    """Twelve rows, of which the last has no camera image."""
    folder = tmp_path / "data"
    folder.mkdir()
    lines = ["touch,vision,text"]
    for index, pair in enumerate(make_pairs(12, camera=True)):
        pair.image.save(folder / f"t{index}.png")
        pair.vision.save(folder / f"v{index}.png")
        lines.append(f"t{index}.png,{f'v{index}.png' if index < 11 else ''},{pair.text}")
    (folder / "pairs.csv").write_text("\n".join(lines))
    return folder / "pairs.csv"


@pytest.fixture(scope="session")
def write_video():
    """A video whose frames have the given grey levels."""

    def write(path, levels, rate=25, codec="mpeg4"):
        path.parent.mkdir(parents=True, exist_ok=True)
        options = {"movflags": "faststart"}
        with av.open(str(path.absolute()), "w", options=options) as container:
            stream = container.add_stream(codec, rate=rate, width=48, height=32, pix_fmt="yuv420p")
            for level in levels:
                frame = av.VideoFrame.from_ndarray(np.full((32, 48, 3), level, np.uint8), format="rgb24")
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def tiny_towers(tmp_path_factory):
    """The folders of a random DINOv2 of four blocks and of a random sentence encoder."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("towers")
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_attention_heads": 2}
    image = transformers.Dinov2Config(num_hidden_layers=4, patch_size=28, initializer_range=0.1, **shape)
    transformers.Dinov2Model(image).save_pretrained(folder / "image")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "it", "feels", "soft", "hard", "smooth", "rough"]
    text = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, intermediate_size=32, **shape)
    transformers.BertModel(text).save_pretrained(folder / "text")
    transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder / "text")
    return folder / "image", folder / "text"


@pytest.fixture(scope="session")
def image_text_model(tiny_towers, tmp_path_factory):
    """Saves a random model of one of transformers' families. Returns its folder, itself and its processor."""
    import torch
    import transformers

    @cache
    def make(family):
        torch.manual_seed(0)
        shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
        text = {**shape, "vocab_size": 11, "max_position_embeddings": 12, "bos_token_id": 2, "eos_token_id": 3}
        images = getattr(transformers, f"{family}ImageProcessor")()
        vision = {"image_size": 384 if family == "Blip" else 224, "patch_size": getattr(images, "patch_size", 56)}
        config = getattr(transformers, f"{family}Config")(
            text_config=text, vision_config={**shape, **vision, "initializer_range": 0.1}
        )
        model = getattr(transformers, f"{family}Model")(config).eval()
        tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_towers[1], model_input_names=["input_ids"])
        processor = getattr(transformers, f"{family}Processor")(images, tokenizer)
        folder = tmp_path_factory.mktemp(family)
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        return folder, model, processor

    return make


@pytest.fixture(scope="session")
def accuracy():
    """The share of pairs whose image is nearest to the candidate text that their description holds."""

    def measure(model, pairs, candidates):
        images = np.asarray(model.encode_touch([pair.image for pair in pairs]))
        texts = np.asarray(model.encode_text(candidates))
        nearest = (images @ (texts / np.linalg.norm(texts, axis=1, keepdims=True)).T).argmax(1)
        return np.mean([candidates[best] in pair.text for best, pair in zip(nearest, pairs, strict=True)])

    return measure
