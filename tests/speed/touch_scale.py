"""Peak memory of touch-and-go at its full size against 3,000 frames: python tests/speed/touch_scale.py

The lists are the real ones, so it needs HBENCH_MIRROR or a network. The images are generated JPEGs of 640 x 480
pixels, which take up to 4 GB of temporary disk. The model is a stand-in that keeps nothing. Linux only.
"""

import dataclasses
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace
from PIL import Image

import hbench
from hbench.core.task import Imported
from hbench.kinds import load_task_data
from hbench.own.loading import find_task
from hbench_tasks.touch_and_go.frames import tactile_frames

FEW = 3_000
TARGET_MB = 300
TASK = find_task("touch-and-go")


class Thumbnails:
    """Vectors of 768 numbers, as wide as ViT-L/14's."""

    def encode_touch(self, images):
        return np.array([image.resize((16, 16), Image.NEAREST) for image in images], np.float32).reshape(-1, 768)

    def encode_text(self, texts):
        return np.array([np.random.default_rng(list(text.encode())).normal(size=768) for text in texts])


def listed(count):
    key = TASK.importer(TASK.manifest, None).key.sort("id")
    return key.sample(count, seed=0).with_columns(frame=pl.col("id").str.tail(10).cast(pl.Int64))


def task_of(count):
    def importer(manifest, source):
        frames = listed(count)
        return Imported(frames.drop("frame"), lambda: tactile_frames(manifest.name, frames, source))

    return dataclasses.replace(TASK, manifest=replace(TASK.manifest, version=count, key_digest=None), importer=importer)


def generate(count, folder):
    """Sixty-four textures, each stored once and linked under many names."""
    random = np.random.default_rng(0)
    for index in range(64):
        texture = Image.fromarray(random.integers(80, 180, (30, 40, 3), np.uint8)).resize((640, 480), Image.BICUBIC)
        texture.save(folder / f"{index}.jpg", quality=90)
    for index, (video, frame) in enumerate(listed(count).select("video", "frame").iter_rows()):
        path = folder / video / "gelsight_frame" / f"{frame:010}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.hardlink_to(folder / f"{index % 64}.jpg")


def prepare(count, folder):
    load_task_data(task_of(count), folder)


def evaluate(count, folder):
    results = hbench.evaluate(Thumbnails, task_of(count), out=folder / "runs").results
    print(", ".join(f"{result.track}: {result.items:,} frames" for result in results), file=sys.stderr)


def measured(step, count, folder):
    step(count, folder)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000, time.process_time()


def in_new_process(step, count, folder):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measured, step, count, folder).result()


def main():
    counts = (FEW, TASK.manifest.counts["images"])
    peaks = {prepare: [], evaluate: []}
    print(f"{'Step':10}{'Frames':>8}{'Peak MB':>10}{'CPU s':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["HBENCH_HOME"] = str(folder / ".home")
        in_new_process(generate, counts[-1], folder)
        for count in counts:
            for step, found in peaks.items():
                peak, seconds = in_new_process(step, count, folder)
                found.append(peak)
                print(f"{step.__name__:10}{count:>8,}{peak:>10.0f}{seconds:>8.0f}", flush=True)
    for step, (few, everything) in peaks.items():
        print(f"{step.__name__} grows by {everything - few:.0f} MB; the target is at most {TARGET_MB}.")
    return any(everything - few > TARGET_MB for few, everything in peaks.values())


if __name__ == "__main__":
    sys.exit(main())
