"""Zero-shot classification of physiclear's images, as whole processes.

    python tests/speed/zero_shot.py [one-track | three-tracks]

One track: SigLIP's real weights against a plain loop, in processor time on one thread, with the share of that time
which the model's forward passes take.

Three tracks: against clip_benchmark. At ten times the size, each image also comes rotated. The model is a small
OpenCLIP with random weights, centred on these images so that its answers vary and equal accuracy means something.
The peer's three runs share one process and one loaded model, which its own command line would not.
"""

import json
import os
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

ARCHITECTURE, WEIGHTS = "ViT-S-32-alt", "weights.safetensors"
SIGLIP, TRACK = "google/siglip-base-patch16-224", "hardness"


def write_images(copies, suffix):
    import polars as pl

    from hbench.kinds import load_task_data
    from hbench.kinds.touch.images import read_image
    from hbench.own.loading import find_task

    frozen = load_task_data(find_task("physiclear"))
    media, key = frozen.open_media(), frozen.key.table
    images = {name: read_image(media, name) for name in key["id"]}
    for name, image in images.items():
        for copy in range(copies):
            image.rotate(3 * copy).save(f"{name}-{copy}{suffix}", quality=95)
    table = pl.concat(key.with_columns(id=pl.col("id") + f"-{copy}") for copy in range(copies))
    tracks = {track.name: (track.classes, track.prompts) for track in frozen.key.manifest.tracks}
    Path("inputs.json").write_text(json.dumps({"key": table.to_dict(as_series=False), "tracks": tracks}))
    return images


def make_inputs(copies):
    import open_clip
    import safetensors.torch
    import torch

    images = write_images(copies, ".jpg")
    torch.manual_seed(0)
    model, _, transform = open_clip.create_model_and_transforms(ARCHITECTURE)
    projection, model.visual.proj = model.visual.proj, None
    with torch.no_grad():
        sample = torch.stack([transform(image) for image in list(images.values())[::6]])
        model.visual.ln_post.bias -= model.eval().visual(sample).mean(dim=0)
    model.visual.proj = projection
    safetensors.torch.save_file(model.state_dict(), WEIGHTS)


def task():
    import msgspec
    import polars as pl

    from hbench.core.task import Imported, Media, MediaFile
    from hbench.own.loading import find_task

    def importer(manifest, source):
        key = pl.DataFrame(json.loads(Path("inputs.json").read_text())["key"])
        files = (MediaFile(name, Path(f"{name}.jpg").read_bytes(), ".jpg") for name in key["id"])
        return Imported(key, lambda: Media("generated", files))

    real = find_task("physiclear")
    manifest = msgspec.structs.replace(real.manifest, name="presses", key_digest=None, media_digest=None)
    return replace(real, manifest=manifest, importer=importer)


def ours():
    import hbench

    run = hbench.evaluate(f"open_clip:{ARCHITECTURE}/{WEIGHTS}", task())
    assert not any("same answer" in note for result in run.results for note in result.notes)
    return {r.track: [r.metrics[name].value for name in ("accuracy", "balanced_accuracy")] for r in run.results}


def peer():
    import open_clip
    from clip_benchmark.metrics.zeroshot_classification import evaluate
    from PIL import Image
    from torch.utils.data import DataLoader

    inputs, scores = json.loads(Path("inputs.json").read_text()), {}
    model, _, transform = open_clip.create_model_and_transforms(ARCHITECTURE, pretrained=WEIGHTS)

    class Images:
        def __init__(self, track):
            self.classes, self.labels = inputs["tracks"][track][0], inputs["key"][track]

        def __len__(self):
            return len(self.labels)

        def __getitem__(self, row):
            return transform(Image.open(f"{inputs['key']['id'][row]}.jpg")), self.classes.index(self.labels[row])

    for track, (classes, prompts) in inputs["tracks"].items():
        templates = [prompt.replace("{}", "{c}") for prompt in prompts]
        loader, tokenizer = DataLoader(Images(track), 64, num_workers=1), open_clip.get_tokenizer(ARCHITECTURE)
        found = evaluate(model.eval(), loader, tokenizer, classes, templates, "cpu", amp=False)
        scores[track] = [found["acc1"], found["mean_per_class_recall"]]
    return scores


