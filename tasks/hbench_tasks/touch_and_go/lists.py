"""Touch and Go's official lists. A line is `20220516_190814/0000013313.jpg,14`: video, frame and label."""

from pathlib import Path

import polars as pl

from hbench.sdk import fetch
from hbench_tasks.sources import pinned_files


def read_list(name: str) -> pl.DataFrame:
    """`video`, `frame` and `label`, in order of time."""
    [path] = fetch([pinned_files(Path(__file__).parent)[name]])
    lines = pl.read_csv(path.read_bytes(), has_header=False, schema={"file": pl.String, "label": pl.Int64})
    return lines.select(
        video=pl.col("file").str.extract(r"^(\w+)/"),
        frame=pl.col("file").str.extract(r"/(\d+)\.jpg$").cast(pl.Int64),
        label="label",
    ).sort("video", "frame")
