"""Zero-shot classification on three tracks: hbench against clip_benchmark, as whole processes.

The images are physiclear's, and at ten times the size each also comes rotated. The model is a small OpenCLIP with
random weights, centred on these images so that its answers vary and equal accuracy means something. The peer's
three runs share one process and one loaded model, which its own command line would not.
"""

import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

ARCHITECTURE, WEIGHTS = "ViT-S-32-alt", "weights.safetensors"


def make_inputs(copies):
    import open_clip
    import polars as pl
    import safetensors.torch
    import torch

    from hbench.data.store import load_frozen
    from hbench.kinds.touch.images import read_image
    from hbench.registry import find_task

    frozen = load_frozen(find_task("physiclear"))
    media, key = frozen.open_media(), frozen.key.table
    images = {name: read_image(media, name) for name in key["id"]}
    for name, image in images.items():
        for copy in range(copies):
            image.rotate(3 * copy).save(f"{name}-{copy}.jpg", quality=95)
    table = pl.concat(key.with_columns(id=pl.col("id") + f"-{copy}") for copy in range(copies))
    tracks = {track.name: (track.classes, track.prompts) for track in frozen.key.manifest.tracks}
    Path("inputs.json").write_text(json.dumps({"key": table.to_dict(as_series=False), "tracks": tracks}))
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

    from hbench.registry import find_task
    from hbench.task import Imported, Media, MediaFile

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


def main():
    import numpy as np
    from side_by_side import RATIO_COLUMNS, in_turns, python, ratio_cells, show

    from hbench.data.store import load_frozen

    script, rows = Path(__file__).resolve(), []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            os.environ["HBENCH_HOME"] = str(Path(scratch, "home"))
            make_inputs(copies)
            images = len(load_frozen(task()).key.table)
            runs = in_turns({side: python(script, side) for side in ("ours", "peer")}, repeats=1)
            gap = np.abs(np.subtract(*(list(run.answer.values()) for run in runs.values()))).max()
            assert gap < 1e-3, [run.answer for run in runs.values()]
            rows.append((f"{images:,}", *ratio_cells(runs["ours"], runs["peer"]), f"{gap:.6f}"))
            os.chdir(script.parent)
    show("Zero-shot on three tracks, against clip_benchmark", ("Images", *RATIO_COLUMNS, "Largest gap in score"), rows)


if __name__ == "__main__":
    print(json.dumps({"ours": ours, "peer": peer}[sys.argv[1]]())) if sys.argv[1:] else main()