def ours_on_siglip():
    from transformers import SiglipModel

    import hbench

    passes = []

    def timed(forward):
        def call(*arguments, **keywords):
            started = time.thread_time()  # Images are decoded in other threads meanwhile.
            output = forward(*arguments, **keywords)
            passes.append(time.thread_time() - started)
            return output

        return call

    for name in ("get_image_features", "get_text_features"):
        setattr(SiglipModel, name, timed(getattr(SiglipModel, name)))
    [result] = hbench.evaluate(f"hf:{SIGLIP}", "physiclear", tracks=TRACK, device="cpu").results
    return {"accuracy": result.metrics["accuracy"].value, "seconds": time.process_time(), "forward": sum(passes)}


def plain_loop():
    import torch
    from PIL import Image
    from torch.nn.functional import normalize
    from transformers import AutoModel, AutoProcessor

    inputs = json.loads(Path("inputs.json").read_text())
    (classes, prompts), ids, answers = inputs["tracks"][TRACK], inputs["key"]["id"], []
    model, processor = AutoModel.from_pretrained(SIGLIP), AutoProcessor.from_pretrained(SIGLIP)
    with torch.no_grad():
        texts = [prompt.format(name) for name in classes for prompt in prompts]
        texts = model.get_text_features(**processor(text=texts, padding="max_length", return_tensors="pt"))
        texts = normalize(normalize(texts.pooler_output).unflatten(0, (len(classes), -1)).mean(1))
        for start in range(0, len(ids), 64):
            images = [Image.open(f"{name}.bmp") for name in ids[start : start + 64]]
            images = model.get_image_features(**processor(images=images, return_tensors="pt")).pooler_output
            answers += [classes[best] for best in (images @ texts.T).argmax(1)]
    right = sum(answer == label for answer, label in zip(answers, inputs["key"][TRACK], strict=True))
    return {"accuracy": right / len(ids), "seconds": time.process_time()}


def one_track():
    from huggingface_hub import snapshot_download
    from side_by_side import in_turns, python, show

    snapshot_download(SIGLIP, ignore_patterns="*.bin")
    script = Path(__file__).resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(HBENCH_HOME=str(Path(scratch, "home")), OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
        write_images(1, ".bmp")
        runs = in_turns({side: python(script, side) for side in ("ours_on_siglip", "plain_loop")}, repeats=1)
    found, plain = (run.answer for run in runs.values())
    assert abs(found["accuracy"] - plain["accuracy"]) < 1e-6, (found, plain)
    cells = {
        "Ours s": f"{found['seconds']:.1f}",
        "In forward passes": f"{found['forward'] / found['seconds']:.1%}",
        "Plain loop s": f"{plain['seconds']:.1f}",
        "Speed": f"{plain['seconds'] / found['seconds']:.2f}x",
        "Ours MB": f"{runs['ours_on_siglip'].megabytes:.0f}",
        "Plain loop MB": f"{runs['plain_loop'].megabytes:.0f}",
    }
    show("Zero-shot on one track with SigLIP", tuple(cells), [(*cells.values(),)])


def three_tracks():
    import numpy as np
    from side_by_side import RATIO_COLUMNS, in_turns, python, ratio_cells, show

    from hbench.kinds import load_task_data

    script, rows = Path(__file__).resolve(), []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            os.environ["HBENCH_HOME"] = str(Path(scratch, "home"))
            make_inputs(copies)
            images = len(load_task_data(task()).key.table)
            runs = in_turns({side: python(script, side) for side in ("ours", "peer")}, repeats=1)
            gap = np.abs(np.subtract(*(list(run.answer.values()) for run in runs.values()))).max()
            assert gap < 1e-3, [run.answer for run in runs.values()]
            rows.append((f"{images:,}", *ratio_cells(runs["ours"], runs["peer"]), f"{gap:.6f}"))
    show("Zero-shot on three tracks, against clip_benchmark", ("Images", *RATIO_COLUMNS, "Largest gap in score"), rows)


if __name__ == "__main__":
    tables = {"one-track": one_track, "three-tracks": three_tracks}
    sides = {side.__name__: side for side in (ours, peer, ours_on_siglip, plain_loop)}
    for name in sys.argv[1:] or tables:
        tables[name]() if name in tables else print(json.dumps(sides[name]()))
