"""Striped images: the direction follows the material, the contrast the hardness, the fineness the roughness."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from hbench.sdk import Imported, Manifest, Media, MediaFile, digest_of_files, encode_png, with_folds

SIZE = 64
ITEMS_PER_COMBINATION, PRESSES_PER_ITEM = 4, 3
ANGLES = {"wood": 0.0, "metal": np.pi / 4, "fabric": np.pi / 2}
CONTRASTS = {"soft": 18.0, "hard": 55.0}
PERIODS = {"smooth": 18.0, "rough": 6.0}


def generate(manifest: Manifest, source: Path | None) -> Imported:
    items = product(ANGLES, CONTRASTS, PERIODS, range(ITEMS_PER_COMBINATION))
    rows = [
        {"id": f"item{item:02}-{press}", "item": f"item{item:02}", "group": f"item{item:02}"}
        | {"material": material, "hardness": hardness, "roughness": roughness}
        | {"text": f"This {material} surface feels {hardness} and {roughness}."}
        for item, (material, hardness, roughness, _) in enumerate(items)
        for press in range(PRESSES_PER_ITEM)
    ]
    files = (MediaFile(row["id"], _press(row, seed), ".png") for seed, row in enumerate(rows))
    return Imported(with_folds(pl.DataFrame(rows), manifest.folds), lambda: Media(digest_of_files(()), files))


def _press(row: dict[str, str], seed: int) -> bytes:
    random = np.random.RandomState(seed)
    angle = ANGLES[row["material"]] + random.normal(0, 0.2)
    contrast, period = np.array([CONTRASTS[row["hardness"]], PERIODS[row["roughness"]]]) * random.lognormal(0, 0.25, 2)
    down, across = np.mgrid[:SIZE, :SIZE]
    stripes = np.sin(2 * np.pi * ((across * np.cos(angle) + down * np.sin(angle)) / period + random.rand()))
    pixels = random.uniform(100, 150, 3) + contrast * stripes[..., None] + random.normal(0, 6, (SIZE, SIZE, 3))
    return encode_png(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))
