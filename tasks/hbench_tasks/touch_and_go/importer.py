"""Touch and Go: the key comes from the official test lists alone, and the images from the authors' download."""

from pathlib import Path

import polars as pl

from hbench.sdk import Imported, Manifest
from hbench_tasks.touch_and_go.frames import tactile_frames
from hbench_tasks.touch_and_go.lists import read_list

SOFT_MATERIALS = [7, 8, 9, 11, 13]
"""Leather, the two fabrics, paper and grass."""


def import_test_lists(manifest: Manifest, source: Path | None) -> Imported:
    """The lists give a class as its index in the track. A frame that is in both lists is one image."""
    names = {track.name: dict(enumerate(track.classes)) for track in manifest.tracks}
    label = pl.col("label")
    frame_id = pl.format("{}-{}", "video", pl.col("frame").cast(pl.String).str.zfill(10))
    materials = read_list("test.txt").select(
        "video",
        "frame",
        material=label.replace_strict(names["material"]),
        hardness=label.is_in(SOFT_MATERIALS).cast(pl.Int64).replace_strict(names["hardness"]),
    )
    # A touch is a run of consecutive frames, and takes the name of its first.
    starts_touch = pl.col("frame").diff().over("video").ne_missing(1)
    roughness = read_list("test_rough.txt").select(
        "video",
        "frame",
        roughness=label.replace_strict(names["roughness"]),
        touch=pl.when(starts_touch).then(frame_id).forward_fill(),
    )
    frames = materials.join(roughness, on=["video", "frame"], how="full", coalesce=True).with_columns(id=frame_id)
    key = frames.drop("frame").with_columns(group="video", fold_0=pl.lit("test"))
    return Imported(key, lambda: tactile_frames(manifest.name, frames, source))
